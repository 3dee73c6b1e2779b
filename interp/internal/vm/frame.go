package vm

import (
	"fmt"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/flat"
)

// A Frame is one call in progress.
type Frame struct {
	flat.Frame
	vars    unsafe.Pointer
	thread  *Thread
	caller  *Frame
	variant *variant // nil for a delayed call
	step    flat.Step
	defers  []*Frame

	// A call that go or defer delays gets a frame of its own, for its operands.
	delayed *Delayed
	// unwinding is the panic for which a delayed call is being run.
	unwinding *Panic
	// fromCompiled marks a call that compiled code made.
	fromCompiled bool
}

// enter pushes a frame for a call of f.
func (t *Thread) enter(f *Function) *Frame {
	body := f.body.Load()
	if body.epoch.Load() != t.machine.epoch.Load() {
		var err error
		if body, err = t.machine.current(f); err != nil {
			panic(err)
		}
	}
	v := body.variant(t.observer != nil)
	t.charge(v.cost)
	fr := v.newFrame()
	fr.thread, fr.caller, fr.step, fr.fromCompiled = t, t.top, v.entry, false
	if t.observer != nil {
		t.observer.entered(f, fr)
	}
	t.top = fr
	return fr
}

func (t *Thread) charge(bytes int) {
	if t.stack -= bytes; t.stack < 0 {
		t.abort(Overflow, fmt.Sprintf("the recursion is too deep: its calls take more than %d MB", t.machine.stack>>20),
			"Check that it has a base case, and that every call moves towards it.")
	}
}

// leave pops a frame that returned. One that panicked is never reused, since
// its Panic still refers to it.
func (fr *Frame) leave() {
	t := fr.thread
	t.top = fr.caller
	t.stack += fr.variant.cost
	fr.caller = nil
	fr.variant.frames.Put(fr)
}

func (fr *Frame) execute() {
	switch d := fr.thread.driver; {
	case d != nil && d.Execute(fr):
	case fr.variant.body.Defers:
		fr.runWithDefers()
	default:
		fr.run(fr.variant.entry)
	}
}

func (fr *Frame) run(step flat.Step) {
	stopped := &fr.thread.run.stopped
	for step != nil {
		if stopped.Load() {
			fr.thread.stop()
		}
		fr.step = step
		step = step(&fr.Frame)
	}
}

// line returns the line that the frame is at, or nil.
func (fr *Frame) line() *Line {
	if fr.variant == nil {
		return nil
	}
	if i, ok := fr.variant.code.Line(fr.step); ok {
		return &fr.variant.body.Lines[i]
	}
	return nil
}

// ownSite returns where the frame is, or 0 if that is not in a cell.
func (fr *Frame) ownSite() host.Site {
	if fr.delayed != nil {
		return fr.delayed.Site
	}
	if line := fr.line(); line != nil {
		return line.Site
	}
	return 0
}

// site returns the innermost place in a cell, from fr outwards.
func (fr *Frame) site() host.Site {
	for ; fr != nil; fr = fr.caller {
		if at := fr.ownSite(); at != 0 {
			return at
		}
	}
	return 0
}

// siteOr returns at, unless the code is a bundled generic's, which has no sites.
func (fr *Frame) siteOr(at host.Site) host.Site {
	if at != 0 {
		return at
	}
	return fr.site()
}
