package formula

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Notation is a way to write a polynomial in t.
type Notation struct {
	variable, power, times, minus, remainder string
	fraction                                 func(numerator, power, denominator string) string
	decimal                                  func(x float64) string
}

const polynomialDigits = 6

func plainDecimal(x float64) string { return strconv.FormatFloat(x, 'g', polynomialDigits, 64) }

// The notations.
var (
	LaTeX = Notation{
		"t", "t^{%d}", `\,`, "-", `O\left(%s\right)`,
		func(p, power, q string) string { return quotient([]string{p, power}, []string{q}) },
		func(x float64) string { return decimal(x, polynomialDigits) },
	}
	Plain = Notation{
		"t", "t^%d", " ", "-", "O(%s)",
		func(p, power, q string) string {
			return strings.TrimSuffix(cmp.Or(strings.TrimSpace(p+" "+power), "1")+"/"+q, "/")
		},
		plainDecimal,
	}
)

// Polynomial writes the first terms of a power series, with fractions where they are exact.
func (n Notation) Polynomial(coefficients []complex128, terms int) string {
	var b strings.Builder
	power := func(k int) string { return [...]string{"", n.variable, fmt.Sprintf(n.power, k)}[min(k, 2)] }
	order := len(coefficients)
	for k, z := range coefficients {
		if z == 0 {
			continue
		}
		if terms--; terms < 0 {
			order = k
			break
		}
		negative, text := n.term(z, power(k))
		b.WriteString(n.sign(negative, b.Len() == 0) + text)
	}
	return b.String() + n.sign(false, b.Len() == 0) + fmt.Sprintf(n.remainder, power(order))
}

func (n Notation) sign(negative, first bool) string {
	return strings.ReplaceAll(sign(negative, first), "-", n.minus)
}

func (n Notation) term(z complex128, power string) (negative bool, text string) {
	x, y := real(z), imag(z)
	if p, q, ok := Fraction(math.Abs(x)); ok && y == 0 {
		return x < 0, n.fraction(unlessOne(p), power, unlessOne(q))
	}
	negative, text = x < 0, strings.TrimPrefix(n.decimal(math.Abs(x)), "+")
	if y != 0 {
		negative, text = false, "("+n.sign(x < 0, true)+text+n.sign(y < 0, false)+n.decimal(math.Abs(y))+"i)"
	}
	return negative, strings.TrimSuffix(text+n.times+power, n.times)
}
