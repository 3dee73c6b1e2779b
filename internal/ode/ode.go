// Package ode integrates y' = f(y) by Taylor series of adaptive step.
package ode

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/fault"
	"github.com/nabla-go/nabla/internal/host"
	"github.com/nabla-go/nabla/internal/ir"
	"github.com/nabla-go/nabla/internal/polynomial"
)

// A System is an equation whose state is one vector.
type System interface {
	// Slope returns f(y).
	Slope(y ir.Value) ir.Value
	// Expand returns the solution from y, in time over scale.
	Expand(y ir.Value, scale float64, order int) Expansion
}

// An Expansion is the series of a solution, with what it takes to choose a step.
type Expansion struct {
	Coeffs []ir.Value
	// Smooth means that f has no branch or kink, as far as one call can show.
	Smooth bool
	// Sensitivities are series like those of the solution's derivatives, if any
	// are being taken. They may need shorter steps, as where the solution is at rest.
	Sensitivities [][]ir.Value
}

const (
	// probes is how many points of a step are checked if f has branches or kinks.
	probes = 8
	// maxCrawl is how many steps may each cover less than crawl of the whole time.
	maxCrawl = 2000
	crawl    = 1e-10
)

// A solver holds what stays the same from step to step.
type solver struct {
	System
	tolerance float64
	order     int
}

// Solve returns the state at each time, from y at the first. The times are
// finite, and ascend or descend. The steps are chosen by the numbers alone, and
// the states are computed with values, so that they can be differentiated.
func Solve(system System, y ir.Value, times []ir.Value, tolerance float64) []ir.Value {
	roundoff := 0x1p-53
	if y.DType().RealPart() == array.Float32 {
		roundoff = 0x1p-24
	}
	// At this order the cost for a given error is least, as Jorba and Zou show.
	s := solver{System: system, tolerance: max(tolerance, roundoff)}
	s.order = max(int(math.Ceil(-math.Log(s.tolerance)/2))+1, 4)

	states, now, end := []ir.Value{y}, times[0], times[len(times)-1].Number()
	span, crawled := math.Abs(end-now.Number()), 0
	scale := math.Copysign(s.firstScale(y, span), end-now.Number())
	for len(states) < len(times) {
		host.Poll()
		e := s.Expand(y, scale, s.order)
		t, length := now.Number(), 0.0
		if t != end {
			length = s.step(e, scale, (end-t)/scale)
		}
		next := t + length*scale
		if length == (end-t)/scale {
			next = end
		} else if math.Abs(next-t) < crawl*span {
			if crawled++; next == t || crawled > maxCrawl {
				panic(stuck(t))
			}
		}
		at := func(time ir.Value) ir.Value {
			return polynomial.Eval(e.Coeffs, time.Sub(now).Div(ir.Lit(scale)).As(y.DType()))
		}
		for len(states) < len(times) && (times[len(states)].Number()-next)*scale <= 0 {
			states = append(states, at(times[len(states)]))
		}
		y, now = at(ir.Float(next)), ir.Float(next)
		scale = math.Copysign(powerOfTwo(next-t), scale)
	}
	return states
}

func stuck(t float64) error {
	return fault.New("SolveODE: the steps shrink to nothing at time %v", t).
		Advise("There the solution blows up or leaves the domain of f, or f keeps switching between its branches, or the equation is too stiff.")
}

// powerOfTwo returns one that is about as large as x, and so scales without rounding.
func powerOfTwo(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Exp2(math.Logb(x))
}

// firstScale keeps the first coefficients in range, whatever the unit of time is.
func (s solver) firstScale(y ir.Value, span float64) float64 {
	if change := largest(y) / largest(s.Slope(y.Concrete())); change > 0 && change < span {
		return powerOfTwo(change)
	}
	return powerOfTwo(span)
}

func sizes(v ir.Value) []float64 { return ir.Apply(ir.OpAbs, v.Concrete()).Array().Float64s() }

func largest(v ir.Value) (size float64) {
	for _, x := range sizes(v) {
		size = max(size, x)
	}
	return size
}

// step returns how far the polynomial holds, up to a limit, or 0 if it holds nowhere.
func (s solver) step(e Expansion, scale, limit float64) float64 {
	numbers := make([]ir.Value, len(e.Coeffs))
	for k, c := range e.Coeffs {
		numbers[k] = c.Concrete()
	}
	for _, series := range append(e.Sensitivities, numbers) {
		limit = min(limit, s.reach(series))
	}
	for length := min(limit, math.MaxFloat64); length > 0; length /= 2 {
		if s.holds(numbers, scale, length, e.Smooth) {
			return length
		}
	}
	return 0
}

// reach returns the step at which, in each element, the last two terms are within the tolerance of an earlier one.
func (s solver) reach(coeffs []ir.Value) float64 {
	logs := make([][]float64, len(coeffs))
	for k, c := range coeffs {
		logs[k] = ir.Apply(ir.OpLog, ir.Apply(ir.OpAbs, c)).Array().Float64s()
	}
	least, allowed := math.Inf(1), math.Log(s.tolerance)
	for i := range logs[0] {
		for last := s.order - 1; last <= s.order; last++ {
			most := math.Inf(-1)
			for k := range last {
				if !math.IsInf(logs[k][i], -1) {
					most = max(most, (allowed+logs[k][i]-logs[last][i])/float64(last-k))
				}
			}
			// An element that only starts with these terms, or is not finite, is left to holds.
			if most > math.Inf(-1) {
				least = min(least, most)
			}
		}
	}
	return math.Exp(least)
}

// holds checks the polynomial against the equation itself. A series cannot see
// a branch ahead, nor terms beyond a run of zeros.
func (s solver) holds(coeffs []ir.Value, scale, length float64, smooth bool) bool {
	points := 1
	if !smooth {
		points = probes
	}
	slopes, dtype := polynomial.Derivative(coeffs), coeffs[0].DType()
	for i := points; i > 0; i-- {
		at := ir.Float(length * float64(i) / float64(points)).As(dtype)
		y, slope := polynomial.Eval(coeffs, at), polynomial.Eval(slopes, at)
		defect := largest(slope.Sub(s.Slope(y).Concrete().Mul(ir.Lit(scale)))) * length
		size := max(largest(coeffs[0]), largest(y), largest(slope)*length)
		// An error e in the last term is one of about order·e in the slope, and f adds its rounding.
		if allowed := 8 * float64(s.order) * s.tolerance * size; !(defect <= allowed) || math.IsInf(size, 0) {
			return false
		}
	}
	return true
}
