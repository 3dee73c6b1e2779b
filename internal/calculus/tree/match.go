package tree

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

type matcher struct {
	tree     *Tree
	next     int
	op, like string
	path     path
	leaves   []ir.Value
	met      map[int]unsafe.Pointer
}

// Match returns the leaves of v, a tangent or cotangent of the tree's value,
// in the tree's dtypes. A leaf that can have no derivative is Absent, and
// constants are ignored. Errors call v and the tree's value by the given names.
func (t *Tree) Match(op, name string, v reflect.Value, like string) []ir.Value {
	m := matcher{tree: t, op: op, like: like, path: path{name}, met: map[int]unsafe.Pointer{}}
	m.walk(addressable(v))
	return m.leaves
}

func (m *matcher) differ(got, want string) {
	panic(fault.New("%s: %s %s, but %s %s", m.op, m.path, got, append(path{m.like}, m.path[1:]...), want))
}

func (m *matcher) sameLength(v reflect.Value, want int) {
	if v.Len() != want {
		m.differ(fmt.Sprint("has length ", v.Len()), fmt.Sprint("has length ", want))
	}
}

func (m *matcher) walk(v reflect.Value) {
	ir.Pace(m.next)
	at, n := m.next, &m.tree.nodes[m.next]
	if _, shared := m.met[n.same]; !n.hasLeaves && !shared {
		m.next = n.end
		return
	}
	m.next++
	if v.Type() != n.typ {
		m.differ("is a "+v.Type().String(), "is a "+n.typ.String())
	}
	switch {
	case n.class.isLeaf():
		m.leaf(leafOf(v, n.class))
	case n.class == record:
		for i := range n.parts {
			m.part(fieldStep{n.typ, i}, Field(v, i))
		}
	case n.class == list:
		m.sameLength(v, n.parts)
		for i := range n.parts {
			m.part(i, v.Index(i))
		}
	case v.IsNil():
		m.differ("is nil", "is not")
	case n.same >= 0:
		if m.met[n.same] != v.UnsafePointer() {
			m.differ("is on its own", "is shared with an earlier part")
		}
	case n.class == table:
		m.met[at] = v.UnsafePointer()
		for _, key := range n.fixed.Seq2() {
			if !v.MapIndex(key).IsValid() {
				m.differ(fmt.Sprint("lacks the key ", key), "has it")
			}
			m.part(key, addressable(v.MapIndex(key)))
		}
		m.sameLength(v, n.parts)
	default:
		if n.class == pointer {
			m.met[at] = v.UnsafePointer()
		}
		m.walk(addressable(v.Elem()))
	}
}

func (m *matcher) part(step any, v reflect.Value) {
	m.path = append(m.path, step)
	m.walk(v)
	m.path = m.path[:len(m.path)-1]
}

func (m *matcher) leaf(v ir.Value) {
	want := m.tree.Leaves[len(m.leaves)]
	switch {
	case !want.DType.Inexact():
		v = ir.Absent
	case !slices.Equal(v.Shape(), want.Shape):
		m.differ(fmt.Sprint("has shape ", v.Shape()), fmt.Sprint("has shape ", want.Shape))
	case v.DType().Kind() > want.DType.Kind():
		m.differ("is "+v.DType().String(), "is "+want.DType.String())
	default:
		v = v.As(want.DType)
	}
	m.leaves = append(m.leaves, v)
}
