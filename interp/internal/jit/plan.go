package jit

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
)

// A plan is how a function's frame is taken apart, and where each part is needed.
type plan struct {
	*function
	*flow.Frame
	template unsafe.Pointer
}

// planned is called with the engine's lock held.
func (fn *function) planned() *plan {
	if fn.plan == nil {
		fn.plan = &plan{function: fn, Frame: flow.NewFrame(fn.Function, fn.flow), template: fn.Body.Template()}
	}
	return fn.plan
}

// A point is the moment before a step.
type point struct {
	block *code.Block
	index int
}

func (at point) step() *code.Step { return &at.block.Steps[at.index] }
func (at point) next() point      { return point{at.block, at.index + 1} }

// live returns the cells that may be read from a point on, before they are written.
func (p *plan) live(at point) *flow.CellSet { return p.Live(at.block, at.index) }

func countSteps(blocks []*code.Block) (steps int) {
	for _, b := range blocks {
		steps += len(b.Steps)
	}
	return steps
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
