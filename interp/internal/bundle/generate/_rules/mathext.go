package mathext

import (
	"math"
	"math/cmplx"

	compiled "gonum.org/v1/gonum/mathext"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/interp/internal/traced"
)

// Gonum's series and fractions stop when their values have converged, which at whole
// parameters is at once. So values come from the compiled code here, and slopes from formulas.

func lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

func Digamma(x float64) float64 {
	value := func(x float64) float64 { return compiled.Digamma(x) }
	return autodiff.Custom(value, func(x, _, v float64) float64 { return v * autodiff.Grad(autodiff.Grad(lgamma))(x) })(x)
}

func NormalQuantile(p float64) float64 {
	value := func(p float64) float64 { return compiled.NormalQuantile(p) }
	return autodiff.Custom(value, func(_, y, v float64) float64 { return v * (math.Sqrt(2*math.Pi) * math.Exp(y*y/2)) })(p)
}

// A distribution is a cumulative distribution function with two parameters, of which it may ignore b.
type distribution struct {
	cdf        func(a, b, x float64) float64 // compiled
	quantile   func(a, b, p float64) float64 // compiled
	sign       float64                       // -1 for the upper tail
	logDensity func(a, b, x float64) float64
	// smooth is the lower tail, give or take a constant, by a sum of fixed length.
	smooth func(a, b, x float64) float64
}

type operands struct{ A, B, X float64 }

// shift returns how the CDF at x moves with the parameters, of which those in varied are traced.
func (d distribution) shift(at, along, varied operands) (change float64) {
	if traced.Is(varied.A) {
		change += along.A * autodiff.Grad(func(a float64) float64 { return d.smooth(a, at.B, at.X) })(at.A)
	}
	if traced.Is(varied.B) {
		change += along.B * autodiff.Grad(func(b float64) float64 { return d.smooth(at.A, b, at.X) })(at.B)
	}
	return change
}

func (d distribution) at(given operands) float64 {
	value := func(o operands) float64 { return d.cdf(o.A, o.B, o.X) }
	return autodiff.Custom(value, func(o operands, _ float64, v operands) float64 {
		return d.sign * (v.X*math.Exp(d.logDensity(o.A, o.B, o.X)) + d.shift(o, v, given))
	})(given)
}

func (d distribution) inverse(given operands) float64 {
	value := func(o operands) float64 { return d.quantile(o.A, o.B, o.X) }
	return autodiff.Custom(value, func(o operands, x float64, v operands) float64 {
		return (d.sign*v.X - d.shift(operands{o.A, o.B, x}, v, given)) * math.Exp(-d.logDensity(o.A, o.B, x))
	})(given)
}

// atEnd reports whether x is an end of the range, where the result does not move with the parameters.
func atEnd(function string, x, lo, hi float64) bool {
	return isSpecialCase(function, x, lo) || isSpecialCase(function, x, hi)
}

func gammaLogDensity(a, _, x float64) float64 { return (a-1)*math.Log(x) - x - lgamma(a) }

// depth rounds a number of terms up, so that it seldom changes between the calls of a compiled function.
func depth(terms float64) int { return 32 * (1 + int(min(fixed(terms), 1e6)/32)) }

func smoothGamma(a, _, x float64) float64 {
	front := math.Exp(a*math.Log(x) - x - lgamma(a))
	rest := 0.0
	if fixed(x) <= fixed(a)+1 {
		for n := float64(depth(30 + 12*math.Sqrt(a))); n > 0; n-- {
			rest = x / (a + n) * (1 + rest)
		}
		return front * (1 + rest) / a
	}
	for n := float64(depth(20 + 150/x + 6*math.Sqrt(a))); n > 0; n-- {
		rest = n * (n - a) / (x + 2*n + 1 - a - rest)
	}
	return -front / (x + 1 - a - rest)
}

func gammaTail(sign float64) distribution {
	d := distribution{sign: sign, logDensity: gammaLogDensity, smooth: smoothGamma}
	d.cdf = func(a, _, x float64) float64 { return compiled.GammaIncReg(a, x) }
	d.quantile = func(a, _, p float64) float64 { return compiled.GammaIncRegInv(a, p) }
	if sign < 0 {
		d.cdf = func(a, _, x float64) float64 { return compiled.GammaIncRegComp(a, x) }
		d.quantile = func(a, _, p float64) float64 { return compiled.GammaIncRegCompInv(a, p) }
	}
	return d
}

func GammaIncReg(a, x float64) float64 {
	if atEnd("mathext.GammaIncReg", x, 0, math.Inf(1)) {
		return min(x, 1)
	}
	return gammaTail(1).at(operands{A: a, X: x})
}

func GammaIncRegComp(a, x float64) float64 {
	if atEnd("mathext.GammaIncRegComp", x, 0, math.Inf(1)) {
		return 1 - min(x, 1)
	}
	return gammaTail(-1).at(operands{A: a, X: x})
}

func GammaIncRegInv(a, y float64) float64 {
	if atEnd("mathext.GammaIncRegInv", y, 0, 1) {
		return y / (1 - y)
	}
	return gammaTail(1).inverse(operands{A: a, X: y})
}

func GammaIncRegCompInv(a, y float64) float64 {
	if atEnd("mathext.GammaIncRegCompInv", y, 0, 1) {
		return (1 - y) / y
	}
	return gammaTail(-1).inverse(operands{A: a, X: y})
}

func betaLogDensity(a, b, x float64) float64 {
	return (a-1)*math.Log(x) + (b-1)*math.Log1p(-x) - lgamma(a) - lgamma(b) + lgamma(a+b)
}

