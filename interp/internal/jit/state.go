package jit

import (
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A value is what a cell holds. A float64 is one of three things: a plain number;
// raw bits that may be a tracer, which have a source; or a term of the log.
type value struct {
	bits   *mir.Value
	source *source
	term   *blocklog.Term
}

func plain(bits *mir.Value) *value { return &value{bits: bits} }

func termValue(t *blocklog.Term) *value { return &value{bits: t.Number, term: t} }

// An activation is a call that is being compiled: the unit's own, or one that is inlined.
type activation struct {
	*plan
	caller *activation
	call   point // in the caller
	// path is the same in every compilation of the unit.
	path *path
	// inFrame is set if the call has a frame of the vm, as that of a loop does.
	inFrame bool
	// base is where its cells start in a state.
	base int
	// locals has the variables that lie in the routine's own frame.
	locals map[*flow.Variable]mir.Place
	// arrivals are the ways into each block that is yet to be compiled, and returns the ways out.
	arrivals map[*code.Block][]*state
	returns  []*state
}

func (a *activation) depth() int {
	if a.caller == nil {
		return 0
	}
	return a.caller.depth() + 1
}

// A state is what is known at one point of the code.
type state struct {
	*activation
	at point
	// contents has the cells of every activation, the outermost first.
	contents []*value
	// snapshot is where the vm can take over. It is nil after an effect, until the next step.
	snapshot *snapshot
	// pending is at least the number of operations in the cells' terms that are not logged yet.
	pending int
	// uncertain is set if the vm has run since the last look for a stop or a redefinition.
	uncertain bool
	// block is where its code goes on, while it waits.
	block *mir.Block
}

func (s *state) clone() *state {
	c := *s
	c.contents = slices.Clone(s.contents)
	return &c
}

// site returns the innermost place in a cell, or 0 if all of the unit is bundled code.
func (s *state) site() host.Site {
	at := s.at
	for a := s.activation; a != nil; a, at = a.caller, a.call {
		if site := at.step().Site; site != 0 {
			return site
		}
	}
	return 0
}

// dropDead forgets the cells of the innermost activation that are not live.
func (s *state) dropDead(live *flow.CellSet) {
	for i, v := range s.contents[s.base:] {
		if v != nil && !live.Has(i) {
			s.contents[s.base+i] = nil
		}
	}
}

// inMemory reports whether a variable has an address, and not cells.
func (b *builder) inMemory(a *activation, v *flow.Variable) bool {
	return v != nil && (v.Large || v.Pinned || b.lessons.indexed[indexedKey{a.path, v}])
}

// placeOf returns where a variable in memory lies, or a part of one.
func (b *builder) placeOf(a *activation, v vm.Var) mir.Place {
	if a.inFrame {
		return mir.Place{Base: b.frame, Offset: int(v.Offset)}
	}
	whole := a.VariableOf(v)
	if _, ok := a.locals[whole]; !ok {
		a.locals[whole] = b.Local(int(whole.Size()))
	}
	return a.locals[whole].Plus(int(v.Offset - whole.Offset))
}

func isLarge(l *vm.Layout) bool {
	return l.Size() > flow.MaxLeaves && len(flow.LeavesOf(l.Shape)) > flow.MaxLeaves
}

// get returns the leaves of a variable that is not large.
func (b *builder) get(v vm.Var) []*value {
	a := b.activation
	first, end := a.CellsOf(v)
	if first < end && b.inMemory(a, a.Cells[first].Of) && (a.inFrame || !a.Unwritten.Has(first)) {
		return b.load(b.placeOf(a, v), v.Layout)
	}
	values := make([]*value, end-first)
	for i := range values {
		values[i] = b.cellValue(first + i)
	}
	return values
}

func (b *builder) cellValue(i int) *value {
	if v := b.contents[b.base+i]; v != nil {
		return v
	}
	// What has not been written is a constant, or else zero.
	c := b.Cells[i]
	address := unsafe.Add(b.template, c.Offset)
	if c.Type == mir.Address {
		return plain(b.Pointer(*(*unsafe.Pointer)(address)))
	}
	return plain(b.Constant(c.Type.Kind(), bitsAt(address, c.Type)))
}

// word returns a variable of one leaf that is no float64, or the first leaf of any other.
func (b *builder) word(v vm.Var) *mir.Value { return b.get(v)[0].bits }

// words returns the leaves of a variable that has no float64.
func (b *builder) words(v vm.Var) []*mir.Value {
	var words []*mir.Value
	for _, part := range b.get(v) {
		words = append(words, part.bits)
	}
	return words
}

// set gives a variable its leaves.
func (b *builder) set(v vm.Var, values ...*value) {
	a := b.activation
	first, end := a.CellsOf(v)
	if first == end {
		return
	}
	if b.inMemory(a, a.Cells[first].Of) {
		b.storeLeaves(b.placeOf(a, v), v.Layout, b.asStored(values))
		return
	}
	for i, part := range values {
		if want := a.Cells[first+i].Type.Kind(); part.bits.Kind() != want {
			part = plain(b.Reinterpret(part.bits, want))
		}
		b.contents[a.base+first+i] = part
	}
}

func (b *builder) setWords(v vm.Var, words ...*mir.Value) {
	values := make([]*value, len(words))
	for i, word := range words {
		values[i] = plain(word)
	}
	b.set(v, values...)
}

// A path names an activation by the calls that lead to it.
type path struct {
	caller *path
	call   *code.Step
	callee *function
}

type indexedKey struct {
	path     *path
	variable *flow.Variable
}

type loopKey struct {
	path *path
	loop *flow.Loop
}

type carriedKey struct {
	loopKey
	cell int
}

// lessons are what earlier attempts at a unit have found out.
type lessons struct {
	paths map[path]*path
	// indexed has the variables that are indexed by what is not a constant.
	indexed map[indexedKey]bool
	// rolled has the loops that have turned out not to end soon.
	rolled map[loopKey]bool
	// carried has the cells that bring a term into a loop's next turn.
	carried map[carriedKey]bool
	sources map[sourceKey]*source
	// flat is set if inlining made too much of it.
	flat bool
}

func newLessons() *lessons {
	return &lessons{
		paths: map[path]*path{}, indexed: map[indexedKey]bool{}, rolled: map[loopKey]bool{},
		carried: map[carriedKey]bool{}, sources: map[sourceKey]*source{},
	}
}

func (l *lessons) path(p path) *path {
	if l.paths[p] == nil {
		l.paths[p] = &p
	}
	return l.paths[p]
}

// index has a variable lie in memory, if it can, and reports whether it does in this attempt.
func (b *builder) index(v *flow.Variable) bool {
	if b.inMemory(b.activation, v) {
		return b.inFrame || !b.Unwritten.Has(b.firstCell(v))
	}
	// The routine's own memory holds no pointer, and a constant is in none.
	if b.inFrame || !rtype.HasPointers(v.Shape) && !b.Unwritten.Has(b.firstCell(v)) {
		key := indexedKey{b.path, v}
		b.learn(func() { b.lessons.indexed[key] = true })
	}
	return false
}

func (b *builder) firstCell(v *flow.Variable) int {
	first, _ := b.CellsOf(v.Var)
	return first
}
