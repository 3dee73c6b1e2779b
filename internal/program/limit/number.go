// Package limit expands a program of one variable just beside a point, where it
// may have a pole, a jump or no value.
//
// The variable is x + t, x - t or ±1/t, for a t that falls to 0. Every number of
// the program becomes a [Series]: a few terms in falling order of size, and a
// bound on the rest. A term may hold any real power of t, logarithms and
// exponentials. Its coefficient carries a bound on its rounding, within which it
// counts as zero. At a regular point, a function's terms come from the op table.
package limit

import (
	"math"
	"math/bits"
)

// A Number is a float64 with a bound on its distance from the true value.
type Number struct{ Value, Error float64 }

const epsilon = 0x1p-52

// Given returns a number of the user's. One with many digits, such as 0.1 or π, is taken to have been rounded.
func Given(x float64) Number {
	const spareBits = 20
	isShort := bits.TrailingZeros64(math.Float64bits(x)) >= spareBits
	isWhole := x == math.Trunc(x) && math.Abs(x) < 1/epsilon
	if isShort || isWhole {
		return Number{Value: x}
	}
	return Number{x, epsilon * math.Abs(x)}
}

// IsZero reports whether rounding could account for all of n.
func (n Number) IsZero() bool { return math.Abs(n.Value) <= n.Error }

func (n Number) isFinite() bool { return math.Abs(n.Value)+n.Error <= math.MaxFloat64 }

func (n Number) is(x float64) bool { return n.plus(Number{Value: -x}).IsZero() }

func (n Number) negated() Number { return Number{-n.Value, n.Error} }

// plus adds to the bound only what the sum has really lost, so that exact arithmetic stays exact.
func (n Number) plus(m Number) Number {
	sum := n.Value + m.Value
	fromM := sum - n.Value
	lost := (n.Value - (sum - fromM)) + (m.Value - fromM)
	return Number{sum, n.Error + m.Error + math.Abs(lost)}
}

func (n Number) times(m Number) Number {
	product := float64(n.Value * m.Value)
	lost := math.FMA(n.Value, m.Value, -product)
	carried := math.Abs(n.Value)*m.Error + math.Abs(m.Value)*n.Error + n.Error*m.Error
	return Number{product, carried + math.Abs(lost)}
}

// over divides by a number that is not zero.
func (n Number) over(m Number) Number {
	quotient := n.Value / m.Value
	lost := math.FMA(quotient, m.Value, -n.Value)
	carried := n.Error + math.Abs(quotient)*m.Error
	return Number{quotient, (carried + math.Abs(lost)) / (math.Abs(m.Value) - m.Error)}
}