func smoothBeta(a, b, x float64) float64 {
	front := x * (1 - x) * math.Exp(betaLogDensity(a, b, x))
	if fixed(x*(a+b+2)) > fixed(a+1) {
		return -front * betaFraction(b, a, 1-x)
	}
	return front * betaFraction(a, b, x)
}

func betaFraction(a, b, x float64) float64 {
	rest := 0.0
	for m := float64(depth(40 + 4*math.Sqrt(a+b))); m > 0; m-- {
		rest = m * (b - m) * x / ((a + 2*m - 1) * (a + 2*m) * (1 + rest))
		rest = -(a + m - 1) * (a + b + m - 1) * x / ((a + 2*m - 2) * (a + 2*m - 1) * (1 + rest))
	}
	return 1 / (a * (1 + rest))
}

func betaDistribution() distribution {
	return distribution{
		sign: 1, logDensity: betaLogDensity, smooth: smoothBeta,
		cdf:      func(a, b, x float64) float64 { return compiled.RegIncBeta(a, b, x) },
		quantile: func(a, b, p float64) float64 { return compiled.InvRegIncBeta(a, b, p) },
	}
}

func RegIncBeta(a, b, x float64) float64 {
	if atEnd("mathext.RegIncBeta", x, 0, 1) {
		return x
	}
	return betaDistribution().at(operands{a, b, x})
}

func InvRegIncBeta(a, b, y float64) float64 {
	if atEnd("mathext.InvRegIncBeta", y, 0, 1) {
		return y
	}
	return betaDistribution().inverse(operands{a, b, y})
}

func Hypergeo(a, b, c, z float64) float64 {
	traced.Refuse("mathext.Hypergeo", "it has a rule only for its last argument", "Give it one with autodiff.Custom.", a, b, c)
	value := func(x [4]float64) float64 { return compiled.Hypergeo(x[0], x[1], x[2], x[3]) }
	return autodiff.Custom(value, func(x [4]float64, _ float64, v [4]float64) float64 {
		a, b, c := fixed(x[0]), fixed(x[1]), fixed(x[2])
		return v[3] * (a * b / c * Hypergeo(a+1, b+1, c+1, x[3]))
	})([4]float64{a, b, c, z})
}

// holomorphic returns f(z), where slope is the derivative of f.
func holomorphic(f, slope func(complex128) complex128, z complex128) complex128 {
	pair := func(z complex128) [2]float64 { return [2]float64{real(z), imag(z)} }
	value := func(z [2]float64) [2]float64 { return pair(f(complex(z[0], z[1]))) }
	w := autodiff.Custom(value, func(z, _, v [2]float64) [2]float64 {
		return pair(slope(complex(z[0], z[1])) * complex(v[0], v[1]))
	})(pair(z))
	return complex(w[0], w[1])
}

func AiryAi(z complex128) complex128 { return holomorphic(compiled.AiryAi, AiryAiDeriv, z) }

func AiryAiDeriv(z complex128) complex128 {
	return holomorphic(compiled.AiryAiDeriv, func(z complex128) complex128 { return z * AiryAi(z) }, z)
}

func Li2(z complex128) complex128 {
	return holomorphic(compiled.Li2, func(z complex128) complex128 {
		if fixed(real(z)*real(z)+imag(z)*imag(z)) > 1.0/16 {
			return -cmplx.Log(1-z) / z
		}
		var sum complex128
		for n := 64.0; n > 0; n-- {
			sum = sum*z + complex(1/n, 0)
		}
		return sum
	}, z)
}

// duplications are made before Carlson's own, which makes none where its arguments are equal.
// Each divides the error in a derivative of high order by 4^8.
const duplications = 3

func duplicated(x, y, z float64) (_, _, _, lambda float64) {
	lambda = math.Sqrt(x)*math.Sqrt(y) + math.Sqrt(y)*math.Sqrt(z) + math.Sqrt(z)*math.Sqrt(x)
	return (x + lambda) / 4, (y + lambda) / 4, (z + lambda) / 4, lambda
}

func EllipticRF(x, y, z float64) float64 {
	for range duplications {
		x, y, z, _ = duplicated(x, y, z)
	}
	return originalEllipticRF(x, y, z)
}

func EllipticRD(x, y, z float64) float64 {
	sum := 0.0
	weight := 1.0
	for range duplications {
		before := z
		var lambda float64
		x, y, z, lambda = duplicated(x, y, z)
		sum += 3 * weight / (math.Sqrt(before) * (before + lambda))
		weight /= 4
	}
	return sum + weight*originalEllipticRD(x, y, z)
}

// The complete integrals are polynomials in pieces, whose higher derivatives are not theirs.

func isParameter(m float64) bool { return fixed(m) >= 0 && fixed(m) < 1 }

func CompleteK(m float64) float64 {
	if !isParameter(m) {
		traced.RefuseSpecial("mathext.CompleteK", m)
		return originalCompleteK(m)
	}
	return EllipticRF(0, 1-m, 1)
}

func CompleteD(m float64) float64 {
	if !isParameter(m) {
		traced.RefuseSpecial("mathext.CompleteD", m)
		return originalCompleteD(m)
	}
	return EllipticRD(0, 1-m, 1) / 3
}

func CompleteB(m float64) float64 {
	if !isParameter(m) {
		traced.RefuseSpecial("mathext.CompleteB", m)
		return originalCompleteB(m)
	}
	return CompleteK(m) - CompleteD(m)
}

func CompleteE(m float64) float64 {
	if !isParameter(m) {
		traced.RefuseSpecial("mathext.CompleteE", m)
		return originalCompleteE(m)
	}
	return CompleteK(m) - m*CompleteD(m)
}
