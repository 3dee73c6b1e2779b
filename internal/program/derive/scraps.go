package derive

import (
	"maps"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A loop may take a small part of one array at each turn. The transpose of a Gather or
// a Slice is as large as that array, so the parts' cotangents are put aside as scraps,
// and many are scattered at once. A turn then costs what it takes.

const (
	// fewestScraps is how many small parts of one array make that worthwhile.
	fewestScraps = 4
	// partsInWhole is how many times a small part fits in its array.
	partsInWhole = 4
)

// A scrap is the cotangent of a Gather or a Slice.
type scrap struct {
	cotangent
	of ir.Ref
}

// A heap has the scraps that are owed to one array.
type heap struct {
	takers   int // of small parts, in the whole program
	scraps   []scrap
	elements int
}

// findHeaps returns an empty heap for each array from which the linear nodes take many small parts.
func (t *transposer) findHeaps(linear []bool) map[ir.Ref]*heap {
	heaps := map[ir.Ref]*heap{}
	for r := t.first; int(r) < len(linear); r++ {
		if linear[r] && t.takesLittle(r) {
			whole := t.takenFrom(r)
			if heaps[whole] == nil {
				heaps[whole] = new(heap)
			}
			heaps[whole].takers++
		}
	}
	maps.DeleteFunc(heaps, func(_ ir.Ref, h *heap) bool { return h.takers < fewestScraps })
	return heaps
}

func (t *transposer) takesLittle(r ir.Ref) bool {
	if op := t.Nodes[r].Op; op != ir.OpGather && op != ir.OpSlice && op != ir.OpBlock {
		return false
	}
	size := t.Type(r).Size()
	return size > 0 && size <= t.Type(t.Operands(r)[0]).Size()/partsInWhole
}

// takenFrom returns the array that a node takes a part of. A loop may reshape that anew at each turn.
func (t *transposer) takenFrom(r ir.Ref) ir.Ref {
	whole := t.Operands(r)[0]
	for t.Nodes[whole].Op == ir.OpReshape {
		whole = t.Operands(whole)[0]
	}
	return whole
}

// putAside keeps the cotangent of a node for later, if that takes one of many small parts.
func (t *transposer) putAside(r ir.Ref, ct cotangent) (done bool) {
	if !t.takesLittle(r) {
		return false
	}
	whole, size := t.takenFrom(r), t.Type(r).Size()
	h := t.heaps[whole]
	switch {
	case h == nil:
		return false
	case t.Nodes[r].Op == ir.OpBlock:
		t.pieces[whole] = append(t.pieces[whole], piece{ct, size, t.Instr(r).N})
		return true
	}
	h.scraps = append(h.scraps, scrap{ct, r})
	h.elements += size
	// Scraps never hold more memory than the whole does.
	if h.elements >= t.Type(whole).Size() {
		t.clearHeap(whole)
	}
	return true
}

// clearHeap adds the scraps of an array to its cotangent.
func (t *transposer) clearHeap(whole ir.Ref) {
	h := t.heaps[whole]
	if h == nil {
		return
	}
	byWidth := map[int][]scrap{}
	for _, s := range h.scraps {
		width := t.rowWidth(s.of)
		byWidth[width] = append(byWidth[width], s)
	}
	for _, width := range slices.Sorted(maps.Keys(byWidth)) {
		t.addTo(whole, t.scatter(whole, width, byWidth[width]))
	}
	h.scraps, h.elements = nil, 0
}

// scatter adds up scraps that consist of rows of one width.
func (t *transposer) scatter(whole ir.Ref, width int, scraps []scrap) cotangent {
	shape := t.Type(whole).Shape
	places := make([]ir.Value, len(scraps))
	for i, s := range scraps {
		places[i] = t.rowsTaken(s.of, width)
	}
	at := ir.Concat(0, places...)
	spread := func(part func(scrap) ir.Value) ir.Ref {
		rows := make([]ir.Value, len(scraps))
		for i, s := range scraps {
			rows[i] = part(s).Broadcast(t.Type(s.of).Shape...).Reshape(places[i].Size(), width)
		}
		return t.Lift(ir.Concat(0, rows...).Scatter(at, array.Count(shape)/width).Reshape(shape...))
	}
	sum := cotangent{value: spread(func(s scrap) ir.Value { return t.masked(s.cotangent) }), mask: none, applied: true}
	if t.exposed[whole] {
		all := t.Lift(ir.Truth(true))
		counts := spread(func(s scrap) ir.Value {
			if s.mask == none {
				s.mask = all
			}
			return t.Value(s.mask).As(array.Float32)
		})
		sum.mask, sum.leftOut = t.Lift(t.Value(counts).As(array.Bool)), true
	}
	return sum
}

// rowWidth returns the length of the runs of elements that a Gather or a Slice takes whole.
func (t *transposer) rowWidth(r ir.Ref) int {
	from, in := t.Type(t.Operands(r)[0]).Shape, t.Instr(r)
	if in.Op == ir.OpGather {
		return array.Count(from[1:])
	}
	width := 1
	for k := len(from) - 1; in.Type.Shape[k] == from[k] && in.Params.Step[k] == 1; k-- {
		width *= from[k]
	}
	return width
}

// rowsTaken returns the vector that says which of those runs it takes.
func (t *transposer) rowsTaken(r ir.Ref, width int) ir.Value {
	operands, in := t.Operands(r), t.Instr(r)
	if in.Op == ir.OpGather {
		indices := t.Value(operands[1])
		return indices.Reshape(indices.Size())
	}
	view := array.Contiguous(t.Type(operands[0]).Shape...).Window(in.Type.Shape, in.Params.Start, in.Params.Step).View()
	rows := make([]int64, in.Type.Size()/width)
	for i := range rows {
		rows[i] = int64(view.At(i*width) / width)
	}
	return ir.FromArray(&array.Array{Type: ir.Type{DType: array.Int64, Shape: []int{len(rows)}}, Data: rows})
}
