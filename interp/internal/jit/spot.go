package jit

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A spot is where machine code can take over: the header of a loop, or the start of a function.
type spot struct {
	*function
	loop *flow.Loop
	// heat counts visits. It is set back to make the spot wait.
	heat atomic.Int32
	// recording says which form to try first while a trace is in progress.
	recording atomic.Bool
	// recordsMuch is set if the last log that it opened grew long.
	recordsMuch atomic.Bool
	forms       [2]form
}

// A form is the plain or the recording code of a spot.
type form struct {
	// callable is the unit while it has a routine. Machine code reads it.
	callable atomic.Pointer[unit]
	current  atomic.Pointer[unit]

	// The engine's lock guards these.
	spot      *spot
	recording bool
	lessons   *lessons
	// epoch is when the form was last compiled, and compilations is how often it has been since that began.
	epoch        uint64
	compilations int
}

// maxCompilations is how often a form is compiled for what it has learnt, before it stays as it is.
const maxCompilations = 16

// A unit is one compilation of a form.
type unit struct {
	// Machine code reads these.
	routine *mir.Routine
	epoch   uint64
	cost    int // of a call, in bytes of stack

	*spot
	recording bool
	// obstacle is why the vm does not start the unit.
	obstacle *obstacle
	// final is set if the form will not be compiled again.
	final               bool
	parameters, results []flow.Leaf
	returnLine          int

	// steps counts those of every turn, and handedOver has those among them that the vm does.
	steps      int
	handedOver []obstacle
	// These are what it would do better if it knew more.
	unready    []*vm.Function
	dispatches []dispatched
	unknown    []*source
	callees    []*form

	handedCalls, failures atomic.Int32
}

type dispatched struct {
	*vm.Dispatch
	targets int
}

func (s *spot) blocks() []*code.Block {
	if s.loop != nil {
		return s.loop.Blocks
	}
	return s.flow.Order
}

// site returns the first place in a cell that the spot has.
func (s *spot) site() (first host.Site) {
	for _, b := range s.blocks() {
		for _, step := range b.Steps {
			if step.Site != 0 && (first == 0 || step.Site < first) {
				first = step.Site
			}
		}
	}
	return first
}

// form is called with the engine's lock held.
func (s *spot) form(recording bool) *form {
	f := s.formAt(recording)
	f.spot, f.recording = s, recording
	return f
}

func (s *spot) formAt(recording bool) *form {
	if recording {
		return &s.forms[1]
	}
	return &s.forms[0]
}

// tracedHeat is how many times as long a turn takes the vm during a trace.
const tracedHeat = 8

// visit is the operation that the vm runs at the spot.
func (s *spot) visit(fr *vm.Frame) {
	tracing := trace.Live()
	if s.heat.Load() < s.engine.threshold {
		if tracing {
			s.heat.Add(tracedHeat)
			s.recording.Store(true)
		} else {
			s.heat.Add(1)
		}
		return
	}
	if fr.Thread().Observed() {
		s.holdBack(&obstacle{s.site(), "it is being traced into a program, as for Compile, Batch or Taylor"})
		return
	}
	recording := tracing && s.recording.Load()
	u := s.formAt(recording).current.Load()
	if u != nil && u.epoch != s.engine.machine.Epoch().Load() && !s.engine.forced() {
		// What it calls must run once with the new definitions, to be inlined again.
		s.formAt(recording).retire(u)
		s.heat.Store(s.engine.threshold * 7 / 8)
		return
	}
	if u == nil || u.epoch != s.engine.machine.Epoch().Load() {
		u = s.engine.unitOf(s, recording)
	}
	if u.obstacle != nil {
		s.holdBack(u.obstacle)
		if u.couldDoBetter() {
			u.retire()
		}
		return
	}
	u.run(fr)
}

// holdBack leaves the spot to the vm for a while.
func (s *spot) holdBack(why *obstacle) {
	s.heat.Store(0)
	s.engine.note(s, why, false)
}

