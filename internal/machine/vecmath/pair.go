package vecmath

import (
	"math"
	"math/big"
	"sync"
)

// A pair is the sum of two lanes, and has about twice the digits of one.
type pair struct{ hi, lo value }

func pairOf(x value) pair { return pair{x, x.Num(0)} }

func (p pair) rounded() value { return p.hi.Add(p.lo) }

// orderedSum is x + y exactly, if |x| ≥ |y| or x is 0.
func orderedSum(x, y value) pair {
	hi := x.Add(y)
	return pair{hi, x.Sub(hi).Add(y)}
}

// exactSum is x + y exactly.
func exactSum(x, y value) pair {
	hi := x.Add(y)
	ofY := hi.Sub(x)
	return pair{hi, x.Sub(hi.Sub(ofY)).Add(y.Sub(ofY))}
}

// exactProduct is x·y exactly.
func exactProduct(x, y value) pair {
	hi := x.Mul(y)
	return pair{hi, x.MulSub(y, hi)}
}

// plusSmall adds to the low part.
func (p pair) plusSmall(x value) pair { return pair{p.hi, p.lo.Add(x)} }

// balanced makes the low part smaller than an ulp of the high one.
func (p pair) balanced() pair { return orderedSum(p.hi, p.lo) }

func (p pair) neg() pair { return pair{p.hi.Neg(), p.lo.Neg()} }

func (p pair) add(q pair) pair { return exactSum(p.hi, q.hi).plusSmall(p.lo.Add(q.lo)) }

func (p pair) mul(q pair) pair {
	product := exactProduct(p.hi, q.hi)
	return pair{product.hi, p.hi.MulAdd(q.lo, p.lo.MulAdd(q.hi, product.lo))}
}

// over needs a q that is balanced, and whose reciprocal is a normal number.
func (p pair) over(q pair) pair {
	reciprocal := q.hi.Num(1).Div(q.hi)
	hi := p.hi.Mul(reciprocal)
	return pair{hi, p.hi.SubMul(hi, q.hi).Add(p.lo.SubMul(hi, q.lo)).Mul(reciprocal)}
}

func (p pair) sqrt() pair {
	hi := p.hi.Sqrt()
	lo := p.hi.SubMul(hi, hi).Add(p.lo).Div(hi.Add(hi))
	return pair{hi, lo.And(hi.NonZero())}
}

func (p pair) scale(k value) pair { return pair{p.hi.Scale(k), p.lo.Scale(k)} }

func choose(mask value, p, q pair) pair {
	return pair{mask.Select(p.hi, q.hi), mask.Select(p.lo, q.lo)}
}

// pick returns the number for the width of x's lanes.
func pick[T any](x value, double, single T) T {
	if x.Single() {
		return single
	}
	return double
}

// polynomial returns the sum of term(i)·x^i for i below n. All but the first
// term go by Estrin's scheme, whose chains of dependent steps are short.
func polynomial(x value, n int, term func(i int) float64) value {
	var parts []value
	for i := 1; i < n; i++ {
		parts = append(parts, x.Num(term(i)))
	}
	for power := x; len(parts) > 1; power = power.Mul(power) {
		var joined []value
		for ; len(parts) > 1; parts = parts[2:] {
			joined = append(joined, parts[1].MulAdd(power, parts[0]))
		}
		parts = append(joined, parts...)
	}
	return parts[0].MulAdd(x, x.Num(term(0)))
}

func overFactorial(n int) float64 { return 1 / math.Gamma(float64(n+1)) }

func alternating(i int) float64 { return float64(1 - i%2*2) }

// A constant is known to more digits than a lane holds.
type constant func() *big.Float

func decimal(digits string) constant {
	return sync.OnceValue(func() *big.Float {
		x, _ := new(big.Float).SetPrec(256).SetString(digits)
		return x
	})
}

var (
	ln2       = decimal("0.6931471805599453094172321214581765680755")
	log2E     = decimal("1.4426950408889634073599246810018921374266")
	log10E    = decimal("0.4342944819032518276511289189166050822944")
	twoThirds = decimal("0.6666666666666666666666666666666666666667")
	halfPi    = decimal("1.570796326794896619231321691639751442098584699687552910487472296")
)

// parts returns n numbers of a width whose sum is the constant.
func (c constant) parts(single bool, n int) []float64 {
	rest, parts := new(big.Float).Copy(c()), make([]float64, n)
	for i := range parts {
		if parts[i], _ = rest.Float64(); single {
			parts[i] = float64(float32(parts[i]))
		}
		rest.Sub(rest, big.NewFloat(parts[i]))
	}
	return parts
}

// pair returns the constant for x's formula.
func (c constant) pair(x value) pair {
	parts := c.parts(x.Single(), 2)
	return pair{x.Num(parts[0]), x.Num(parts[1])}
}

// times multiplies by a lane, to the digits of a pair.
func (c constant) times(x value) pair {
	factor := c.pair(x)
	product := exactProduct(x, factor.hi)
	return pair{product.hi, x.MulAdd(factor.lo, product.lo)}
}
