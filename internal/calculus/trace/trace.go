package trace

import (
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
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
	tape     *ir.Tape
	host     host.Host
	purpose  Purpose
	spans    [spansOfTrace]atomic.Pointer[span]
	retained atomic.Bool

	// depth counts the traces that its goroutine had in progress with it, and nest is the greatest depth inside it.
	depth int
	nest  atomic.Int32

	watchesComparisons, wraps atomic.Bool

	mu      sync.Mutex
	spoiled error
	settled bool
	sent    map[index]bool // down a channel
	leavings
	// innerComparisons are the branches of the derivatives that were taken inside it.
	innerComparisons []ir.Ref

	// patience is set if the trace may give way, as may the one that it lies within.
	patience *patience
	within   *Trace

	logs      []*openLog
	logsEnded bool
	leftovers []leftover
	// spent are the logs, its own and those of inner traces, that Release may give away.
	spent []*blocklog.Log
	// whole is the tape with the logs in their places, once the trace has ended.
	whole *ir.Tape
}

// InProgress reports whether the traced call has yet to return.
func (t *Trace) InProgress() bool { return t.tape.Recording() }

// Of returns the trace in progress that x, which may be Mangled, is a tracer of, or nil.
func Of(x float64) *Trace {
	if !tagged(x) {
		return nil
	}
	return running(x)
}

func start(purpose Purpose) *Trace {
	t := &Trace{purpose: purpose, host: host.Current(), depth: enter()}
	t.nest.Store(int32(t.depth))
	t.tape = ir.NewTape(t, purpose != ToDifferentiate)
	live.Add(1)
	if purpose != ToDifferentiate {
		making.Add(1)
	}
	return t
}

// Record calls body on traced stand-ins for the inputs, and returns the tape,
// which has ended. However body leaves, the trace ends, and the tracers that it
// left in memory are settled.
func Record(purpose Purpose, inputs []ir.Value, body func(inputs []ir.Value) (outputs []ir.Value)) *ir.Tape {
	return start(purpose).record(inputs, body)
}

func (t *Trace) record(inputs []ir.Value, body func([]ir.Value) []ir.Value) *ir.Tape {
	t.run(inputs, body)
	if err := t.failure(); err != nil {
		panic(err)
	}
	return t.whole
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
	return t.whole, nil
}

func (t *Trace) run(inputs []ir.Value, body func([]ir.Value) []ir.Value) {
	defer t.end()
	traced := make([]ir.Value, len(inputs))
	for i, v := range inputs {
		traced[i] = t.tape.Watch(v, t.purpose == ToDifferentiate)
	}
	outputs := body(traced)
	t.limitNest()
	if !t.tape.SetOutputs(outputs) {
		panic(fault.New("the function returned a value from another derivative that is still being taken").
			Advise("Goroutines that differentiate at the same time must not share the variables that they write."))
	}
}

func (t *Trace) end() {
	handedOn := false
	defer func() {
		if !handedOn {
			t.spoil(fault.New("an inner derivative was cut short"))
			t.abandon()
		}
		t.close()
		if err := t.failure(); err != nil {
			t.eachEnclosing(func(outer *Trace) { outer.spoil(err) })
		}
	}()
	if t.failure() != nil {
		// The enclosing traces are spoiled too, so handing on its operations would only delay the error.
		t.tape.Detach(t.tape.Result)
	}
	t.whole = t.endLogs()
	t.whole.End()
	t.handOnComparisons()
	handedOn = true
}

// abandon ends the tape if a panic has kept it from that.
func (t *Trace) abandon() {
	if t.tape.Recording() {
		t.tape.Detach(t.tape.Result)
		t.tape.End()
	}
}

// close sees to the tracers that outlive the tape, and only then gives up their indexes.
func (t *Trace) close() {
	defer deepen(-1)
	defer live.Add(-1)
	if t.purpose != ToDifferentiate {
		defer making.Add(-1)
	}
	defer t.eachSpan(inUse.remove)
	defer t.closeLogs()
	t.settleLogs()
	t.settle()
	waiting.settle(t)
	if t.retained.Load() {
		retired.add(t)
		t.eachEnclosing(func(outer *Trace) { outer.retained.Store(true) })
	}
}

func (t *Trace) eachEnclosing(visit func(*Trace)) {
	for _, v := range t.tape.Sources() {
		if outer := On(v); outer != nil {
			visit(outer)
		}
	}
}

// On returns the trace in progress that v is on, or nil.
func On(v ir.Value) *Trace {
	if _, tape := v.Resolve(); tape != nil {
		return tape.Owner.(*Trace)
	}
	return nil
}

// MayDifferentiate reports whether the trace that v is on may be differentiated.
func MayDifferentiate(v ir.Value) bool {
	t := On(v)
	return t != nil && (t.purpose != ToRun || v.Varied())
}

// Refuse spoils the trace of v, if it has one, and panics with err.
func Refuse(v ir.Value, err error) { On(v).Refuse(err) }

// Refuse panics with err. A trace that is not nil will also end by panicking with it, past any recover.
func (t *Trace) Refuse(err error) {
	if t != nil {
		if forker, is := t.host.(Forker); is {
			forker.GiveUpWay() // the enclosing traces must not suffer for what may never happen
		}
		t.spoil(err)
	}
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
