package solver

import (
	"fmt"
	"math"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/quadrature"
	"github.com/nabla-go/nabla/internal/calculus/piece"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Integral returns that of f, which takes and gives a vector of one number, between two scalars.
func Integral(f Function, a, b ir.Value, settings Settings) ir.Value {
	m := &model{session: &session{op: "Integral"}, f: f}
	ends := [2]limit{m.limitAt(a), m.limitAt(b)}
	return m.answer(nil, func([][]float64) []answer {
		from, to := ends[0].now(m.parameters), ends[1].now(m.parameters)
		a, b := from.x, to.x
		if math.IsNaN(a) || math.IsNaN(b) {
			panic(fault.New("Integral: the limits are %v and %v", a, b))
		}
		var walks []*walk
		switch {
		case math.IsInf(a, 0) && a == b:
		case math.IsInf(a, 0) && math.IsInf(b, 0):
			middle := limit{m.middle(), fixed}
			walks = []*walk{{from: middle, to: from, sign: -1}, {from: middle, to: to, sign: 1}}
		case math.IsInf(a, 0):
			walks = []*walk{{from: to, to: from, sign: -1}}
		default:
			walks = []*walk{{from: from, to: to, sign: 1}}
		}
		total, value := quadrature.NewSum(1), 0.0
		for _, w := range walks {
			w.model, w.tolerance, w.direction = m, settings.Tolerance, math.Copysign(1, w.to.x-w.from.x)
			sum := w.integrate()
			total.Add(sum)
			value += w.sign * w.direction * sum.Value[0]
		}
		if !new(quadrature.Integrand).Within(total, settings.Tolerance) {
			panic(quadratureFailure("Integral", total))
		}
		if a != b {
			m.tellOfSampling(total.Size[0] == 0)
		}
		return []answer{{numbers: []float64{value}, near: func(n *nearby) ir.Value {
			sum := vector([]float64{0})
			for _, w := range walks {
				sum = sum.Add(w.near(n).Mul(ir.Lit(w.sign)))
			}
			return sum
		}}}
	})[0].Reshape()
}

// A limit is one of the range. If it is traced it is among the parameters, so that it is one with a value that f
// captures. Where f is singular at that value, the derivatives in the two would each be infinite.
type limit struct {
	x     float64
	place int // or fixed
}

const fixed = -1

func (s *session) limitAt(v ir.Value) limit {
	if !v.Traced() {
		return limit{v.Number(), fixed}
	}
	return limit{place: s.place(v)}
}

func (l limit) now(parameters []float64) limit {
	if l.place != fixed {
		l.x = parameters[l.place]
	}
	return l
}

// move returns how far the limit is from where it was.
func (l limit) move(n *nearby) ir.Value {
	if l.place == fixed || math.IsInf(l.x, 0) {
		return ir.Float(0)
	}
	return n.parameters.Block(l.place, nil).Sub(ir.Float(l.x))
}

// middle returns a point from which to go both ways to infinity. A switch just there would not be seen to move.
func (m *model) middle() float64 {
	for _, x := range []float64{0, 0.3819660112501051} {
		s := m.enter([]float64{x})
		if s.smoothPiece == nil || s.Margins == 0 {
			return x
		}
		if _, found := s.watch.FirstSwitch(line{1}, x, x+1e-9); !found {
			if _, found = s.watch.FirstSwitch(line{-1}, -x, 1e-9-x); !found {
				return x
			}
		}
	}
	return -0.7236067977499789
}

func quadratureFailure(subject string, sum quadrature.Sum) *fault.Error {
	reached := fmt.Sprintf("the error is still about %.1g, where |f| adds up to %.6g", sum.Error[0], sum.Size[0])
	switch sum.Trouble {
	case quadrature.NotFinite:
		return fault.New("%s: the integrand is NaN or infinite at x = %.9g", subject, sum.Where).
			Advise("Keep the limits inside the domain of f, and write it so that nothing in it overflows.")
	case quadrature.Diverges:
		return fault.New("%s: the integral diverges at x = %.9g", subject, sum.Where).
			Advise("Check the formula, or stop short of that place.")
	case quadrature.Slow:
		return fault.New("%s: it converges too slowly, or diverges, near x = %.9g: %s", subject, sum.Where, reached).
			Advise("f oscillates or fades too slowly there. " +
				"Change the variable, or ask for fewer digits with solve.Tolerance.")
	}
	return fault.New("%s: f is singular, or rough with rounding, near x = %.9g: %s", subject, sum.Where, reached).
		Advise("Split the range there so that a singularity lies at 0, or ask for fewer digits with solve.Tolerance.")
}

// A line is a piece.Curve: x = direction·s.
type line struct{ direction float64 }

// At is piece.Curve's.
func (l line) At(s float64, dst []float64) { dst[0] = l.direction * s }

// Between is piece.Curve's.
func (l line) Between(a, b float64, lo, hi []float64) {
	lo[0], hi[0] = min(l.direction*a, l.direction*b), max(l.direction*a, l.direction*b)
}

// A walk integrates from a finite point, one smooth stretch at a time. It measures the way by s, which rises.
type walk struct {
	*model
	from, to        limit
	direction, sign float64
	tolerance       float64
	spans           []span
	// For a function that cannot be traced: the least number of panels, and their width next to 0 and the limits.
	panels, finest float64
	switches       int
}

// A span is the part of a walk that lies in one stretch.
type span struct {
	stretch
	a, b float64   // in s
	size float64   // the integral of |f|
	end  *crossing // unless it ends at the limit
}

const mostSwitches = 100000

func (w *walk) integrate() quadrature.Sum {
	total, a, b := quadrature.NewSum(1), w.direction*w.from.x, w.direction*w.to.x
	if a == b {
		w.spans = []span{{stretch: w.enter([]float64{w.from.x}), a: a, b: b}}
		return total
	}
	// Far out, the sizes at two marks say whether endless switches still matter.
	mark, sizeAtMark, quiet := a, 0.0, 0
	for inside := math.Nextafter(a, b); total.Trouble < quadrature.Slow; {
		s := span{stretch: w.enter([]float64{w.direction * inside}), a: a, b: b}
		edge, found := w.nextSwitch(s.stretch, inside, b)
		if found {
			s.b, inside = edge.Before, edge.After
			s.end = w.crossingAt(s, edge)
		}
		// A piece that holds for an instant, as where two numbers are equal, goes with the next.
		if !found || s.b-s.a > 0x1p-50*math.Abs(s.a)+0x1p-190*min(b-a, 1) {
			var sum quadrature.Sum
			if s.smoothPiece == nil {
				sum = w.sample(s)
			} else {
				sum = w.integrand(s).Over(s.a, s.b)
			}
			sum.Where *= w.direction
			s.size = sum.Size[0]
			total.Add(sum)
			w.spans = append(w.spans, s)
			a = s.b
		}
		if !found {
			break
		}
		if w.switches++; w.switches > mostSwitches {
			total.Trouble, total.Where, total.Error[0] = quadrature.Slow, w.direction*a, total.Size[0]-sizeAtMark
		}
		if start := w.direction * w.from.x; math.IsInf(b, 1) && a-start >= 2*(mark-start) {
			if quiet++; !(total.Size[0]-sizeAtMark < total.Size[0]*w.tolerance/100) {
				quiet = 0
			}
			if mark, sizeAtMark = a, total.Size[0]; quiet >= 2 && len(w.spans) >= 256 {
				break
			}
		}
	}
	return total
}

// nextSwitch looks as far as a limit, or for an infinite one over 38 orders of magnitude.
func (w *walk) nextSwitch(s stretch, a, b float64) (edge piece.Switch, found bool) {
	if s.smoothPiece == nil || s.Margins == 0 {
		return edge, false
	}
	last := math.Nextafter(b, a)
	if math.IsInf(b, 1) {
		last = 0x1p128 * max(math.Abs(a), 1)
	}
	// Bounds are the tighter for a short stretch, so the search reaches out step by step.
	for reach := min(max(math.Abs(a), 1), last-a); a < last && !found; reach *= 16 {
		end := min(a+reach, last)
		edge, found = s.watch.FirstSwitch(line{w.direction}, a, end)
		a = end
	}
	return edge, found
}

func (w *walk) crossingAt(s span, edge piece.Switch) *crossing {
	c := &crossing{u: []float64{w.direction * edge.After}}
	var before, after, typical [1]float64
	w.along(s.stretch, []float64{w.direction * edge.Before}, before[:])
	w.along(s.stretch, []float64{w.direction * (s.a/2 + s.b/2)}, typical[:])
	w.try(c.u, after[:])
	c.jumps = !(math.Abs(after[0]-before[0]) <= 1e-9*math.Abs(typical[0]))
	return c
}

func (w *walk) integrand(s span) *quadrature.Integrand {
	var u [1]float64
	return w.quadrature(s, 1, func(at float64, dst []float64) {
		u[0] = w.direction * at
		w.along(s.stretch, u[:], dst)
	})
}

func (w *walk) quadrature(s span, n int, f func(at float64, dst []float64)) *quadrature.Integrand {
	integrand := &quadrature.Integrand{
		N: n, F: f, Tolerance: w.tolerance,
		Resolves: func(a, b float64) bool { return s.watch == nil || s.watch.Resolves(line{w.direction}, a, b) },
		Progress: func(at float64) { w.report(func() string { return fmt.Sprintf("x = %.6g", w.direction*at) }) },
	}
	if s.smoothPiece == nil {
		integrand.Resolves = w.sampledResolves(s)
		integrand.MayJump = func(at float64) bool { return s.a < at && at < s.b }
	}
	return integrand
}

// near returns the integral in x, as the parameters move.
func (w *walk) near(n *nearby) ir.Value {
	sum := vector([]float64{0})
	for i, s := range w.spans {
		w.move(i+1, n) // for its ties
		area := &area{walk: w, span: s, field: w.areaField(i, n)}
		sum = sum.Add(ir.Solved(area, n.parameters))
	}
	return sum
}

// move returns how far the start of a span has moved, or for one more the end of the last.
func (w *walk) move(i int, n *nearby) ir.Value {
	if i == 0 {
		return w.from.move(n)
	}
	if before := w.spans[i-1]; before.end != nil {
		return w.delay(before.stretch, *before.end, vector(before.end.u), n)
	}
	return w.to.move(n)
}
