package vm

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// This file is what package fork needs in order to follow several ways through a call.

var _ trace.Forker = (*Machine)(nil)

// A Driver chooses which lines a thread runs, and can take back what they did.
// Where it cannot, the method that tells it so panics.
type Driver interface {
	// Execute runs a call, or reports that the vm is to.
	Execute(fr *Frame) (done bool)
	Allocated(p unsafe.Pointer, size uintptr)
	// Writing precedes a write of n values of a shape. The shape is nil for a map.
	Writing(shape reflect.Type, p unsafe.Pointer, n int)
	// WritingUnseen precedes code that may write to any memory that it can reach.
	WritingUnseen()
	// GiveUp precedes an effect.
	GiveUp()
	// Hypothetical reports whether the traced numbers do not lead to the lines that are running.
	Hypothetical() bool
	// Abandoned reports whether the whole call has been given up.
	Abandoned() bool
}

// Fork implements trace.Forker.
func (m *Machine) Fork(f *trace.Forking, run func()) (completed bool) {
	t := m.thread()
	if t == nil || t.driver != nil {
		return false
	}
	o := m.newObserver(true)
	o.driven = true
	t.driver = m.NewDriver(f, f.Function.IsValid() && isInterpreted(f.Function))
	defer func() { t.driver = nil }()
	m.observe(o, func() { completed = t.try(run) == nil && !t.driver.Abandoned() })
	return completed
}

func isInterpreted(f reflect.Value) bool {
	k := closureOf(funcWord(f))
	return k != nil && k.compiled == nil
}

// GiveUpWay implements trace.Forker.
func (m *Machine) GiveUpWay() {
	if t := m.thread(); t != nil && t.driver != nil {
		t.driver.GiveUp()
	}
}

func (t *Thread) hypothetical() bool { return t.driver != nil && t.driver.Hypothetical() }

// writesUnseen precedes a change that no line of a function announces.
func (t *Thread) writesUnseen() {
	if t.driver != nil && t.observer != nil {
		t.driver.WritingUnseen()
	}
}

// Driven reports whether the innermost observer is that of Fork. One within it may be making a program of its own.
func (t *Thread) Driven() bool { return t.observer != nil && t.observer.driven }

// Survives runs f, and reports whether it did not panic.
func (t *Thread) Survives(f func()) bool { return t.try(f) == nil }

// Poll ends the goroutine if its run has been stopped.
func (t *Thread) Poll() { t.poll() }

// Body returns what the frame runs.
func (fr *Frame) Body() *Body { return fr.variant.body }

// FromCompiled reports whether compiled code made the call.
func (fr *Frame) FromCompiled() bool { return fr.fromCompiled }

// Saved returns a copy of the frame's variables.
func (fr *Frame) Saved() unsafe.Pointer {
	saved := fr.variant.memory.allocate()
	fr.variant.memory.move(saved, fr.vars)
	return saved
}

// Restore gives the frame the variables that Saved returned.
func (fr *Frame) Restore(saved unsafe.Pointer) { fr.variant.memory.move(fr.vars, saved) }

// Result returns the only result of a call that has reached its return, for a library to read.
func (fr *Frame) Result(t reflect.Type) reflect.Value {
	result := reflect.New(t).Elem()
	result.Set(rtype.At(t, fr.at(fr.variant.body.Results[0])))
	o := fr.thread.observer
	regions([]reflect.Value{result}, o.read, o.readMap)
	return result
}

// StoredFloat follows a write to the heap of what may be a tracer.
func (t *Thread) StoredFloat(p *float64) { t.machine.left(p) }
