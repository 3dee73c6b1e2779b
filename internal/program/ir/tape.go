package ir

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/memory"
)

// A Tape records operations as they are computed, from any goroutine.
//
// An operation goes on the newest tape among its operands, and values of older
// tapes become further inputs of that one. When a tape ends, it hands its
// operations on to those older tapes. So nested derivatives stay apart without
// any state that belongs to a goroutine.
type Tape struct {
	// Owner is for the tape's maker.
	Owner any

	scope  *scope
	age    uint64
	lapses atomic.Uint32
	rerun  atomic.Bool // it, or a tape that it draws on, may be run on other numbers
	// stepwise means that it, or a tape that it draws on, needs every single operation.
	stepwise atomic.Bool

	mu sync.Mutex
	writer
	frame    Frame
	sources  []Value // what each input stands for outside
	captured map[capture]Ref
	ended    bool

	firstSource [1]Value
}

type capture struct {
	on  *scope
	ref Ref
}

// TapeBits is the width of a Ref on a tape.
const TapeBits = 26

// bytesToDifferentiate is roughly what one recorded operation takes in memory
// by the time that its derivative has been built and run.
const bytesToDifferentiate = 400

// shortTape is how many nodes a tape has room for at first.
const shortTape = 8

var tapes atomic.Uint64

// NewTape starts a tape. With rerun, its program may be run on other numbers.
func NewTape(owner any, rerun bool) *Tape {
	t := &Tape{Owner: owner, scope: &scope{}, age: tapes.Add(1)}
	// One allocation holds all of a short call.
	room := new(struct {
		nodes           [shortTape]Node
		numbers         [shortTape]float64
		operands        [2 * shortTape]Ref
		inputs, outputs [2]Ref
	})
	t.Nodes, t.frame.Numbers, t.operands = room.nodes[:0], room.numbers[:0], room.operands[:0]
	t.Inputs, t.Outputs = room.inputs[:0], room.outputs[:0]
	t.sources = t.firstSource[:0]
	t.rerun.Store(rerun)
	t.stepwise.Store(true)
	t.scope.tape.Store(t)
	return t
}

// Watch adds an input that stands for v. It is varied if a derivative is to be taken along it.
func (t *Tape) Watch(v Value, varied bool) Value {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.traced(t.watch(v, varied), v)
}

func (t *Tape) watch(v Value, varied bool) Ref {
	r := t.keep(t.input(v.Type()), v)
	t.sources = append(t.sources, v)
	if v.MayChange() {
		t.rerun.Store(true)
	}
	if _, on := v.Resolve(); v.MayChange() || on != nil && on.stepwise.Load() {
		t.stepwise.Store(true)
	}
	if (varied && v.DType().Inexact()) || v.Varied() {
		t.Nodes[r].flags |= flagVaried
	}
	return r
}

// Varied reports whether a derivative is being taken through v.
func (v Value) Varied() bool {
	v, t := v.Resolve()
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Nodes[v.ref].flags&flagVaried != 0
}

// Tied reports whether v is a comparison of two equal numbers, through one of which a derivative is being taken.
func (v Value) Tied() bool {
	v, t := v.Resolve()
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	r := v.ref
	for t.Nodes[r].Op == OpReshape || t.Nodes[r].Op == OpMove || t.Nodes[r].Op == OpNot {
		r = t.Operands(r)[0]
	}
	if !table[t.Nodes[r].Op].Compares {
		return false
	}
	a, b := t.Operands(r)[0], t.Operands(r)[1]
	return a != b && (t.Nodes[a].flags|t.Nodes[b].flags)&flagVaried != 0 &&
		t.frame.Get(&t.Program, a).Equal(t.frame.Get(&t.Program, b)).All().Number() != 0
}

// MayChange reports whether v is part of a program that may be run on other numbers.
func (v Value) MayChange() bool {
	_, t := v.Resolve()
	return v.symbolic() || (t != nil && t.rerun.Load())
}

// Peek returns the numbers of v for printing. No guard says what becomes of
// them, so the trace that v is on stands for no other call.
func (v Value) Peek() *array.Array {
	if _, t := v.Resolve(); t != nil {
		t.Note(Peeked)
	}
	return v.Array()
}

// A Lapse is a set of things that a function did which no guard describes.
type Lapse uint32

// The lapses.
const (
	Peeked   Lapse = 1 << iota // it read numbers, to print them
	Diverted                   // it may have taken another path, as by going on after an operation failed
)

// Note adds to the tape's lapses.
func (t *Tape) Note(l Lapse) { t.lapses.Or(uint32(l)) }

// Lapses is 0 if the guards describe all that the function's numbers decided.
func (t *Tape) Lapses() Lapse { return Lapse(t.lapses.Load()) }

// Len returns the number of nodes so far.
func (t *Tape) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.Nodes)
}

func (t *Tape) traced(r Ref, v Value) Value {
	return Value{on: t.scope, ref: r, boxed: v.boxed, num: v.num, dtype: v.dtype}
}

// keep stores the numbers of a node, unless it is a constant that was met before.
func (t *Tape) keep(r Ref, v Value) Ref {
	if int(r) == len(t.frame.Numbers) {
		t.keepNumber(0)
		t.frame.Set(r, v)
		if v.Remote() != nil {
			t.Nodes[r].flags |= flagRemote
		}
	}
	return r
}

func (t *Tape) keepNumber(x float64) {
	if len(t.frame.Numbers) == cap(t.frame.Numbers) {
		t.frame.Numbers = slices.Grow(t.frame.Numbers, max(len(t.frame.Numbers), 16))
	}
	t.frame.Numbers = append(t.frame.Numbers, x)
}

