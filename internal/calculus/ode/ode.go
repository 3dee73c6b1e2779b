// Package ode integrates y' = f(y) by Taylor series of adaptive step.
package ode

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
)

// A System is an equation whose state is one vector.
type System interface {
	// Slope returns the numbers of f(y), and the path that f takes there.
	Slope(y ir.Value) (ir.Value, Path)
	// Expand returns the solution from y, in time over scale.
	Expand(y ir.Value, scale float64, order int) Expansion
}

// A Path has the outcome of each branch, kink and rounding in a call of f.
type Path []ir.Value

// An Expansion is the series of a solution, with what it takes to choose a step.
type Expansion struct {
	Coeffs []ir.Value
	Path   Path
	// Sensitivities are series like those of the solution's derivatives, if any
	// are being taken. They may need shorter steps, as where the solution is at rest.
	Sensitivities [][]ir.Value
	// Inner has the series of the functions that f calls. One that adds nothing
	// to the solution now, like the tail of a pulse, may soon.
	Inner [][]ir.Value
}

// maxCrawl is how many steps in a row may each cover next to none of the whole
// time. One that ends at a switch of branches takes more work, and counts as several.
const maxCrawl, switchWeight = 2000, 20

// A solver holds what stays the same from step to step.
type solver struct {
	System
	roundoff, tolerance float64
	order               int
	span                float64
}

// Solve returns the state at each time, from y at the first. The times are
// finite, and ascend or descend. The steps are chosen by the numbers alone, and
// the states are computed with values, so that they can be differentiated.
func Solve(system System, y ir.Value, times []ir.Value, tolerance float64) []ir.Value {
	states, now, end := []ir.Value{y}, times[0], times[len(times)-1].Number()
	s := solver{System: system, roundoff: 0x1p-53, span: math.Abs(end - now.Number())}
	if y.DType().RealPart() == array.Float32 {
		s.roundoff = 0x1p-24
	}
	s.tolerance = max(tolerance, s.roundoff)
	// At this order the cost for a given error is least, as Jorba and Zou show.
	s.order = max(int(math.Ceil(-math.Log(s.tolerance)/2))+1, 4)

	scale, crawled := math.Copysign(s.firstScale(y), end-now.Number()), 0
	for len(states) < len(times) {
		host.Poll()
		e, t := s.Expand(y, scale, s.order), now.Number()
		next, length, switched := end, (end-t)/scale, false
		if limit := length; t != end {
			if length, switched = newStep(s, e, scale).length(limit); length < limit {
				next = t + length*scale
			}
		}
		if switched {
			crawled += switchWeight - 1
		}
		if crawled++; next == end || math.Abs(next-t) > max(1e-10, 16*s.roundoff)*s.span {
			crawled = 0
		} else if (next == t && !switched) || crawled > maxCrawl {
			panic(fault.New("SolveODE: the steps shrink to nothing at time %v", t).
				Advise("There the solution blows up or leaves the domain of f, or f keeps switching between its branches, or the equation is too stiff."))
		}
		at := func(time ir.Value, more float64) ir.Value {
			return polynomial.Eval(e.Coeffs, time.Sub(now).Div(ir.Lit(scale)).Add(ir.Lit(more)).As(y.DType()))
		}
		for len(states) < len(times) && (times[len(states)].Number()-next)/scale <= 0 {
			states = append(states, at(times[len(states)], 0))
		}
		if switched {
			y = at(ir.Float(t), length) // the time, once rounded, may lie short of the switch
		} else {
			y = at(ir.Float(next), 0)
		}
		now = ir.Float(next)
		scale = math.Copysign(powerOfTwo(max(math.Abs(next-t), math.Abs(scale)/16)), scale)
	}
	return states
}

// powerOfTwo returns one that is about as large as x, and so scales without rounding.
func powerOfTwo(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Exp2(math.Logb(x))
}

// firstScale keeps the first coefficients in range, whatever the unit of time is.
func (s solver) firstScale(y ir.Value) float64 {
	slope, _ := s.Slope(y.Concrete())
	if change := largest(sizes(y)) / largest(sizes(slope)); change > 0 && change < s.span {
		return powerOfTwo(change)
	}
	return powerOfTwo(s.span)
}
