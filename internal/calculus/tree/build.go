package tree

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

type builder struct {
	nodes  []node
	next   int
	leaves []ir.Value
	made   map[int]reflect.Value // the pointers and maps so far, by node
}

// Build returns a fresh value with the given leaves. A float64 that is traced
// becomes a number again when its trace ends, wherever it has been kept.
func (t *Tree) Build(leaves []ir.Value) reflect.Value {
	v := reflect.New(t.Type()).Elem()
	(&builder{nodes: t.nodes, leaves: leaves}).fill(v)
	return v
}

func (b *builder) leaf() ir.Value {
	v := b.leaves[0]
	b.leaves = b.leaves[1:]
	return v
}

// fill sets v, which is zero, in place.
func (b *builder) fill(v reflect.Value) {
	ir.Pace(b.next)
	at, n := b.next, &b.nodes[b.next]
	b.next++
	switch {
	case n.class == scalar:
		p := (*float64)(addressOf(v))
		*p = trace.Float(b.leaf())
		trace.Left(p)
	case n.class == vector:
		leaf := b.leaf()
		if v.Kind() == reflect.Slice && !n.isNil {
			array.Reserve(leaf.Size(), 8)
			v.Set(reflect.MakeSlice(n.typ, leaf.Size(), leaf.Size()))
		}
		trace.Fill(floatsOf(v), leaf)
	case n.class == tensor:
		*(*ir.Handle)(addressOf(v)) = b.leaf().Handle()
	case n.isNil:
	case n.same >= 0:
		v.Set(b.made[n.same])
	case n.class == plain || n.class == opaque:
		v.Set(n.fixed)
	case n.class == plainList:
		v.Set(cloneList(n.fixed))
	case n.class == record:
		for i := range n.parts {
			b.fill(Field(v, i))
		}
	case n.class == list:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(n.typ, n.parts, n.parts))
		}
		for i := range n.parts {
			b.fill(v.Index(i))
		}
	case n.class == box:
		b.fillBox((*words)(addressOf(v)), n.table)
	case n.class == pointer:
		b.share(at, v, reflect.New(n.typ.Elem()).Convert(n.typ))
		b.fill(v.Elem())
	default:
		b.share(at, v, reflect.MakeMapWithSize(n.typ, n.parts))
		b.fillMap(b.made[at], n.fixed)
	}
}

func (b *builder) share(at int, v, made reflect.Value) {
	if b.made == nil {
		b.made = map[int]reflect.Value{}
	}
	b.made[at] = made
	v.Set(made)
}

// fillBox builds an interface's value where it stays, since a copy would not be settled.
func (b *builder) fillBox(box *words, table unsafe.Pointer) {
	held := reflect.New(b.nodes[b.next].typ).Elem()
	b.fill(held)
	if box.table, box.data = table, addressOf(held); isDirect(held.Type()) {
		box.data = *(*unsafe.Pointer)(box.data)
	}
}

func (b *builder) fillMap(m, keys reflect.Value) {
	for _, key := range keys.Seq2() {
		element := reflect.New(m.Type().Elem()).Elem()
		b.fill(element)
		m.SetMapIndex(key, element)
		if trace.Live() {
			host.Current().LeftInMap(m, key)
		}
	}
}
