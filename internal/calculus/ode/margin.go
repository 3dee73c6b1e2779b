package ode

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
)

// A margin is the series of how far something that f compares or rounds is from switching.
type margin struct {
	coeffs []float64
	// doubt is the series of its error, from rounding and from the terms that were cut off.
	doubt []float64
}

func (s solver) marginsOf(e Expansion) []margin {
	margins := make([]margin, e.Above[0].Size())
	for k := range e.Above {
		level := 16 * s.roundoff
		if k > 0 {
			level = max(level, s.tolerance)
		}
		above, below := e.Above[k].Array().Float64s(), e.Below[k].Array().Float64s()
		for i := range margins {
			m := &margins[i]
			m.coeffs = append(m.coeffs, above[i]-below[i])
			m.doubt = append(m.doubt, level*(math.Abs(above[i])+math.Abs(below[i])))
		}
	}
	return margins
}

// edge returns the first length, up to a limit, at which the margin is surely negative,
// or else comes so near to 0 that a series from there must decide.
func (m margin) edge(limit float64) (length float64, crossed bool) {
	surely, crossed := firstNegative(m.moved(1), 0, limit)
	if !crossed {
		surely = limit
	}
	if m.coeffs[0] > 4*m.doubt[0] {
		if perhaps, found := firstNegative(m.moved(-1), 0, surely); found && perhaps < surely*(1-1e-9) {
			return perhaps, false
		}
	}
	return surely, crossed
}

// moved returns the series with a multiple of its doubt added.
func (m margin) moved(times float64) []float64 {
	coeffs := slices.Clone(m.coeffs)
	for k := range coeffs {
		coeffs[k] += times * m.doubt[k]
	}
	return coeffs
}

// firstNegative returns, to rounding, the first point from lo to hi at which a polynomial is negative.
func firstNegative(coeffs []float64, lo, hi float64) (at float64, found bool) {
	shortest := 0x1p-52 * hi
	for width := hi - lo; lo < hi; {
		width = min(width, hi-lo)
		local, least := shifted(coeffs, lo), 0.0
		for k := len(local) - 1; k > 0; k-- {
			least = min(least+local[k], 0) * width
		}
		switch {
		case local[0] < 0:
			return max(lo, shortest), true
		case math.IsNaN(local[0] + least):
			return 0, false
		case local[0]+least >= 0 || width <= shortest:
			lo += max(width, shortest)
			width *= 2
		default:
			width /= 2
		}
	}
	return 0, false
}

// shifted returns the coefficients of a polynomial around another point.
func shifted(coeffs []float64, to float64) []float64 {
	local := slices.Clone(coeffs)
	for first := 0; to != 0 && first < len(local); first++ {
		for k := len(local) - 2; k >= first; k-- {
			local[k] += to * local[k+1]
		}
	}
	return local
}

// passes reports whether the margin has just fallen through 0 at a length, and whether it only grazes 0 there.
func (m margin) passes(length float64) (passes, grazes bool) {
	local, doubt := shifted(m.coeffs, length), shifted(m.doubt, length)[0]
	rate := local[1]
	passes = rate <= 0 && local[0] <= 4*doubt-1e-12*rate*length && slices.Max(m.doubt[1:]) > 0
	return passes, rate*rate <= 64*math.Abs(local[2])*doubt || -rate <= 1e-12*math.Abs(local[2])
}

// rootOf returns a length at which a margin is 0, with the derivatives of that root.
func rootOf(e Expansion, margin int, length float64) ir.Value {
	coeffs := make([]ir.Value, len(e.Above))
	for k := range coeffs {
		coeffs[k] = e.Above[k].Row(margin).Sub(e.Below[k].Row(margin))
	}
	slopes := polynomial.Derivative(coeffs)
	root := ir.Float(length)
	// Each of Newton's steps doubles the number of orders that are right, and none moves the number.
	for right := 1; right < len(coeffs); right *= 2 {
		value := polynomial.Eval(coeffs, root)
		root = root.Sub(value.Sub(value.Concrete()).Div(polynomial.Eval(slopes, root)))
	}
	return root
}
