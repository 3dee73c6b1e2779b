package special

import (
	"math"
	"math/cmplx"
)

// ComplexExpm1 returns Exp(z) - 1 with all its digits near 0.
func ComplexExpm1(z complex128) complex128 {
	sin, cos := math.Sincos(imag(z))
	half := math.Sin(imag(z) / 2)
	return complex(math.Expm1(real(z))*cos-2*half*half, Exp(real(z))*sin)
}

// ComplexLog1p returns Log(1 + z) with all its digits near 0.
func ComplexLog1p(z complex128) complex128 {
	if cmplx.Abs(z) > 0.5 {
		return cmplx.Log(complex(1+real(z), imag(z)))
	}
	x, y := real(z), imag(z)
	return complex(math.Log1p(x*(2+x)+y*y)/2, math.Atan2(y, 1+x))
}

// ComplexSech2 returns 1/Cosh(z)².
func ComplexSech2(z complex128) complex128 {
	if real(z) < 0 {
		z = -z
	}
	e := cmplx.Exp(-2 * z)
	return 4 * e / ((1 + e) * (1 + e))
}

// ComplexTanh is cmplx.Tanh, which overflows on its way to ±1.
func ComplexTanh(z complex128) complex128 {
	if math.Abs(real(z)) > 40 {
		return complex(math.Copysign(1, real(z)), 2*math.Sin(2*imag(z))*math.Exp(-2*math.Abs(real(z))))
	}
	return cmplx.Tanh(z)
}

// ComplexPow is cmplx.Pow, but exact for a small whole exponent.
func ComplexPow(z, w complex128) complex128 {
	n := real(w)
	if imag(w) != 0 || n != math.Trunc(n) || math.Abs(n) > 64 {
		return cmplx.Pow(z, w)
	}
	if n < 0 {
		return 1 / WholePow(z, int64(-n))
	}
	return WholePow(z, int64(n))
}

// ComplexExp2 returns 2^z, exactly for a whole z.
func ComplexExp2(z complex128) complex128 {
	if imag(z) == 0 {
		return complex(math.Exp2(real(z)), imag(z))
	}
	return cmplx.Rect(math.Exp2(real(z)), imag(z)*math.Ln2)
}

// ComplexSoftplus returns Log(1 + Exp(z)), and does not overflow.
func ComplexSoftplus(z complex128) complex128 {
	if real(z) > 40 {
		return complex(real(z), math.Remainder(imag(z), 2*math.Pi))
	}
	return ComplexLog1p(cmplx.Exp(z))
}

// ComplexOneMinusSquare returns 1 - z², with the sign of zero that keeps its root on the same side of a cut as z.
func ComplexOneMinusSquare(z complex128) complex128 {
	x, y := real(z), imag(z)
	return complex((1-x)*(1+x)+y*y, -2*x*y)
}

// mirrored exchanges the parts of f's argument and of its result, which takes
// an odd circular function to its hyperbolic twin and back, and keeps the signs of zeros.
func mirrored(f func(complex128) complex128, z complex128) complex128 {
	w := f(complex(imag(z), real(z)))
	return complex(imag(w), real(w))
}

// ComplexTan is cmplx.Tan, which overflows on its way to ±i.
func ComplexTan(z complex128) complex128 { return mirrored(ComplexTanh, z) }

// The inverse functions are by Kahan's formulas. Those of package cmplx square
// their argument, and so overflow early and lose small parts.

func roots(z complex128) (below, above complex128) {
	return cmplx.Sqrt(complex(1-real(z), -imag(z))), cmplx.Sqrt(complex(1+real(z), imag(z)))
}

// ComplexAsin returns the arcsine.
func ComplexAsin(z complex128) complex128 {
	a, b := roots(z)
	return complex(math.Atan2(real(z), real(a)*real(b)-imag(a)*imag(b)), math.Asinh(real(a)*imag(b)-imag(a)*real(b)))
}

// ComplexAcos returns the arccosine.
func ComplexAcos(z complex128) complex128 {
	a, b := roots(z)
	return complex(2*math.Atan2(real(a), real(b)), math.Asinh(imag(a)*real(b)-real(a)*imag(b)))
}

// ComplexAsinh returns the inverse hyperbolic sine.
func ComplexAsinh(z complex128) complex128 { return mirrored(ComplexAsin, z) }

// ComplexAcosh returns the inverse hyperbolic cosine.
func ComplexAcosh(z complex128) complex128 {
	w := ComplexAcos(z)
	return complex(math.Abs(imag(w)), math.Copysign(real(w), imag(z)))
}

// ComplexAtanh returns the inverse hyperbolic tangent.
func ComplexAtanh(z complex128) complex128 {
	if cmplx.Abs(z) > 4 {
		return ComplexAtanh(1/z) + complex(0, math.Copysign(math.Pi/2, imag(z)))
	}
	w := ComplexLog1p(z) - ComplexLog1p(-z)
	return complex(real(w)/2, imag(w)/2)
}

// ComplexAtan returns the arctangent.
func ComplexAtan(z complex128) complex128 { return mirrored(ComplexAtanh, z) }
