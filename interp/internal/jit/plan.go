package jit

import (
	"math/big"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A leaf is one number or pointer within a value.
type leaf struct {
	offset int
	cell   mir.Cell
}

// maxLeaves is the size of the largest value that is taken apart. A larger one stays in a frame of the vm.
const maxLeaves = 96

var cellOfKind = map[reflect.Kind]mir.Cell{
	reflect.Bool: mir.Uint8, reflect.Int8: mir.Int8, reflect.Uint8: mir.Uint8, reflect.Int16: mir.Int16,
	reflect.Uint16: mir.Uint16, reflect.Int32: mir.Int32, reflect.Uint32: mir.Uint32, reflect.Int: mir.Int64,
	reflect.Int64: mir.Int64, reflect.Uint: mir.Int64, reflect.Uint64: mir.Int64, reflect.Uintptr: mir.Int64,
	reflect.Float32: mir.Float32, reflect.Float64: mir.Float64,
	reflect.Pointer: mir.Address, reflect.UnsafePointer: mir.Address, reflect.Map: mir.Address,
	reflect.Chan: mir.Address, reflect.Func: mir.Address,
}

var cellsOfKind = map[reflect.Kind][]mir.Cell{
	reflect.String:     {mir.Address, mir.Int64},
	reflect.Slice:      {mir.Address, mir.Int64, mir.Int64},
	reflect.Interface:  {mir.Address, mir.Address},
	reflect.Complex64:  {mir.Float32, mir.Float32},
	reflect.Complex128: {mir.Float64, mir.Float64},
}

// leavesOf returns the leaves of a shape. It stops soon after maxLeaves.
func leavesOf(shape reflect.Type) []leaf { return appendLeaves(nil, shape, 0) }

func appendLeaves(list []leaf, shape reflect.Type, offset int) []leaf {
	switch kind := shape.Kind(); {
	case shape.Size() == 0:
	case kind == reflect.Array:
		for i := 0; i < shape.Len() && len(list) <= maxLeaves; i++ {
			list = appendLeaves(list, shape.Elem(), offset+i*int(shape.Elem().Size()))
		}
	case kind == reflect.Struct:
		for field := range shape.Fields() {
			list = appendLeaves(list, field.Type, offset+int(field.Offset))
		}
	case cellsOfKind[kind] != nil:
		for i, cell := range cellsOfKind[kind] {
			list = append(list, leaf{offset + i*cell.Size(), cell})
		}
	default:
		list = append(list, leaf{offset, cellOfKind[kind]})
	}
	return list
}

// A variable is one of those that a frame is made of. An instruction may name a part of one.
type variable struct {
	vm.Var
	// A large variable has one cell, which only says whether it is live.
	large bool
	// pinned marks one that a recovered panic reads, so that it must always be up to date in the frame.
	pinned bool
}

// A cell is a leaf of a frame.
type cell struct {
	leaf
	of *variable
}

// A cellSet has a bit for each cell of a plan.
type cellSet struct{ big.Int }

func (s *cellSet) has(i int) bool { return s.Bit(i) != 0 }

// A plan is how a function's frame is taken apart, and where each part is needed.
type plan struct {
	*function
	cells []cell
	// constant has the cells that nothing writes, which are as in the template.
	constant cellSet
	template unsafe.Pointer
	hasLarge bool

	liveIn     []cellSet // by block
	liveBefore map[*code.Block][]cellSet
}

// planned is called with the engine's lock held.
func (fn *function) planned() *plan {
	if fn.plan != nil {
		return fn.plan
	}
	p := &plan{function: fn, template: fn.Body.Template(), liveBefore: map[*code.Block][]cellSet{}}
	for _, v := range fn.Body.Memory.Variables() {
		leaves := appendLeaves(nil, v.Shape, int(v.Offset))
		whole := &variable{Var: v, large: len(leaves) > maxLeaves}
		if whole.large {
			leaves = leaves[:1]
			p.hasLarge = true
		}
		for _, l := range leaves {
			p.cells = append(p.cells, cell{l, whole})
		}
	}
	_, written := p.touched(fn.Blocks)
	p.include(written, slices.Concat(fn.Body.Params, fn.Body.Free))
	for i := range p.cells {
		p.constant.SetBit(&p.constant.Int, i, 1-written.Bit(i))
	}
	p.findLive()
	if fn.Recover != nil {
		for i, c := range p.cells {
			c.of.pinned = c.of.pinned || p.liveIn[fn.Recover.Index].has(i)
		}
	}
	fn.plan = p
	return p
}

// cellsOf returns the range of the cells that lie in v.
func (p *plan) cellsOf(v vm.Var) (first, end int) {
	if v.Size() == 0 {
		return 0, 0
	}
	from := func(offset uintptr) int {
		return sort.Search(len(p.cells), func(i int) bool { return p.cells[i].offset >= int(offset) })
	}
	first, end = from(v.Offset), from(v.Offset+v.Size())
	if first == end { // it is a part of a large variable
		first--
	}
	return first, end
}

// variableOf returns the variable that v is, or is a part of. It is nil if v has no size.
func (p *plan) variableOf(v vm.Var) *variable {
	if first, end := p.cellsOf(v); first < end {
		return p.cells[first].of
	}
	return nil
}

func (p *plan) include(s *cellSet, vars []vm.Var) {
	for _, v := range vars {
		for i, end := p.cellsOf(v); i < end; i++ {
			s.SetBit(&s.Int, i, 1)
		}
	}
}

// touched returns the cells that some blocks read, and those that they write.
func (p *plan) touched(blocks []*code.Block) (read, written *cellSet) {
	read, written = new(cellSet), new(cellSet)
	note := func(i code.Instruction) {
		reads, writes := i.Operands()
		p.include(read, reads)
		p.include(written, writes)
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
func (p *plan) stepBack(live *cellSet, instruction code.Instruction) {
	reads, writes := instruction.Operands()
	for _, v := range writes {
		for i, end := p.cellsOf(v); i < end && !p.cells[i].of.large; i++ {
			live.SetBit(&live.Int, i, 0)
		}
	}
	p.include(live, reads)
}

func (p *plan) liveOut(b *code.Block) *cellSet {
	live := new(cellSet)
	for _, e := range b.Edges() {
		along := new(cellSet)
		along.Set(&p.liveIn[e.To.Index].Int)
		for i := range slices.Backward(e.Moves) {
			p.stepBack(along, &e.Moves[i])
		}
		live.Or(&live.Int, &along.Int)
	}
	return live
}

func (p *plan) findLive() {
	p.liveIn = make([]cellSet, len(p.Blocks))
	blocks := p.flow.order
	if p.Recover != nil {
		blocks = append(slices.Clip(blocks), p.Recover)
	}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(blocks) {
			live := p.liveOut(b)
			for _, step := range slices.Backward(b.Steps) {
				p.stepBack(live, step.Instruction)
			}
			live.AndNot(&live.Int, &p.constant.Int)
			changed = changed || live.Cmp(&p.liveIn[b.Index].Int) != 0
			p.liveIn[b.Index].Set(&live.Int)
		}
	}
}

// A point is the moment before a step.
type point struct {
	block *code.Block
	index int
}

func (at point) step() *code.Step { return &at.block.Steps[at.index] }
func (at point) next() point      { return point{at.block, at.index + 1} }

// live returns the cells that may be read from a point on, before they are written.
func (p *plan) live(at point) *cellSet {
	if at.index == 0 {
		return &p.liveIn[at.block.Index]
	}
	if p.liveBefore[at.block] == nil {
		sets := make([]cellSet, len(at.block.Steps))
		live := p.liveOut(at.block)
		for i, step := range slices.Backward(at.block.Steps) {
			p.stepBack(live, step.Instruction)
			sets[i].AndNot(&live.Int, &p.constant.Int)
		}
		p.liveBefore[at.block] = sets
	}
	return &p.liveBefore[at.block][at.index]
}

// bitsAt reads a cell as machine code would.
func bitsAt(p unsafe.Pointer, c mir.Cell) int64 {
	switch c {
	case mir.Int8:
		return int64(*(*int8)(p))
	case mir.Uint8:
		return int64(*(*uint8)(p))
	case mir.Int16:
		return int64(*(*int16)(p))
	case mir.Uint16:
		return int64(*(*uint16)(p))
	case mir.Int32:
		return int64(*(*int32)(p))
	case mir.Uint32, mir.Float32:
		return int64(*(*uint32)(p))
	}
	return *(*int64)(p)
}
