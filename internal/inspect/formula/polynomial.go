package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Notation is a way to write a series in one variable.
type Notation struct {
	variable, times string
	// These are formats for one string each, and power for two.
	power, group, remainder, logarithm, exponential string

	fraction func(numerator, power, denominator string) string
	decimal  func(x float64) string
}

const polynomialDigits = 6

func plainDecimal(x float64) string { return strconv.FormatFloat(x, 'g', polynomialDigits, 64) }

// The notations.
var (
	LaTeX = Notation{
		variable: "t", times: `\,`, power: "%s^{%s}", group: `\left[%s\right]`, remainder: `O\left(%s\right)`,
		logarithm: `\ln(%s)`, exponential: "e^{%s}",
		fraction: func(p, power, q string) string { return quotient([]string{p, power}, []string{q}) },
		decimal:  func(x float64) string { return decimal(x, polynomialDigits) },
	}
	Plain = Notation{
		variable: "t", times: " ", power: "%s^%s", group: "[%s]", remainder: "O(%s)",
		logarithm: "ln(%s)", exponential: "exp(%s)",
		fraction: func(p, power, q string) string {
			return strings.TrimSuffix(cmp.Or(strings.TrimSpace(p+" "+power), "1")+"/"+q, "/")
		},
		decimal: plainDecimal,
	}
)

// In returns the notation with another variable than t.
func (n Notation) In(variable string) Notation {
	n.variable = variable
	return n
}

func (n Notation) raised(base string, power float64) string {
	switch power {
	case 0:
		return ""
	case 1:
		return base
	}
	return fmt.Sprintf(n.power, base, plainDecimal(power))
}

// Power writes a power of the variable, or "" for 1.
func (n Notation) Power(power float64) string { return n.raised(n.variable, power) }

// Logarithm writes a power of the logarithm of one over the variable, taken some times over, or "" for 1.
func (n Notation) Logarithm(depth int, power float64) string {
	text := "1/" + n.variable
	for range depth {
		text = fmt.Sprintf(n.logarithm, text)
	}
	return n.raised(text, power)
}

// Exponential writes e to some power.
func (n Notation) Exponential(power string) string { return fmt.Sprintf(n.exponential, power) }

// Product joins factors, of which "" stands for 1.
func (n Notation) Product(factors ...string) string {
	return strings.Join(slices.DeleteFunc(factors, func(factor string) bool { return factor == "" }), n.times)
}

// A Summand is a coefficient times a factor, which is "" for 1.
type Summand struct {
	Coefficient complex128
	Factor      string
}

// Sum writes summands, with fractions where they are exact, and brackets around some of the first.
// Unless rest is "", a remainder of that size follows.
func (n Notation) Sum(summands []Summand, bracketed int, rest string) string {
	sum := ""
	for i, s := range summands {
		negative, text := n.term(s.Coefficient, s.Factor)
		if sum += sign(negative, i == 0) + text; i+1 == bracketed {
			sum = fmt.Sprintf(n.group, sum)
		}
	}
	if rest != "" {
		sum += sign(false, sum == "") + fmt.Sprintf(n.remainder, rest)
	}
	return cmp.Or(sum, "0")
}

// Polynomial writes the first terms of a power series.
func (n Notation) Polynomial(coefficients []complex128, terms int) string {
	return n.Laurent(coefficients, 0, terms)
}

// Laurent is Polynomial for coefficients that start at some power.
func (n Notation) Laurent(coefficients []complex128, lowest, terms int) string {
	summands, end := n.summands(coefficients, lowest, terms)
	return n.Sum(summands, 0, cmp.Or(n.Power(float64(end)), "1"))
}

// Whole writes a polynomial that is no series, and so has a remainder only if it has more terms than some.
func (n Notation) Whole(coefficients []complex128, terms int) string {
	summands, end := n.summands(coefficients, 0, terms)
	if end < len(coefficients) {
		return n.Sum(summands, 0, n.Power(float64(end)))
	}
	return n.Sum(summands, 0, "")
}

// summands returns the first terms that are not 0, and the power at which the others start.
func (n Notation) summands(coefficients []complex128, lowest, terms int) (summands []Summand, end int) {
	for k, z := range coefficients {
		switch {
		case z == 0:
		case len(summands) == terms:
			return summands, lowest + k
		default:
			summands = append(summands, Summand{z, n.Power(float64(lowest + k))})
		}
	}
	return summands, lowest + len(coefficients)
}

func (n Notation) term(z complex128, power string) (negative bool, text string) {
	x, y := real(z), imag(z)
	if p, q, ok := coefficientFraction(math.Abs(x)); ok && y == 0 {
		return x < 0, n.fraction(unlessOne(p), power, unlessOne(q))
	}
	negative, text = x < 0, strings.TrimPrefix(n.decimal(math.Abs(x)), "+")
	if y != 0 {
		negative, text = false, "("+sign(x < 0, true)+text+sign(y < 0, false)+n.decimal(math.Abs(y))+"i)"
	}
	return negative, strings.TrimSuffix(text+n.times+power, n.times)
}
