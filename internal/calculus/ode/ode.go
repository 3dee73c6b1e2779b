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
	// Rate returns f(y), computed with values.
	Rate(y ir.Value) ir.Value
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
	// Above and Below are series of vectors. f keeps to its path while no element of their difference is negative.
	Above, Below []ir.Value
	// Steep is the series of a vector: the arguments of the functions that do all their changing near 0.
	Steep []ir.Value
	// MarginChanges has the series of that difference's derivative, for each of the Sensitivities.
	MarginChanges [][]ir.Value
}

// maxCrawl is how many steps in a row may each cover next to none of the whole
// time. One that ends at a switch of branches takes more work, and counts as several.
const maxCrawl, switchWeight = 2000, 20

// A solver holds what stays the same from step to step.
type solver struct {
	System
	roundoff, tolerance float64
	order               int
	start, span         float64
}

// A journey is a solve under way.
type journey struct {
	solver
	times, states []ir.Value
	now, y        ir.Value
	scale         float64 // the unit of time of the next series
	rough         float64 // the length of the last step, if it had no series
	crawled       int
}

// Solve returns the state at each time, from y at the first. The times are
// finite, and ascend or descend. The steps are chosen by the numbers alone, and
// the states are computed with values, so that they can be differentiated.
func Solve(system System, y ir.Value, times []ir.Value, tolerance float64) []ir.Value {
	start, end := times[0].Number(), times[len(times)-1].Number()
	s := solver{System: system, roundoff: 0x1p-53, start: start, span: math.Abs(end - start)}
	if y.DType().RealPart() == array.Float32 {
		s.roundoff = 0x1p-24
	}
	s.tolerance = max(tolerance, s.roundoff)
	// At this order the cost for a given error is least, as Jorba and Zou show.
	s.order = max(int(math.Ceil(-math.Log(s.tolerance)/2))+1, 4)

	j := &journey{solver: s, times: times, states: []ir.Value{y}, now: times[0], y: y}
	j.scale = math.Copysign(s.firstScale(y), end-start)
	for len(j.states) < len(times) {
		host.Poll()
		e := s.Expand(j.y, j.scale, s.order)
		if step := newStep(s, e, j.scale); step.hasSeries() {
			j.bySeries(step, e)
		} else {
			j.roughly(step)
		}
	}
	return j.states
}

func (j *journey) bySeries(step step, e Expansion) {
	t, end := j.now.Number(), j.times[len(j.times)-1].Number()
	next, length, switched := end, (end-t)/j.scale, false
	if limit := length; t != end {
		if length, switched = step.length(limit); length < limit {
			next = t + length*j.scale
		}
	}
	if switched {
		j.crawled += switchWeight - 1
	}
	j.count(t, next, next != t || switched || next == end)
	at := func(time ir.Value) ir.Value {
		return polynomial.Eval(e.Coeffs, time.Sub(j.now).Div(ir.Lit(j.scale)).As(j.y.DType()))
	}
	for len(j.states) < len(j.times) && (j.times[len(j.states)].Number()-next)/j.scale <= 0 {
		j.states = append(j.states, at(j.times[len(j.states)]))
	}
	if switched && len(j.states) < len(j.times) {
		// The state comes from the length, since the time, once rounded, may lie short of the switch.
		moving := step.switchAt(e, length, next)
		j.y = polynomial.Eval(e.Coeffs, moving.As(j.y.DType()))
		j.now = j.now.Add(moving.Mul(ir.Lit(j.scale)))
	} else {
		j.y = at(ir.Float(next))
		j.now = ir.Float(next)
	}
	j.rough = 0
	j.scale = math.Copysign(powerOfTwo(max(math.Abs(next-t), math.Abs(j.scale)/16)), j.scale)
}

// roughly takes a step without a series. It goes no further than the next time that is asked for.
func (j *journey) roughly(step step) {
	t, next := j.now.Number(), j.times[len(j.states)]
	if rest := next.Number() - t; rest != 0 {
		shortest := max(1e-12*math.Abs(rest), 1024*j.roundoff*max(math.Abs(t), math.Abs(rest)))
		length := step.rough(math.Copysign(min(max(4*j.rough, shortest), math.Abs(rest)), rest), shortest, t)
		j.count(t, t+length, length != 0)
		if length != rest {
			next, j.rough = ir.Float(t+length), math.Abs(length)
		}
	}
	j.y = step.roughState(j.y, next.Sub(j.now))
	j.now = next
	if next.Number() == j.times[len(j.states)].Number() {
		j.states = append(j.states, j.y)
	}
	// A series from just beside a singular point reaches about as far as that point.
	if j.rough > 0 {
		j.scale = math.Copysign(powerOfTwo(j.rough), j.scale)
	}
}

// count notes a step between two times, and panics if the steps get nowhere.
func (j *journey) count(from, to float64, moves bool) {
	if j.crawled++; math.Abs(to-from) > max(1e-10, 16*j.roundoff)*j.span {
		j.crawled = 0
	} else if !moves || j.crawled > maxCrawl {
		panic(fault.New("SolveODE: the steps shrink to nothing at time %v", from).
			Advise("There the solution blows up or leaves the domain of f, or f keeps switching between its branches. " +
				"" +
				"Or the equation is stiff, and needs solve.ODE."))
	}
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
