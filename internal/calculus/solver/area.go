package solver

import (
	"math"

	"github.com/nabla-go/nabla/internal/calculus/flat"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An area is an ir.Smooth: the integral over a span, as a function of the parameters.
type area struct {
	*walk
	span
	*field
}

// The uses of an area's field.
const (
	areaValue fieldUse = iota
	areaGradient
)

// areaField returns the integrand of a span's area. Its inputs are the parameters and the place.
//
// The range is stretched to follow its ends, so that a singularity at one stays there. The place has x, the fraction
// of the way that x is, the rate of that fraction in x, and the rate of x in the variable of integration.
func (w *walk) areaField(i int, n *nearby) *field {
	s := w.spans[i]
	return &field{varied: 1, program: programOf([]int{n.parameters.Size(), 4}, func(in []ir.Value) []ir.Value {
		x, fraction, rate, speed := part(in[1], 0, 1), part(in[1], 1, 1), part(in[1], 2, 1), part(in[1], 3, 1)
		inside := &nearby{parameters: in[0], order: n.order}
		start := w.move(i, inside)
		growth := w.move(i+1, inside).Sub(start)
		value := replay(s.values(), x.Add(start.Add(growth.Mul(fraction))), in[0], vector(s.choices))[0]
		return []ir.Value{value.Mul(speed.Add(growth.Mul(rate)))}
	}).Unchecked()}
}

// Results is ir.Smooth's.
func (a *area) Results() int { return a.program.Type(a.program.Outputs[0]).Size() }

// Jet is ir.Smooth's.
func (a *area) Jet(order int) ir.Smooth { return &area{a.walk, a.span, a.jet(order)} }

// Eval is ir.Smooth's.
func (a *area) Eval(x []float64) []float64 {
	f := a.compiled(areaValue, func(p *ir.Program) *flat.Func { return flat.Compile(reordered(p, 1, 0), 1) })
	f.Fix(x)
	return a.sum(f, 1e-4)
}

// Pull is ir.Smooth's.
func (a *area) Pull(x, w []float64) []float64 {
	f := a.compiled(areaGradient, func(p *ir.Program) *flat.Func {
		return flat.Compile(reordered(productOf(p, derive.Reverse, 1), 2, 0, 1), 1)
	})
	f.Fix(w, x)
	return a.sum(f, 1e-4*linear.Largest(w)/max(linear.Largest(x), 1))
}

// sum integrates a function whose first input is the place. A result
// that is below some share of the integral itself need not be known to all its digits.
func (a *area) sum(f *flat.Func, share float64) []float64 {
	if a.watch != nil {
		a.watch.Fix(a.parameters, a.choices)
	}
	place, from, to := f.In[0], a.a, a.b
	integrand := a.quadrature(a.span, f.Results(), func(s float64, dst []float64) {
		place[0], place[1], place[2], place[3] = a.direction*s, (s-a.a)/(a.b-a.a), 1/(a.b-a.a), a.direction
		if a.a == a.b {
			place[0], place[1], place[2], place[3] = a.direction*a.a, s, 1, 0
		}
		mustRun(f, dst)
	})
	integrand.Floor = share * a.size
	if from == to {
		from, to, integrand.Resolves = 0, 1, func(float64, float64) bool { return true }
	}
	sum := integrand.Over(from, to)
	if !integrand.Within(sum, math.Max(100*a.tolerance, 1e-12)) {
		sum.Where *= a.direction
		failure := quadratureFailure("the derivative of Integral", sum)
		if sum.Where == a.direction*a.a || sum.Where == a.direction*a.b {
			failure = failure.Advise("If a singular end moves, change the variable so that it stays, as by x = b·u, or use JVP.")
		}
		panic(failure)
	}
	return sum.Value
}
