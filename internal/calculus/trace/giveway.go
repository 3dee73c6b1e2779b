package trace

import (
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A long loop of plain Go gains nothing by being unrolled into a program: it is machine code as it
// stands, whichever branches it takes. So a trace for Compile gives way once it has met one.

// longLoop is the number of scalar operations from which that is so.
const longLoop = 1 << 14

// A patience is shared by such a trace and the derivatives that are taken within it.
type patience struct {
	goroutine int64
	scalars   atomic.Int64
	gaveWay   atomic.Bool
}

// MayGiveWay lets the trace that v is on stop being a program for other numbers, if it meets a long loop.
// Its goroutine must be under one observer. The result reports whether it has.
func MayGiveWay(v ir.Value) (gaveWay func() bool) {
	t := On(v)
	t.patience = &patience{goroutine: goid.Get()}
	return t.patience.gaveWay.Load
}

// inherit gives a derivative the patience of the trace that its inputs are on.
func (t *Trace) inherit(inputs []ir.Value) {
	for _, v := range inputs {
		if outer := On(v); outer != nil && outer.patience != nil {
			t.patience = outer.patience
			t.within = outer
		}
	}
}

// countScalar follows the recording of a scalar operation.
func (t *Trace) countScalar() {
	p := t.patience
	if p == nil || p.scalars.Add(1)%longLoop != 0 {
		return
	}
	// Each brings a constant or a guard at most. Where tensors do the work, a program is still worth having.
	const nodesOfScalar = 4
	if int64(t.tape.Len()) > nodesOfScalar*p.scalars.Load() || mir.SwitchedOff() || mir.Unavailable() != nil {
		return
	}
	if !t.host.RunsCells() {
		return
	}
	// A goroutine that shares the work has no observer to stop.
	if goid.Get() == p.goroutine && !t.host.StopObserving() {
		return
	}
	p.gaveWay.Store(true)
	for ; t != nil; t = t.within {
		t.tape.NeverRerun()
	}
}
