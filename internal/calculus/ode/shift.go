package ode

import (
	"math"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
)

// switchAt returns the length at which a step ends at a switch, as a value that moves
// with whatever is being differentiated. The time serves for errors.
func (s step) switchAt(e Expansion, length, time float64) ir.Value {
	if len(e.Sensitivities) == 0 {
		return ir.Float(length)
	}
	first, trouble := -1, "what it compares only grazes 0, or has no series"
	for i, m := range s.margins {
		switch passes, grazes := m.passes(length); {
		case !passes || grazes:
		case first < 0:
			first, trouble = i, ""
		case !s.together(first, i, length):
			trouble = "two switches that move apart fall together"
		}
	}
	if trouble != "" && s.jumps(length) {
		panic(fault.New("SolveODE: the solution has no derivative: f jumps at time %v, where %s", time, trouble).
			Advise("Take the derivative at other numbers, or make the jump smooth."))
	}
	if first < 0 {
		return ir.Float(length)
	}
	return rootOf(e, first, length)
}

// together reports whether the roots of two margins at a length move alike.
func (s step) together(a, b int, length float64) bool {
	for _, change := range s.MarginChanges {
		changes := polynomial.Eval(change, ir.Float(length)).Array().Float64s()
		ofA := changes[a] / shifted(s.margins[a].coeffs, length)[1]
		ofB := changes[b] / shifted(s.margins[b].coeffs, length)[1]
		if math.Abs(ofA-ofB) > 1e-6*(math.Abs(ofA)+math.Abs(ofB)) {
			return false
		}
	}
	return true
}

// jumps reports whether f, at a length just past a switch, differs from the slope before it.
func (s step) jumps(length float64) bool {
	at := ir.Float(length).As(s.Coeffs[0].DType())
	before := polynomial.Eval(s.slopes, at)
	after, _ := s.Slope(polynomial.Eval(s.Coeffs, at))
	jump := largest(sizes(before.Sub(after.Mul(ir.Lit(s.scale)))))
	usual := max(largest(sizes(before)), largest(sizes(s.Coeffs[1])), largest(sizes(s.Coeffs[2])))
	return jump > math.Sqrt(s.tolerance)*usual
}