// unitOf compiles a spot, and what that calls without inlining it.
func (e *Engine) unitOf(s *spot, recording bool) *unit {
	e.compiling.Lock()
	defer e.compiling.Unlock()
	u := s.form(recording).compiled()
	for next := slices.Clone(u.callees); len(next) > 0; next = next[1:] {
		if before := next[0].current.Load(); next[0].compiled() != before {
			next = append(next, next[0].compiled().callees...)
		}
	}
	return u
}

func (f *form) compiled() *unit {
	epoch := f.spot.engine.machine.Epoch().Load()
	if u := f.current.Load(); u != nil && u.epoch == epoch {
		return u
	}
	if f.epoch != epoch {
		f.epoch, f.compilations, f.lessons = epoch, 0, newLessons()
	}
	f.compilations++
	u := f.spot.compile(f.recording, f.lessons)
	u.final = f.compilations >= maxCompilations
	if u.routine != nil && u.loop == nil {
		u.describeCall()
		f.callable.Store(u)
	}
	f.current.Store(u)
	return u
}

func (u *unit) describeCall() {
	// Go doubles a stack that is full, and the limit leaves less room than that.
	u.cost = max(u.Body.Cost(), u.routine.StackBytes()*5/4)
	u.parameters = leavesOfAll(slices.Concat(u.Body.Params, u.Body.Free))
	u.results = leavesOfAll(u.Body.Results)
	u.returnLine = -1
	for _, b := range u.flow.Order {
		if last := b.Steps[len(b.Steps)-1]; isReturn(last.Instruction) {
			u.returnLine = last.Line
		}
	}
}

func isReturn(i code.Instruction) bool {
	_, ok := i.(*code.Return)
	return ok
}

// retire has the form compiled again at its next visit.
func (f *form) retire(u *unit) {
	if f.current.CompareAndSwap(u, nil) {
		f.callable.CompareAndSwap(u, nil)
	}
}

func (u *unit) retire() { u.formAt(u.recording).retire(u) }

// notWorthIt returns an obstacle if going to and from the vm would cost more than the rest would gain.
func (u *unit) notWorthIt() *obstacle {
	const stepsOfHandingOver, stepsOfStarting = 3, 3
	switch {
	case u.engine.forced():
		return nil
	case stepsOfHandingOver*len(u.handedOver) > u.steps:
		return &obstacle{u.handedOver[0].site, "most of it is work for the interpreter, such as " + u.handedOver[0].why}
	case u.loop == nil && u.steps <= stepsOfStarting:
		return &obstacle{u.site(), "it is too short to gain"}
	}
	return nil
}

// couldDoBetter reports whether a call that the unit hands over could now be compiled.
func (u *unit) couldDoBetter() bool {
	machine := u.engine.machine
	return !u.final && (slices.ContainsFunc(u.unready, func(f *vm.Function) bool { return machine.Ready(f) != nil }) ||
		slices.ContainsFunc(u.dispatches, func(d dispatched) bool { return len(d.Recent(machine)) > d.targets }))
}

// countHandedCall retires a unit that often hands over a call, once it need not.
func (u *unit) countHandedCall(c *context) {
	if len(u.unready)+len(u.dispatches) == 0 || u.handedCalls.Add(1) <= u.engine.threshold {
		return
	}
	u.handedCalls.Store(0)
	if u.couldDoBetter() {
		u.retire()
		c.outdated = true
	}
}

// retireIfWiser retires the unit, and those that it calls, if they watch a source that is known by now.
func (u *unit) retireIfWiser() (retired bool) {
	seen := []*unit{u}
	for i := 0; i < len(seen); i++ {
		if !seen[i].final && slices.ContainsFunc(seen[i].unknown, (*source).known) {
			seen[i].retire()
			retired = true
		}
		for _, f := range seen[i].callees {
			if callee := f.current.Load(); callee != nil && !slices.Contains(seen, callee) {
				seen = append(seen, callee)
			}
		}
	}
	if retired && !u.final {
		u.retire() // which has its callees compiled again
	}
	return retired
}

