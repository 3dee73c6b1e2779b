package flow

import (
	"math/big"
	"slices"
	"sort"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A Variable is one of those that a frame is made of. An instruction may name a part of one.
type Variable struct {
	vm.Var
	// A large variable has one cell, which only says whether it is live.
	Large bool
	// Pinned marks one that a recovered panic reads, so that it must always be up to date in the frame.
	Pinned bool
}

// A Cell is a leaf of a frame.
type Cell struct {
	Leaf
	Of *Variable
}

// A CellSet has a bit for each cell of a Frame.
type CellSet struct{ big.Int }

// Has reports whether the set has cell i.
func (s *CellSet) Has(i int) bool { return s.Bit(i) != 0 }

// HasAny reports whether the set has a cell from first up to end.
func (s *CellSet) HasAny(first, end int) bool {
	for i := first; i < end; i++ {
		if s.Has(i) {
			return true
		}
	}
	return false
}

// A Frame is how a function's frame is taken apart, and where each part is needed.
// One goroutine uses it at a time.
type Frame struct {
	Cells []Cell
	// Unwritten has the cells that nothing writes, which are as in the template.
	Unwritten CellSet
	HasLarge  bool

	liveIn     []CellSet // by block
	liveBefore map[*code.Block][]CellSet
}

// NewFrame analyses the frame of a function, whose graph is g.
func NewFrame(fn *code.Function, g *Graph) *Frame {
	f := &Frame{liveBefore: map[*code.Block][]CellSet{}}
	for _, v := range fn.Body.Memory.Variables() {
		leaves := appendLeaves(nil, v.Shape, int(v.Offset))
		whole := &Variable{Var: v, Large: len(leaves) > MaxLeaves}
		if whole.Large {
			leaves = leaves[:1]
			f.HasLarge = true
		}
		for _, l := range leaves {
			f.Cells = append(f.Cells, Cell{l, whole})
		}
	}
	_, written := f.Touched(fn.Blocks)
	f.include(written, slices.Concat(fn.Body.Params, fn.Body.Free))
	for i := range f.Cells {
		f.Unwritten.SetBit(&f.Unwritten.Int, i, 1-written.Bit(i))
	}
	f.findLive(fn, g)
	if fn.Recover != nil {
		for i, c := range f.Cells {
			c.Of.Pinned = c.Of.Pinned || f.liveIn[fn.Recover.Index].Has(i)
		}
	}
	return f
}

// CellsOf returns the range of the cells that lie in v.
func (f *Frame) CellsOf(v vm.Var) (first, end int) { return f.CellsAt(v.Offset, v.Size()) }

// CellsAt returns the range of the cells that lie in some bytes of one variable.
func (f *Frame) CellsAt(start, size uintptr) (first, end int) {
	if size == 0 {
		return 0, 0
	}
	from := func(offset uintptr) int {
		return sort.Search(len(f.Cells), func(i int) bool { return f.Cells[i].Offset >= int(offset) })
	}
	first, end = from(start), from(start+size)
	if first == end { // it is a part of a large variable
		first--
	}
	return first, end
}

// VariableOf returns the variable that v is, or is a part of. It is nil if v has no size.
func (f *Frame) VariableOf(v vm.Var) *Variable {
	if first, end := f.CellsOf(v); first < end {
		return f.Cells[first].Of
	}
	return nil
}

func (f *Frame) include(s *CellSet, vars []vm.Var) {
	for _, v := range vars {
		for i, end := f.CellsOf(v); i < end; i++ {
			s.SetBit(&s.Int, i, 1)
		}
	}
}

// Touched returns the cells that some blocks read, and those that they write.
func (f *Frame) Touched(blocks []*code.Block) (read, written *CellSet) {
	read, written = new(CellSet), new(CellSet)
	note := func(i code.Instruction) {
		reads, writes := i.Operands()
		f.include(read, reads)
		f.include(written, writes)
	}
	for _, b := range blocks {
		for _, step := range b.Steps {
			note(step.Instruction)
		}
		for _, e := range b.Edges() {
			for i := range e.Moves {
				note(&e.Moves[i])
			}
		}
	}
	return read, written
}

// stepBack changes what is live after an instruction to what is live before it.
func (f *Frame) stepBack(live *CellSet, instruction code.Instruction) {
	reads, writes := instruction.Operands()
	for _, v := range writes {
		for i, end := f.CellsOf(v); i < end && !f.Cells[i].Of.Large; i++ {
			live.SetBit(&live.Int, i, 0)
		}
	}
	f.include(live, reads)
}

func (f *Frame) liveOut(b *code.Block) *CellSet {
	live := new(CellSet)
	for _, e := range b.Edges() {
		along := new(CellSet)
		along.Set(&f.liveIn[e.To.Index].Int)
		for i := range slices.Backward(e.Moves) {
			f.stepBack(along, &e.Moves[i])
		}
		live.Or(&live.Int, &along.Int)
	}
	return live
}

func (f *Frame) findLive(fn *code.Function, g *Graph) {
	f.liveIn = make([]CellSet, len(fn.Blocks))
	blocks := g.Order
	if fn.Recover != nil {
		blocks = append(slices.Clip(blocks), fn.Recover)
	}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(blocks) {
			live := f.liveOut(b)
			for _, step := range slices.Backward(b.Steps) {
				f.stepBack(live, step.Instruction)
			}
			live.AndNot(&live.Int, &f.Unwritten.Int)
			changed = changed || live.Cmp(&f.liveIn[b.Index].Int) != 0
			f.liveIn[b.Index].Set(&live.Int)
		}
	}
}

// Live returns the cells that may be read from a step of a block on, before they are written.
func (f *Frame) Live(b *code.Block, step int) *CellSet {
	if step == 0 {
		return &f.liveIn[b.Index]
	}
	if f.liveBefore[b] == nil {
		sets := make([]CellSet, len(b.Steps))
		live := f.liveOut(b)
		for i, later := range slices.Backward(b.Steps) {
			f.stepBack(live, later.Instruction)
			sets[i].AndNot(&live.Int, &f.Unwritten.Int)
		}
		f.liveBefore[b] = sets
	}
	return &f.liveBefore[b][step]
}
