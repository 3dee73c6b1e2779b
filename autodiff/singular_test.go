package autodiff_test

import (
	"math"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func seriesAt(f func(T) T, x float64, order int) autodiff.Series {
	return autodiff.Taylor(f, of(x), of(1.0), order)
}

func sinc(x T) T { return div(tensor.Sin(x), x) }

func TestLeadingZerosCancel(t *testing.T) {
	pow := tensor.Pow
	for _, c := range []struct {
		name string
		f    func(T) T
		want []float64
	}{
		{"sinc", sinc, []float64{1, 0, -1. / 6, 0, 1. / 120}},
		{"in a checkpoint", autodiff.Checkpoint(sinc), []float64{1, 0, -1. / 6}},
		{"the value alone", sinc, []float64{1}},
		{"two zeros", func(x T) T { return div(sub(1, tensor.Cos(x)), mul(x, x)) }, []float64{0.5, 0, -1. / 24}},
		{"a quotient of a quotient", func(x T) T { return div(sub(sinc(x), 1), mul(x, x)) }, []float64{-1. / 6, 0, 1. / 120}},
		{"a function of it", func(x T) T { return tensor.Log(sinc(x)) }, []float64{0, 0, -1. / 6, 0, -1. / 180}},
		{"a choice on it", func(x T) T { return tensor.Where(tensor.Greater(div(pow(x, 9), pow(x, 9)), 0.5), x, 7) }, []float64{0, 1}},
		{"64 zeros", func(x T) T { return pow(div(pow(tensor.Expm1(x), 64), pow(x, 64)), 1) }, []float64{1, 32}},
		{"65 zeros", func(x T) T { return div(pow(x, 65), pow(x, 65)) }, []float64{nan, nan}},
		{"more zeros above", func(x T) T { return div(pow(x, 3), tensor.Sin(x)) }, []float64{0, 0, 1, 0, 1. / 6}},
		{"no value at all", func(x T) T { return div(sub(x, x), sub(x, x)) }, []float64{nan, nan}},
		{"a root", func(x T) T { return tensor.Sqrt(sub(2, mul(2, tensor.Cos(x)))) }, []float64{0, 1, 0, -1. / 24}},
		{"a root of four zeros", func(x T) T { return tensor.Sqrt(mul(pow(x, 4), add(1, x))) }, []float64{0, 0, 1, 0.5, -0.125}},
		{"a cube root", func(x T) T { return tensor.Cbrt(mul(pow(x, 3), sub(x, 8))) }, []float64{0, -2, 1. / 12}},
		{"a third", func(x T) T { return pow(pow(tensor.Sin(x), 3), 1./3) }, []float64{0, 1, 0, -1. / 6}},
		{"three halves", func(x T) T { return pow(mul(x, x), 1.5) }, []float64{0, 0, 0, 1, 0}},
		{"a root under a quotient", func(x T) T { return div(x, tensor.Sqrt(mul(x, tensor.Sin(x)))) }, []float64{1, 0, 1. / 12}},
		{"half a power", func(x T) T { return tensor.Sqrt(pow(x, 3)) }, []float64{0, 0, inf, inf}},
		{"a simple zero", tensor.Sqrt, []float64{0, inf, inf}},
		{"a root of nothing", func(x T) T { return tensor.Sqrt(sub(x, x)) }, []float64{0, 0, 0, 0}},
		{"outside the domain", func(x T) T { return tensor.Sqrt(mul(x, tensor.Neg(x))) }, []float64{0, nan, nan}},
	} {
		coeffs := func(x T) T { return autodiff.Taylor(c.f, x, of(1.0), len(c.want)-1).Coeffs }
		equal(t, c.name, coeffs(of(0.0)), c.want)
		compiled := autodiff.Compile(coeffs)
		equal(t, c.name+", compiled elsewhere", compiled(of(0.9)), coeffs(of(0.9)))
		equal(t, c.name+", compiled", compiled(of(0.0)), c.want)
		rows := autodiff.TaylorBatch(c.f, vec(0.9, 0), of(1.0), len(c.want)-1).Coeffs
		equal(t, c.name+", in a batch", rows.Transpose().Index(1), c.want)
		both := autodiff.Taylor(c.f, vec(0.9, 0), vec(1, 1), len(c.want)-1).Coeffs
		equal(t, c.name+", as one element", both.Transpose().Index(1), c.want)
		near(t, c.name+", beside it", both.Transpose().Index(0), coeffs(of(0.9)), 1e-12)
	}
	equal(t, "the operators cancel nothing", autodiff.Laplacian(sinc)(of(0.0)), nan)
	equal(t, "complex", autodiff.Taylor(sinc, of(0i), of(1i), 2).Coeffs, []complex128{1, 0, 1. / 6})
}

func TestCancellingMakesNoWrongDerivative(t *testing.T) {
	byPoint := func(x T) T {
		return autodiff.Taylor(func(x T) T { return div(tensor.Expm1(x), x) }, x, of(1.0), 1).Coeffs.Index(0)
	}
	byShift := func(a T) T {
		return seriesAt(func(x T) T { return div(add(tensor.Sin(x), a), x) }, 0, 1).Coeffs.Index(0)
	}
	byScale := func(a T) T {
		return seriesAt(func(x T) T { return div(tensor.Sin(mul(a, x)), x) }, 0, 2).Coeffs.Index(2)
	}
	for _, mode := range []func(func(T) T) func(T) T{forward, reverse} {
		equal(t, "by the point", mode(byPoint)(of(0.0)), nan)
		equal(t, "by the zero", mode(byShift)(of(0.0)), nan)
		equal(t, "by a scale", mode(byScale)(of(2.0)), -2.0)
	}
}

// rightOrNaN fails for a coefficient that is off by more than a small share of the largest.
func rightOrNaN(t *testing.T, name string, got, want []float64) (right int) {
	t.Helper()
	largest := max(slices.Max(want), -slices.Min(want))
	for k, c := range got {
		if math.Abs(c-want[k]) <= 1e-5*largest {
			right++
		} else if !math.IsNaN(c) {
			t.Errorf("%s: coefficient %d is %g, want %g", name, k, c, want[k])
		}
	}
	return right
}

func TestCoefficientsMadeOfRoundingAreNaN(t *testing.T) {
	const order = 8
	for name, f := range map[string]func(T) T{
		"sinc":           sinc,
		"a product":      func(x T) T { return mul(tensor.Sin(x), tensor.Pow(x, -1)) },
		"a cosine":       func(x T) T { return div(sub(1, tensor.Cos(x)), mul(x, x)) },
		"two poles":      func(x T) T { return sub(div(1, tensor.Sin(x)), div(1, x)) },
		"a root":         func(x T) T { return tensor.Sqrt(mul(x, tensor.Sin(x))) },
		"an exponential": func(x T) T { return div(x, sub(tensor.Exp(x), 1)) },
		"a norm":         func(x T) T { return mul(tensor.Sin(x), vec(3, 4)).Norm() },
	} {
		// The truth is the series at 0, moved.
		smooth := map[string]func(T) T{
			"a product": sinc,
			"two poles": func(x T) T { return div(sub(x, tensor.Sin(x)), mul(x, tensor.Sin(x))) },
		}[name]
		if smooth == nil {
			smooth = f
		}
		atZero := seriesAt(smooth, 0, 30)
		for x := 0.7; x > 1e-13; x /= 3.3 {
			want := seriesAt(func(x T) T { return atZero.Eval(x) }, x, order).Coeffs.Float64s()
			if right := rightOrNaN(t, name, seriesAt(f, x, order).Coeffs.Float64s(), want); x > 0.5 && right <= order {
				t.Errorf("%s at %g: only %d coefficients are numbers", name, x, right)
			}
		}
	}
	pole := seriesAt(func(x T) T { return div(tensor.Cos(x), x) }, 1e-8, 3).Coeffs
	near(t, "a true pole", div(pole, vec(1e8, -1e16, 1e24, -1e32)), vec(1, 1, 1, 1), 1e-12)
}

func TestTheSeriesOfALargeDeterminantIsRightOrNaN(t *testing.T) {
	const n = 20
	i := tensor.Arange(n)
	noise := tensor.Rand(1).Normal(n, n)
	for name, a := range map[string]T{
		"Hilbert": div(1.0, add(add(i.Reshape(-1, 1), i), 1)),
		"scaled":  div(1e4, add(add(i.Reshape(-1, 1), i), 1)),
		"random":  noise.MatMul(noise.Transpose()),
	} {
		c := autodiff.Taylor(tensor.Det, a, tensor.Eye(n), n).Coeffs
		if last := c.At(n); math.Abs(last-1) > 1e-5 || (name == "random" && math.IsNaN(c.At(n/2))) {
			t.Errorf("%s: %v", name, c)
		}
	}
}

func TestPade(t *testing.T) {
	p, q := seriesAt(tensor.Tan, 0, 5).Pade(3, 2)
	equal(t, "tan above", p, vec(0, 1, 0, -1./15))
	equal(t, "tan below", q, vec(1, 0, -0.4))
	p, q = seriesAt(func(x T) T { return div(add(1, x), sub(1, mul(0.3, x))) }, 0, 6).Pade(3, 3)
	equal(t, "lower degrees above", p, vec(1, 1, 0, 0))
	equal(t, "lower degrees below", q, vec(1, -0.3, 0, 0))
	p, q = seriesAt(tensor.Exp, 0, 24).Pade(12, 12)
	near(t, "far out", div(autodiff.Series{Coeffs: p}.Eval(3), autodiff.Series{Coeffs: q}.Eval(3)), math.Exp(3), 1e-12)
	_, q = autodiff.Taylor(tensor.Exp, vec(0, 0), vec(1, 2), 2).Pade(1, 1)
	equal(t, "each element", q, [][]float64{{1, 1}, {-0.5, -1}})
	pole := func(a T) T {
		_, q := seriesAt(func(x T) T { return tensor.Exp(mul(a, x)) }, 0, 2).Pade(1, 1)
		return q.Index(1)
	}
	equal(t, "its derivative", reverse(pole)(of(3.0)), -0.5)
	refused(t, func() { seriesAt(tensor.Cos, 0, 2).Pade(1, 1) }, "no quotient")
	refused(t, func() { seriesAt(tensor.Cos, 0, 2).Pade(2, 1) }, "has order 2")
	refused(t, func() { seriesAt(tensor.Cos, 0, 2).Pade(-1, 1) }, "negative")
}

func TestInverse(t *testing.T) {
	equal(t, "Exp at 1", seriesAt(tensor.Exp, 1, 6).Inverse().Coeffs.Slice(0, 1, 7), seriesAt(tensor.Log, math.E, 6).Coeffs.Slice(0, 1, 7))
	equal(t, "Lambert's W", seriesAt(func(x T) T { return mul(x, tensor.Exp(x)) }, 0, 5).Inverse().Coeffs, vec(0, 1, -1, 1.5, -8./3, 125./24))
	equal(t, "each element", autodiff.Taylor(tensor.Expm1, vec(0, 0), vec(1, 2), 2).Inverse().Coeffs, [][]float64{{0, 0}, {1, 0.5}, {-0.5, -0.25}})
	equal(t, "its derivative", reverse(func(x T) T { return autodiff.Taylor(tensor.Exp, x, of(1.0), 1).Inverse().Coeffs.Index(1) })(of(0.0)), -1.0)
	got := seriesAt(tensor.Log1p, 0, 120).Inverse().Coeffs.Float64s()
	if right := rightOrNaN(t, "a high order", got, seriesAt(tensor.Expm1, 0, 120).Coeffs.Float64s()); right < 30 {
		t.Errorf("only %d coefficients are numbers", right)
	}
	refused(t, func() { seriesAt(tensor.Cos, 0, 4).Inverse() }, "first derivative is 0")
	refused(t, func() { seriesAt(tensor.Sin, 0, 0).Inverse() }, "no first derivative")
}

func TestAnEntireFunctionHasNoFiniteRadius(t *testing.T) {
	bumpy := func(x T) T { return tensor.Exp(tensor.Sin(x)) }
	for name, f := range map[string]func(T) T{
		"exp(sin x)":  bumpy,
		"its inverse": func(x T) T { return div(1, bumpy(x)) },
		"a tower":     func(x T) T { return tensor.Pow(2, tensor.Exp(x)) },
		"sin(sin x)³": func(x T) T { return tensor.Pow(tensor.Sin(tensor.Sin(x)), 3) },
	} {
		if r := seriesAt(f, 0, 10).Radius(); r != inf {
			t.Errorf("%s has the radius %g", name, r)
		}
	}
	for name, s := range map[string]autodiff.Series{
		"a quotient":         seriesAt(func(x T) T { return div(sub(bumpy(x), 1), x) }, 0, 10),
		"another":            seriesAt(func(x T) T { return div(tensor.Sin(tensor.Sin(x)), x) }, 0, 10),
		"a fast one":         seriesAt(func(x T) T { return div(tensor.Expm1(tensor.Expm1(x)), x) }, 0, 10),
		"one over Gamma":     seriesAt(func(x T) T { return div(1, tensor.Gamma(x)) }, 1, 10),
		"coefficients alone": {Coeffs: seriesAt(bumpy, 0, 40).Coeffs},
		"many of them":       {Coeffs: seriesAt(bumpy, 0, 150).Coeffs},
	} {
		if r := s.Radius(); r < inf {
			t.Errorf("%s has the radius %g", name, r)
		}
	}
}
