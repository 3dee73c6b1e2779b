package solver

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/calculus/flat"
	"github.com/nabla-go/nabla/internal/calculus/method/ivp"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// The uses of a flow's field.
const (
	flowSlope fieldUse = iota
	flowTangent
	flowAdjoint
	flowCotangent
)

// flowField returns the slope of a state of n numbers. Its inputs are the state, the
// parameters, the time and the choices.
func (p *smoothPiece) flowField(n int) *field {
	if p.sweep == nil {
		lengths := inputLengths(p.Smooth)
		p.sweep = &field{varied: 2}
		p.sweep.program = programOf([]int{n, lengths[1], 1, lengths[2]}, func(in []ir.Value) []ir.Value {
			return []ir.Value{part(replay(p.values(), ir.Concat(0, in[2], in[0]), in[1], in[3])[0], 0, n)}
		})
	}
	return p.sweep
}

// A sweep is an ivp.System: a field with its parameters and choices.
type sweep struct {
	*field
	clock
	parameters, choices []float64
	slope               *flat.Func
	ends                [2]float64
}

// open leaves out a slope that is not finite at the very end of a leg, as that of a
// sensitivity is at a root of 0. Whether it can be integrated shows in the steps beside it.
func (w *sweep) open(s float64, slope []float64) {
	if reach := 1e-13 * w.ends[1]; s-w.ends[0] > reach && w.ends[1]-s > reach {
		return
	}
	for i := range slope {
		if !linear.Finite(slope[i : i+1]) {
			slope[i] = 0
		}
	}
}

// Slope is ivp.System's.
func (w *sweep) Slope(s ivp.Instant, y, dst []float64) {
	if w.slope == nil {
		w.slope = w.compiled(flowSlope, func(p *ir.Program) *flat.Func {
			return flat.Compile(reordered(p, 0, 2, 1, 3), 2)
		})
		w.slope.Fix(w.parameters, w.choices)
	}
	copy(w.slope.In[0], y)
	w.slope.In[1][0] = w.time(s.Rounded)
	mustRun(w.slope, dst)
	w.open(s.Rounded, dst)
	if w.direction < 0 {
		floats.Scale(-1, dst)
	}
}

// Jacobian is ivp.System's.
func (w *sweep) Jacobian(s float64, y []float64) linear.Operator {
	return w.product(flowTangent, derive.Forward, s, y)
}

func (w *sweep) product(use fieldUse, mode derive.Mode, s float64, y []float64) linear.Operator {
	f := w.compiled(use, func(p *ir.Program) *flat.Func { return flat.Compile(productOf(p, mode, 1), 1) })
	f.Fix(y, w.parameters, []float64{w.time(s)}, w.choices)
	return func(v, dst []float64) {
		copy(f.In[0], v)
		runOrNaN(f, dst)
		floats.Scale(w.direction, dst)
	}
}

// A flow is an ir.Smooth: the rows of a leg and its last state, as a function of its first state and the parameters.
// The flow of a jet is the solution of the sensitivity equations.
type flow struct {
	*trajectory
	*leg
	*field
	layout
}

// Results is ir.Smooth's.
func (f *flow) Results() int { return f.copies * (f.last - f.first + 1) * f.n }

// Jet is ir.Smooth's.
func (f *flow) Jet(order int) ir.Smooth {
	return &flow{f.trajectory, f.leg, f.jet(order), layout{f.copies * (order + 1)}}
}

func (f *flow) sweepAt(x []float64) (w *sweep, start []float64) {
	start, parameters := f.apart(x, f.n)
	ends := [2]float64{f.from, f.to}
	return &sweep{field: f.field, clock: f.clock, parameters: parameters, choices: f.choices, ends: ends}, start
}

// stop returns the time of a row, or for one more that of the leg's end.
func (f *flow) stop(row int) float64 {
	if f.first+row == f.last {
		return f.to
	}
	return min(max(f.elapsed(f.times[f.first+row]), f.from), f.to)
}

// place returns where a block of the state at a row lies among the results.
func (f *flow) place(block, row int) int { return (block*(f.last-f.first+1) + row) * f.n }

// Eval is ir.Smooth's. It is only ever asked for the numbers of the solve, or for jets around them.
func (f *flow) Eval(x []float64) []float64 {
	if f.copies == 1 {
		return slices.Concat(f.rows[f.first*f.n:f.last*f.n], f.end)
	}
	w, y := f.sweepAt(x)
	results, row := make([]float64, f.Results()), 0
	output := func(upTo float64, at func(s float64, dst []float64)) {
		for ; row <= f.last-f.first && f.stop(row) <= upTo; row++ {
			at(f.stop(row), y)
			for block := range f.copies {
				copy(results[f.place(block, row):], y[block*f.n:(block+1)*f.n])
			}
		}
	}
	output(f.from, func(float64, []float64) {})
	f.integrate(w, f.from, f.to, y, func(stepper *ivp.Stepper) {
		output(stepper.S, func(s float64, dst []float64) {
			switch {
			case row == f.last-f.first:
				f.meetEnd(w, stepper, dst)
			case s == stepper.S:
				copy(dst, stepper.Y)
			default:
				stepper.Dense().At(s, dst)
			}
		})
	})
	return results
}

