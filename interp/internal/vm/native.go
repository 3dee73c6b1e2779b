package vm

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// This file is what machine code needs in order to take over from the vm, and to hand back to it.

// Epoch counts changes of definitions. Machine code is good for one value of it.
func (m *Machine) Epoch() *atomic.Uint64 { return &m.epoch }

// Copies counts the arguments whose pointers have been copied. While it is 0, equal pointers are equal words.
func (m *Machine) Copies() *atomic.Int32 { return &m.copies.count }

// Ready returns f's body if that has been called with the present definitions, and otherwise nil.
func (m *Machine) Ready(f *Function) *Body {
	if body := f.body.Load(); body.epoch.Load() == m.epoch.Load() {
		return body
	}
	return nil
}

// Template returns the memory of a new frame, which has the constants.
func (b *Body) Template() unsafe.Pointer { return b.variant(false).template }

// Cost is how much of a thread's stack a call is charged.
func (b *Body) Cost() int { return b.variant(false).cost }

// Variables returns all that have been added, in order.
func (b *Block) Variables() []Var {
	var again Block
	list := make([]Var, len(b.shapes))
	for i, shape := range b.shapes {
		list[i] = again.Add(NewLayout(shape))
	}
	return list
}

// Move copies a value between two places that the collector knows.
func (l *Layout) Move(dst, src unsafe.Pointer) { l.move(dst, src) }

// Memory returns the frame's variables.
func (fr *Frame) Memory() unsafe.Pointer { return fr.vars }

// Site returns the innermost place in a cell.
func (fr *Frame) Site() host.Site { return fr.site() }

// MoveTo says that the frame is at a line, for a traceback.
func (fr *Frame) MoveTo(line int) { fr.step = fr.variant.code.Start(line) }

// DivertTo has the frame go on at a line, once the Op that is running has returned.
func (fr *Frame) DivertTo(line int) { fr.Divert(fr.variant.code.Start(line)) }

// RunFrom runs the frame from a line until it returns.
func (fr *Frame) RunFrom(line int) { fr.run(fr.variant.code.Start(line)) }

// RunLines runs the lines from first up to end, which do not jump.
func (fr *Frame) RunLines(first, end int) {
	code := fr.variant.code
	for step := code.Start(first); step != nil; step = step(&fr.Frame) {
		if line, known := code.Line(step); known && (line < first || line >= end) {
			return
		}
		fr.step = step
	}
}

// Push makes a frame for a call that machine code has begun.
func (t *Thread) Push(b *Body) *Frame {
	v := b.variant(false)
	t.charge(v.cost)
	fr := v.newFrame()
	fr.thread = t
	fr.caller = t.top
	fr.fromCompiled = false
	t.top = fr
	return fr
}

// Pop ends a call that Push made.
func (fr *Frame) Pop() { fr.leave() }

// StandIn returns a frame with no memory, by which a traceback sees a call that machine code is making.
func (t *Thread) StandIn(caller *Frame, b *Body, line int) *Frame {
	fr := &Frame{thread: t, caller: caller, variant: b.variant(false)}
	fr.MoveTo(line)
	return fr
}

// Caller returns the frame that called this one.
func (fr *Frame) Caller() *Frame { return fr.caller }

// Position returns the thread's innermost frame, and how many bytes of stack it has left.
func (t *Thread) Position() (top *Frame, stack int) { return t.top, t.stack }

// SetPosition changes them.
func (t *Thread) SetPosition(top *Frame, stack int) {
	t.top = top
	t.stack = stack
}

// Stopped returns the flag that is set when the thread must stop.
func (t *Thread) Stopped() *atomic.Bool { return &t.run.stopped }

// Observed reports whether the thread's reads and writes are being watched.
func (t *Thread) Observed() bool { return t.observer != nil }

// Alone reports whether no other goroutine runs cell code.
func (t *Thread) Alone() bool { return t.machine.threadCount.Load() == 1 }

// Stored follows a write of n values with floats to the heap.
func (t *Thread) Stored(l *Layout, p unsafe.Pointer, n int) {
	switch {
	case !l.mayHoldTracer(p, n):
	case n > 1 && l.Shape.Kind() == reflect.Float64:
		t.machine.leftSlice(unsafe.Slice((*float64)(p), n))
	default:
		eachTracerIn(l.Shape, p, n, t.machine.left)
	}
}

// Direct returns the compiled function, if the vm does nothing around a call of it but look for tracers.
func (c *Compiled) Direct() (pkgPath, name string, fn reflect.Value) {
	if c.override != nil || !c.fn.IsValid() {
		return "", c.name, fn
	}
	return c.pkgPath, c.name, c.fn
}

// Try gives c's func value to something that calls it, unless a trace is in progress.
// It reports false for that and for a panic, and the vm must then make the call.
func (c *Compiled) Try(t *Thread, call func(funcValue unsafe.Pointer)) (done bool) {
	if trace.Live() {
		return false
	}
	outer := t.inside.Swap(c)
	defer func() {
		t.inside.Store(outer)
		if !done {
			_ = recover()
		}
	}()
	call(c.funcValue)
	return true
}

// Source returns the function of c's understudy, or nil if that has never been called.
func (c *Compiled) Source() *Function { return c.source.Load() }

// A ClosureLayout says how to find what lies behind a func value that cell code made.
// The func value starts with MadeCode, and has at Inner a pointer to what starts with
// InnerCode. That has at Closure a pointer to what has the last three.
type ClosureLayout struct {
	MadeCode, InnerCode          uintptr
	Inner, Closure               int
	Function, Compiled, Bindings int
}

// Closures returns the layout of func values.
func Closures() ClosureLayout {
	code, inner := rtype.MadeLayout()
	return ClosureLayout{
		MadeCode: code, InnerCode: callbackCode,
		Inner: int(inner), Closure: int(unsafe.Sizeof(code)),
		Function: int(unsafe.Offsetof(closure{}.function)),
		Compiled: int(unsafe.Offsetof(closure{}.compiled)),
		Bindings: int(unsafe.Offsetof(closure{}.bindings)),
	}
}
