package transform

import (
	"math"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/ode"
	"github.com/nabla-go/nabla/internal/calculus/piece"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A system is y' = f(y), with the coordinates of y as one vector.
type system struct {
	*function
	state side
	// start has the leaves of y, of which those that are no coordinates never change.
	start []ir.Value
}

func (c Func) system(at reflect.Value) (system, ir.Value) {
	f, y := c.differentiableAt(at)
	s := system{f, side{f.in.Leaves, inexact}, y}
	return s, s.state.join(y)
}

func (s system) leaves(y ir.Value) []ir.Value {
	leaves := s.state.split(y)
	for i, v := range leaves {
		if !v.Present() {
			leaves[i] = s.start[i]
		}
	}
	return leaves
}

func (s system) slopes(y []ir.Value) []ir.Value {
	return withZeros(s.in.Match(s.op, "f(y)", s.in.Pass(s.callee(false), y), "y"), s.in.Leaves)
}

// Slope is ode.System's.
func (s system) Slope(y ir.Value) (ir.Value, ode.Path) {
	tape := s.record(y)
	return s.state.join(concrete(tape.Results(tape.Outputs))), pathOf(tape)
}

// Rate is ode.System's.
func (s system) Rate(y ir.Value) ir.Value {
	tape := s.record(y)
	return s.state.join(tape.Results(tape.Outputs))
}

func pathOf(tape *ir.Tape) (path ode.Path) {
	p := tape.Recorded()
	for i := range p.Nodes {
		r := ir.Ref(i)
		u := ir.Use{Instr: p.Instr(r), X: concrete(tape.Results(p.Operands(r))), Y: tape.Result(r).Concrete()}
		if branch := u.Branch(); branch.Present() {
			path = append(path, branch)
		}
	}
	return path
}

// record traces f. A tie is no fault here, since the solver checks each step.
// The solver watches every switch, so it must see those inside checkpoints and loops too.
func (s system) record(y ir.Value) *ir.Tape {
	return inlined(trace.Record(trace.ToKeep, s.leaves(y), s.slopes))
}

// flow returns the series of the solution and of the functions in the smooth piece p, for its inputs.
func (s system) flow(p *ir.Program, inputs []ir.Value, scale float64, order int) (e ode.Expansion) {
	values, n := p.Replay(inputs), len(s.start)
	taylor := derive.Taylor{Program: p, Value: func(r ir.Ref) ir.Value { return values[r] }, Order: order}
	series, inner := taylor.Flow(n, scale)
	e.Inner = make([][]ir.Value, len(inner))
	for k := range order + 1 {
		all := coefficient(series, k)
		e.Coeffs = append(e.Coeffs, s.state.join(all[:n]))
		e.Above = append(e.Above, all[n])
		e.Below = append(e.Below, all[n+1])
		e.Steep = append(e.Steep, all[n+2])
	}
	for k := range order {
		for i, c := range coefficient(inner, k) {
			e.Inner[i] = append(e.Inner[i], c)
		}
	}
	return e
}

// Expand is ode.System's.
func (s system) Expand(y ir.Value, scale float64, order int) ode.Expansion {
	tape := s.record(y)
	split, sources := piece.Of(tape.Recorded(), len(s.start)), tape.Sources()
	choices := split.Choose.Replay(concrete(sources)).At(split.Choose.Outputs)
	e := s.flow(split.Smooth, slices.Concat(sources, choices), scale, order)
	e.Path = pathOf(tape)
	if !slices.ContainsFunc(sources, trace.MayDifferentiate) {
		return e
	}
	again := traceAt(func(x []ir.Value) []ir.Value {
		moved := s.flow(split.Smooth, slices.Concat(x, choices), scale, order)
		for k, above := range moved.Above {
			moved.Coeffs = append(moved.Coeffs, above.Sub(moved.Below[k]))
		}
		return moved.Coeffs
	}, concrete(sources))
	// One direction moves the state, and one what f captures.
	all := side{typesOf(sources), inexact}
	for _, inState := range []bool{true, false} {
		v := all.random(Gaussian, 0)(0, 1)
		for i := range v {
			if (i < len(s.start)) != inState {
				v[i] = ir.Absent
			} else if v[i].Present() {
				v[i] = v[i].Row(0)
			}
		}
		changes := again.push(v)
		e.Sensitivities = append(e.Sensitivities, changes[:order+1])
		e.MarginChanges = append(e.MarginChanges, changes[order+1:])
	}
	return e
}

func (s system) stacked(states []ir.Value) ir.Value {
	return ir.Stack(states).Reshape(append([]int{len(states)}, s.in.Shape(inexact)...)...)
}

// TaylorODE is autodiff.TaylorODE.
func (c Func) TaylorODE(at reflect.Value, order int) Series {
	requireOrder(c.op, order)
	s, y := c.system(at)
	tape := s.record(y)
	series, _ := derive.Taylor{Program: tape.Recorded(), Value: tape.Result, Order: order}.Flow(len(s.start), 1)
	coeffs := make([]ir.Value, order+1)
	for k := range coeffs {
		coeffs[k] = s.state.join(coefficient(series, k))
	}
	return Series{Coeffs: s.stacked(coeffs)}
}

// SolveODE is autodiff.SolveODE.
func (c Func) SolveODE(at reflect.Value, givenTimes []float64, givenTolerance float64) ir.Value {
	s, y := c.system(at)
	tolerance := trace.Value(givenTolerance)
	if x := tolerance.Number(); !(x >= 0 && x < 1) {
		panic(fault.New("%s: the tolerance must be at least 0 and below 1, not %v", c.op, x))
	}
	times := c.times(givenTimes)
	states := s.stacked(ode.Solve(s, y, times, tolerance.Number()))
	// No guard describes how the steps were chosen.
	for _, v := range append(times, states, tolerance) {
		if _, tape := v.Resolve(); tape != nil {
			tape.Note(ir.Diverted)
		}
	}
	return states
}

func (c Func) times(given []float64) []ir.Value {
	fault.Unless(len(given) > 0, "%s: there are no times; the first is that of y", c.op)
	times := make([]ir.Value, len(given))
	for i, t := range given {
		times[i] = trace.Value(t)
	}
	span := times[len(times)-1].Number() - times[0].Number()
	for i, v := range times {
		t, before := v.Number(), times[max(i-1, 0)].Number()
		fault.Unless(!math.IsNaN(t) && !math.IsInf(t, 0), "%s: times[%d] is %v", c.op, i, t)
		if t != before && (t < before) != (span < 0) {
			panic(fault.New("%s: the times must ascend or descend, but times[%d] = %v follows %v", c.op, i, t, before))
		}
	}
	return times
}