// meetEnd writes the last state of a jet. In a sudden turn it takes that where the jet's own solution passes
// the leg's end, a moment sooner or later. Otherwise the next leg would get the derivatives of another state.
func (f *flow) meetEnd(w *sweep, stepper *ivp.Stepper, dst []float64) {
	w.Slope(ivp.Instant{Rounded: f.to}, stepper.Y, dst)
	var ahead, speedSquared float64
	for i, peak := range f.peak {
		if peak > 0 {
			speed := dst[i] / peak
			ahead += speed * (f.end[i] - stepper.Y[i]) / peak
			speedSquared += speed * speed
		}
	}
	copy(dst, stepper.Y)
	from, _ := stepper.Last()
	if wait := ahead / speedSquared; math.Sqrt(speedSquared)*f.to > gentle && math.Abs(wait) < (f.to-from)/16 {
		stepper.Dense().Exactly(ivp.Instant{Rounded: f.to, Rest: wait}, dst)
	}
}

// integrate visits each step between two times. Like the solve itself, it steps onto every narrow pulse.
func (f *flow) integrate(w *sweep, from, to float64, y []float64, visit func(*ivp.Stepper)) {
	stepper := ivp.New(w, len(y), f.tolerance)
	stepper.Origin, stepper.Blocks = math.Abs(f.origin), linear.Weave(f.copies)
	stepper.Start(from, y)
	for stepper.S < to {
		limit := to
		if next, _ := slices.BinarySearch(f.mesh, math.Nextafter(stepper.S, to)); next < len(f.mesh) {
			limit = min(limit, f.mesh[next])
		}
		f.advance(stepper, limit, stepper.S)
		visit(stepper)
	}
}

func (f *flow) advance(stepper *ivp.Stepper, limit, now float64) {
	f.report(func() string { return fmt.Sprintf("t = %.6g", f.time(now)) })
	if err := stepper.Step(limit); err != nil {
		panic(stepFailure("the derivative of ODE", err, f.time(now), stepper.Y))
	}
}

// Pull is ir.Smooth's. It solves the adjoint equation backwards, along the steps that were kept of the solution.
func (f *flow) Pull(x, w []float64) []float64 {
	forward, start := f.sweepAt(x)
	kept := f.track
	if f.copies > 1 || kept == nil {
		room := trackBytes
		kept = &track{room: &room}
		f.integrate(forward, f.from, f.to, start, func(stepper *ivp.Stepper) { kept.add(stepper.Dense()) })
	}
	a := &adjoint{sweep: forward, y: make([]float64, len(start)), irregular: linear.Irregular(len(start))}
	a.reader = reader{track: kept, redo: func(from, to float64, y []float64, add func(*ivp.Dense)) {
		f.integrate(forward, from, to, y, func(stepper *ivp.Stepper) { add(stepper.Dense()) })
	}}
	a.f = f.compiled(flowAdjoint, func(p *ir.Program) *flat.Func {
		return flat.Compile(reordered(productOf(p, derive.Reverse, 2), 0, 1, 3, 2, 4), 3)
	})
	a.f.Fix(forward.parameters, f.choices)

	state := make([]float64, len(x))
	stepper := ivp.New(a, len(x), f.tolerance)
	stepper.Origin, stepper.Blocks = math.Abs(f.origin), linear.Weave(f.copies)
	stepper.Coupled = len(start)
	now := f.to
	for row := f.last - f.first; row >= 0; row-- {
		if f.weightless(w, row) {
			continue
		}
		f.back(stepper, now, f.stop(row), state)
		now = f.stop(row)
		for block := range f.copies {
			floats.Add(state[block*f.n:(block+1)*f.n], w[f.place(block, row):][:f.n])
		}
	}
	f.back(stepper, now, f.from, state)
	return f.together(state[:len(start)], state[len(start):])
}

func (f *flow) weightless(w []float64, row int) bool {
	for block := range f.copies {
		if linear.Largest(w[f.place(block, row):][:f.n]) != 0 {
			return false
		}
	}
	return true
}

// back carries the adjoint state from one time to an earlier one. The stepper's own time is the negative.
func (f *flow) back(stepper *ivp.Stepper, from, to float64, state []float64) {
	switch {
	case from == to || linear.Largest(state[:stepper.Coupled]) == 0:
		return
	case !linear.Finite(state):
		fill(state, math.NaN())
		return
	}
	stepper.Start(-from, state)
	for stepper.S < -to {
		limit := -to
		if later, _ := slices.BinarySearch(f.mesh, -stepper.S); later > 0 {
			limit = min(limit, -f.mesh[later-1])
		}
		f.advance(stepper, limit, -stepper.S)
	}
	copy(state, stepper.Y)
}

// An adjoint is an ivp.System: the gradient in the state and then in the parameters, as time runs backwards.
type adjoint struct {
	*sweep
	reader       reader
	f            *flat.Func
	y, irregular []float64
}

// Slope is ivp.System's.
func (a *adjoint) Slope(s ivp.Instant, state, dst []float64) {
	a.reader.at(ivp.Instant{Rounded: -s.Rounded, Rest: -s.Rest}, a.f.In[1])
	for i := 0; s.Nudge != 0 && i < len(a.y); i++ {
		a.f.In[1][i] *= 1 + s.Nudge*a.irregular[i]
	}
	copy(a.f.In[0], state)
	a.f.In[2][0] = a.time(-s.Rounded)
	mustRun(a.f, dst)
	a.open(-s.Rounded, dst)
	if a.direction < 0 {
		floats.Scale(-1, dst)
	}
}

// Jacobian is ivp.System's.
func (a *adjoint) Jacobian(s float64, _ []float64) linear.Operator {
	a.reader.at(ivp.Instant{Rounded: -s}, a.y)
	return a.product(flowCotangent, derive.Reverse, -s, a.y)
}
