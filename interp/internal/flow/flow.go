// Package flow analyses a function of package code: the order and the loops of its blocks, and which
// parts of its frame are live where.
package flow

import (
	"slices"

	"github.com/nabla-go/nabla/interp/internal/code"
)

// A Graph is the order and the loops of a function's blocks.
type Graph struct {
	// Order has each block that the entry reaches before those that it leads to, but for the ways back of loops.
	Order []*code.Block
	// These are by a block's index. LoopOf has the innermost loop, or nil.
	rank      []int
	dominator []*code.Block
	LoopOf    []*Loop
	// Reducible is false if a goto enters a loop elsewhere than at its header.
	Reducible bool
}

// A Loop is the blocks from which its header is reached again.
type Loop struct {
	Header *code.Block
	Outer  *Loop
	// Blocks are in order, and include those of inner loops. The latches jump back to the header.
	Blocks, latches []*code.Block
}

// New returns the graph of a function.
func New(f *code.Function) *Graph {
	count := len(f.Blocks)
	g := &Graph{rank: make([]int, count), dominator: make([]*code.Block, count), LoopOf: make([]*Loop, count)}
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
		g.Order = append(g.Order, b)
	}
	visit(f.Blocks[0])
	slices.Reverse(g.Order)
	for i, b := range g.Order {
		g.rank[b.Index] = i
	}
	g.findDominators(predecessors)
	g.findLoops(predecessors)
	return g
}

// findDominators ignores the ways back, which change nothing if the flow is reducible.
func (g *Graph) findDominators(predecessors [][]*code.Block) {
	for _, b := range g.Order[1:] {
		var common *code.Block
		for _, p := range predecessors[b.Index] {
			if g.rank[p.Index] >= g.rank[b.Index] {
				continue
			}
			if common == nil {
				common = p
			}
			for !g.dominates(common, p) {
				common = g.dominator[common.Index]
			}
		}
		g.dominator[b.Index] = common
	}
}

func (g *Graph) dominates(a, b *code.Block) bool {
	for g.rank[b.Index] > g.rank[a.Index] {
		b = g.dominator[b.Index]
	}
	return a == b
}

func (g *Graph) findLoops(predecessors [][]*code.Block) {
	g.Reducible = true
	// An outer header comes before an inner one, which then takes over its own blocks.
	for _, header := range g.Order {
		l := &Loop{Header: header, Outer: g.LoopOf[header.Index]}
		for _, p := range predecessors[header.Index] {
			if g.rank[p.Index] >= g.rank[header.Index] {
				l.latches = append(l.latches, p)
			}
		}
		if slices.ContainsFunc(l.latches, func(latch *code.Block) bool { return !g.dominates(header, latch) }) {
			g.Reducible = false
			continue
		}
		if len(l.latches) > 0 {
			g.gather(l, predecessors)
		}
	}
}

func (g *Graph) gather(l *Loop, predecessors [][]*code.Block) {
	g.LoopOf[l.Header.Index] = l
	l.Blocks = []*code.Block{l.Header}
	for next := slices.Clone(l.latches); len(next) > 0; next = next[1:] {
		if b := next[0]; g.LoopOf[b.Index] != l {
			g.LoopOf[b.Index] = l
			l.Blocks = append(l.Blocks, b)
			next = append(next, predecessors[b.Index]...)
		}
	}
	slices.SortFunc(l.Blocks, func(a, b *code.Block) int { return g.rank[a.Index] - g.rank[b.Index] })
}

// Within reports whether a block lies in a loop. Every block lies in the nil loop.
func (g *Graph) Within(b *code.Block, l *Loop) bool {
	for inner := g.LoopOf[b.Index]; inner != nil; inner = inner.Outer {
		if inner == l {
			return true
		}
	}
	return l == nil
}

// Always reports whether each turn of a loop passes a block, or with no loop each call
// that returns. An inner loop is taken to have at least one turn.
func (g *Graph) Always(b *code.Block, l *Loop) bool {
	missed := func(end *code.Block) bool { return !g.dominates(b, end) }
	switch inner := g.LoopOf[b.Index]; {
	case inner != l && inner != nil:
		return !slices.ContainsFunc(inner.latches, missed) && g.Always(g.entryOf(inner), l)
	case l != nil:
		return !slices.ContainsFunc(l.latches, missed)
	}
	return !slices.ContainsFunc(g.Order, func(end *code.Block) bool {
		_, returns := end.Steps[len(end.Steps)-1].Instruction.(*code.Return)
		return returns && missed(end)
	})
}

// entryOf returns the last block that every way into a loop passes. It lies in no loop that has ended by then.
func (g *Graph) entryOf(l *Loop) *code.Block {
	before := g.dominator[l.Header.Index]
	for g.LoopOf[before.Index] != l.Outer {
		before = g.dominator[before.Index]
	}
	return before
}
