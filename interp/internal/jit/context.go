package jit

import (
	"go/token"
	"slices"
	"sync"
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

const maxWords = 512

// A context is what a goroutine's machine code shares with Go. Its methods are what that code calls.
type context struct {
	blocklog.Writer
	// words carry values each way. The collector does not look at them, so whoever
	// puts a pointer there keeps it alive until it has been taken.
	words [maxWords]uint64
	held  []unsafe.Pointer
	// lastLook is how long the log was, roughly, when afterUnusual last looked.
	lastLook int

	visit
	thread *vm.Thread
	// calls has a *callSite for each call from one unit to another that is in progress.
	// Its lowest bit is set once standIns has frames for the call.
	calls    []uintptr
	standIns []*vm.Frame
}

// A visit is one run of a unit that the vm has started.
type visit struct {
	unit    *unit
	root    *vm.Frame
	frame   unsafe.Pointer // the root's memory
	stopped *atomic.Bool
	// depth counts the calls, of which base belong to outer visits.
	depth, base int
	// room is what is left of the thread's stack.
	room int
	// outdated is set when the unit should give way to a better one.
	outdated bool
	// admission is what became of the latest tracer from outside the log.
	admission trace.Admission
}

var contexts = sync.Pool{New: func() any { return new(context) }}

const (
	wordsField    = unsafe.Offsetof(context{}.words)
	frameField    = unsafe.Offsetof(context{}.frame)
	stoppedField  = unsafe.Offsetof(context{}.stopped)
	depthField    = unsafe.Offsetof(context{}.depth)
	baseField     = unsafe.Offsetof(context{}.base)
	roomField     = unsafe.Offsetof(context{}.room)
	outdatedField = unsafe.Offsetof(context{}.outdated)
	callsField    = unsafe.Offsetof(context{}.calls)
)

func (b *builder) inContext(field uintptr) mir.Place {
	return mir.Place{Base: b.Context(), Offset: int(field)}
}

func (b *builder) inWords(k int) mir.Place { return b.inContext(wordsField).Plus(8 * k) }

// scatter copies words to the leaves of a frame, and returns those that are left.
func scatter(words []uint64, fr *vm.Frame, leaves []flow.Leaf) []uint64 {
	for k, l := range leaves {
		to := unsafe.Add(fr.Memory(), l.Offset)
		switch l.Type {
		case mir.Address:
			*(*unsafe.Pointer)(to) = *(*unsafe.Pointer)(unsafe.Pointer(&words[k]))
		case mir.Int64, mir.Float64:
			*(*uint64)(to) = words[k]
		case mir.Int32, mir.Uint32, mir.Float32:
			*(*uint32)(to) = uint32(words[k])
		case mir.Int16, mir.Uint16:
			*(*uint16)(to) = uint16(words[k])
		default:
			*(*uint8)(to) = uint8(words[k])
		}
	}
	return words[len(leaves):]
}

// gather copies the leaves of a frame to the words. With hold, the frame need not outlast them.
func (c *context) gather(fr *vm.Frame, leaves []flow.Leaf, hold bool) {
	c.release()
	for k, l := range leaves {
		from := unsafe.Add(fr.Memory(), l.Offset)
		c.words[k] = uint64(bitsAt(from, l.Type))
		if hold && l.Type == mir.Address {
			c.hold(*(*unsafe.Pointer)(from))
		}
	}
}

func (c *context) hold(p unsafe.Pointer) { c.held = append(c.held, p) }

func (c *context) release() {
	if len(c.held) > 0 {
		clear(c.held)
		c.held = c.held[:0]
	}
}

func (c *context) growCalls() {
	more := max(len(c.calls), 64)
	c.calls = append(c.calls, make([]uintptr, more)...)
	c.standIns = append(c.standIns, make([]*vm.Frame, more)...)
}

// poll reports whether the vm must take over. Like any call of Go, it lets the goroutine be stopped.
func (c *context) poll() int {
	if c.isDisturbed() {
		return 1
	}
	return 0
}

//go:noinline
func (c *context) isDisturbed() bool {
	return c.outdated || c.stopped.Load() || c.unit.engine.machine.Epoch().Load() != c.unit.epoch
}

// beneath returns the frame on which that of the running unit would lie.
func (c *context) beneath() *vm.Frame {
	known := c.depth
	for known > c.base && c.calls[known-1]&1 == 0 {
		known--
	}
	top := c.root.Caller()
	if known > c.base {
		top = c.standIns[known-1]
	}
	for i := known; i < c.depth; i++ {
		site := *(**callSite)(unsafe.Pointer(&c.calls[i]))
		for k, l := range site.chain {
			if k == 0 && site.unit.loop != nil {
				top = c.root
				top.MoveTo(l.step.Line)
			} else {
				top = c.thread.StandIn(top, l.body, l.step.Line)
			}
		}
		c.standIns[i] = top
		c.calls[i] |= 1
	}
	return top
}

// push gives the vm a frame for each level of an exit, with what the words hold for it, and returns the last.
func (c *context) push(e *exit) (fr *vm.Frame) {
	words := c.words[:]
	for k, l := range e.chain {
		switch {
		case k > 0:
			fr = c.thread.Push(l.body)
		case e.unit.loop != nil:
			fr = c.root
			c.thread.SetPosition(fr, c.room)
		default:
			c.thread.SetPosition(c.beneath(), c.room)
			fr = c.thread.Push(l.body)
		}
		fr.MoveTo(l.step.Line)
		words = scatter(words, fr, e.given[k])
	}
	return fr
}

// handOver has the vm do one step.
func (c *context) handOver(e *exit) {
	fr := c.push(e)
	step := e.chain[len(e.chain)-1].step
	if e.op != nil {
		e.op(fr)
	} else {
		fr.RunLines(step.Line, step.End)
	}
	if _, isCall := step.Instruction.(*code.Call); isCall {
		e.unit.countHandedCall(c)
	}
	c.gather(fr, e.taken, fr != c.root)
	for range e.chain {
		if fr != c.root {
			caller := fr.Caller()
			fr.Pop()
			fr = caller
		}
	}
}

// handBack has the vm finish the calls that are inlined, and the unit's own if that is of a function.
func (c *context) handBack(e *exit, why int) {
	e.unit.handedBack(c, reason(why), e.site)
	fr := c.push(e)
	line := e.chain[len(e.chain)-1].step.Line
	for k, l := range slices.Backward(e.chain) {
		if fr == c.root {
			fr.DivertTo(line)
			return
		}
		fr.RunFrom(line)
		caller := fr.Caller()
		if k == 0 {
			c.gather(fr, e.unit.results, true)
		} else {
			call := e.chain[k-1].step
			for i, result := range call.Instruction.(*code.Call).Results {
				result.Move(unsafe.Add(caller.Memory(), result.Offset), unsafe.Add(fr.Memory(), l.body.Results[i].Offset))
			}
			line = call.End
		}
		fr.Pop()
		fr = caller
	}
}

// stored follows a write of some values to the heap.
func (c *context) stored(l *vm.Layout, p unsafe.Pointer, count int) {
	if !l.HasFloats() {
		return
	}
	words := unsafe.Slice((*float64)(p), count*int(l.Size())/8)
	own := false
	for _, x := range words {
		if _, is := c.Log.Slot(x); is && c.Log != blocklog.None {
			own = true
		} else if trace.Is(x) {
			c.thread.Stored(l, p, count)
			return
		}
	}
	if own && !c.Log.Left(p, 8*len(words)) {
		c.thread.Stored(l, p, count)
	}
}

// admit answers for a NaN that the log does not know. It returns 0 if it is a tracer that the log cannot take.
func (c *context) admit(x float64) int {
	log, operand, admission := trace.Admit(c.Log, x, c.unit.engine.forced() || c.unit.recordsMuch.Load())
	nativeOf(c.thread).log = log
	if c.admission = admission; admission != trace.Admitted {
		return 0
	}
	if !c.thread.Alone() {
		trace.Retain(x) // another goroutine may load what is stored, and use it late
	}
	c.Answer(operand)
	return 1
}

func (c *context) compared(site, op int, x, y float64) {
	if !trace.Is(x) && !trace.Is(y) {
		return
	}
	at := host.Site(site)
	if at == 0 {
		c.Log.Shows(at) // machine code looks at the count for no site
		at = c.root.Site()
	}
	trace.Compare(at, token.Token(op), x, y)
}

var tracedSignbit = trace.Rule("Signbit").(func(host.Site, float64) bool)

func (c *context) tookSign(site int, x float64) {
	if trace.Is(x) && c.Log.Shows(host.Site(site)) {
		tracedSignbit(host.Site(site), x)
	}
}

// These are how many entries may take the slow way, and how much may be recorded, before the code is reconsidered.
const (
	unusualBetweenLooks = 512
	slotsBetweenLooks   = 1 << 15
)

func (c *context) afterUnusual() {
	if c.Unusual < unusualBetweenLooks && c.Log.Len()/slotsBetweenLooks == c.lastLook {
		return
	}
	c.Unusual = 0
	c.lastLook = c.Log.Len() / slotsBetweenLooks
	if c.Idle >= unusualBetweenLooks {
		c.Idle = 0
		c.unit.spot.recording.Store(false)
		c.outdated = true
	}
	if c.unit.retireIfWiser() {
		c.outdated = true
	}
}
