package chart

import (
	"math"
	"testing"
)

func TestCurvesBreakOnlyWhereFunctionsDo(t *testing.T) {
	for _, c := range []struct {
		name   string
		f      func(float64) float64
		pieces int
		high   float64 // at most
	}{
		{"sin", math.Sin, 1, 1},
		{"steep", func(x float64) float64 { return math.Tanh(500 * x) }, 1, 1},
		{"cbrt", math.Cbrt, 1, 2},
		{"fast", func(x float64) float64 { return math.Sin(90 * x) }, 1, 1},
		{"rounding", func(x float64) float64 { return math.Sin(x)*math.Sin(x) + math.Cos(x)*math.Cos(x) }, 1, 1.1},
		{"floor", func(x float64) float64 { return math.Floor(x + 0.5) }, 7, 3},
		{"tan", math.Tan, 3, 20},
		{"reciprocal", func(x float64) float64 { return 1 / x }, 2, 20},
		{"even pole", func(x float64) float64 { return math.Pow(x-0.123, -2) }, 2, 100},
		{"hole", func(x float64) float64 { return math.Sqrt(x*x - 1) }, 2, 3},
		{"nowhere", func(float64) float64 { return math.NaN() }, 0, 0},
	} {
		if got := sample(c.f, -3, 3, Intervals, false); len(got.pieces) != c.pieces || got.high > c.high {
			t.Errorf("%s has %d pieces up to %g, not %d up to at most %g", c.name, len(got.pieces), got.high, c.pieces, c.high)
		}
	}
}
