package vecmath

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/simd"
)

// The exponential, and the functions that are made of it.
var (
	Exp      = heavy(exp)
	Exp2     = heavy(exp2)
	Expm1    = heavy(expm1)
	Sinh     = heavy(sinh)
	Cosh     = heavy(cosh)
	Tanh     = heavy(tanh)
	Sech2    = heavy(sech2)
	Sigmoid  = heavy(sigmoid)
	Softplus = heavy(softplus)
)

// saturates is a size of x past which every function of Exp(x) has overflowed or vanished.
func saturates(x value) float64 { return pick(x, 760.0, 110) }

func within(x value, limit float64) value { return x.AtLeast(x.Num(-limit)).AtMost(x.Num(limit)) }

// reduceExp writes x as k·ln 2 + r, with |r| up to half of ln 2. The high part of r is exact.
func reduceExp(x value) (k value, r pair) {
	k = x.MulAdd(x.Num(math.Log2E), x.Num(x.Rounder())).Plus(-x.Rounder())
	step := ln2.parts(x.Single(), 2)
	return k, pair{x.SubMul(k, x.Num(step[0])), k.Times(-step[1])}
}

// expTail returns Exp(r) - 1 - r.hi.
func expTail(r pair) value {
	x := r.rounded()
	return x.Mul(x).MulAdd(polynomial(x, pick(x, 12, 7), func(i int) float64 { return overFactorial(i + 2) }), r.lo)
}

func expOfReduced(k value, r pair) value { return r.hi.Add(expTail(r)).Plus(1).Scale(k) }

func exp(x value) value { return expOfReduced(reduceExp(within(x, saturates(x)))) }

func exp2(x value) value {
	x = within(x, saturates(x)*math.Log2E)
	k := x.Round(simd.ToEven)
	return expOfReduced(k, ln2.times(x.Sub(k)))
}

func expNearOne(r pair) pair { return orderedSum(r.hi.Num(1), r.hi).plusSmall(expTail(r)).balanced() }

// expParts returns Exp(x) as y·2^k.
func expParts(x value) (y pair, k value) {
	k, r := reduceExp(within(x, saturates(x)))
	return expNearOne(r), k
}

// expm1Pair is for an x at which Exp(x) is a normal number.
func expm1Pair(x value) pair {
	k, r := reduceExp(x)
	bits, bias := x.Precision()
	power := k.Plus(x.Rounder() + float64(bias)).Shift(bits)
	whole := power.Plus(-1)
	hi := power.MulAdd(r.hi, whole)
	return pair{hi, power.MulAdd(expTail(r), power.MulAdd(r.hi, whole.Sub(hi)))}
}

// negligible is a size of x past which 1 does not count beside Exp(x).
func negligible(x value) float64 { return pick(x, 40.0, 18) }

func expm1(x value) value {
	small := expm1Pair(within(x, negligible(x))).rounded()
	return Copysign(x.Num(negligible(x)).Less(x).Select(exp(x), small), x)
}

func tanh(x value) value {
	t := expm1Pair(x.Abs().Times(-2).AtLeast(x.Num(-negligible(x)))).balanced()
	return Copysign(t.over(orderedSum(x.Num(2), t.hi).plusSmall(t.lo)).rounded(), x)
}

// halves returns Exp(|x|)/2 + sign·Exp(-|x|)/2.
func halves(x value, sign float64) value {
	y, k := expParts(x.Abs())
	hi := y.hi.Scale(k.Plus(-1))
	small := x.Num(sign / 4).Div(hi)
	// Where the high part has overflowed, the low one may have too.
	return hi.Add(y.lo.Scale(k.AtMost(x.Num(negligible(x))).Plus(-1)).Add(small))
}

func cosh(x value) value { return halves(x, 1) }

func sinh(x value) value {
	square := x.Mul(x)
	series := polynomial(square, pick(x, 9, 5), func(i int) float64 { return overFactorial(2*i + 3) })
	return Copysign(square.Less(x.Num(1)).Select(x.Mul(square).MulAdd(series, x), halves(x, -1)), x)
}

// onePlus is 1 + e for an e up to 1.
func onePlus(e pair) pair { return orderedSum(e.hi.Num(1), e.hi).plusSmall(e.lo) }

// sech2 is the slope of Tanh, which a network needs as often as Tanh itself. It gives up a last bit for speed.
func sech2(x value) value {
	k, r := reduceExp(x.Abs().Times(-2).AtLeast(x.Num(-saturates(x))))
	y := r.hi.Add(expTail(r)).Plus(1)
	bits, bias := x.Precision()
	// Further down, e no longer counts beside 1.
	e := y.Mul(k.AtLeast(x.Num(-64)).Plus(x.Rounder() + float64(bias)).Shift(bits))
	return y.Div(e.MulAdd(e.Plus(2), x.Num(1))).Scale(k.Plus(2))
}

func sigmoid(x value) value {
	y, k := expParts(x.Abs().Neg())
	negative := x.Less(x.Num(0))
	return choose(negative, y, pairOf(x.Num(1))).over(onePlus(y.scale(k))).rounded().Scale(k.And(negative))
}

func softplus(x value) value {
	y, k := expParts(x.Abs().Neg())
	return x.AtLeast(x.Num(0)).Add(logOfPair(onePlus(y.scale(k))).rounded())
}
