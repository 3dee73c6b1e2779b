package array

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/simd"
)

// A grid is a second way to run a pass that reads broadcast or sliced operands: a row at a
// time, on the operands where they lie, with no gathering into tiles. It gives the same bits.
type grid struct {
	simd.Grid
	// inputs are the loads in the loop's order, and starts has the view of where each of the first ones' rows start.
	inputs []int
	starts []View
	loop   atomic.Pointer[simd.Loop]
}

// planGrid returns the pass's grid, or nil if it has no use for one.
func (p *Pass) planGrid() *grid {
	const fewestAtOnce = 96 // elements for each call of the loop
	if len(p.stages) != 1 || !p.hasFormula(p.Steps[0]) || p.PassesOnALoad() {
		return nil
	}
	g := &grid{Grid: simd.Grid{Length: p.Size}}
	var plain []int
	for _, v := range p.stages[0].inputs {
		if view := p.Loads[v].View; view.Uniform() || view.IsStraight() {
			plain = append(plain, v)
		} else {
			g.inputs = append(g.inputs, v)
			g.Length = min(g.Length, view.shape[len(view.shape)-1])
		}
	}
	for _, v := range g.inputs {
		view := p.Loads[v].View
		last := len(view.shape) - 1
		step := view.strides[last]
		if view.shape[last]%g.Length != 0 || (step != 0 && step != 1) {
			return nil
		}
		shape, strides := slices.Clone(view.shape), slices.Clone(view.strides)
		shape[last] /= g.Length
		strides[last] *= g.Length
		starts := NewView(view.Offset, shape, strides)
		last = len(starts.shape) - 1
		if starts.shape[last]*g.Length < fewestAtOnce {
			return nil
		}
		g.starts = append(g.starts, starts)
		g.Apart = append(g.Apart, starts.strides[last])
		g.Uniform = append(g.Uniform, step == 0)
	}
	for _, v := range plain {
		g.inputs = append(g.inputs, v)
		g.Uniform = append(g.Uniform, p.slots[v].uniform)
	}
	if len(g.starts) == 0 || g.Length > tileSize || !g.Fits(p.path, p.Lane == Float32) {
		return nil
	}
	return g
}

// PassesOnALoad reports whether a load is stored or folded as it is.
func (p *Pass) PassesOnALoad() bool {
	return slices.ContainsFunc(p.Stores, func(s Store) bool { return s.Value < len(p.Loads) }) ||
		slices.ContainsFunc(p.Folds, func(f Fold) bool { return f.Value < len(p.Loads) })
}

// runGrid computes a tile's results. It reports false if that must be done the general way.
func (s *sweep[W]) runGrid(lo, n int) (done bool) {
	g := s.grid
	if g == nil || g.loop.Load() == nil || lo%g.Length != 0 || n%g.Length != 0 {
		return false
	}
	for _, v := range g.inputs[len(g.starts):] {
		s.load(v, lo, n)
	}
	first, count := lo/g.Length, n/g.Length
	for row := 0; row < count; {
		rows := count - row
		s.operands = s.operands[:0]
		for i := range g.starts {
			data, ok := s.buffers[s.Loads[g.inputs[i]].Buffer].([]W)
			if !ok {
				return false
			}
			p := g.starts[i].patchAt(first+row, rows)
			rows = p.length
			s.operands = append(s.operands, unsafe.Pointer(&data[p.at]))
		}
		for _, v := range g.inputs[len(g.starts):] {
			s.operands = append(s.operands, s.address(v, row*g.Length))
		}
		for _, v := range s.stages[0].outputs {
			s.operands = append(s.operands, s.address(v, row*g.Length))
		}
		if declined := g.loop.Load().Run(s.operands, rows); declined {
			return false
		}
		row += rows
	}
	return true
}
