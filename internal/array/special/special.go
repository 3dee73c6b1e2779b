// Package special has the scalar functions that package math lacks, and mends
// those that lose their digits at the edges of their range.
package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// overflowsSoon is where math's exponentials may give up before their value overflows.
const overflowsSoon = 709

// Exp is math.Exp up to the largest float64.
func Exp(x float64) float64 {
	if x > overflowsSoon {
		return scaledExp(1, x)
	}
	return math.Exp(x)
}

func scaledExp(scale, x float64) float64 {
	root := math.Exp(x / 2)
	return scale * root * root
}

// Sinh is math.Sinh up to the largest float64.
func Sinh(x float64) float64 {
	if math.Abs(x) > overflowsSoon {
		return scaledExp(math.Copysign(0.5, x), math.Abs(x))
	}
	return math.Sinh(x)
}

// Cosh is math.Cosh up to the largest float64.
func Cosh(x float64) float64 {
	if math.Abs(x) > overflowsSoon {
		return scaledExp(0.5, math.Abs(x))
	}
	return math.Cosh(x)
}

// Erfcinv is math.Erfcinv, also of small numbers, whose digits that loses in 1 - x.
func Erfcinv(x float64) float64 {
	if !(x > 0 && x < 0.1) {
		return math.Erfcinv(x)
	}
	// Newton's method on the logarithm of Erfc, which is nearly a parabola.
	target := Log(x)
	y := math.Sqrt(-target)
	for range 6 {
		scaled := scaledErfc(y)
		y += (math.Log(scaled) - y*y - target) * scaled * math.SqrtPi / 2
	}
	return y
}

// scaledErfc is Erfc(y)·Exp(y²) for a positive y, also where the factors are out of range.
func scaledErfc(y float64) float64 {
	if y < 20 {
		return math.Erfc(y) * math.Exp(y*y)
	}
	fraction := y
	for k := 10.0; k > 0; k-- {
		fraction = y + k/2/fraction
	}
	return 1 / (math.SqrtPi * fraction)
}

func subnormal(x float64) bool { return x > 0 && x < 0x1p-1022 }

// Log is math.Log, also of subnormal numbers.
func Log(x float64) float64 {
	if subnormal(x) {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// Log10 is math.Log10, also of subnormal numbers.
func Log10(x float64) float64 {
	if subnormal(x) {
		return Log(x) / math.Ln10
	}
	return math.Log10(x)
}

// nearOne is how close to 1 an argument is when math's formulas start to cancel.
const nearOne = 0.01

// Log2 is math.Log2 with all its digits near 1.
func Log2(x float64) float64 {
	if math.Abs(x-1) < nearOne {
		return math.Log(x) * math.Log2E
	}
	return math.Log2(x)
}

// Asin is math.Asin with all its digits near ±1.
func Asin(x float64) float64 {
	if math.Abs(x) > 1-nearOne {
		return math.Atan2(x, math.Sqrt((1-x)*(1+x)))
	}
	return math.Asin(x)
}

// Acos is math.Acos with all its digits near ±1.
func Acos(x float64) float64 {
	if math.Abs(x) > 1-nearOne {
		return math.Atan2(math.Sqrt((1-x)*(1+x)), x)
	}
	return math.Acos(x)
}

// Pow is math.Pow, quicker for the commonest exponents, and also of subnormal numbers.
func Pow(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	if subnormal(x) && math.Abs(y) < 2 {
		return math.Pow(x*0x1p64, y) * math.Exp2(-64*y)
	}
	return math.Pow(x, y)
}

// Atan2 is math.Atan2, which loses the sign of y where y/x underflows.
func Atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// PowLog returns x^y·Log(x)^k, which is the k-th derivative of x^y in y, with
// its limit at x = 0. It is 0 for a negative k.
func PowLog(x, y, k float64) float64 {
	if k < 0 || (x == 0 && y > 0) {
		return 0
	}
	return Pow(x, y) * Pow(Log(x), k)
}

// Sech2 returns 1/Cosh(x)², the derivative of Tanh.
func Sech2(x float64) float64 {
	e := math.Exp(-2 * math.Abs(x))
	return 4 * e / ((1 + e) * (1 + e))
}

// Sigmoid returns 1/(1 + Exp(-x)).
func Sigmoid(x float64) float64 {
	e := math.Exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

// Softplus returns Log(1 + Exp(x)).
func Softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// Polygamma returns the derivative of order n+1 of Lgamma, over n!. It is NaN at the poles.
func Polygamma(x, n float64) float64 {
	if math.IsNaN(x) || (x <= 0 && x == math.Floor(x)) {
		return math.NaN()
	}
	if n == 0 {
		return digamma(x)
	}
	s := n + 1
	sign := math.Pow(-1, s)
	if x > 0 {
		return sign * mathext.Zeta(s, x)
	}
	// The sum over all whole shifts of x, less the shifts to its left.
	all := mathext.Zeta(s, x-math.Floor(x)) + sign*mathext.Zeta(s, math.Ceil(x)-x)
	return sign * (all - sign*mathext.Zeta(s, 1-x))
}

// digamma is good to rounding, where gonum's stops near 1e-11.
func digamma(x float64) float64 {
	if x < 0 {
		return digamma(1-x) - math.Pi/math.Tan(math.Pi*(x-math.Round(x)))
	}
	shifted := 0.0
	for ; x < 12; x++ {
		shifted += 1 / x
	}
	// The asymptotic series, whose coefficients are B(2k)/2k.
	tail := 0.0
	for _, c := range []float64{1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12} {
		tail = (tail + c) / (x * x)
	}
	return math.Log(x) - 0.5/x - tail - shifted
}

// WholePow returns x^n for n ≥ 0, by squaring.
func WholePow[T int64 | complex128](x T, n int64) T {
	result := T(1)
	for ; n > 0; n /= 2 {
		if n%2 == 1 {
			result *= x
		}
		x *= x
	}
	return result
}
