package solve_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff/solve"
)

// A compiled program cannot trace float64 code, so these are integrated by sampling alone.
// The interpreter's tests have the integrands that need their switches or pulses to be seen.
func TestQUADPACKsKindsOfIntegrand(t *testing.T) {
	type integral struct {
		name       string
		f          func(float64) float64
		a, b, want float64
	}
	const euler = 0.5772156649015329
	cases := []integral{
		{"smooth", math.Exp, 0, 1, math.E - 1},
		{"backwards", math.Exp, 1, 0, 1 - math.E},
		{"empty", math.Log, 0, 0, 0},
		{"odd", math.Sin, -1, 1, 0},
		{"0/0 in the middle", func(x float64) float64 { return math.Sin(x) / x }, -1, 1, 1.892166140734366},
		{"0/0 with rounding beside it", func(x float64) float64 { return (1 - math.Cos(x)) / (x * x) }, -1, 1, 0.9727707524706455},
		{"both ends singular", func(x float64) float64 { return 1 / math.Sqrt(1-x*x) }, -1, 1, math.Pi},
		{"log sin", func(x float64) float64 { return math.Log(math.Sin(x)) }, 0, math.Pi, -math.Pi * math.Ln2},
		{"an end that is singular only by rounding", func(x float64) float64 { return math.Sqrt(math.Tan(x)) }, 0, math.Pi / 2, math.Pi / math.Sqrt2},
		{"an end that only looks singular", func(x float64) float64 { return 1 / math.Sqrt(x+1e-14) }, 0, 1, 2 - 2e-7},
		{"a jump", func(x float64) float64 { return math.Floor(x) }, 0, 2.7, 2.4},
		{"a kink", func(x float64) float64 { return math.Abs(x - 0.3) }, 0, 1, 0.29},
		{"many waves", func(x float64) float64 { return math.Pow(math.Sin(x), 2) }, 0, 1000 * math.Pi, 500 * math.Pi},
		{"a range far wider than f", func(x float64) float64 { return math.Exp(-x * x) }, -1e9, 1e8, math.SqrtPi},
		{"the whole line", func(x float64) float64 { return 1 / (1 + x*x) }, -inf, inf, math.Pi},
		{"from minus infinity", math.Exp, -inf, 1, math.E},
		{"singular and infinite", func(x float64) float64 { return math.Log(x) * math.Exp(-x) }, 0, inf, -euler},
		{"a slow tail", func(x float64) float64 { return math.Pow(x, -1.01) }, 1, inf, 100},
		{"a long scale", func(x float64) float64 { return math.Exp(-x / 1e12) }, 0, inf, 1e12},
		{"a short scale", func(x float64) float64 { return math.Exp(-x * 1e6) }, 0, inf, 1e-6},
		{"Planck's law", func(x float64) float64 { return x * x * x / math.Expm1(x) }, 0, inf, math.Pow(math.Pi, 4) / 15},
		{"a damped wave", func(x float64) float64 { return math.Exp(-x/10) * math.Cos(x) }, 0, inf, 0.1 / 1.01},
	}
	for _, p := range []float64{-0.99, -0.9, -0.5, 0.1, 2.6} {
		name := fmt.Sprint("the power ", p)
		cases = append(cases,
			integral{name + " and a logarithm", func(x float64) float64 { return -math.Pow(x, p) * math.Log(x) }, 0, 1, 1 / (p + 1) / (p + 1)},
			integral{name + " at 0", func(x float64) float64 { return math.Pow(x, p) }, 0, 1, 1 / (p + 1)})
	}
	for _, p := range []float64{-0.8, -0.5, 0.5} {
		name, third := fmt.Sprint("the power ", p), 1.0/3
		inside := (math.Pow(third, p+1) + math.Pow(1-third, p+1)) / (p + 1)
		cases = append(cases,
			integral{name + " at 1", func(x float64) float64 { return math.Pow(1-x, p) }, 0, 1, 1 / (p + 1)},
			integral{name + " inside", func(x float64) float64 { return math.Pow(math.Abs(x-third), p) }, 0, 1, inside})
	}
	for _, k := range []float64{1, 5, 10} {
		width := math.Pow(4, -k)
		peak := func(x float64) float64 { return width / (square(x-math.Pi/4) + width*width) }
		wave := func(x float64) float64 { return math.Cos(math.Exp2(k) * math.Sin(x)) }
		cases = append(cases,
			integral{fmt.Sprint("a peak ", k), peak, 0, 1, math.Atan((1-math.Pi/4)/width) + math.Atan(math.Pi/4/width)},
			integral{fmt.Sprint("a Bessel function ", k), wave, 0, math.Pi, math.Pi * math.J0(math.Exp2(k))})
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			size := solve.Integral(func(x float64) float64 { return math.Abs(c.f(x)) }, c.a, c.b, solve.Tolerance(0.1))
			for _, tolerance := range []float64{1e-3, 1e-6, 1e-9} {
				got := solve.Integral(c.f, c.a, c.b, solve.Tolerance(tolerance))
				near(t, fmt.Sprint("the error at ", tolerance), got-c.want, 0, tolerance*math.Abs(size))
			}
		})
	}
}

