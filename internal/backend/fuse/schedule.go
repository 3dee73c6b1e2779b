// Package fuse lays a program out for the CPU: elementwise operations and the
// reductions after them become single passes, operations that only move elements
// become views, and each buffer is made at its first use and freed after its last.
package fuse

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Cells is the buffer that has a float64 for each node, where the unboxed ones are kept.
const Cells = 0

// A Schedule is a program as steps on buffers.
type Schedule struct {
	Steps   []Step
	Buffers []Buffer
	// Inputs and Outputs say where each of the program's is.
	Inputs, Outputs []Place
}

// MakesOutputs reports whether no output lies in an input, a constant or an array that a Node makes.
func (s *Schedule) MakesOutputs() bool {
	return !slices.ContainsFunc(s.Outputs, func(at Place) bool { return at.Buffer != Cells && s.Buffers[at.Buffer].given })
}

// A Buffer is the elements of an array.
type Buffer struct {
	DType array.DType
	Size  int
	// Constant has the data of a constant.
	Constant any
	// Zeroed means that the steps leave some elements unwritten.
	Zeroed bool
	// Escapes means that an array may refer to it after the run, so its memory cannot be used again.
	Escapes bool
	// Inherits is the buffer whose memory it takes over, in the step that last reads that. It is Cells for none.
	Inherits int
	given    bool // by the caller, a constant or a Node
}

// A Place is where the elements of a value follow each other.
type Place struct{ Buffer, At int }

// A Step is some work, and the buffers to make before it and to free after it.
type Step struct {
	// Work is an *array.Pass, *Scalars, *Assembly, *Product or *Node.
	Work any
	backend.Lifetime[int]
}

// Scalars is a run of arithmetic on cells, after some elements of arrays have been copied to theirs.
type Scalars struct {
	Picks []Pick
	// Nodes are plain, or guards, or give their operand's number as it is.
	Nodes []ir.Ref
}

// A Pick copies float64s from a buffer to cells.
type Pick struct {
	Buffer int
	Moves  []Move
}

// An Assembly copies cells to places in a buffer of float64s.
type Assembly Pick

// A Move copies one element.
type Move struct{ To, From int }

// A Product adds up products of real matrices, in their order.
type Product struct {
	Terms []Term
	To    int
	Adds  bool // to what the buffer has
}

// A Term is two factors. They have no Data: that is in their buffers.
type Term struct {
	Factors [2]array.Factor
	From    [2]int
}

// A Node is an operation that is left to the op table.
type Node struct {
	Ref      ir.Ref
	Operands []Place
	Result   Place
	// Fills means that it is given the result's buffer, and keeps none.
	Fills bool
	// Memo is a buffer of no elements, where it shares notes with other nodes. It is Cells for none.
	Memo int
}

// eachBuffer visits the buffers that some work reads or writes.
func eachBuffer(work any, visit func(int)) {
	switch w := work.(type) {
	case *array.Pass:
		for _, load := range w.Loads {
			visit(load.Buffer)
		}
		for _, store := range w.Stores {
			visit(store.Buffer)
		}
		for _, fold := range w.Folds {
			visit(fold.Buffer)
		}
	case *Scalars:
		for _, pick := range w.Picks {
			visit(pick.Buffer)
		}
	case *Assembly:
		visit(w.Buffer)
	case *Product:
		for _, term := range w.Terms {
			visit(term.From[0])
			visit(term.From[1])
		}
		visit(w.To)
	case *Node:
		for _, x := range w.Operands {
			visit(x.Buffer)
		}
		visit(w.Result.Buffer)
		if w.Memo != Cells {
			visit(w.Memo)
		}
	}
}

// planMemory fills in the lifetimes.
func (s *Schedule) planMemory() {
	lasts := make([]bool, len(s.Buffers))
	lasts[Cells] = true
	for _, output := range s.Outputs {
		lasts[output.Buffer] = true
	}
	uses := func(step int, visit func(int)) { eachBuffer(s.Steps[step].Work, visit) }
	given := func(b int) bool { return s.Buffers[b].given }
	for i, lifetime := range backend.Lifetimes(len(s.Steps), uses, given, func(b int) bool { return lasts[b] }) {
		s.Steps[i].Lifetime = lifetime
	}
	// Backwards, since memory that escapes in the end cannot be borrowed at the start.
	for _, step := range slices.Backward(s.Steps) {
		if pass, is := step.Work.(*array.Pass); is {
			s.overwrite(pass, step.Lifetime)
		}
	}
}

// overwrite has a large pass write its results over the operands that die in it.
func (s *Schedule) overwrite(p *array.Pass, life backend.Lifetime[int]) {
	const fewestBytes = 4 << 20 // below which all is in the caches, and the extra copy of each tile is not repaid
	if p.Size*p.Lane.Bytes() < fewestBytes || p.PassesOnALoad() {
		return
	}
	// An element must be read by no tile but the one that writes it.
	unfit := map[int]bool{}
	note := func(at array.Access) {
		b := &s.Buffers[at.Buffer]
		if b.given || b.Zeroed || b.DType != p.Lane || b.Size != p.Size || !at.View.IsStraight() {
			unfit[at.Buffer] = true
		}
	}
	for _, load := range p.Loads {
		note(load)
	}
	for i := range p.Stores {
		store := &p.Stores[i]
		if note(store.Access); unfit[store.Buffer] || !slices.Contains(life.Make, store.Buffer) {
			continue
		}
		for _, load := range p.Loads {
			old, heir := &s.Buffers[load.Buffer], &s.Buffers[store.Buffer]
			if !unfit[load.Buffer] && !old.Escapes && slices.Contains(life.Free, load.Buffer) {
				heir.Inherits, old.Escapes = load.Buffer, heir.Escapes
				store.Overwrites, unfit[load.Buffer] = true, true
				break
			}
		}
	}
}
