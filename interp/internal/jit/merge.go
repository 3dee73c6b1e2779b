package jit

import (
	"go/token"
	"slices"

	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// This file is the points where ways meet: after a branch, and at the header of a loop.

// A meeting is a block with a parameter for each cell that differs between the ways into it.
type meeting struct {
	block  *mir.Block
	cells  []int
	values []*value
}

func (m *meeting) add(cell int, kind mir.Kind, traced bool) {
	v := plain(m.block.Parameter(kind))
	if traced {
		v.term = &blocklog.Term{Number: v.bits, Slot: m.block.Parameter(mir.Int)}
	}
	m.cells = append(m.cells, cell)
	m.values = append(m.values, v)
}

// settle makes some cells fit to be arguments: none raw, and none pending.
func (b *builder) settle(cells []int) {
	b.ensureSnapshot()
	for _, i := range cells {
		if v := b.contents[i]; v != nil {
			b.contents[i] = b.consume(v)
		}
	}
	if slices.ContainsFunc(cells, func(i int) bool { return b.contents[i].isPending() }) {
		b.logPending()
	}
}

// jumpTo ends the present state, which is settled.
func (b *builder) jumpTo(m *meeting) {
	var arguments []*mir.Value
	for k, i := range m.cells {
		v, parameter := b.contents[i], m.values[k]
		if v == nil {
			v = plain(b.Constant(parameter.bits.Kind(), 0))
		}
		arguments = append(arguments, v.bits)
		switch {
		case parameter.term == nil:
		case v.term == nil:
			arguments = append(arguments, b.Int(blocklog.Plain))
		default:
			arguments = append(arguments, v.term.Slot)
		}
	}
	b.Jump(m.block, arguments...)
}

// enter makes s the state in the meeting's block.
func (b *builder) enter(m *meeting, s *state) {
	b.state = s
	s.snapshot = nil
	for k, i := range m.cells {
		s.contents[i] = m.values[k]
	}
}

func differing(states []*state) (cells []int) {
	for i, v := range states[0].contents {
		differs := func(s *state) bool {
			return s.contents[i] != v && (v == nil || s.contents[i] == nil || *s.contents[i] != *v)
		}
		if slices.ContainsFunc(states[1:], differs) {
			cells = append(cells, i)
		}
	}
	return cells
}

// merge makes the present state one that stands for all of some, which are at the same point.
func (b *builder) merge(states []*state) {
	if len(states) == 1 {
		b.resume(states[0])
		return
	}
	// Logging in one state makes its other pending cells differ too.
	m := &meeting{block: b.ColdBlock()}
	var cells []int
	for before := -1; len(cells) != before; {
		before = len(cells)
		cells = slices.Compact(slices.Sorted(slices.Values(append(cells, differing(states)...))))
		for _, s := range states {
			b.resume(s)
			b.settle(cells)
			if !b.Cold() {
				m.block = b.HotBlock()
			}
			b.suspend()
		}
	}
	merged := states[0].clone()
	for _, i := range differing(states) {
		written := states[slices.IndexFunc(states, func(s *state) bool { return s.contents[i] != nil })]
		traced := slices.ContainsFunc(states, func(s *state) bool { return s.contents[i] != nil && s.contents[i].term != nil })
		m.add(i, written.contents[i].bits.Kind(), traced)
		if !slices.ContainsFunc(states, func(s *state) bool { return !s.contents[i].isSure() }) {
			m.values[len(m.values)-1].term.Sure = true
		}
	}
	for _, s := range states {
		merged.pending = max(merged.pending, s.pending)
		merged.uncertain = merged.uncertain || s.uncertain
		b.resume(s)
		b.jumpTo(m)
	}
	b.Start(m.block)
	b.enter(m, merged)
	// With no effect on any of the ways, the vm can still take over from before they parted.
	if shared := states[0].snapshot; !slices.ContainsFunc(states, func(s *state) bool { return s.snapshot != shared }) {
		merged.snapshot = shared
	}
}

// loop compiles a loop from the arrivals at its header.
func (b *builder) loop(a *activation, l *flow.Loop) {
	b.merge(a.takeArrivals(l.Header))
	key := loopKey{a.path, l}
	if b.unrolls(key) {
		b.unroll(key)
		return
	}
	m := b.enterLoop(key)
	entering := b.clone()
	b.jumpTo(m)

	b.LoopDepth++
	b.StartLoop(m.block)
	b.enter(m, entering)
	b.prepare()
	b.Seldom(b.Preempted(), func() { b.giveUpIf(b.NonZero(b.Call((*context).poll, mir.Int, b.Context()))) })
	calls := b.HotCalls()
	b.steps()
	b.region(a, l)
	for _, s := range a.takeArrivals(l.Header) {
		b.resume(s)
		b.closeLoop(key, m, b.HotCalls() > calls)
	}
	b.LoopDepth--
	b.state = nil
}

// enterLoop settles the state before a loop, and returns the header's block.
func (b *builder) enterLoop(key loopKey) *meeting {
	a := b.activation
	read, written := a.Touched(key.loop.Blocks)
	var used []int
	for i, c := range a.Cells {
		if a.live(b.at).Has(i) && !b.inMemory(a, c.Of) && (read.Has(i) || written.Has(i)) {
			used = append(used, a.base+i)
		}
	}
	b.settle(used)
	b.logPending()
	m := &meeting{block: b.Block()}
	for _, i := range used {
		if v := b.contents[i]; written.Has(i - a.base) {
			traced := v != nil && v.term != nil || b.lessons.carried[carriedKey{key, i}]
			m.add(i, a.Cells[i-a.base].Type.Kind(), traced)
		}
	}
	return m
}

func (b *builder) closeLoop(key loopKey, m *meeting, hasCalls bool) {
	b.settle(m.cells)
	for k, i := range m.cells {
		if v := b.contents[i]; v != nil && v.term != nil && m.values[k].term == nil {
			b.learn(func() { b.lessons.carried[carriedKey{key, i}] = true })
		}
	}
	// A call may answer Go's request for a pause, and the header would then never see one.
	if hasCalls || b.uncertain {
		b.snapshot = nil
		b.ensureSnapshot()
		b.giveUpIfDisturbed()
	}
	b.jumpTo(m)
}

const (
	maxUnrolledTurns = 12
	maxUnrolledSteps = 60
)

// unrolls reports whether a loop has a few turns, and gains by unrolling:
// an array that it indexes can then stay in registers, and its blocks become one.
func (b *builder) unrolls(key loopKey) bool {
	l := key.loop
	if l == b.unit.loop && b.caller == nil || b.lessons.flat || b.lessons.rolled[key] {
		return false
	}
	if countSteps(l.Blocks) > maxUnrolledSteps || b.Size() > maxSize/4 {
		return false
	}
	_, written := b.Touched(l.Blocks)
	var indexes, bounded bool
	for _, block := range l.Blocks {
		for _, step := range block.Steps {
			switch i := step.Instruction.(type) {
			case *code.Load:
				indexes = indexes || i.From.Kind == vm.InFrame && !i.From.Fixed()
			case *code.Store:
				indexes = indexes || i.To.Kind == vm.InFrame && !i.To.Fixed()
			case *code.Branch:
				leaves := !b.flow.Within(i.Else.To, l)
				bounded = bounded || leaves && i.Test != nil && i.Test.Op == token.LSS && b.isFew(i.Test.Y, written)
			}
		}
	}
	return bounded && (indexes || b.log != nil)
}

// isFew reports whether an integer is a small constant throughout a loop that writes some cells.
func (b *builder) isFew(v vm.Var, written *flow.CellSet) bool {
	first, end := b.CellsOf(v)
	if end != first+1 || written.Has(first) || b.inMemory(b.activation, b.Cells[first].Of) {
		return false
	}
	bound := b.cellValue(first).bits
	n, constant := bound.Constant()
	return constant && bound.Kind() == mir.Int && n <= maxUnrolledTurns
}

func (b *builder) unroll(key loopKey) {
	a, l := b.activation, key.loop
	for range maxUnrolledTurns + 1 {
		b.steps()
		b.region(a, l)
		again := a.takeArrivals(l.Header)
		if len(again) == 0 {
			return
		}
		b.merge(again)
	}
	b.learn(func() { b.lessons.rolled[key] = true })
	panic(abandoned{})
}
