package transform

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/nested"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A devicePath is the function's program for a device, from its trace at one row. It holds for the rows that pass its guards.
type devicePath struct {
	program       *ir.Program
	row, captured []ir.Value
	at            int // where the row is
	// merged says that it also has ways which that row does not take.
	merged bool
	// isStray says that the device's rounding puts that row off it. The row and its copies are given it even so.
	isStray bool
	// holds marks the rows that it is right for, and taken those that it is to give results for.
	holds, taken ir.Value
}

// path traces the way that a row takes through the function. With pinned, an enclosing program holds
// only while that stays the row's way on the CPU. Otherwise its guards are left to the device.
func (d *deviceBatch) path(row []ir.Value, pinned bool) *devicePath {
	// What fails here is the row's own fault, and may have had an effect that must not be repeated.
	suspect := d.suspectsMerging
	d.suspectsMerging = false
	f := d.of(d.in)
	var tape *ir.Tape
	d.pure(true, func() {
		tape = trace.Record(trace.ToRun, d.given(row), func(x []ir.Value) []ir.Value {
			y := f(x)
			if _, own := x[0].Resolve(); !pinned && slices.ContainsFunc(own.SourcesSoFar(), ir.Value.MayChange) {
				trace.Detach(d.op, x[0])
			}
			return y
		})
	})
	d.suspectsMerging = suspect
	return d.pathOf(tape, row)
}

// mergedPath traces that way together with as many others as it can. It returns nil if that fails.
func (d *deviceBatch) mergedPath(row []ir.Value) *devicePath {
	forker, can := d.host.(trace.Forker)
	if !can || d.forking == nil {
		return nil
	}
	other, isOther := ir.Absent, ir.Truth(false) // the result of the ways that return apart
	d.forking.CutShort = false
	d.forking.Function = d.direct
	d.forking.Returned = func(result reflect.Value, when ir.Value) {
		out, y := tree.Flatten(d.op, "f(x)", result)
		other = chosen(when, asOne(d.op, out, y), other)
		isOther = isOther.Or(when)
	}
	f, stopped := d.of(d.in), len(d.forking.StoppedAtOnce)
	var tape *ir.Tape
	completed := forker.Fork(d.forking, func() {
		tape = trace.Record(trace.ToRun, d.given(row), func(x []ir.Value) []ir.Value {
			trace.Detach(d.op, x[0])
			y := f(x)
			if other.Present() {
				y[0] = chosen(isOther, other, y[0])
			}
			return y
		})
	})
	if !completed {
		d.forking = nil
		return nil
	}
	if len(d.forking.StoppedAtOnce) > stopped {
		d.path(row, false) // for its warnings
	}
	d.suspectsMerging = true
	p := d.pathOf(tape, row)
	p.merged = true
	return p
}

// chosen is Select of two results, of which the second may be Absent.
func chosen(when, result, otherwise ir.Value) ir.Value {
	if !otherwise.Present() {
		return result
	}
	fault.Unless(result.Type().Equal(otherwise.Type()), "the results are not alike")
	return ir.Select(when, result, otherwise)
}

// given returns a row as the function takes it.
func (d *deviceBatch) given(row []ir.Value) []ir.Value {
	given := slices.Clone(row)
	for i, v := range row {
		if d.plain[i] {
			given[i] = v.To(nil).As(array.Float64)
		}
	}
	return given
}

func (d *deviceBatch) pathOf(tape *ir.Tape, row []ir.Value) *devicePath {
	p, captured := tape.Recorded().Simplify(), tape.Sources()[len(row):]
	if p.Has(ir.OpCall) || tape.Lapses() != 0 {
		what := "calls a Custom function"
		if !p.Has(ir.OpCall) {
			what = "prints its numbers or goes on after a failure"
		}
		panic(fault.New("%s: the function %s, so it cannot run on %s", d.op, what, d.device.Name()).
			Advise("Move the rows to the CPU with To(tensor.Device{})."))
	}
	p = derive.Gathered(withoutLoops(p), tape.Sources(), slices.Concat(typesOf(row), typesOf(captured)), d.narrow)
	if d.narrow && slices.Contains(d.plain, true) {
		d.host.Warn(d.host.Site(), fmt.Sprintf("%s: on %s the function's float64s are computed in float32, as its rows are, "+
			"with about 7 digits. For 16, give it Float64 rows on CUDA, or leave the rows on the CPU.", d.op, d.device.Name()))
	}
	return &devicePath{program: derive.WithOneGuard(p), row: row, captured: captured}
}

// withoutLoops writes out the loops of Iterate and Scan, unless they are very long or their paths are
// not known. A device rolls them up again within one kernel, where the host would launch each step.
func withoutLoops(p *ir.Program) *ir.Program {
	const mostOperations = 1 << 18
	if nested.Length(p) <= mostOperations {
		_ = fault.Catch(func() { p = p.Inlined() })
	}
	return p
}
