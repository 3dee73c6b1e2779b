// Package jit compiles hot loops, and the functions that they call, to machine code.
//
// The vm counts the turns of each loop and the calls of each function. A spot
// that gets hot is compiled as a unit, with small callees inlined. The code does
// only the usual case of each instruction, and has two ways to the vm:
//
//   - It hands an instruction over, as it does for a map or a print, and goes on afterwards.
//   - It gives up, as it does where an index is out of range. The vm then takes over from the
//     latest snapshot, which is a point with no effect between it and the failed check. So every
//     panic, and every stop, is the vm's own.
//
// A unit has two forms. The plain one gives up when it meets a tracer. The
// recording one appends its float64 arithmetic to a log of package blocklog.
package jit

import (
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// hotTurns is how many turns take the vm about as long as compiling a small loop does.
const hotTurns = 1000

// An Engine compiles the code of one session.
type Engine struct {
	machine *vm.Machine
	off     bool
	// threshold is the heat at which a spot is compiled.
	threshold int32
	// compiling lets one goroutine compile at a time, and guards the plans.
	compiling sync.Mutex
	report    atomic.Pointer[Report]
}

// New returns an engine for a machine.
func New(machine *vm.Machine) *Engine {
	e := &Engine{machine: machine, threshold: hotTurns}
	e.off = mir.SwitchedOff()
	if mir.Forced() {
		e.threshold = 0
	}
	return e
}

// forced reports whether even what is quicker in the vm is compiled.
func (e *Engine) forced() bool { return e.threshold == 0 }

// A function is a body with what has been compiled of it.
type function struct {
	*code.Function
	engine *Engine
	flow   *flow.Graph
	plan   *plan // made when first needed
	// entry is the spot of the whole function, or nil if only its loops can be compiled.
	entry *spot
}

func functionOf(body *vm.Body) *function {
	fn, _ := body.Native.(*function)
	return fn
}

// HotSpots returns the hook for code.Function.Print that lets f run as machine code.
func (e *Engine) HotSpots(f *code.Function) func(*code.Block) vm.Op {
	if e.off || f.Body.Debug != nil {
		return func(*code.Block) vm.Op { return nil }
	}
	fn := &function{Function: f, engine: e, flow: flow.New(f)}
	f.Body.Native = fn
	if fn.flow.Reducible && !f.NeedsOwnFrame() {
		fn.entry = &spot{function: fn}
	}
	return func(b *code.Block) vm.Op {
		if l := fn.flow.LoopOf[b.Index]; l != nil && l.Header == b {
			return (&spot{function: fn, loop: l}).visit
		}
		if b.Index == 0 && fn.entry != nil {
			return fn.entry.visit
		}
		return nil
	}
}
