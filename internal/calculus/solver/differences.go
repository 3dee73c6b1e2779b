package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// Differences stand in for derivatives that steer a method, where f cannot be traced or its derivative is
// not finite. They never become the derivative of a result.

// The relative steps for a first derivative, and for that of a difference.
const firstStep, secondStep = 6e-6, 2e-4

// differences returns the product with the Jacobian of f at x. The typical point says
// how large an unknown near 0 may be.
func differences(f func(x, dst []float64), x, typical []float64, step float64) linear.Operator {
	x = slices.Clone(x)
	return func(v, dst []float64) {
		h := math.Inf(1)
		for i, along := range v {
			size := max(math.Abs(x[i]), 1e-2*math.Abs(typical[i]))
			if typical[i] == 0 {
				size = max(size, 1e-2)
			}
			h = min(h, step*size/math.Abs(along))
		}
		if clear(dst); math.IsInf(h, 1) {
			return
		}
		moved, behind, width := make([]float64, len(x)), make([]float64, len(dst)), 2*h
		f(floats.AddScaledTo(moved, x, h, v), dst)
		f(floats.AddScaledTo(moved, x, -h, v), behind)
		// At the edge of f's domain, one side must do.
		for _, side := range [][]float64{dst, behind} {
			if !linear.Finite(side) {
				f(x, side)
				width = h
			}
		}
		for i := range dst {
			dst[i] = (dst[i] - behind[i]) / width
		}
	}
}

// transposed returns the product with an operator's transpose, which takes one product for each column.
func transposed(apply linear.Operator) linear.Operator {
	return func(w, dst []float64) {
		unit, column := make([]float64, len(dst)), make([]float64, len(w))
		for j := range dst {
			unit[j] = 1
			apply(unit, column)
			unit[j] = 0
			dst[j] = floats.Dot(column, w)
		}
	}
}

// orElse returns an operator that falls back on another where the first gives what is not finite.
func orElse(first, second linear.Operator) linear.Operator {
	return func(v, dst []float64) {
		if first(v, dst); !linear.Finite(dst) && linear.Finite(v) {
			second(v, dst)
		}
	}
}