// MaxTapeNodes is how many operations there is memory to differentiate.
var MaxTapeNodes = sync.OnceValue(func() int {
	return int(min(memory.Limit()/bytesToDifferentiate, 1<<TapeBits))
})

// makeRoom panics unless some more nodes fit.
func (t *Tape) makeRoom(nodes int) {
	if n := len(t.Nodes) + nodes; n > 1<<12 && n > MaxTapeNodes() {
		t.Note(Diverted)
		panic(fault.New("the function has recorded %d operations, and there is no memory for more", len(t.Nodes)).
			Advise("Look for a loop that does not end, or replace loops over elements with tensor operations, which record one operation each."))
	}
}

// lift returns the node of a resolved value.
func (t *Tape) lift(v Value) Ref {
	switch v.on {
	case t.scope:
		return v.ref
	case nil:
		return t.keep(t.constant(v), v)
	}
	key := capture{v.on, v.ref}
	r, seen := t.captured[key]
	if !seen {
		if t.captured == nil {
			t.captured = map[capture]Ref{}
		}
		r = t.watch(v, false)
		t.captured[key] = r
	}
	return r
}

// record puts an operation whose result is y on the newest tape of its operands. It changes x.
func record(in *Instr, x []Value, y Value) Value {
	for {
		var newest *Tape
		for i := range x {
			var t *Tape
			if x[i], t = x[i].Resolve(); t != nil && (newest == nil || t.age > newest.age) {
				newest = t
			}
		}
		if newest == nil {
			return y
		}
		if v, ok := newest.record(in, x, y); ok {
			return v
		}
	}
}

func (t *Tape) record(in *Instr, x []Value, y Value) (v Value, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return Value{}, false
	}
	t.makeRoom(len(x) + 1)
	var few [3]Ref
	var flags uint8
	operands := few[:0]
	for i := range x {
		r := t.lift(x[i])
		operands, flags = append(operands, r), flags|t.Nodes[r].flags
	}
	r := t.keep(t.add(in, operands), t.toKeep(in, operands, y))
	if !table[in.Op].Flat && in.Type.DType.Inexact() {
		t.Nodes[r].flags |= flags & flagVaried
	}
	return t.traced(r, y), true
}

// At returns the value of a node, or false if there is no such node.
func (t *Tape) At(r Ref) (Value, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if int(r) >= len(t.frame.Numbers) {
		return Value{}, false
	}
	return t.traced(r, t.frame.Get(&t.Program, r)), true
}

// SetOutputs names the results. It fails if one is on a newer tape, which then is not nested in t.
func (t *Tape) SetOutputs(outputs []Value) (ok bool) {
	var few [2]Value
	outputs = append(few[:0], outputs...)
	for i := range outputs {
		var on *Tape
		if outputs[i], on = outputs[i].Resolve(); on != nil && on.age > t.age {
			return false
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.makeRoom(len(outputs))
	for _, v := range outputs {
		r := t.lift(v)
		if t.frame.Get(&t.Program, r).recipe() != nil {
			t.frame.Set(r, v.withNumbers())
		}
		t.Outputs = append(t.Outputs, r)
	}
	return true
}

// End stops the recording, and records each operation that depends on an older
// tape there. If that panics, the tape has still ended, with all its values concrete.
func (t *Tape) End() {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.scope.tape.Store(nil)
	t.ended = true
	if t.scope.escaped != nil || AllConcrete(t.sources) {
		return
	}
	array.Reserve(len(t.Nodes), valueBytes)
	outer := make(Values, len(t.Nodes))
	for i, r := range t.Inputs {
		outer[r] = t.sources[i]
		if _, on := outer[r].Resolve(); on != nil {
			on.Note(t.Lapses())
		}
	}
	t.handOn(outer, func(Ref) {})
	t.scope.outer = outer
}

// handOn records each operation on the tapes of what its operands stand for. It calls atInput on passing an input.
func (t *Tape) handOn(outer Values, atInput func(Ref)) {
	var x []Value
	for r := range Ref(len(t.frame.Numbers)) {
		Pace(r)
		if t.Nodes[r].Op == OpInput {
			atInput(r)
			continue
		}
		in := t.Instr(r)
		x = outer.AppendAt(x[:0], t.Operands(r))
		outer[r] = record(&in, x, t.frame.Get(&t.Program, r))
	}
}

// Detach has End hand nothing on, since the tape's program is to be the body of an operation.
// Should one of its values be used after that, escaped says what it stands for.
func (t *Tape) Detach(escaped func(Ref) Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scope.escaped = escaped
}

// Sources returns what each input stands for outside the tape: first the
// watched values, then those of older tapes that the operations used.
func (t *Tape) Sources() []Value { return t.sources }

// SourcesSoFar is Sources for a tape that may still be recording.
func (t *Tape) SourcesSoFar() []Value {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sources
}

// Result returns what a node of a tape that has ended stands for outside it.
func (t *Tape) Result(r Ref) Value {
	if t.scope.outer != nil {
		return t.scope.outer[r]
	}
	return t.frame.Get(&t.Program, r)
}

// Results is Result for some nodes.
func (t *Tape) Results(refs []Ref) []Value {
	values := make([]Value, len(refs))
	for i, r := range refs {
		values[i] = t.Result(r)
	}
	return values
}

// Recorded returns the program of a tape that has ended.
func (t *Tape) Recorded() *Program {
	p := t.Program
	return &p
}

// Held estimates the memory that a tape that has ended holds on to.
func (t *Tape) Held() int {
	bytes := t.Bytes() + 8*cap(t.frame.Numbers) + valueBytes*len(t.scope.outer)
	for _, a := range t.frame.arrays {
		bytes += a.Size() * a.DType.Bytes()
	}
	return bytes
}
