package vecmath

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/simd"
)

// The circular functions and their inverses.
var (
	Sin   = &simd.Function{Build: Unary(sin).Build, Heavy: true, Rare: ofHuge(true, func(sin, _ split) float64 { return sin.rounded() })}
	Cos   = &simd.Function{Build: Unary(cos).Build, Heavy: true, Rare: ofHuge(false, func(_, cos split) float64 { return cos.rounded() })}
	Tan   = &simd.Function{Build: Unary(tan).Build, Heavy: true, Rare: ofHuge(true, split.over), DoubleOnly: true}
	Asin  = heavy(asin)
	Acos  = heavy(acos)
	Atan  = heavy(atan)
	Atan2 = &simd.Function{Build: Binary(atan2).Build, Heavy: true}
	Hypot = &simd.Function{Build: Binary(hypot).Build, Heavy: true}
)

// huge returns the mask of where three parts of π/2 are too few to reduce x.
func huge(x value) value { return x.Num(pick(x, 0x1p30, 0x1p15)).Less(x.Abs()) }

// quarterTurns returns the nearest whole number of them in x, and the same number in low bits.
func quarterTurns(x value) (k, bits value) {
	bits = x.MulAdd(x.Num(2/math.Pi), x.Num(x.Rounder()))
	return bits.Plus(-x.Rounder()), bits
}

// sinSeries returns (Sin(r) - r)/r³, from r².
func sinSeries(square value) value {
	return polynomial(square, pick(square, 8, 4), func(i int) float64 { return -alternating(i) * overFactorial(2*i+3) })
}

// cosSeries returns what follows the first terms of Cos(r), over its own power of r.
func cosSeries(square value, first int) value {
	return polynomial(square, pick(square, 9, 6)-first, func(i int) float64 {
		return alternating(first+i) * overFactorial(2*(first+i))
	})
}

// bit returns a zero that is negative where one of the low bits of x is set.
func bit(x value, which int) value { return x.Shift(pick(x, 63, 31) - which).SignBit() }

// turnedSin returns Sin(x + turns·π/2).
func turnedSin(x value, turns float64) value {
	k, bits := quarterTurns(x)
	r := x
	for _, part := range halfPi.parts(x.Single(), 3) {
		r = r.SubMul(k, x.Num(part))
	}
	square := r.Mul(r)
	if turns != 0 {
		bits = bits.Plus(turns)
	}
	sin, cos := r.Mul(square).MulAdd(sinSeries(square), r), square.MulAdd(cosSeries(square, 1), x.Num(1))
	return Signbit(bit(bits, 0)).Select(cos, sin).Xor(bit(bits, 1))
}

func sin(x value) value { return turnedSin(x.Abs(), 0).Xor(x.SignBit()).Unless(huge(x)) }

func cos(x value) value { return turnedSin(x.Abs(), 1).Unless(huge(x)) }

func tan(x value) value {
	k, bits := quarterTurns(x.Abs())
	parts := halfPi.parts(false, 3)
	r := pairOf(x.Abs().SubMul(k, x.Num(parts[0]))).add(exactProduct(k, x.Num(-parts[1]))).plusSmall(k.Times(-parts[2])).balanced()
	square := r.mul(r)
	sin := r.plusSmall(r.hi.Mul(square.hi).Mul(sinSeries(square.hi))).balanced()
	rest := square.hi.Mul(square.hi).MulAdd(cosSeries(square.hi, 2), square.lo.Times(-0.5))
	cos := orderedSum(x.Num(1), square.hi.Times(-0.5)).plusSmall(rest).balanced()
	odd := Signbit(bit(bits, 0))
	return choose(odd, cos.neg(), sin).over(choose(odd, sin, cos)).rounded().Xor(x.SignBit()).Unless(huge(x))
}

// angle returns that of the point (x, y), for coordinates that are not negative,
// nor both tiny or huge. Where the mask is set, it is that of (-x, y).
func angle(y, x pair, mirrored value) value {
	one := x.hi.Num(1)
	steep := x.hi.Less(y.hi)
	small, large := choose(steep, x, y), choose(steep, y, x)
	// Past a sixteenth of a turn, the angle is taken from the diagonal.
	far := large.hi.Times(math.Sqrt2 - 1).Less(small.hi)
	t := choose(far, small.add(large.neg()).balanced(), small).over(choose(far, small.add(large), large))
	square := t.hi.Mul(t.hi)
	series := polynomial(square, pick(one, 20, 9), func(i int) float64 { return -alternating(i) / float64(2*i+3) })
	rest := t.hi.Mul(square).MulAdd(series, t.lo.SubMul(t.lo, square))

	turns := far.And(one.Num(0.5))
	turns = steep.Select(one.Sub(turns), turns)
	base, sign := halfPi.times(mirrored.Select(one.Num(2).Sub(turns), turns)), steep.Xor(mirrored).SignBit()
	return orderedSum(base.hi, t.hi.Xor(sign)).plusSmall(base.lo.Add(rest.Xor(sign))).rounded()
}

func atan(x value) value {
	return Copysign(angle(pairOf(x.Abs().AtMost(x.Num(0x1p60))), pairOf(x.Num(1)), x.Num(0)), x)
}

// otherSide returns √(1 - x²).
func otherSide(x value) pair { return pairOf(x.Num(1)).add(exactProduct(x, x).neg()).balanced().sqrt() }

func asin(x value) value { return Copysign(angle(pairOf(x.Abs()), otherSide(x), x.Num(0)), x) }

func acos(x value) value { return angle(otherSide(x), pairOf(x.Abs()), Signbit(x)) }

// extreme returns the mask of where a point is too near or too far for its squares, or is NaN.
func extreme(x, y value) value {
	size := x.Abs().Add(y.Abs())
	return squareOverflows(size).Or(size.Less(x.Num(pick(x, 0x1p-450, 0x1p-45))))
}

func atan2(y, x value) value {
	return Copysign(angle(pairOf(y.Abs()), pairOf(x.Abs()), Signbit(x)), y).Unless(extreme(x, y))
}

func hypot(x, y value) value {
	return x.MulAdd(x, y.Mul(y)).Sqrt().Unless(extreme(x, y).And(x.Abs().Add(y.Abs()).NonZero()))
}
