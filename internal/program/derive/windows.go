package derive

import (
	"cmp"
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A window is a range along one axis, all of which the result uses.
type window struct{ axis, from, to int }

// leavesOut reports whether u takes only some elements of an operand that could make NaN of the others.
func (t *transposer) leavesOut(u *ir.Use) bool {
	isPart := u.Op == ir.OpGather || (u.Op == ir.OpSlice && u.Type.Size() < u.X[0].Size())
	return isPart && t.exposed[u.X[0].Ref()]
}

// noteWindow keeps the range of a slice, if it is a window.
func (t *transposer) noteWindow(u *ir.Use, ct cotangent) {
	if u.Op != ir.OpSlice || ct.mask != none {
		return
	}
	x := u.X[0]
	for axis, length := range u.Type.Shape {
		isOnlyCut := u.Type.Size()*x.Shape()[axis] == x.Size()*length
		if from := u.Params.Start[axis]; isOnlyCut && u.Params.Step[axis] == 1 {
			t.windows[x.Ref()] = append(t.windows[x.Ref()], window{axis, from, from + length})
		}
	}
}

// isCovered reports whether the slices of a node take all of it, as those of a stencil do. It then needs no mask.
func (t *transposer) isCovered(r ir.Ref) bool {
	windows := t.windows[r]
	if len(windows) == 0 {
		return false
	}
	delete(t.windows, r)
	slices.SortFunc(windows, func(a, b window) int { return cmp.Compare(a.from, b.from) })
	reached := make([]int, t.Type(r).Rank())
	for _, w := range windows {
		if w.from <= reached[w.axis] {
			reached[w.axis] = max(reached[w.axis], w.to)
		}
		if reached[w.axis] == t.Type(r).Shape[w.axis] {
			return true
		}
	}
	return false
}