func TestAnIntegralThatHasNoValue(t *testing.T) {
	of := func(f func(float64) float64, a, b float64, options ...solve.Option) func() {
		return func() { t.Log(solve.Integral(f, a, b, options...)) }
	}
	inverse := func(x float64) float64 { return 1 / x }
	refused(t, of(inverse, 0, 1), "diverges at x = 0")
	refused(t, of(inverse, 1, inf), "diverges at x = +Inf")
	refused(t, of(inverse, -1, 1), "diverges")
	refused(t, of(inverse, -1, 2), "Integral")
	refused(t, of(func(x float64) float64 { return 1 / (1 - x) }, 0, 1), "diverges at x = 1")
	refused(t, of(func(x float64) float64 { return math.Pow(x, -1.5) }, 0, 1), "diverges")
	refused(t, of(func(x float64) float64 { return 1 / (x * math.Log(x)) }, 2, inf), "diverges")
	refused(t, of(func(x float64) float64 { return x / (1 + x*x) }, -inf, inf), "diverges")
	refused(t, of(math.Tan, 0, 2), "1.57079")
	refused(t, of(math.Sqrt, -1, 1), "NaN")
	refused(t, of(math.Sqrt, 0, math.NaN()), "limits")
	refused(t, of(math.Sqrt, 0, 1, solve.Bounds(0, 1)), "no use", "Bounds")
	refused(t, of(math.Sqrt, 0, 1, solve.Tolerance(0)), "tolerance")
}

func TestSamplingFindsJumpsAndPeaks(t *testing.T) {
	for k := 1.0; k <= 100; k++ {
		_, at := math.Modf(k * math.Phi)
		step := func(x float64) float64 { return 1 + math.Floor(1+x-at) }
		near(t, fmt.Sprint("a jump at ", at), solve.Integral(step, 0, 1), 2-at, 1e-9)
		if k > 5 {
			continue
		}
		const width = 3e-4
		peak := func(x float64) float64 { return math.Exp(-square((x-at)/width)) / width / math.SqrtPi }
		near(t, fmt.Sprint("a peak at ", at), solve.Integral(func(x float64) float64 { return 1 + peak(x) }, 0, 1), 2, 1e-9)
		far := func(x float64) float64 { return math.Exp(-x) + math.Exp(-square((x-1e4*(1+at))/50))/50/math.SqrtPi }
		near(t, fmt.Sprint("a far peak ", k), solve.Integral(far, 0, inf), 2, 1e-9)
		kicked := func(t, _ float64) float64 { return peak(at+(t-at)/3) / 3 }
		near(t, fmt.Sprint("a kick at ", at), solve.ODE(kicked, 1.0, []float64{0, 1}).At(1), 2, 1e-8)
	}
	over := func(f func(float64) float64) float64 { return solve.Integral(f, 0, 1) }
	calls := 0
	area := over(func(x float64) float64 { return over(func(y float64) float64 { calls++; return x * y }) })
	if near(t, "a double integral", area, 0.25, 1e-9); calls > 400000 {
		t.Errorf("a double integral takes %d calls", calls)
	}
	overflows := func(x float64) float64 { return math.Exp(x) / square(1+math.Exp(x)) }
	near(t, "a formula that overflows far out", solve.Integral(overflows, 0, inf), 0.5, 1e-9)
}
