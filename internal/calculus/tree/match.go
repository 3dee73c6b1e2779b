package tree

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

type matcher struct {
	*Tree
	op, name, like string
	// values has the part of the tangent for each node that matters.
	values []reflect.Value
	leaves []ir.Value
}

// Match returns the leaves of v, a tangent or cotangent of the tree's value,
// in the tree's dtypes. A leaf that can have no derivative is Absent, and
// constants are ignored. Errors call v and the tree's value by the given names.
func (t *Tree) Match(op, name string, v reflect.Value, like string) []ir.Value {
	m := matcher{Tree: t, op: op, name: name, like: like, values: make([]reflect.Value, len(t.nodes))}
	m.values[0] = addressable(v)
	for at := range t.nodes {
		ir.Pace(at)
		n := &t.nodes[at]
		if at > 0 && t.nodes[n.parent].hasLeaves && (n.hasLeaves || n.same >= 0) {
			m.values[at] = t.nodes[n.parent].part(m.values[n.parent], n)
		}
		if n.hasLeaves {
			m.check(at)
		}
	}
	for at := range t.nodes {
		if same := t.nodes[at].same; same >= 0 && t.nodes[same].hasLeaves && m.values[at].IsValid() {
			m.checkShared(at)
		}
	}
	return m.leaves
}

func (m *matcher) differ(at int, got, want string) {
	panic(fault.New("%s: %s %s, but %s %s", m.op, m.path(m.name, at), got, m.path(m.like, at), want))
}

func (m *matcher) checkType(at int) {
	if got, want := m.values[at].Type(), m.nodes[at].typ; got != want {
		m.differ(at, "is a "+got.String(), "is a "+want.String())
	}
}

// check takes a leaf, or makes sure that a value has the parts of its node.
func (m *matcher) check(at int) {
	n, v := &m.nodes[at], m.values[at]
	m.checkType(at)
	switch {
	case n.class.isLeaf():
		m.leaves = append(m.leaves, m.leaf(at, leafOf(v, n.class)))
		return
	case n.class == record:
		return
	case n.class != list && v.IsNil():
		m.differ(at, "is nil", "is not")
	case n.class == table:
		for _, key := range n.fixed.Seq2() {
			if !v.MapIndex(key).IsValid() {
				m.differ(at, fmt.Sprint("lacks the key ", key), "has it")
			}
		}
	case n.class != list:
		return
	}
	if v.Len() != n.parts {
		m.differ(at, fmt.Sprint("has length ", v.Len()), fmt.Sprint("has length ", n.parts))
	}
}

func (m *matcher) checkShared(at int) {
	n, v := &m.nodes[at], m.values[at]
	m.checkType(at)
	switch {
	case v.IsNil():
		m.differ(at, "is nil", "is not")
	case v.Pointer() != m.values[n.same].Pointer()+n.offset:
		m.differ(at, "is on its own", "is shared with "+m.path(m.like, n.same))
	}
}

func (m *matcher) leaf(at int, v ir.Value) ir.Value {
	want := m.Leaves[len(m.leaves)]
	switch {
	case !want.DType.Inexact():
		return ir.Absent
	case !slices.Equal(v.Shape(), want.Shape):
		m.differ(at, fmt.Sprint("has shape ", v.Shape()), fmt.Sprint("has shape ", want.Shape))
	case v.DType().Kind() > want.DType.Kind():
		m.differ(at, "is "+v.DType().String(), "is "+want.DType.String())
	}
	return v.As(want.DType)
}
