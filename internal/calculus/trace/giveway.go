package trace

import (
	"errors"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A long loop of plain Go gains nothing by being unrolled into a program: it is machine code as it
// stands, whichever branches it takes. So a trace may give way, or give up, once it has met one.

// A patience is shared by such a trace and the derivatives that are taken within it.
type patience struct {
	// limit is the number of scalar operations that make a long loop.
	limit     int64
	givesUp   bool
	goroutine int64
	scalars   atomic.Int64
	gaveWay   atomic.Bool
}

// MayGiveWay lets the trace that v is on stop being a program for other numbers, after so many scalar
// operations. Its goroutine must be under one observer. The result reports whether it has.
func MayGiveWay(v ir.Value, limit int) (gaveWay func() bool) {
	t := On(v)
	t.patience = &patience{limit: int64(limit), goroutine: goid.Get()}
	return t.patience.gaveWay.Load
}

var errLong = errors.New("the function has a long loop")

// MayGiveUp has the trace that v is on end in a panic after so many scalar operations.
// No other trace may enclose it. The result reports whether it has.
func MayGiveUp(v ir.Value, limit int) (gaveUp func() bool) {
	gaveUp = MayGiveWay(v, limit)
	On(v).patience.givesUp = true
	return gaveUp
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
	if p == nil || p.scalars.Add(1)%p.limit != 0 {
		return
	}
	// Each brings a constant or a guard at most. Where tensors do the work, a program is still worth having.
	const nodesOfScalar = 4
	if int64(t.tape.Len()) > nodesOfScalar*p.scalars.Load() || mir.SwitchedOff() || mir.Unavailable() != nil {
		return
	}
	// A goroutine that shares the work has no observer to stop, and its panic would end the cell.
	switch own := goid.Get() == p.goroutine; {
	case !t.host.RunsCells(), p.givesUp && !own:
		return
	case p.givesUp:
		p.gaveWay.Store(true)
		t.Refuse(errLong)
	case own && !t.host.StopObserving():
		return
	}
	p.gaveWay.Store(true)
	for ; t != nil; t = t.within {
		t.tape.NeverRerun()
	}
}
