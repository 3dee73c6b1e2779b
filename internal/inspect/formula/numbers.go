package formula

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Fraction returns p/q in lowest terms if x is that to its last places, and that is unlikely to be chance.
func Fraction(x float64) (p, q float64, ok bool) { return fractionWithin(x, 1e-15) }

// coefficientFraction is Fraction for the result of a longer computation. A simple fraction is no chance there either.
func coefficientFraction(x float64) (p, q float64, ok bool) {
	if p, q, ok = fractionWithin(x, 1e-12); ok && p*q <= 1e5 {
		return p, q, true
	}
	return Fraction(x)
}

func fractionWithin(x, tolerance float64) (p, q float64, ok bool) {
	size := math.Abs(x)
	if whole(x) || !(size < 1e15) {
		return x, 1, size < 1e15
	}
	near := func(p, q float64) bool { return math.Abs(p/q-size) <= tolerance*size }
	// The convergents of the continued fraction.
	p0, q0, p1, q1 := 0.0, 1.0, 1.0, 0.0
	for rest := size; p1*q1 <= 1e10 && q1 <= 1e10; rest = 1 / (rest - math.Floor(rest)) {
		if p0, q0, p1, q1 = p1, q1, math.Floor(rest)*p1+p0, math.Floor(rest)*q1+q0; p1*q1 <= 1e10 && near(p1, q1) {
			return math.Copysign(p1, x), q1, p1*q1 <= 1e7 || smooth(q1)
		}
	}
	q = math.Round(1 / size)
	return math.Copysign(1, x), q, q < 2e13 && near(1, q) && smooth(q)
}

// smooth reports whether a whole number has only small prime factors, as factorials and powers do.
func smooth(n float64) bool {
	for _, prime := range []float64{2, 3, 5, 7, 11, 13} {
		for math.Mod(n, prime) == 0 {
			n /= prime
		}
	}
	return n == 1
}

// decimal writes x, which is not negative, to some significant digits.
func decimal(x float64, digits int) string {
	switch {
	case math.IsNaN(x):
		return `\mathrm{NaN}`
	case math.IsInf(x, 0):
		return `\infty`
	}
	text := strconv.FormatFloat(x, 'g', digits, 64)
	mantissa, exponent, scientific := strings.Cut(text, "e")
	power, _ := strconv.Atoi(exponent)
	switch {
	case !scientific:
		return text
	case mantissa == "1":
		return fmt.Sprintf("10^{%d}", power)
	}
	return fmt.Sprintf(`%s \cdot 10^{%d}`, mantissa, power)
}

// ratio writes a coefficient that is not negative as a numerator and a denominator, each "" if it is 1.
// What the user would have typed as a decimal stays one.
func ratio(x float64) (above, below string) {
	p, q, ok := Fraction(x)
	if typed := len(strconv.FormatFloat(x, 'e', -1, 64)) <= len("1.2345678e+00"); !ok || p > 1e6 || typed && q > 8 && (p > 1 || math.Mod(q, 10) == 0) {
		return decimal(x, 15), ""
	}
	return unlessOne(p), unlessOne(q)
}

func unlessOne(n float64) string {
	if n == 1 {
		return ""
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// constants are the numbers that are recognised in a program, times a small fraction.
var constants = []struct {
	text         string
	value, power float64
}{
	{`\pi`, math.Pi, 1}, {`\pi`, math.Pi, -1}, {`\pi`, math.Pi, 0.5}, {`\pi`, math.Pi, -0.5}, {`\pi`, math.Pi, 2},
	{`\ln(2)`, math.Ln2, 1}, {`\ln(2)`, math.Ln2, -1}, {`\ln(10)`, math.Ln10, 1}, {`\ln(10)`, math.Ln10, -1},
	{`e`, math.E, 1}, {`\sqrt{2}`, math.Sqrt2, 1}, {`\sqrt{3}`, math.Sqrt(3), 1}, {`\sqrt{2 \pi}`, math.Sqrt2 * math.SqrtPi, -1},
}

func (a *algebra) literal(x float64) *expr {
	named := func(text string) *expr { return a.intern(expr{kind: constant, form: form{text: text}}) }
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return a.sum(part{named(decimal(math.Abs(x), 1)), math.Copysign(1, x)})
	}
	for _, c := range constants {
		if p, q, ok := Fraction(x / math.Pow(c.value, c.power)); ok && p != 0 && math.Abs(p) <= 360 && q <= 360 {
			return a.sum(part{a.power(named(c.text), c.power), p / q})
		}
	}
	return a.number(x)
}
