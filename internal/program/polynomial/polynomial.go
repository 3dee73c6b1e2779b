// Package polynomial works with the coefficients of a truncated power series, lowest order first.
package polynomial

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Eval returns the polynomial at t, which has its dtype and broadcasts against its coefficients.
func Eval(coeffs []ir.Value, t ir.Value) ir.Value {
	sum := coeffs[len(coeffs)-1]
	for k := len(coeffs) - 2; k >= 0; k-- {
		sum = sum.Mul(t).Add(coeffs[k])
	}
	return sum
}

// Derivative returns the coefficients of the derivative of a polynomial of at least order 1.
func Derivative(coeffs []ir.Value) []ir.Value {
	slopes := make([]ir.Value, len(coeffs)-1)
	for k := range slopes {
		slopes[k] = coeffs[k+1].Mul(ir.Lit(float64(k + 1)))
	}
	return slopes
}

// Derivatives returns each real or complex coefficient times k!, which may
// itself overflow. One that has underflowed, where k! would bring it back, gives NaN.
func Derivatives(coeffs []ir.Value) []ir.Value {
	tiny, digits := 0x1p-1022, 0x1p53
	if coeffs[0].DType().RealPart() == array.Float32 {
		tiny, digits = 0x1p-126, 0x1p24
	}
	results, fading := make([]ir.Value, len(coeffs)), ir.Truth(false)
	fraction, exp := 1.0, 0 // of k!
	for k, c := range coeffs {
		var more int
		fraction, more = math.Frexp(fraction * float64(max(k, 1)))
		exp += more
		results[k] = timesPowerOfTwo(c, exp-1).Mul(ir.Lit(2 * fraction))
		size := ir.Apply(ir.OpAbs, c)
		fading = ir.Select(size.Equal(ir.Lit(0)), fading, size.Less(ir.Lit(tiny*digits)))
		if math.Ldexp(tiny*digits, exp) > 1 {
			results[k] = ir.Select(fading.And(size.Less(ir.Lit(tiny))), ir.Lit(math.NaN()), results[k])
		}
	}
	return results
}

func timesPowerOfTwo(v ir.Value, exp int) ir.Value {
	if !v.IsComplex() {
		return ir.Apply(ir.OpLdexp, v, ir.Lit(float64(exp)))
	}
	re, im := timesPowerOfTwo(v.Real(), exp), timesPowerOfTwo(ir.Apply(ir.OpImag, v), exp)
	return re.As(v.DType()).Add(im.As(v.DType()).Mul(ir.ImaginaryUnit(v.DType())))
}