// failuresTolerated is how often in a row a unit may give up before the vm keeps the spot for a while.
const failuresTolerated = 16

// handedBack learns from the way that a unit has ended.
func (u *unit) handedBack(c *context, why reason, at host.Site) {
	switch {
	case why == finished || why == disturbed:
		u.failures.Store(0)
		return
	case why == metTracer && c.admission == trace.TooEarly:
		c.outdated = true
		c.unit.heat.Store(u.engine.threshold * 7 / 8)
		return
	case why == metTracer && c.admission == trace.Elsewhere:
		c.outdated = true
		c.unit.recordsMuch.Store(false)
		return
	case why == mistook:
		u.retire()
	case why == metTracer && !u.recording:
		u.spot.recording.Store(true)
		c.unit.spot.recording.Store(true)
	}
	if u.failures.Add(1) < failuresTolerated {
		return
	}
	u.failures.Store(failuresTolerated - 2)
	cause := "a rare case keeps arising"
	if why == metTracer {
		cause = "it meets values whose every operation must be recorded, as for Laplacian or Explain"
	}
	c.unit.holdBack(&obstacle{at, cause})
}

// A native is what a thread keeps from one visit to the next.
type native struct {
	context *context // while it is in one
	log     *blocklog.Log
}

func nativeOf(t *vm.Thread) *native {
	n, ok := t.Native.(*native)
	if !ok {
		n = &native{log: blocklog.None}
		t.Native = n
	}
	return n
}

// muchRecorded is a length of log that repays opening it.
const muchRecorded = 32

// visitCost is more than the Go stack of a visit, beside its routine's.
const visitCost = 1024

// run runs the unit in place of a frame that is at its spot.
func (u *unit) run(fr *vm.Frame) {
	t := fr.Thread()
	_, stack := t.Position()
	room := stack - visitCost - u.routine.StackBytes()*5/4
	if room < 0 {
		return
	}
	n := nativeOf(t)
	c, outermost := n.context, n.context == nil
	if outermost {
		c = contexts.Get().(*context)
		c.thread, n.context = t, c
	}
	if !n.log.Enter() {
		n.log = blocklog.None
	}
	log, logged := n.log, n.log.Len()
	outer, outerLog := c.visit, c.Log
	defer func() {
		log.Leave()
		c.visit, c.Log = outer, outerLog
		if outermost {
			n.context = nil
			c.recycle()
		}
	}()
	c.visit = visit{unit: u, root: fr, frame: fr.Memory(), stopped: t.Stopped(), depth: c.depth, base: c.depth, room: room}
	c.Log = log
	if len(u.handedOver) > 0 {
		u.engine.note(u.spot, &u.handedOver[0], true)
	}

	c.gather(fr, u.parameters, false)
	u.routine.Run(unsafe.Pointer(c))
	t.SetPosition(fr, stack)
	if log.Len() > logged && !t.Alone() {
		trace.Retain(log.Tracer(0)) // another goroutine may load what was stored, and use it late
	}
	if u.loop == nil {
		scatter(c.words[:], fr, u.results)
		fr.DivertTo(u.returnLine)
		if u.failures.Load() > 0 {
			u.failures.Add(-1)
		}
	}
	if c.Log.Len() >= muchRecorded {
		u.recordsMuch.Store(true)
	}
	if u.recording && log.Len() == logged && !c.outdated && !u.engine.forced() {
		u.spot.recording.Store(false)
	}
}

func (c *context) recycle() {
	c.release()
	c.thread = nil
	if len(c.calls) > 0 {
		c.calls, c.standIns = c.calls[:0], c.standIns[:0]
		clear(c.standIns[:cap(c.standIns)])
	}
	const keptCalls = 256
	if cap(c.calls) > keptCalls {
		c.calls, c.standIns = nil, nil
	}
	contexts.Put(c)
}
