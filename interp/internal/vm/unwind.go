package vm

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A panic in a cell is a Go panic. It is caught only where something must
// happen, and thrown again after the catch has unwound the stack: panicking
// from within a deferred call would make deep unwinding quadratic.

// A Panic is a panic in flight.
type Panic struct {
	value     any
	top       *Frame // where it began
	recovered bool
	replaced  *Panic // the one that was unwinding when this began
}

// try runs f, and returns the panic that ended it, if any.
func (t *Thread) try(f func()) (p *Panic) {
	top, stack, inside, observer := t.top, t.stack, t.inside.Load(), t.observer
	defer func() {
		if value := recover(); value != nil {
			p = t.caught(value)
			t.top, t.stack, t.observer = top, stack, observer
			t.inside.Store(inside)
		}
	}()
	f()
	return nil
}

func (t *Thread) caught(value any) *Panic {
	type words = [2]unsafe.Pointer
	if p := t.thrown; p != nil && *(*words)(unsafe.Pointer(&p.value)) == *(*words)(unsafe.Pointer(&value)) {
		t.thrown = nil
		return p
	}
	if t.top != nil {
		if line := t.top.line(); line != nil && line.Explain != nil {
			value = explained(line.Explain, t.top, value)
		}
	}
	p := &Panic{value: value, top: t.top}
	t.tellDebugger(p, false)
	return p
}

// explained returns Go's panic in place of the one that yaegi got from reflect.
func explained(explain Op, fr *Frame, original any) (value any) {
	defer func() {
		if value = recover(); value == nil {
			value = original
		}
	}()
	explain(fr)
	return nil
}

func (t *Thread) throw(p *Panic) {
	t.thrown = p
	panic(p.value)
}

// Throw is the builtin panic, whose argument is an any.
func Throw(v Var) Op {
	return func(fr *Frame) {
		fr.thread.thrown = nil
		panic(*ref[any](fr, v))
	}
}

// Recover is the builtin recover.
func Recover(result Var) Op {
	return func(fr *Frame) {
		*ref[any](fr, result) = nil
		if fr.delayed != nil { // defer recover()
			if fr.unwinding != nil && !fr.unwinding.recovered {
				return
			}
			fr = fr.caller
		}
		for fr != nil && !fr.fromCompiled && fr.caller != nil {
			if fr = fr.caller; fr.delayed != nil || !fr.variant.body.Wrapper {
				break
			}
		}
		if fr == nil {
			return
		}
		if p := fr.unwinding; p != nil && !p.recovered {
			p.recovered = true
			*ref[any](fr.thread.top, result) = p.value
		}
	}
}

// A Delayed is the call of a go or defer statement.
type Delayed struct {
	Function string // that holds the statement
	Site     host.Site
	Memory   *Layout
	From, To []Var // the operands, in the frame and in Memory
	Call     Op    // on Memory
	// Releases marks a call such as Unlock, which runs however the goroutine is stopped.
	Releases bool
}

func (d *Delayed) capture(fr *Frame) *Frame {
	call := &Frame{vars: d.Memory.allocate(), delayed: d}
	for i, from := range d.From {
		from.move(call.at(d.To[i]), fr.at(from))
	}
	return call
}

func (t *Thread) runDelayed(call *Frame) {
	call.thread, call.caller, t.top = t, t.top, call
	call.delayed.Call(call)
	t.top = call.caller
}

// Go is a go statement.
func Go(d *Delayed) Op {
	return func(fr *Frame) {
		fr.effect("starts a goroutine")
		call, t := d.capture(fr), fr.thread.machine.newThread(fr.thread.run)
		retainTracers(d.Memory, call.vars)
		go t.root(func() { t.runDelayed(call) })
	}
}

// Defer is a defer statement. If owner is not nil, it holds the frame to defer
// in: the body of a range over a function defers in the function around it.
func Defer(d *Delayed, owner *Var) Op {
	return func(fr *Frame) {
		target := fr
		if owner != nil {
			fr.thread.writesUnseen()
			target = *ref[*Frame](fr, *owner)
		}
		target.defers = append(target.defers, d.capture(fr))
	}
}

// ThisFrame stores the frame, for Defer.
func ThisFrame(result Var) Op { return func(fr *Frame) { *ref[*Frame](fr, result) = fr } }

// RunDefers runs the deferred calls of a function that is returning.
func RunDefers(fr *Frame) {
	for len(fr.defers) > 0 {
		fr.thread.runDelayed(fr.popDefer())
	}
}

func (fr *Frame) popDefer() *Frame {
	last := len(fr.defers) - 1
	call := fr.defers[last]
	fr.defers[last], fr.defers = nil, fr.defers[:last]
	return call
}

func (fr *Frame) runWithDefers() {
	t, exiting := fr.thread, true
	defer func() {
		if exiting {
			fr.unwindExit()
		}
	}()
	p := t.try(func() { fr.run(fr.variant.entry) })
	if p != nil {
		p = fr.unwind(p)
		if p == nil {
			fr.run(fr.variant.code.At(RecoverLabel))
		}
	}
	exiting = false
	if p != nil {
		t.throw(p)
	}
}

// unwind runs the deferred calls for a panic, and returns the one that is left.
func (fr *Frame) unwind(p *Panic) *Panic {
	for len(fr.defers) > 0 {
		call := fr.popDefer()
		call.unwinding = p
		next := fr.thread.try(func() { fr.thread.runDelayed(call) })
		if p != nil && p.recovered {
			p = nil
		}
		if next != nil {
			if next.replaced == nil {
				next.replaced = p
			}
			p = next
		}
	}
	return p
}

// unwindExit runs the deferred calls of a goroutine in runtime.Goexit.
func (fr *Frame) unwindExit() {
	t := fr.thread
	// A deferred call may be stopped in its turn, and then the rest still give back their locks.
	defer func() {
		if len(fr.defers) > 0 {
			fr.unwindExit()
		}
	}()
	t.top = fr
	if !t.exiting {
		if p := fr.unwind(nil); p != nil {
			t.fail(t.failure(p))
		}
		return
	}
	for len(fr.defers) > 0 {
		call := fr.popDefer()
		inCleanup := t.run != t.owner && !t.run.stopped.Load()
		if inCleanup || call.delayed.Releases {
			t.try(func() { t.runDelayed(call) })
		}
	}
}
