package fork

import (
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A plan is where the ways through a function wait for each other, in the order in which they go on.
type plan struct {
	*code.Function
	graph *flow.Graph
	frame *flow.Frame
	stops []stop
	// starts has the stop of each block, by its index, and ends that of the ways back of each loop.
	starts []int
	ends   map[*flow.Loop]int
}

// A stop is the start of a block, the end of a turn, or with neither the function's return, which comes last.
type stop struct {
	block *code.Block
	// ending is the loop whose next turn starts at the block.
	ending *flow.Loop
	// live has the parts of the frame that may yet be read.
	live []part
}

// newPlan returns nil for a function that must be left to the vm.
func newPlan(body *vm.Body) *plan {
	fn := code.Of(body)
	if fn == nil || body.Debug != nil || fn.NeedsOwnFrame() {
		return nil
	}
	p := &plan{Function: fn, graph: flow.New(fn), starts: make([]int, len(fn.Blocks)), ends: map[*flow.Loop]int{}}
	if !p.graph.Reducible {
		return nil
	}
	p.frame = flow.NewFrame(fn, p.graph)
	p.place(p.graph.Order, nil)
	returned := stop{live: []part{}}
	for _, result := range body.Results {
		returned.live = appendParts(returned.live, result.Shape, result.Offset)
	}
	p.stops = append(p.stops, returned)
	return p
}

// place adds the stops of a loop's blocks, or with no loop the function's. An inner loop stays in
// one piece, so that what follows it waits for all its turns.
func (p *plan) place(blocks []*code.Block, within *flow.Loop) {
	for _, b := range blocks {
		switch inner := p.graph.LoopOf[b.Index]; {
		case inner == within:
			p.starts[b.Index] = len(p.stops)
			p.stops = append(p.stops, stop{block: b})
		case inner.Header == b && inner.Outer == within:
			p.place(inner.Blocks, inner)
			p.ends[inner] = len(p.stops)
			p.stops = append(p.stops, stop{block: b, ending: inner})
		}
	}
}

func (p *plan) returnStop() int { return len(p.stops) - 1 }

// headedBy returns the loop whose header a block is, or nil.
func (p *plan) headedBy(b *code.Block) *flow.Loop {
	if l := p.graph.LoopOf[b.Index]; l != nil && l.Header == b {
		return l
	}
	return nil
}

// liveAt returns the parts of the frame in which two ways at a stop must agree, or be merged.
func (p *plan) liveAt(at int) []part {
	s := &p.stops[at]
	if s.live != nil {
		return s.live
	}
	s.live = []part{}
	cells := p.frame.Live(s.block, 0)
	for _, v := range p.Body.Memory.Variables() {
		for _, piece := range appendParts(nil, v.Shape, v.Offset) {
			first, end := p.frame.CellsAt(piece.offset, piece.size)
			if cells.HasAny(first, end) {
				s.live = append(s.live, piece)
			}
		}
	}
	return s.live
}
