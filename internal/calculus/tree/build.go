package tree

import (
	"math"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Build returns a fresh value with the given leaves. A float64 that is traced
// becomes a number again when its trace ends, wherever it has been kept.
func (t *Tree) Build(leaves []ir.Value) reflect.Value {
	if root := &t.nodes[0]; root.class.isLeaf() {
		v := reflect.New(root.typ).Elem()
		root.fillLeaf(v, leaves[0], 0)
		return v
	}
	return t.build(leaves, false)[0]
}

// build returns the place of each node in a fresh value. The parts of what is kept have none.
// With spares, a slice has the room that its node says, full of NaNs.
func (t *Tree) build(leaves []ir.Value, spares bool) []reflect.Value {
	places := make([]reflect.Value, len(t.nodes))
	for at := range t.nodes {
		ir.Pace(at)
		n := &t.nodes[at]
		places[at] = t.place(n, places)
		switch {
		case !places[at].IsValid():
		case n.class.isLeaf():
			spare := 0
			if spares {
				spare = n.spare
			}
			n.fillLeaf(places[at], leaves[0], spare)
			leaves = leaves[1:]
		default:
			n.fill(places[at])
		}
	}
	// Going backwards, a part is whole before a map or an interface takes it.
	for at := len(t.nodes) - 1; at > 0; at-- {
		n := &t.nodes[at]
		if !places[at].IsValid() {
			continue
		}
		if n.same >= 0 {
			t.pointAgain(n, places[at], places[n.same])
		}
		t.nodes[n.parent].take(places[n.parent], places[at], n.index)
	}
	return places
}

// place returns the zero value that a node is to fill.
func (t *Tree) place(n *node, places []reflect.Value) reflect.Value {
	if n.parent < 0 {
		return reflect.New(n.typ).Elem()
	}
	switch parent := &t.nodes[n.parent]; {
	case !places[n.parent].IsValid() || parent.kept.IsValid():
		return reflect.Value{}
	case parent.class == box || parent.class == table:
		return reflect.New(n.typ).Elem()
	default:
		return parent.part(places[n.parent], n)
	}
}

func (n *node) fillLeaf(v reflect.Value, leaf ir.Value, spare int) {
	switch n.class {
	case scalar:
		p := (*float64)(addressOf(v))
		*p = trace.Float(leaf)
		trace.Left(p)
	case vector:
		if v.Kind() == reflect.Slice && !n.isNil {
			room := makeFloats(leaf.Size() + spare)
			for i := leaf.Size(); i < len(room); i++ {
				room[i] = math.NaN()
			}
			// The length and the capacity count elements, which may be records.
			length := leaf.Shape()[0]
			*(*[]float64)(addressOf(v)) = room[: length : length+spare]
		}
		trace.Fill(floatsOf(v), leaf)
	case complexes:
		if v.Kind() == reflect.Slice && !n.isNil {
			array.Reserve(leaf.Size(), 16)
			*(*[]complex128)(addressOf(v)) = make([]complex128, leaf.Size())
		}
		trace.FillComplex(complexesOf(v), leaf)
	case matrix:
		fillMatrix(v, leaf)
	default:
		*(*ir.Handle)(addressOf(v)) = leaf.Handle()
	}
}

func makeFloats(n int) []float64 {
	array.Reserve(n, 8)
	return make([]float64, n)
}

// fill sets a constant, or makes room for the parts.
func (n *node) fill(v reflect.Value) {
	switch {
	case n.isNil || n.same >= 0:
	case n.kept.IsValid():
		v.Set(n.kept)
	case n.class == plain || n.class == opaque:
		v.Set(n.fixed)
	case n.class == plainList:
		v.Set(cloneList(n.fixed))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(n.typ, n.parts, n.parts))
	case n.class == pointer:
		v.Set(reflect.New(n.typ.Elem()).Convert(n.typ))
	case n.class == table:
		v.Set(reflect.MakeMapWithSize(n.typ, n.parts))
	}
}

// pointAgain sets a pointer or map to what another node, with the given place, refers to.
func (t *Tree) pointAgain(n *node, v, target reflect.Value) {
	if kept := t.nodes[n.same].kept; kept.IsValid() {
		target = kept
	}
	*(*unsafe.Pointer)(addressOf(v)) = unsafe.Add(target.UnsafePointer(), n.offset)
}

// take puts a part in v, if that is a map or an interface.
func (n *node) take(v, part reflect.Value, index int) {
	switch n.class {
	case box:
		// The value stays where it was built, since a copy would not be settled.
		box := (*words)(addressOf(v))
		box.table, box.data = n.table, addressOf(part)
		if isDirect(part.Type()) {
			box.data = *(*unsafe.Pointer)(box.data)
		}
	case table:
		key := n.fixed.Index(index)
		v.SetMapIndex(key, part)
		if trace.Live() {
			host.Current().LeftInMap(v, key)
		}
	}
}
