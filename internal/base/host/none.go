package host

import (
	"reflect"
	"unsafe"
)

// None is the host of a compiled program. It has no cells, and sees nothing of what a function does.
type None struct{}

// RunsCells implements Host.
func (None) RunsCells() bool { return false }

// Call implements Host.
func (None) Call(f reflect.Value, args []reflect.Value) []reflect.Value {
	if f.Type().IsVariadic() {
		return f.CallSlice(args)
	}
	return f.Call(args)
}

// Poll implements Host.
func (None) Poll() {}

// Site implements Host.
func (None) Site() Site { return 0 }

// Describe implements Host.
func (None) Describe(Site) string { return "" }

// Source implements Host.
func (None) Source(Site) Source { return Source{} }

// Parameters implements Host.
func (None) Parameters(run func()) []string {
	run()
	return nil
}

// Warn implements Host.
func (None) Warn(Site, string) {}

// Worked implements Host.
func (None) Worked(any) {}

// LeftInMap implements Host.
func (None) LeftInMap(_, _ reflect.Value) {}

// Copied implements Host.
func (None) Copied([]Copy) (done func()) { return func() {} }

// Rehearse implements Host.
func (None) Rehearse(func()) (completed bool) { return false }

// ReadsStale implements Host.
func (None) ReadsStale([]Copy, bool, func()) (original unsafe.Pointer, known bool) { return nil, false }

// Reaches implements Host.
func (None) Reaches([]reflect.Value, []Copy, bool) unsafe.Pointer { return nil }

// EffectOf implements Host.
func (n None) EffectOf(run func()) string { return n.Observe(false, run).Effect() }

// Observe implements Host.
func (None) Observe(_ bool, run func()) Observation {
	run()
	return Unseen{}
}

// StopObserving implements Host.
func (None) StopObserving() bool { return false }

// Unseen is the Observation of a call that nothing watched.
type Unseen struct{}

// Effect implements Observation.
func (Unseen) Effect() string { return "" }

// Opaque implements Observation.
func (Unseen) Opaque() string { return "" }

// Unchanged implements Observation.
func (Unseen) Unchanged() bool { return true }
