package trace

import (
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Purpose is what a trace is made for.
type Purpose uint8

// The purposes.
const (
	// ToRun: the program will only be run, or batched.
	ToRun Purpose = iota
	// ToKeep: the user gets the program, and may differentiate it later.
	ToKeep
	// ToDifferentiate: a derivative is being taken along the inputs.
	ToDifferentiate
)

// A Trace is one traced call.
type Trace struct {
	tape       *ir.Tape
	generation uint32
	purpose    Purpose

	mu       sync.Mutex
	spoiled  error
	retained bool
	settled  bool
	leavings
}

// slots holds the traces in progress, each at the low bits of its generation.
var (
	slots       [1 << 16]atomic.Pointer[Trace]
	generations atomic.Uint32
	live        atomic.Int32
)

// Live reports whether any trace is in progress.
func Live() bool { return live.Load() > 0 }

// tracing is the set of goroutines that have a trace in progress.
var tracing sync.Map

// Inside reports whether the calling goroutine has a trace in progress.
func Inside() bool {
	if !Live() {
		return false
	}
	_, inside := tracing.Load(goid.Get())
	return inside
}

func (t *Trace) slot() *atomic.Pointer[Trace] { return &slots[int(t.generation)%len(slots)] }

// running returns the trace in progress that a tagged x belongs to, or nil.
func running(x float64) *Trace {
	generation := generationOf(x)
	if t := slots[int(generation)%len(slots)].Load(); t != nil && t.generation == generation {
		return t
	}
	return nil
}

func start(purpose Purpose) *Trace {
	t := &Trace{purpose: purpose}
	t.tape = ir.NewTape(t, purpose != ToDifferentiate)
	for range slots {
		t.generation = generations.Add(1) & (1<<generationBits - 1)
		if retired.find(t.generation) == nil && t.slot().CompareAndSwap(nil, t) {
			live.Add(1)
			return t
		}
	}
	panic(fault.New("more than %d derivatives are being taken at once", len(slots)).
		Advise("Look for a function that takes its own derivative without end."))
}

// Record calls body on traced stand-ins for the inputs, and returns the tape,
// which has ended. However body leaves, the trace ends, and the tracers that it
// left in memory are settled.
func Record(purpose Purpose, inputs []ir.Value, body func(inputs []ir.Value) (outputs []ir.Value)) *ir.Tape {
	t := start(purpose)
	t.run(inputs, body)
	if err := t.failure(); err != nil {
		panic(err)
	}
	return t.tape
}

// Attempt is Record that returns the error with which the trace was spoiled, if it was.
func Attempt(purpose Purpose, inputs []ir.Value, body func(inputs []ir.Value) (outputs []ir.Value)) (tape *ir.Tape, spoiled error) {
	t := start(purpose)
	defer func() {
		if spoiled = t.failure(); spoiled != nil {
			_ = recover() // an interrupt shows again at the next poll
		}
	}()
	t.run(inputs, body)
	return t.tape, nil
}

func (t *Trace) run(inputs []ir.Value, body func([]ir.Value) []ir.Value) {
	defer t.end()
	id := goid.Get()
	if _, nested := tracing.LoadOrStore(id, nil); !nested {
		defer tracing.Delete(id)
	}
	traced := make([]ir.Value, len(inputs))
	for i, v := range inputs {
		traced[i] = t.tape.Watch(v, t.purpose == ToDifferentiate)
	}
	if !t.tape.SetOutputs(body(traced)) {
		panic(fault.New("the function returned a value from another derivative that is still being taken").
			Advise("Goroutines that differentiate at the same time must not share the variables that they write."))
	}
}

func (t *Trace) end() {
	handedOn := false
	defer func() {
		if !handedOn {
			t.spoil(fault.New("an inner derivative was cut short"))
		}
		t.settle()
		t.slot().Store(nil)
		live.Add(-1)
		if err := t.failure(); err != nil {
			t.eachEnclosing(func(outer *Trace) { outer.spoil(err) })
		}
	}()
	t.tape.End()
	handedOn = true
}

func (t *Trace) eachEnclosing(visit func(*Trace)) {
	for _, v := range t.tape.Sources() {
		if outer := traceOf(v); outer != nil {
			visit(outer)
		}
	}
}

func traceOf(v ir.Value) *Trace {
	if _, tape := v.Resolve(); tape != nil {
		return tape.Owner.(*Trace)
	}
	return nil
}

// MayDifferentiate reports whether the trace that v is on may be differentiated.
func MayDifferentiate(v ir.Value) bool {
	t := traceOf(v)
	return t != nil && (t.purpose != ToRun || v.Varied())
}

// Spoil makes the trace of x, which may be Mangled, end by panicking with err.
func Spoil(x float64, err error) {
	if tagged(x) {
		if t := running(x); t != nil {
			t.spoil(err)
		}
	}
}

// Refuse spoils the trace of v, if it has one, and panics with err.
func Refuse(v ir.Value, err error) {
	if t := traceOf(v); t != nil {
		t.spoil(err)
	}
	panic(err)
}

func (t *Trace) refuse(err error) {
	t.spoil(err)
	panic(err)
}

func (t *Trace) spoil(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.spoiled == nil {
		t.spoiled = err
	}
}

func (t *Trace) failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.spoiled
}
