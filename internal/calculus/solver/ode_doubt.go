package solver

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/calculus/method/ivp"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// leastTolerance is that of the finest steps.
const leastTolerance = 1e-15

// gentle is the factor by which a derivative may magnify the errors of the steps, and still be taken on trust.
const gentle = 1000

// A pace measures how unevenly the elements of a solution move.
//
// A parameter that makes a sudden turn come a little later has a vast derivative during that turn. The
// derivative after the turn is what is left when that has cancelled, as in van der Pol's oscillator.
type pace struct {
	// For each element: how far it has moved, and how far it would have at its speed at some time.
	path, dash []float64
	// stiffness is the most that a step has been longer than the equation's shortest time.
	stiffness float64
}

// note adds the last step, which is cut off at some time and state.
func (p *pace) note(stepper *ivp.Stepper, to float64, reached []float64) {
	from, last := stepper.Last()
	p.stiffness = max(p.stiffness, stepper.Stiffness())
	for i := 0; i < len(reached) && to > from; i++ {
		moved := math.Abs(reached[i] - last[i])
		p.path[i] += moved
		p.dash[i] = max(p.dash[i], moved*to/(to-from))
	}
}

// surge returns about the greatest speed of an element over its mean, given the size of each.
func (p *pace) surge(peak []float64) (surge float64) {
	for i, dash := range p.dash {
		if dash > 0 {
			surge = max(surge, dash/(p.path[i]+peak[i]))
		}
	}
	return surge
}

// doubt is an answer's.
func (t *trajectory) doubt(order int, traced []bool) *doubt {
	magnifies := func(factor float64) bool { return math.Pow(factor, float64(min(order, 2))) > gentle }
	// A time that moves takes the state along at its slope, in which a stiff equation magnifies any error.
	shifts := traced[argTimes] || slices.ContainsFunc(t.legs, func(l *leg) bool { return t.shifts(l, order) })
	var cause string
	switch {
	case magnifies(t.surge):
		cause = "the solution has a sudden turn"
	case shifts && magnifies(t.pace.stiffness):
		cause = "a time or a switch moves where the equation is very stiff"
	default:
		return nil
	}
	aim := min(1000*t.asked, 1e-2)
	return &doubt{cause: cause, finer: t.finer, aim: aim, limit: max(aim, 1e-5)}
}

// finer is a doubt's.
func (t *trajectory) finer() (a answer, finest bool) {
	again := &trajectory{equations: t.equations, tolerance: max(t.tolerance/100, leastTolerance)}
	finest = again.tolerance < 2*leastTolerance
	if t.tolerance < 2*leastTolerance {
		again.tolerance = 3 * t.tolerance // other steps are all that can be had
	}
	again.blurs = !finest
	t.repeating = true
	defer func() { t.repeating = false }()
	return again.solve(), finest
}

// blurred changes the last bits of the states of a solution that is not the finest. Two that are both
// right to those bits could have the same rounding in their slopes, and agree on a wrong derivative.
func (t *trajectory) blurred(states ir.Value) ir.Value {
	if !t.blurs {
		return states
	}
	factors := linear.Irregular(states.Size())
	for i, x := range factors {
		factors[i] = 1 + 2*leastTolerance*x
	}
	return states.Mul(vector(factors))
}
