// Package roots finds where a function is 0.
package roots

import (
	"fmt"
	"math"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// A Problem is f(x) = 0, with as many equations as unknowns.
type Problem struct {
	F func(x, dst []float64)
	// Jacobian returns the products with the derivative at x, and with its transpose. They last until the next call.
	Jacobian func(x []float64) (apply, transposed linear.Operator)
	// Columns returns that derivative as a matrix, a column after another, or nil if that would be no quicker.
	Columns func(x []float64) []float64
	// Lo and Hi bound the unknowns, and may be infinite.
	Lo, Hi    []float64
	Tolerance float64
	// Progress is called at every step.
	Progress func(state func() string)
}

// Solve returns a root from a guess within the bounds, or panics.
func (p *Problem) Solve(guess []float64) []float64 {
	if len(guess) == 1 {
		return []float64{(&scalar{Problem: p}).solve(guess[0])}
	}
	return p.solveSystem(guess)
}

type point struct{ x, y float64 }

func (a point) opposes(b point) bool { return (a.y < 0 && b.y >= 0) || (a.y > 0 && b.y <= 0) }

// A scalar is a problem in one unknown.
type scalar struct {
	*Problem
	in, out [1]float64
}

func (s *scalar) at(x float64) point {
	s.Progress(func() string { return fmt.Sprintf("x = %.9g", x) })
	s.in[0] = x
	s.F(s.in[:], s.out[:])
	return point{x, s.out[0]}
}

func (s *scalar) slope(x float64) float64 {
	s.in[0] = x
	apply, _ := s.Jacobian(s.in[:])
	apply([]float64{1}, s.out[:])
	return s.out[0]
}

func (s *scalar) inside(x float64) float64 { return min(max(x, s.Lo[0]), s.Hi[0]) }

// solve goes downhill by Newton's method until f changes sign. Failing that, it looks further and further to each side.
func (s *scalar) solve(guess float64) float64 {
	start := s.at(guess)
	if math.IsNaN(start.y) {
		panic(fault.New("Root: f is NaN at the guess, %v", guess).Advise("Start where f has a value."))
	}
	best, found := s.descend(start)
	if found {
		return best.x
	}
	root, jump, found := s.search(start)
	switch {
	case found:
		return root
	case !math.IsNaN(jump):
		panic(fault.New("Root: f changes sign at x = %.9g, but by a jump or a pole, and no root was found", jump).
			Advise("Start nearer to a root, or keep away from that place with solve.Bounds."))
	}
	panic(fault.New("Root: no root was found: f does not change sign, and came no nearer to 0 than %.3g, at x = %.9g",
		best.y, best.x).
		Advise("There may be none. Plot f, and try another guess."))
}

// descend returns a root, or else the point where f was nearest to 0.
func (s *scalar) descend(start point) (at point, found bool) {
	at = start
	step := math.Inf(1)
	for range 200 {
		if at.y == 0 {
			return at, at == start || s.isolated(at.x)
		}
		step = -at.y / s.slope(at.x)
		if !(math.Abs(step) <= math.MaxFloat64) || step == 0 {
			return at, false
		}
		next := s.downhill(at, step)
		if at.opposes(next) && next.y != 0 {
			root, ok := s.narrow(at, next)
			return point{root, at.y}, ok
		}
		if next == at {
			break
		}
		at = next
	}
	// Rounding has stopped it, or f only touches 0.
	near := math.Abs(step) <= max(s.Tolerance*math.Abs(at.x), 1e-30*math.Abs(start.x))
	if near && math.Abs(step) < 1e-15*math.Abs(at.x) {
		return at, s.vanishes(at, at)
	}
	return at, near && math.Abs(at.y) <= 1e-12*math.Abs(start.y)
}

// downhill shortens a step until f is smaller or has changed sign. It returns the point itself if none will do.
func (s *scalar) downhill(at point, step float64) point {
	for range 60 {
		x := s.inside(at.x + step)
		if x == at.x {
			break
		}
		if next := s.at(x); math.Abs(next.y) < math.Abs(at.y) || at.opposes(next) {
			return next
		}
		step = (x - at.x) / 3
	}
	return at
}

// isolated reports whether f, which is 0 at x, has not merely underflowed there.
func (s *scalar) isolated(x float64) bool {
	if slope := math.Abs(s.slope(x)); slope > 1e-290 || x == 0 {
		return true
	}
	return s.at(x*1.01).y != 0 && s.at(x*0.99).y != 0
}

// search looks for a change of sign to each side of a point. If it finds only jumps, it returns one.
func (s *scalar) search(start point) (root, jump float64, found bool) {
	jump = math.NaN()
	unit := math.Abs(start.x)
	if unit == 0 {
		unit = 1
	}
	unit = min(unit, s.Hi[0]-s.Lo[0])
	sides := [2]point{start, start}
	for reach := unit / 64; reach < math.MaxFloat64/4; reach *= max(1.3, min(reach/unit/1e3, 1e3)) {
		for i, direction := range []float64{1, -1} {
			last := sides[i]
			x := s.inside(start.x + direction*reach)
			if x == last.x {
				continue
			}
			sides[i] = s.at(x)
			next := sides[i]
			if math.IsNaN(next.y) && !math.IsNaN(last.y) {
				next = s.edge(last, x)
			}
			if !last.opposes(next) || (next.y == 0 && !s.isolated(next.x)) {
				continue
			}
			if root, found = s.narrow(last, next); found {
				return root, jump, true
			} else if math.IsNaN(jump) {
				jump = root
			}
		}
	}
	return 0, jump, false
}

// edge goes towards an x at which f is NaN, for as long as f has a value and keeps its sign.
func (s *scalar) edge(from point, x float64) point {
	for range 64 {
		switch middle := s.at(between(from.x, x)); {
		case math.IsNaN(middle.y):
			x = middle.x
		case from.opposes(middle):
			return middle
		default:
			from = middle
		}
	}
	return from
}

// between halves an interval, by orders of magnitude if it spans many.
func between(a, b float64) float64 {
	small, large := min(math.Abs(a), math.Abs(b)), max(math.Abs(a), math.Abs(b))
	switch {
	case (a < 0) != (b < 0) && small > 0:
		return 0
	case large > 1e3*small:
		return math.Copysign(math.Sqrt(max(small, 1e-320))*math.Sqrt(large), a+b)
	}
	return a + (b-a)/2
}

// narrow closes in on a change of sign, to rounding, and reports whether it is a root.
// It takes Newton's step where that stays inside and is at most half the one before.
func (s *scalar) narrow(a, b point) (x float64, isRoot bool) {
	for last := math.Inf(1); ; {
		if math.Abs(b.y) < math.Abs(a.y) {
			a, b = b, a
		}
		step := -a.y / s.slope(a.x)
		x = a.x + step
		middle := between(a.x, b.x)
		switch {
		case a.y == 0:
			return a.x, true
		case x == a.x && step != 0:
			return a.x, s.vanishes(a, a)
		case middle == a.x || middle == b.x:
			return a.x, s.vanishes(a, b)
		case !((x-a.x)/(b.x-a.x) > 0 && (x-a.x)/(b.x-a.x) < 1 && math.Abs(step) <= last/2):
			x = middle
		}
		last = math.Abs(x - a.x)
		switch next := s.at(x); {
		case math.IsNaN(next.y):
			return x, false
		case a.opposes(next):
			b = next
		default:
			a = next
		}
	}
}

// vanishes reports whether f, at two neighbouring points, is much smaller than it is a
// little way off, as at no jump or pole.
func (s *scalar) vanishes(a, b point) bool {
	off := max(1e-6*math.Abs(a.x), 1e-290)
	here := max(math.Abs(a.y), math.Abs(b.y))
	return math.Abs(s.at(a.x+off).y) > 4*here || math.Abs(s.at(a.x-off).y) > 4*here || s.rounded(a, here)
}

// rounded reports whether a jump at a point is next to nothing beside f further off, as one by rounding is.
func (s *scalar) rounded(a point, here float64) bool {
	off := 1e-3 * math.Abs(a.x)
	if off < 1e-12 {
		off = 1e-6
	}
	return math.Abs(s.at(a.x+off).y) > 1e6*here || math.Abs(s.at(a.x-off).y) > 1e6*here
}
