package tensor

import (
	"math"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Exp returns e to the power t.
func Exp(t Tensor) Tensor { return elementwise("Exp", ir.OpExp, t) }

// Exp2 returns 2 to the power t.
func Exp2(t Tensor) Tensor { return elementwise("Exp2", ir.OpExp2, t) }

// Expm1 returns Exp(t) - 1, with all its digits near 0.
func Expm1(t Tensor) Tensor { return elementwise("Expm1", ir.OpExpm1, t) }

// Log returns the natural logarithm. Below 0, a real value and all its derivatives are NaN.
func Log(t Tensor) Tensor { return elementwise("Log", ir.OpLog, t) }

// Log2 returns the binary logarithm.
func Log2(t Tensor) Tensor { return elementwise("Log2", ir.OpLog2, t) }

// Log10 returns the decimal logarithm.
func Log10(t Tensor) Tensor { return elementwise("Log10", ir.OpLog10, t) }

// Log1p returns Log(1 + t), with all its digits near 0.
func Log1p(t Tensor) Tensor { return elementwise("Log1p", ir.OpLog1p, t) }

// Sqrt returns the square root. Its derivative at 0 is +Inf.
func Sqrt(t Tensor) Tensor { return elementwise("Sqrt", ir.OpSqrt, t) }

// Rsqrt returns 1/Sqrt(t).
func Rsqrt(t Tensor) Tensor { return elementwise("Rsqrt", ir.OpRsqrt, t) }

// Cbrt returns the real cube root. Its derivative at 0 is +Inf.
func Cbrt(t Tensor) Tensor { return elementwise("Cbrt", ir.OpCbrt, t) }

// Sigmoid returns 1/(1 + Exp(-t)), and does not overflow.
func Sigmoid(t Tensor) Tensor { return elementwise("Sigmoid", ir.OpSigmoid, t) }

// Softplus returns Log(1 + Exp(t)), and does not overflow.
func Softplus(t Tensor) Tensor { return elementwise("Softplus", ir.OpSoftplus, t) }

// Sin returns the sine.
func Sin(t Tensor) Tensor { return elementwise("Sin", ir.OpSin, t) }

// Cos returns the cosine.
func Cos(t Tensor) Tensor { return elementwise("Cos", ir.OpCos, t) }

// Tan returns the tangent.
func Tan(t Tensor) Tensor { return elementwise("Tan", ir.OpTan, t) }

// Asin returns the arcsine. Its derivative at ±1 is +Inf.
func Asin(t Tensor) Tensor { return elementwise("Asin", ir.OpAsin, t) }

// Acos returns the arccosine. Its derivative at ±1 is -Inf.
func Acos(t Tensor) Tensor { return elementwise("Acos", ir.OpAcos, t) }

// Atan returns the arctangent.
func Atan(t Tensor) Tensor { return elementwise("Atan", ir.OpAtan, t) }

// Sinh returns the hyperbolic sine.
func Sinh(t Tensor) Tensor { return elementwise("Sinh", ir.OpSinh, t) }

// Cosh returns the hyperbolic cosine.
func Cosh(t Tensor) Tensor { return elementwise("Cosh", ir.OpCosh, t) }

// Tanh returns the hyperbolic tangent. Its derivative keeps its digits in the tails.
func Tanh(t Tensor) Tensor { return elementwise("Tanh", ir.OpTanh, t) }

// Asinh returns the inverse hyperbolic sine.
func Asinh(t Tensor) Tensor { return elementwise("Asinh", ir.OpAsinh, t) }

// Acosh returns the inverse hyperbolic cosine. Its derivative at 1 is +Inf.
func Acosh(t Tensor) Tensor { return elementwise("Acosh", ir.OpAcosh, t) }

// Atanh returns the inverse hyperbolic tangent, which is ±Inf at ±1.
func Atanh(t Tensor) Tensor { return elementwise("Atanh", ir.OpAtanh, t) }

// Erf returns the error function.
func Erf(t Tensor) Tensor { return elementwise("Erf", ir.OpErf, t) }

// Erfc returns 1 - Erf(t), with all its digits for large t.
func Erfc(t Tensor) Tensor { return elementwise("Erfc", ir.OpErfc, t) }

// Erfinv returns the inverse of Erf.
func Erfinv(t Tensor) Tensor { return elementwise("Erfinv", ir.OpErfinv, t) }

// Erfcinv returns the inverse of Erfc.
func Erfcinv(t Tensor) Tensor { return elementwise("Erfcinv", ir.OpErfcinv, t) }

// Gamma returns the gamma function. Its derivatives at the poles are NaN.
func Gamma(t Tensor) Tensor { return elementwise("Gamma", ir.OpGamma, t) }

// Lgamma returns Log(Abs(Gamma(t))). Unlike math.Lgamma, it gives no sign.
func Lgamma(t Tensor) Tensor { return elementwise("Lgamma", ir.OpLgamma, t) }

// J0 returns the Bessel function of the first kind, of order 0.
func J0(t Tensor) Tensor { return elementwise("J0", ir.OpJ0, t) }

// J1 returns the Bessel function of the first kind, of order 1.
func J1(t Tensor) Tensor { return elementwise("J1", ir.OpJ1, t) }

// Jn returns the Bessel function of the first kind, of order n, which is at most a million either way.
func Jn(n int, t Tensor) Tensor { return bessel("Jn", ir.OpJn, n, t) }

// Y0 returns the Bessel function of the second kind, of order 0. It is -Inf at 0, and NaN below.
func Y0(t Tensor) Tensor { return elementwise("Y0", ir.OpY0, t) }

// Y1 returns the Bessel function of the second kind, of order 1. It is -Inf at 0, and NaN below.
func Y1(t Tensor) Tensor { return elementwise("Y1", ir.OpY1, t) }

// Yn returns the Bessel function of the second kind, of order n, which is at most a million either way.
// It is infinite at 0, and NaN below.
func Yn(n int, t Tensor) Tensor { return bessel("Yn", ir.OpYn, n, t) }

// maxBesselOrder bounds the time of one element, which grows with the order and cannot be interrupted.
const maxBesselOrder = 1_000_000

func bessel(name string, op ir.Op, n int, t Tensor) Tensor {
	fault.Unless(-maxBesselOrder <= n && n <= maxBesselOrder,
		"%s: the order is %d, and the limit is %d", name, n, maxBesselOrder)
	return elementwise(name, op, float64(n), t)
}

// Floor returns t rounded down. It has no derivative.
func Floor(t Tensor) Tensor { return elementwise("Floor", ir.OpFloor, t) }

// Ceil returns t rounded up. It has no derivative.
func Ceil(t Tensor) Tensor { return elementwise("Ceil", ir.OpCeil, t) }

// Trunc returns t rounded towards zero. It has no derivative.
func Trunc(t Tensor) Tensor { return elementwise("Trunc", ir.OpTrunc, t) }

// Round returns the nearest whole number, with ties away from zero. It has no derivative.
func Round(t Tensor) Tensor { return elementwise("Round", ir.OpRound, t) }

// RoundToEven returns the nearest whole number, with ties to even. It has no derivative.
func RoundToEven(t Tensor) Tensor { return elementwise("RoundToEven", ir.OpRoundToEven, t) }

// Logb returns the binary exponent. It has no derivative.
func Logb(t Tensor) Tensor { return elementwise("Logb", ir.OpLogb, t) }

// Sincos returns Sin(t) and Cos(t).
func Sincos(t Tensor) (sin, cos Tensor) { return Sin(t), Cos(t) }

// Atan2 returns the angle of the point (x, y). Its derivatives at the origin are NaN.
func Atan2(y, x any) Tensor { return elementwise("Atan2", ir.OpAtan2, y, x) }

// Hypot returns Sqrt(a*a + b*b), and does not overflow early. Its gradient at the origin is 0.
func Hypot(a, b any) Tensor { return elementwise("Hypot", ir.OpHypot, a, b) }

// Copysign returns the magnitude of a with the sign of b.
func Copysign(a, b any) Tensor { return elementwise("Copysign", ir.OpCopysign, a, b) }

// Remainder returns the IEEE 754 remainder of a/b. Its derivatives are as for [Mod].
func Remainder(a, b any) Tensor { return elementwise("Remainder", ir.OpRemainder, a, b) }

// Dim returns Maximum(a - b, 0).
func Dim(a, b any) Tensor {
	x := operandsOf("Dim", ir.OpHypot, a, b) // in floats, as Hypot is
	return wrap(ir.Apply(ir.OpMax, x[0].Sub(x[1]), ir.Lit(0)))
}

// FMA returns a*b + c, rounded once.
func FMA(a, b, c any) Tensor { return elementwise("FMA", ir.OpFMA, a, b, c) }

// Modf returns the whole and the fractional part of t, both with its sign.
func Modf(t Tensor) (whole, fraction Tensor) {
	return elementwise("Modf", ir.OpTrunc, t), elementwise("Modf", ir.OpMod, t, 1)
}

// Ldexp returns fraction times 2 to the whole power exp.
func Ldexp(fraction Tensor, exp any) Tensor {
	power := wholeNumbers("Ldexp", "exponents", exp).As(inexact(fraction.ir()).DType())
	return elementwise("Ldexp", ir.OpLdexp, fraction, wrap(power))
}

// Frexp returns a fraction whose magnitude is in [0.5, 1) and an Int64 power of
// two, whose product is t. At zero, NaN and the infinities they are t and 0.
func Frexp(t Tensor) (fraction, exp Tensor) {
	power := elementwise("Frexp", ir.OpLogb, t)
	exp = Where(IsInf(power), 0, Add(power, 1)).As(Int64)
	return Ldexp(t, Neg(exp)), exp
}

// Ilogb returns the binary exponent as an Int32, with the special cases of math.Ilogb.
func Ilogb(t Tensor) Tensor {
	power := elementwise("Ilogb", ir.OpLogb, t)
	return Where(IsNaN(power), math.Inf(1), power).As(Int32)
}
