package vecmath_test

import (
	"math"
	"math/big"
	"sync"
)

// The true values come from plain series in math/big, which share nothing with the formulas.

const (
	digits = 256
	// wideDigits are enough to reduce the largest float64 by π.
	wideDigits = 1400
)

type exact = *big.Float

func of(x float64) exact { return new(big.Float).SetPrec(digits).SetFloat64(x) }

func add(x, y exact) exact { return new(big.Float).Add(x, y) }
func sub(x, y exact) exact { return new(big.Float).Sub(x, y) }
func mul(x, y exact) exact { return new(big.Float).Mul(x, y) }
func quo(x, y exact) exact { return new(big.Float).Quo(x, y) }
func neg(x exact) exact    { return new(big.Float).Neg(x) }
func abs(x exact) exact    { return new(big.Float).Abs(x) }
func sqrt(x exact) exact   { return new(big.Float).Sqrt(x) }

func scaled(x exact, k int) exact { return new(big.Float).SetMantExp(x, k) }

func signed(x, like exact) exact {
	if like.Signbit() {
		return neg(x)
	}
	return x
}

// series sums the terms, each of which is the one before times x and a ratio.
func series(first, x exact, ratio func(n int) (above, below int)) exact {
	sum := first
	for n, term := 1, first; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(first.Prec()); n++ {
		above, below := ratio(n)
		term = quo(mul(mul(term, x), big.NewFloat(float64(above))), big.NewFloat(float64(below)))
		sum = add(sum, term)
	}
	return sum
}

func oddRatio(n int) (int, int) { return 2*n - 1, 2*n + 1 }

func atanhNearZero(x exact) exact { return series(x, mul(x, x), oddRatio) }

var ln2 = sync.OnceValue(func() exact { return scaled(atanhNearZero(quo(of(1), of(3))), 1) })

var widePi = sync.OnceValue(func() exact { return scaled(trueAtan(of(1).SetPrec(wideDigits)), 2) })

func trueAtan(x exact) exact {
	halvings := 0
	for ; x.Sign() != 0 && x.MantExp(nil) > -4; halvings++ {
		x = quo(x, add(of(1), sqrt(add(of(1), mul(x, x)))))
	}
	return scaled(series(x, neg(mul(x, x)), oddRatio), halvings)
}

func trueAtan2(y, x exact) exact {
	angle := scaled(widePi(), -1)
	if x.Sign() != 0 {
		angle = trueAtan(abs(quo(y, x)))
	}
	if x.Sign() < 0 {
		angle = sub(widePi(), angle)
	}
	return signed(angle, y)
}

func expm1NearZero(x exact) exact { return series(x, x, func(n int) (int, int) { return 1, n + 1 }) }

func trueExp(x exact) exact {
	const beyondAll = 5000
	size, _ := x.Float64()
	if math.Abs(size) > beyondAll {
		return scaled(of(1), int(math.Copysign(beyondAll, size)))
	}
	k := math.Round(size / math.Ln2)
	return scaled(add(of(1), expm1NearZero(sub(x, mul(of(k), ln2())))), int(k))
}

func trueExpm1(x exact) exact {
	if x.MantExp(nil) < 0 {
		return expm1NearZero(x)
	}
	return sub(trueExp(x), of(1))
}

func trueLog(x exact) exact {
	k := mul(x, of(math.Sqrt2/2)).MantExp(nil)
	m := scaled(x, -k)
	return add(mul(of(float64(k)), ln2()), scaled(atanhNearZero(quo(sub(m, of(1)), add(m, of(1)))), 1))
}

func trueLog1p(x exact) exact {
	if x.MantExp(nil) < -2 {
		return scaled(atanhNearZero(quo(x, add(of(2), x))), 1)
	}
	return trueLog(add(of(1), x))
}

// trueSin returns the sine of x and some quarter turns.
func trueSin(x exact, quarters float64) exact {
	wide := add(new(big.Float).SetPrec(wideDigits).Set(x), mul(widePi(), of(quarters/2)))
	turns, _ := quo(wide, widePi()).Int(nil)
	r := sub(wide, mul(new(big.Float).SetInt(turns), widePi())).SetPrec(digits)
	if turns.Bit(0) == 1 {
		r = neg(r)
	}
	return series(r, neg(mul(r, r)), func(n int) (int, int) { return 1, 2 * n * (2*n + 1) })
}

func trueCosh(x exact) exact { return scaled(add(trueExp(x), trueExp(neg(x))), -1) }

func trueSinh(x exact) exact { return scaled(sub(trueExpm1(x), trueExpm1(neg(x))), -1) }

func otherSide(x exact) exact { return sqrt(sub(of(1), mul(x, x))) }
