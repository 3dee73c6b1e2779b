package autodiff

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
	"github.com/nabla-go/nabla/tensor"
)

// Limit returns the limit of f at x, which may be infinite, as may the limit. It works with the series of f beside
// x, so it takes no small steps and loses no digits to them. Where f has a value on one side only, it is the limit
// from that side. It panics if the sides differ, or if it finds no limit, and says why.
//
//	Limit(func(x float64) float64 { return math.Sin(x) / x }, 0)              // 1
//	Limit(func(x float64) float64 { return math.Pow(1+1/x, x) }, math.Inf(1)) // 2.718281828459045
func Limit(f func(float64) float64, x float64) float64 {
	return trace.Float(transform.FuncOf("Limit", f).Limit(x))
}

// Laurent returns the series of f(x + t) in t, from the power [Series.Lowest] up to an order from 0 to 500. At
// either infinity it is the series in t = 1/x. It panics if f has a root, a logarithm or an essential singularity at x.
//
//	Laurent(func(x float64) float64 { return 1 / math.Sin(x) }, 0, 1) // 1/t + t/6
func Laurent(f func(float64) float64, x float64, order int) Series {
	return seriesOf(transform.FuncOf("Laurent", f).Laurent(x, order))
}

// powerSeries is coeffs for what has no meaning at a pole.
func (s Series) powerSeries(op string) ir.Value {
	if s.Lowest != 0 {
		panic(fault.New("%s: the series starts at the power %d, and not at 0", op, s.Lowest).
			Advise("Series{Coeffs: s.Coeffs} is the series without its pole."))
	}
	return s.coeffs(op)
}

// maxPade is the highest degree of a denominator. Far below it, rounding has left nothing to gain.
const maxPade = 100

// Pade returns the coefficients of the polynomials of degrees m and n whose quotient has this series up to the order
// m+n. The denominator starts with 1. It often holds far beyond the radius of convergence. If lower degrees do as
// well, the last coefficients are 0. It panics if the series is too short, or if there is no such quotient.
//
//	Taylor(math.Exp, 0, 1, 2).Pade(1, 1) // [1 0.5] [1 -0.5]
func (s Series) Pade(m, n int) (numerator, denominator tensor.Tensor) {
	coeffs := s.powerSeries("Pade")
	order, shape := coeffs.Shape()[0]-1, coeffs.Shape()[1:]
	fault.Unless(m >= 0 && n >= 0 && n <= maxPade,
		"Pade: the degrees are %d and %d, but neither may be negative, nor the second above %d", m, n, maxPade)
	if m > order-n {
		panic(fault.New("Pade: degrees of %d and %d need a series of their sum's order, but this has order %d", m, n, order))
	}
	count := array.Count(shape)
	fault.Unless(count > 0, "Pade: the series has no elements: Coeffs has shape %v", coeffs.Shape())
	elements := coeffs.Reshape(order+1, count).T()
	above, below := make([]ir.Value, count), make([]ir.Value, count)
	for i := range count {
		var exists bool
		if above[i], below[i], exists = polynomial.Pade(elements.Row(i), m, n); !exists {
			panic(fault.New("Pade: no quotient of degrees %d and %d, "+
				"with a denominator that starts with 1, has this series", m, n).
				Advise("Try other degrees. For an even function both should be even."))
		}
	}
	p := ir.Stack(above).T().Reshape(append([]int{m + 1}, shape...)...)
	q := ir.Stack(below).T().Reshape(append([]int{n + 1}, shape...)...)
	if !coeffs.Traced() {
		host.Current().Worked(transform.Approximant{Numerator: above[0], Denominator: below[0], Of: s})
	}
	return tensorOf(p), tensorOf(q)
}

// Inverse returns the series of t in the change of the function, s = f(x + t·v) - f(x), to the same order.
// Each element of the result is inverted by itself. It panics if a first derivative is 0.
//
//	Taylor(math.Sin, 0, 1, 3).Inverse().Coeffs // [0 1 0 0.16666666666666666], the series of Asin
func (s Series) Inverse() Series {
	coeffs := s.powerSeries("Inverse")
	fault.Unless(coeffs.Shape()[0] > 1 && coeffs.Size() > 0,
		"Inverse: the series has no first derivative: Coeffs has shape %v", coeffs.Shape())
	if ir.Somewhere(coeffs.Row(1).Equal(ir.Lit(0))) {
		panic(fault.New("Inverse: the first derivative is 0, so the inverse has no power series").
			Advise("Expand at a point where the function is not flat."))
	}
	inverse, isSpoilt := polynomial.Inverse(rowsOf(coeffs))
	if h := host.Current(); isSpoilt {
		h.Warn(h.Site(), "coefficients of the inverse are NaN, since they would be made of rounding. Ask for a lower order")
	}
	return Series{Coeffs: tensorOf(ir.Stack(inverse)), origin: s.origin.Inverted(coeffs)}
}
