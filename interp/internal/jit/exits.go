package jit

import (
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// This file writes the ways from machine code to the vm. Package vm's side of them is in context.go.

// A reason is why machine code hands back to the vm.
type reason uint8

const (
	finished reason = iota // the unit's loop has ended
	gaveUp
	disturbed // by a stop, a redefinition or a lesson
	metTracer
	mistook // a source that was taken to be plain gave a tracer
)

// A snapshot is a state from which the vm can take over.
type snapshot struct {
	*state
	blocks [mistook + 1]*mir.Block // by reason
}

func (b *builder) ensureSnapshot() {
	if b.snapshot == nil {
		b.dropDead(b.live(b.at))
		b.snapshot = &snapshot{state: b.clone()}
	}
}

// givingUp returns the way to the present snapshot.
func (b *builder) givingUp(why reason) func() *mir.Block {
	s := b.snapshot
	if s == nil {
		panic("jit: a check follows an effect within one step")
	}
	return func() *mir.Block {
		if !slices.Contains(b.snapshots, s) {
			b.snapshots = append(b.snapshots, s)
		}
		if s.blocks[why] == nil {
			s.blocks[why] = b.ColdBlock()
		}
		return s.blocks[why]
	}
}

func (b *builder) giveUpIf(c mir.Condition) { b.Exit(c, b.givingUp(gaveUp)) }

func (b *builder) giveUpUnless(c mir.Condition, why reason) { b.Exit(c.Not(), b.givingUp(why)) }

func (b *builder) epoch() *mir.Value { return b.Int(int(b.unit.epoch)) }

func (b *builder) giveUpIfDisturbed() {
	stopped := b.LoadAnew(mir.Uint32, mir.Place{Base: b.Load(mir.Address, b.inContext(stoppedField))})
	epoch := b.LoadAnew(mir.Int64, mir.Place{Base: b.Pointer(unsafe.Pointer(b.engine.machine.Epoch()))})
	trouble := b.Binary(mir.Or, stopped, b.Binary(mir.Xor, epoch, b.epoch()))
	trouble = b.Binary(mir.Or, trouble, b.LoadAnew(mir.Uint8, b.inContext(outdatedField)))
	b.giveUpUnless(b.NonZero(trouble).Not(), disturbed)
}

// finishSnapshots writes the cold blocks that checks lead to.
func (b *builder) finishSnapshots() {
	for _, tail := range b.tails {
		tail()
	}
	for _, s := range b.snapshots {
		common := b.ColdBlock()
		why := common.Parameter(mir.Int)
		for r, block := range s.blocks {
			if block != nil {
				b.StartAlone(block)
				b.Jump(common, b.Int(r))
			}
		}
		b.StartAlone(common)
		b.state = s.state
		b.handBackFor(why)
	}
}

// A level is one call of a chain, at a step.
type level struct {
	body *vm.Body
	step *code.Step
}

// A callSite is where machine code is when it calls the vm or another unit.
type callSite struct {
	unit *unit
	// chain has the unit's own call, and then those that are inlined.
	chain []level
	// cost is what the inlined calls would be charged.
	cost int
}

func (b *builder) callSite() *callSite {
	site := &callSite{unit: b.unit}
	at := b.at
	for a := b.activation; a != nil; a, at = a.caller, a.call {
		site.chain = slices.Insert(site.chain, 0, level{a.Body, at.step()})
		if a.caller != nil {
			site.cost += a.Body.Cost()
		}
	}
	return site
}

// An exit describes a way to the vm.
type exit struct {
	*callSite
	site host.Site
	// given has, for each level, the leaves of its frame that the words hold.
	given [][]flow.Leaf
	// taken has the leaves of the last frame that go back, after one step.
	taken []flow.Leaf
	// op is that step, if it is a single operation.
	op vm.Op
}

// wordCell is how each kind of value lies in one of the context's words.
var wordCell = [...]mir.Cell{mir.Int: mir.Int64, mir.Pointer: mir.Int64, mir.Float: mir.Float64, mir.Single: mir.Float32}

// send puts values in the context's words, and returns the pointers among them, which the caller must Keep.
func (b *builder) send(words []*mir.Value) (pointers []*mir.Value) {
	if len(words) > maxWords {
		panic(abandoned{})
	}
	for k, word := range words {
		b.Store(wordCell[word.Kind()], b.inWords(k), word)
		if isPointer(word) {
			pointers = append(pointers, word)
		}
	}
	return pointers
}

func leavesOfAll(vars []vm.Var) (leaves []flow.Leaf) {
	for _, v := range vars {
		for _, l := range flow.LeavesOf(v.Shape) {
			leaves = append(leaves, flow.Leaf{Offset: int(v.Offset) + l.Offset, Type: l.Type})
		}
	}
	return leaves
}

// receive sets some variables from the context's words.
func (b *builder) receive(vars []vm.Var) {
	var values []*value
	for k, l := range leavesOfAll(vars) {
		values = append(values, b.loadLeaf(b.inWords(k), l.Type, k))
	}
	if len(values) > maxWords {
		panic(abandoned{})
	}
	b.setAll(vars, values)
}

// handBack ends the present state by having the vm go on from it.
func (b *builder) handBack(why reason) { b.handBackFor(b.Int(int(why))) }

func (b *builder) handBackFor(why *mir.Value) {
	b.snapshot = nil // this is the way out already
	b.logPending()
	e := &exit{callSite: b.callSite(), site: b.site()}
	var values []*value
	for a, at := b.activation, b.at; a != nil; a, at = a.caller, a.call.next() {
		leaves, own := b.liveLeaves(a, at)
		e.given = slices.Insert(e.given, 0, leaves)
		values = append(own, values...)
	}
	pointers := b.send(b.asStored(values))
	b.Call((*context).handBack, mir.Void, b.Context(), b.Pointer(unsafe.Pointer(e)), why)
	b.Keep(pointers...)
	b.Return()
	b.state = nil
}

// liveLeaves returns what the vm's frame for an activation must be given at a point.
func (b *builder) liveLeaves(a *activation, at point) (leaves []flow.Leaf, values []*value) {
	live := a.live(at)
	for i, c := range a.Cells {
		v := b.contents[a.base+i]
		switch {
		case !live.Has(i), a.inFrame && (!b.changed.Has(i) || b.inMemory(a, c.Of)):
			continue
		case b.inMemory(a, c.Of):
			whole := b.placeOf(a, c.Of.Var)
			v = plain(b.Load(c.Type, whole.Plus(c.Offset-int(c.Of.Offset))))
		case v == nil:
			v = plain(b.Constant(c.Type.Kind(), 0))
		}
		leaves = append(leaves, c.Leaf)
		values = append(values, v)
	}
	return leaves, values
}

// handOver has the vm do the present step. What it is goes in the report of %%time.
func (b *builder) handOver(what string) {
	step := b.at.step()
	if b.everyTurn && b.aside == 0 {
		b.unit.handedOver = append(b.unit.handedOver, obstacle{b.site(), what})
	}
	reads, writes := step.Operands()
	inVM := func(v vm.Var) bool {
		first, end := b.CellsOf(v)
		return first == end || b.Unwritten.Has(first) || b.inFrame && b.inMemory(b.activation, b.VariableOf(v))
	}
	reads = slices.DeleteFunc(slices.Clone(reads), inVM)
	writes = slices.DeleteFunc(slices.Clone(writes), inVM)

	e := &exit{callSite: b.callSite(), site: b.site(), taken: leavesOfAll(writes)}
	e.given = make([][]flow.Leaf, len(e.chain))
	e.given[len(e.chain)-1] = leavesOfAll(reads)
	if step.End == step.Line+1 {
		e.op = b.Body.Lines[step.Line].Op
	}
	pointers := b.send(b.asStored(b.getAll(reads)))
	b.Call((*context).handOver, mir.Void, b.Context(), b.Pointer(unsafe.Pointer(e)))
	b.Keep(pointers...)
	b.receive(writes)
	switch step.Instruction.(type) {
	case *code.Binary, *code.Load:
		// It has no effect, and may lie within a run of arithmetic, where the vm cannot take over.
	default:
		b.snapshot = nil
		b.uncertain = true
	}
}
