package transform

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/nested"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A checkpointed function is one operation on the tape of its caller.
type checkpointed struct {
	Func
	// last saves a loop from tracing the same call at every turn.
	last atomic.Pointer[checkpointCall]
}

// A checkpointCall is the program of one call.
type checkpointCall struct {
	in, out *tree.Tree
	// constants has the leaves of x that were not traced, and Absent for the others.
	constants []ir.Value
	// body takes the other leaves, and then what f captured.
	body     *ir.Body
	captured []ir.Value
	seen     host.Observation
}

// Checkpoint is autodiff.Checkpoint.
func (c Func) Checkpoint() func(x reflect.Value) reflect.Value { return (&checkpointed{Func: c}).call }

func (c *checkpointed) call(at reflect.Value) reflect.Value {
	f, x := c.functionAt(at)
	constants, traced := slices.Clone(x), []ir.Value(nil)
	for i, v := range x {
		if v.Traced() {
			constants[i], traced = ir.Absent, append(traced, v)
		}
	}
	if traced == nil {
		y := f.apply(x)
		return f.out.Build(y)
	}
	// A program that is kept must have watched all that f reads, so it gets no shortcut.
	once := !slices.ContainsFunc(traced, ir.Value.MayChange)
	if last := c.last.Load(); once && last != nil && last.standsFor(f.in, constants) {
		var y []ir.Value
		apply := func() { y = last.again(traced) }
		if fault.Catch(apply) == nil {
			return last.out.Build(y)
		}
	}
	call, y := traceCheckpoint(f, constants, traced, !once)
	if call != nil && once && c.host.RunsCells() && call.seen.Opaque() == "" && !f.in.Opaque && f.out.KeptApart(f.in, "") == "" {
		c.last.Store(call)
	}
	return f.out.Build(y)
}

func (k *checkpointCall) standsFor(in *tree.Tree, constants []ir.Value) bool {
	return k.in.Equal(in) && slices.EqualFunc(k.constants, constants, ir.Value.Identical) && k.seen.Unchanged()
}

// again records the call for other numbers. It panics if they take another branch.
func (k *checkpointCall) again(traced []ir.Value) []ir.Value {
	operands := slices.Concat(traced, k.captured)
	y := nested.Plan(k.body, 1).Apply(concrete(operands))
	return nested.Checkpoint(k.body).RecordAll(operands, y)
}

// traceCheckpoint calls f, and returns its results. If f cannot be computed again from its
// program, or nothing would be gained, its operations are kept as usual, and there is no call to return.
func traceCheckpoint(f *function, constants, traced []ir.Value, selects bool) (*checkpointCall, []ir.Value) {
	var seen host.Observation
	var tape *ir.Tape
	detached := false
	trace.Record(trace.ToKeep, traced, func(inputs []ir.Value) (y []ir.Value) {
		_, tape = inputs[0].Resolve()
		x := slices.Clone(constants)
		for i, v := range x {
			if !v.Present() {
				x[i], inputs = inputs[0], inputs[1:]
			}
		}
		seen = f.host.Observe(selects, func() { y = f.apply(x) })
		pure := seen.Effect() == "" && !f.out.Opaque && tape.Lapses() == 0
		if detached = pure && slices.ContainsFunc(tape.Sources(), trace.MayDifferentiate) && tape.Repeatable(); detached {
			tape.Detach(recomputer(tape))
		}
		return y
	})
	y := tape.Results(tape.Outputs)
	if !detached {
		return nil, y
	}
	p, arrays := closed(tape)
	captured := slices.Concat(tape.Sources()[len(traced):], arrays)
	call := &checkpointCall{f.in, f.out, constants, ir.NewBody(p), captured, seen}
	y = nested.Checkpoint(call.body).RecordAll(slices.Concat(traced, captured), y)
	if p.Particular() {
		return nil, y // a custom rule holds only for the path that it was traced on
	}
	return call, y
}

// recomputer serves a compiled program, in which nothing can see f keep a tensor. When such a
// tensor is used, the operations of the call are recorded after all.
func recomputer(tape *ir.Tape) func(ir.Ref) ir.Value {
	values := sync.OnceValue(func() ir.Values { return tape.Recorded().Replay(tape.Sources()) })
	return func(r ir.Ref) ir.Value { return values()[r] }
}

// inlined returns a tape that has the operations of checkpoints and loops in their place, or the same if there are none.
func inlined(tape *ir.Tape) *ir.Tape {
	p := tape.Recorded()
	flat := p.Inlined()
	if flat == p {
		return tape
	}
	return trace.Record(trace.PurposeOf(tape), tape.Sources(), flat.Apply)
}

// closed returns the program of a tape that has ended, with a further input for each constant array, and those.
func closed(tape *ir.Tape) (*ir.Program, []ir.Value) { return tape.Recorded().Closed() }
