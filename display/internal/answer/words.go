package answer

import (
	"fmt"
	"math"
	"math/cmplx"
)

// Hint tells a student what is wrong, and does not give the right value.
func (m *Miss) Hint() string {
	subject := "Your answer"
	if m.where != "" {
		subject = fmt.Sprintf("Element %s of your answer", m.where)
	}
	switch {
	case m.form != "":
		return fmt.Sprintf("%s %s.", subject, m.form)
	case isNaN(m.got):
		return subject + " is NaN. Look for 0/0, Inf - Inf, or the Log or Sqrt of a negative number. " +
			"If it is a derivative, Explain finds the line."
	case cmplx.IsInf(m.got) && !cmplx.IsInf(m.want):
		return fmt.Sprintf("%s is %s. Look for a division by 0, or an overflow.", subject, toDigits(m.got, 6))
	}
	got, _ := distinguish(m.got, m.want)
	return fmt.Sprintf("%s is %s, which %s.", subject, got, m.fault())
}

func (m *Miss) fault() string {
	const nearly = 1e-3
	size := cmplx.Abs(m.want)
	off := cmplx.Abs(m.got-m.want) / size
	switch {
	case cmplx.Abs(m.got+m.want) < nearly*size:
		return "has the wrong sign"
	case off < nearly:
		return fmt.Sprintf("is right to only about %.0f digits", math.Floor(-math.Log10(off)))
	case imag(m.got) != 0 || imag(m.want) != 0 || isNaN(m.want):
		return "is not right"
	case real(m.got) < real(m.want):
		return "is too low"
	}
	return "is too high"
}

// Report tells the author of a test what is wrong, with both values.
func (m *Miss) Report() string {
	if m.form != "" {
		return fmt.Sprintf("got%s %s", m.where, m.form)
	}
	got, want := distinguish(m.got, m.want)
	return fmt.Sprintf("got%s is %s, and should be %s", m.where, got, want)
}

// distinguish writes two numbers to six digits, or to as many as tell them apart.
func distinguish(a, b complex128) (x, y string) {
	for digits := 6; x == y && digits <= 17; digits++ {
		x = toDigits(a, digits)
		y = toDigits(b, digits)
	}
	return x, y
}

func toDigits(z complex128, digits int) string {
	if imag(z) == 0 {
		return fmt.Sprintf("%.*g", digits, real(z))
	}
	return fmt.Sprintf("%.*g", digits, z)
}
