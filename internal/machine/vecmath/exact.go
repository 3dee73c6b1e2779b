// Package vecmath has the functions of package math as formulas on lanes, for
// float64 and float32. Those that are Heavy are within 2 ulp of the true value
// over their whole range. The others give the same bits as Go does.
package vecmath

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/simd"
)

type value = simd.Value

// Unary returns the function of an exact formula.
func Unary(f func(x value) value) *simd.Function {
	return &simd.Function{Build: func(x, _, _ value) value { return f(x) }}
}

// Binary returns the function of an exact formula.
func Binary(f func(x, y value) value) *simd.Function {
	return &simd.Function{Build: func(x, y, _ value) value { return f(x, y) }}
}

// Ternary returns the function of an exact formula.
func Ternary(f func(x, y, z value) value) *simd.Function { return &simd.Function{Build: f} }

func heavy(f func(x value) value) *simd.Function {
	function := Unary(f)
	function.Heavy = true
	return function
}

// The comparisons give 1 where they hold, and 0 elsewhere.
var (
	Less      = Binary(func(x, y value) value { return x.Less(y).Truth() })
	LessEqual = Binary(func(x, y value) value { return x.Is(simd.AtMost, y).Truth() })
	Equal     = Binary(func(x, y value) value { return x.Equal(y).Truth() })
	NotEqual  = Binary(func(x, y value) value { return x.Is(simd.NotEqual, y).Truth() })
)

// These go to a whole number in one direction.
var (
	Floor       = Unary(func(x value) value { return x.Round(simd.Down) })
	Ceil        = Unary(func(x value) value { return x.Round(simd.Up) })
	Trunc       = Unary(func(x value) value { return x.Round(simd.ToZero) })
	RoundToEven = Unary(func(x value) value { return x.Round(simd.ToEven) })
)

// EitherNaN returns the mask of where x or y is NaN.
func EitherNaN(x, y value) value { return x.Is(simd.Unordered, y) }

// Max is the builtin: NaN wins, and +0 beats -0.
func Max(x, y value) value { return x.AtLeast(y).And(y.AtLeast(x)).Or(x.Is(simd.Unordered, y)) }

// Min is the builtin: NaN wins, and -0 beats +0.
func Min(x, y value) value { return x.AtMost(y).Or(y.AtMost(x)).Or(x.Is(simd.Unordered, y)) }

// MathMax is math.Max, in which +Inf wins over NaN.
func MathMax(x, y value) value { return eitherIs(math.Inf(1), x, y, Max(x, y)) }

// MathMin is math.Min, in which -Inf wins over NaN.
func MathMin(x, y value) value { return eitherIs(math.Inf(-1), x, y, Min(x, y)) }

func eitherIs(winner float64, x, y, otherwise value) value {
	w := x.Num(winner)
	return x.Equal(w).Or(y.Equal(w)).Select(w, otherwise)
}

// Copysign is math.Copysign.
func Copysign(x, sign value) value { return x.Abs().Or(sign.SignBit()) }

// Sign is -1, 0, 1 or NaN.
func Sign(x value) value { return Copysign(x.Num(1), x).And(x.NonZero()).Or(x.IsNaN()) }

// Round is math.Round.
func Round(x value) value {
	whole := x.Abs().Round(simd.ToZero)
	return whole.Add(x.Num(0.5).Is(simd.AtMost, x.Abs().Sub(whole)).Truth()).Or(x.SignBit())
}

// IsInf returns the mask of where x is infinite.
func IsInf(x value) value { return x.Abs().Equal(x.Num(math.Inf(1))) }

// Signbit returns the mask of where x is negative or -0.
func Signbit(x value) value { return Copysign(x.Num(1), x).Less(x.Num(0)) }
