package ode

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// hasSeries reports whether the coefficients are finite. They are not at 0/0, or at a root or a power of 0.
func (s step) hasSeries() bool {
	return !slices.ContainsFunc(s.Coeffs, func(c ir.Value) bool { return !(largest(sizes(c)) <= math.MaxFloat64) })
}

// rough returns the length, in time, of a step by Runge and Kutta's method where there is no series,
// or 0 if there is none. It is at most the given one. A step of the shortest length is taken on trust:
// its error is a power of that length, and after it there may be a series again.
func (s step) rough(length, shortest, time float64) float64 {
	y := s.Coeffs[0]
	room, _ := s.edge(length / s.scale)
	for length = math.Copysign(max(math.Abs(room*s.scale), min(shortest, math.Abs(length))), length); ; length /= 2 {
		halves := s.rungeKutta(s.rungeKutta(y, ir.Float(length/2)), ir.Float(length/2))
		size := largest(sizes(halves))
		_, path := s.Slope(halves)
		onPath := slices.EqualFunc(path, s.Path, same)
		switch short := math.Abs(length) <= shortest; {
		case short && !(size <= math.MaxFloat64):
			return 0
		case short && !onPath && len(s.Sensitivities) > 0 && time != s.start:
			panic(fault.New("SolveODE: the derivative cannot follow the switch at time %v, since f has no series there",
				time).
				Advise("Use solve.ODE, which needs none."))
		case short:
			return length
		case onPath && largest(sizes(halves.Sub(s.rungeKutta(y, ir.Float(length))))) <= 64*s.tolerance*size:
			return length
		}
	}
}

// roughState returns the state after such a step, from two halves and the whole.
func (s step) roughState(y, length ir.Value) ir.Value {
	half := length.Div(ir.Lit(2))
	halves := s.rungeKutta(s.rungeKutta(y, half), half)
	return halves.Add(halves.Sub(s.rungeKutta(y, length)).Div(ir.Lit(15)))
}

func (s step) rungeKutta(y, length ir.Value) ir.Value {
	h := length.As(y.DType())
	// At 0/0 the first slope has no value. It is left out, and the step is too short for that to matter.
	first := s.Rate(y)
	first = ir.Select(first.IsNaN(), ir.Lit(0), first)
	second := s.Rate(y.Add(first.Mul(h).Div(ir.Lit(2))))
	third := s.Rate(y.Add(second.Mul(h).Div(ir.Lit(2))))
	fourth := s.Rate(y.Add(third.Mul(h)))
	return y.Add(first.Add(fourth).Add(second.Add(third).Mul(ir.Lit(2))).Mul(h).Div(ir.Lit(6)))
}
