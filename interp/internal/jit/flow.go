package jit

import (
	"slices"

	"github.com/nabla-go/nabla/interp/internal/code"
)

// A flow is the order and the loops of a function's blocks.
type flow struct {
	// order has each block that the entry reaches before those that it leads to, but for the ways back of loops.
	order []*code.Block
	// These are by a block's index. loopOf has the innermost loop, or nil.
	rank      []int
	dominator []*code.Block
	loopOf    []*loop
	// reducible is false if a goto enters a loop elsewhere than at its header.
	reducible bool
}

// A loop is the blocks from which its header is reached again.
type loop struct {
	header *code.Block
	outer  *loop
	// blocks are in order, and include those of inner loops. The latches jump back to the header.
	blocks, latches []*code.Block
}

func newFlow(f *code.Function) *flow {
	count := len(f.Blocks)
	fl := &flow{rank: make([]int, count), dominator: make([]*code.Block, count), loopOf: make([]*loop, count)}
	predecessors := make([][]*code.Block, count)
	visited := make([]bool, count)
	var visit func(b *code.Block)
	visit = func(b *code.Block) {
		visited[b.Index] = true
		for _, e := range slices.Backward(b.Edges()) {
			predecessors[e.To.Index] = append(predecessors[e.To.Index], b)
			if !visited[e.To.Index] {
				visit(e.To)
			}
		}
		fl.order = append(fl.order, b)
	}
	visit(f.Blocks[0])
	slices.Reverse(fl.order)
	for i, b := range fl.order {
		fl.rank[b.Index] = i
	}
	fl.findDominators(predecessors)
	fl.findLoops(predecessors)
	return fl
}

// findDominators ignores the ways back, which change nothing if the flow is reducible.
func (fl *flow) findDominators(predecessors [][]*code.Block) {
	for _, b := range fl.order[1:] {
		var common *code.Block
		for _, p := range predecessors[b.Index] {
			if fl.rank[p.Index] >= fl.rank[b.Index] {
				continue
			}
			if common == nil {
				common = p
			}
			for !fl.dominates(common, p) {
				common = fl.dominator[common.Index]
			}
		}
		fl.dominator[b.Index] = common
	}
}

func (fl *flow) dominates(a, b *code.Block) bool {
	for fl.rank[b.Index] > fl.rank[a.Index] {
		b = fl.dominator[b.Index]
	}
	return a == b
}

func (fl *flow) findLoops(predecessors [][]*code.Block) {
	fl.reducible = true
	// An outer header comes before an inner one, which then takes over its own blocks.
	for _, header := range fl.order {
		l := &loop{header: header, outer: fl.loopOf[header.Index]}
		for _, p := range predecessors[header.Index] {
			if fl.rank[p.Index] >= fl.rank[header.Index] {
				l.latches = append(l.latches, p)
			}
		}
		if slices.ContainsFunc(l.latches, func(latch *code.Block) bool { return !fl.dominates(header, latch) }) {
			fl.reducible = false
			continue
		}
		if len(l.latches) > 0 {
			fl.gather(l, predecessors)
		}
	}
}

func (fl *flow) gather(l *loop, predecessors [][]*code.Block) {
	fl.loopOf[l.header.Index] = l
	l.blocks = []*code.Block{l.header}
	for next := slices.Clone(l.latches); len(next) > 0; next = next[1:] {
		if b := next[0]; fl.loopOf[b.Index] != l {
			fl.loopOf[b.Index] = l
			l.blocks = append(l.blocks, b)
			next = append(next, predecessors[b.Index]...)
		}
	}
	slices.SortFunc(l.blocks, func(a, b *code.Block) int { return fl.rank[a.Index] - fl.rank[b.Index] })
}

// within reports whether a block lies in a loop. Every block lies in the nil loop.
func (fl *flow) within(b *code.Block, l *loop) bool {
	for inner := fl.loopOf[b.Index]; inner != nil; inner = inner.outer {
		if inner == l {
			return true
		}
	}
	return l == nil
}

// always reports whether each turn of a loop passes a block, or with no loop each call
// that returns. An inner loop is taken to have at least one turn.
func (fl *flow) always(b *code.Block, l *loop) bool {
	missed := func(end *code.Block) bool { return !fl.dominates(b, end) }
	switch inner := fl.loopOf[b.Index]; {
	case inner != l && inner != nil:
		return !slices.ContainsFunc(inner.latches, missed) && fl.always(fl.entryOf(inner), l)
	case l != nil:
		return !slices.ContainsFunc(l.latches, missed)
	}
	return !slices.ContainsFunc(fl.order, func(end *code.Block) bool {
		return isReturn(end.Steps[len(end.Steps)-1].Instruction) && missed(end)
	})
}

// entryOf returns the last block that every way into a loop passes. It lies in no loop that has ended by then.
func (fl *flow) entryOf(l *loop) *code.Block {
	before := fl.dominator[l.header.Index]
	for fl.loopOf[before.Index] != l.outer {
		before = fl.dominator[before.Index]
	}
	return before
}

func countSteps(blocks []*code.Block) (steps int) {
	for _, b := range blocks {
		steps += len(b.Steps)
	}
	return steps
}
