package vecmath

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/simd"
)

// The logarithm, and the functions that are made of it.
var (
	Log   = heavy(func(x value) value { return withLogEdges(x, logOf(x).rounded()) })
	Log2  = heavy(func(x value) value { return logInBase(x, log2E) })
	Log10 = heavy(func(x value) value { return logInBase(x, log10E) })
	Log1p = heavy(log1p)
	Asinh = heavy(asinh)
	Acosh = heavy(acosh)
	Atanh = heavy(atanh)
	Pow   = &simd.Function{Build: func(x, y, _ value) value { return PowOf(x, y) }, Heavy: true, DoubleOnly: true}
)

// reduceLog writes a positive normal x as (1 + f)·2^k, with 1 + f between √½ and √2.
func reduceLog(x value) (k, f value) {
	bits, bias := x.Precision()
	low, whole := x.BitsOf(math.Sqrt2/2), math.Ldexp(1, bits)
	shifted := x.AddBits(x.Bits(x.BitsOf(1) - low))
	k = shifted.Shift(-bits).Or(x.Num(whole)).Plus(-whole - float64(bias))
	return k, shifted.And(x.Bits(1<<bits - 1)).AddBits(x.Bits(low)).Plus(-1)
}

// reduceAnyLog is reduceLog for subnormal numbers too.
func reduceAnyLog(x value) (k, f value) {
	bits, bias := x.Precision()
	subnormal := x.Less(x.Num(math.Ldexp(1, 1-bias)))
	k, f = reduceLog(subnormal.Select(x.Times(math.Ldexp(1, bits)), x))
	return k.Sub(subnormal.And(x.Num(float64(bits)))), f
}

// atanhSeries returns 2/first + 2z/(first+2) + 2z²/(first+4) + … to n terms.
func atanhSeries(z value, first, n int) value {
	return polynomial(z, n, func(i int) float64 { return 2 / float64(first+2*i) })
}

// logOfReduced uses Log(1 + f) = 2·Atanh(s) for s = f/(2 + f), where 2s = f - f²/2 + s·f²/2.
func logOfReduced(k, f value) pair {
	s, half := f.Div(f.Plus(2)), f.Times(0.5)
	z, halfSquare := s.Mul(s), half.Mul(f)
	tail := s.Mul(z.MulAdd(atanhSeries(z, 3, pick(f, 10, 4)), halfSquare)).SubMul(half, f)
	whole := ln2.times(k)
	return orderedSum(whole.hi, f).plusSmall(whole.lo.Add(tail))
}

func logOf(x value) pair { return logOfReduced(reduceAnyLog(x)) }

// logOfPair is for a balanced pair whose high part is normal.
func logOfPair(p pair) pair { return logOfReduced(reduceLog(p.hi)).plusSmall(p.lo.Div(p.hi)) }

// withLogEdges returns y where x is positive and finite, and otherwise Log(x).
func withLogEdges(x, y value) value {
	zero := x.Num(0)
	edge := x.Equal(zero).Select(x.Num(math.Inf(-1)), x.Or(x.Less(zero)))
	return zero.Less(x).And(x.Less(x.Num(math.Inf(1)))).Select(y, edge)
}

// logInBase rounds once, so that it is exact at the powers of the base.
func logInBase(x value, factor constant) value {
	return withLogEdges(x, logOf(x).balanced().mul(factor.pair(x)).rounded())
}

func log1p(x value) value {
	u := exactSum(x.Num(1), x)
	return Copysign(withLogEdges(u.hi, logOfPair(u).rounded()), x)
}

// unlessTiny returns x where an odd function y that starts as x has not yet left it.
func unlessTiny(x, y value) value {
	return x.Abs().Less(x.Num(pick(x, 0x1p-27, 0x1p-12))).Select(x, Copysign(y, x))
}

// squareOverflows returns the mask of where x is too large to square, or NaN.
func squareOverflows(x value) value { return x.Abs().Is(simd.NotLess, x.Num(pick(x, 0x1p500, 0x1p60))) }

// logWithRoot returns Log(x + √(x² + c)) for an x that is not negative.
func logWithRoot(x value, c float64) value {
	root := exactProduct(x, x).add(pairOf(x.Num(c))).balanced().sqrt()
	return logOfPair(exactSum(x, root.hi).plusSmall(root.lo).balanced()).rounded()
}

func asinh(x value) value { return unlessTiny(x, logWithRoot(x.Abs(), 1)).Unless(squareOverflows(x)) }

func acosh(x value) value { return logWithRoot(x, -1).Or(x.Less(x.Num(1))).Unless(squareOverflows(x)) }

func atanh(x value) value {
	one, size := x.Num(1), x.Abs()
	y := logOfPair(orderedSum(one, size).over(orderedSum(one, size.Neg())).balanced()).rounded().Times(0.5)
	return unlessTiny(x, size.Less(one).Select(y, x.Num(math.Inf(1)).Or(size.Is(simd.NotEqual, one))))
}

// PowOf is x^y on float64 lanes. It is exact where a lane can hold the power, and declines all the edges.
func PowOf(x, y value) value {
	k, f := reduceAnyLog(x.Abs())
	// y multiplies the error of the logarithm, so its first two terms are taken as pairs.
	s := pairOf(f).over(orderedSum(x.Num(2), f)).balanced()
	z := s.mul(s)
	series := twoThirds.pair(x).plusSmall(z.hi.Mul(atanhSeries(z.hi, 5, 11))).balanced()
	log := ln2.times(k).add(pair{s.hi.Times(2), s.lo.Times(2)}.add(s.mul(z).mul(series))).balanced()
	power := exactProduct(y, log.hi)
	k, r := reduceExp(power.hi)
	result := expNearOne(exactSum(r.hi, r.lo.Add(y.MulAdd(log.lo, power.lo)))).hi.Scale(k)

	broken := func(y value) value { return y.Round(simd.ToEven).Is(simd.NotEqual, y) }
	edge := x.Equal(x.Num(0)).Or(x.Abs().Is(simd.NotLess, x.Num(math.Inf(1)))).Or(x.Less(x.Num(0)).And(broken(y)))
	return result.Xor(x.SignBit().And(broken(y.Times(0.5)))).Unless(edge.Or(power.hi.Abs().Is(simd.NotLess, x.Num(saturates(x)))))
}
