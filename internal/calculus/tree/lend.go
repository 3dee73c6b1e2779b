package tree

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// isSlice reports whether the whole value is a slice of float64s that is not nil.
func (t *Tree) isSlice() bool {
	n := &t.nodes[0]
	return n.class == vector && !n.isNil && n.typ.Kind() == reflect.Slice && n.typ.Elem().Kind() == reflect.Float64
}

// Lend returns the leaf of v without copying it, if v and t are both slices of float64s, of one type and length.
func (t *Tree) Lend(v reflect.Value) (leaf ir.Value, ok bool) {
	if !t.isSlice() || v.Type() != t.Type() || v.IsNil() || v.Len() != t.Leaves[0].Size() {
		return leaf, false
	}
	return trace.Gather(floatsOf(v), t.Leaves[0].Shape...), true
}

// Adopt is Build for concrete leaves whose memory nothing else refers to. A lone slice is then not copied.
func (t *Tree) Adopt(leaves []ir.Value) reflect.Value {
	if t.isSlice() {
		if floats, ok := leaves[0].Array().Data.([]float64); ok && floats != nil {
			return reflect.NewAt(t.Type(), unsafe.Pointer(&floats)).Elem()
		}
	}
	return t.Build(leaves)
}
