package autodiff_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/oracletest"
	"github.com/nabla-go/nabla/tensor"
)

var ofPair = oracletest.OfPair

// inEveryMode checks each coefficient, to a relative tolerance, of a series that is taken alone, in a batch and compiled.
func inEveryMode(t *testing.T, name string, f func(T) T, x, v T, tolerance float64, want ...float64) {
	t.Helper()
	order := len(want) - 1
	series := func(p pair) T { return autodiff.Taylor(f, p.A, p.B, order).Coeffs }
	compiled, elsewhere := autodiff.Compile(series), add(tensor.Abs(x), 0.25)
	compiled(pair{elsewhere, v})
	compiled(pair{x, v})
	for mode, coeffs := range map[string]T{
		"alone":    series(pair{x, v}),
		"batched":  autodiff.TaylorBatch(f, tensor.Stack(0, elsewhere, x), v, order).Coeffs.Slice(1, 1, 2),
		"compiled": compiled(pair{x, v}),
	} {
		for k, got := range coeffs.Float64s() {
			if !sameNumber(got, want[k]) && !(math.Abs(got/want[k]-1) <= tolerance) && !(want[k] == 0 && math.Abs(got) <= tolerance*1e-3) {
				t.Errorf("%s at %v along %v, %s: got %v, want %v", name, x, v, mode, coeffs.Float64s(), want)
				break
			}
		}
	}
}

func TestOperationsAgreeWithJAX(t *testing.T) { oracletest.Setting{}.Operations(t) }

func TestSeriesAgreeWithMpmath(t *testing.T) {
	for _, r := range oracletest.AllSeries(t) {
		inEveryMode(t, r.Func, r.Apply, of(r.X), of(r.V), 1e-9, r.Coeffs...)
	}
}

func TestSeriesAtTheEdges(t *testing.T) {
	outside := []float64{nan, nan, nan, nan, nan}
	square := func(x T) T { return mul(x, x) }
	then := func(f, g func(T) T) func(T) T { return func(x T) T { return g(f(x)) } }
	pow, hypot, pi := ofPair(tensor.Pow), ofPair(tensor.Hypot), math.Pi
	for _, c := range []struct {
		name string
		f    func(T) T
		x, v any
		want []float64
	}{
		{"Log", tensor.Log, -2., 1., outside},
		{"Log standing still", tensor.Log, -2., 0., outside},
		{"Log1p", tensor.Log1p, -2., 1., outside},
		{"Sqrt", tensor.Sqrt, -2., 1., outside},
		{"Rsqrt", tensor.Rsqrt, -2., 1., outside},
		{"Acosh", tensor.Acosh, 0.5, 1., outside},
		{"Acosh far", tensor.Acosh, -2., 1., outside},
		{"Atanh", tensor.Atanh, 1.5, 1., outside},
		{"Asin", tensor.Asin, 1.5, 1., outside},
		{"Gamma at a pole", tensor.Gamma, -1., 1., outside},
		{"Pow of a negative base", with(tensor.Pow, 0.5), -2., 1., outside},
		{"Mod by zero", with(tensor.Mod, 0), 1., 1., outside},
		{"Mod", ofPair(tensor.Mod), vec(7, 2), vec(1, 1), []float64{1, -2, 0, 0}},
		{"Round", tensor.Round, 2.5, 1., []float64{3, 0, 0}},
		{"Log on the edge", tensor.Log, 0., 1., []float64{-inf, inf}},
		{"Sqrt at 0", tensor.Sqrt, 0., 1., []float64{0, inf, inf, inf, inf}},
		{"Sqrt at -0", tensor.Sqrt, math.Copysign(0, -1), 1., []float64{0, inf, inf}},
		{"Abs ahead", tensor.Abs, 0., -2., []float64{0, 2, 0}},
		{"Abs by a later term", func(x T) T { return tensor.Abs(sub(tensor.Sin(x), x)) }, 0., 1., []float64{0, 0, 0, 1. / 6, 0, -1. / 120}},
		{"Abs of a complex zero", func(x T) T { return tensor.Abs(mul(square(x), 3+4i)) }, 0., 1., []float64{0, 0, 5, 0}},
		{"Copysign", func(x T) T { return tensor.Copysign(square(x), x) }, 0., -1., []float64{0, 0, -1, 0}},
		{"Maximum", with(tensor.Maximum, 0), 0., 1., []float64{0, 1, 0}},
		{"Maximum behind", with(tensor.Maximum, 0), 0., -1., []float64{0, 0, 0}},
		{"Minimum by a later term", func(x T) T { return tensor.Minimum(x, tensor.Sin(x)) }, 0., 1., []float64{0, 1, 0, -1. / 6}},
		{"Maximum with NaN", then(tensor.Log, with(tensor.Maximum, 0)), -1., 1., outside},
		{"Clamp leaving a bound", func(x T) T { return tensor.Clamp(x, 0, 1) }, 1., -1., []float64{1, -1, 0}},
		{"Max", func(x T) T { return tensor.Stack(0, tensor.Sin(x), x, square(x), sub(x, 1)).Max() }, 0., 1., []float64{0, 1, 0, 0}},
		{"Min", func(x T) T { return tensor.Stack(0, x, tensor.Sin(x)).Min() }, 0., 1., []float64{0, 1, 0, -1. / 6}},
		{"Max with NaN", func(x T) T { return x.Max() }, vec(1, nan), vec(1, 1), outside},
		{"Where past NaN", func(x T) T { return tensor.Where(tensor.Less(x, 1), x, tensor.Sqrt(x)) }, -1., 1., []float64{-1, 1, 0, 0}},
		{"Prod with zeros", func(x T) T { return x.Prod() }, vec(0, 0, 2), vec(1, 1, 1), []float64{0, 0, 2, 1, 0}},
		{"Hypot at the origin", hypot, vec(0, 0), vec(-3, 4), []float64{0, 5, 0, 0}},
		{"Hypot at rest", hypot, vec(0, 0), vec(0, 0), []float64{0, 0, 0, 0}},
		{"Hypot by later terms", func(x T) T { return tensor.Hypot(square(x), mul(x, square(x))) }, 0., 1., []float64{0, 0, 1, 0, 0.5, 0, -0.125}},
		{"Hypot of Inf", with(tensor.Hypot, inf), 1., 1., []float64{inf, nan, nan}},
		{"Hypot of tiny numbers", hypot, vec(3e-200, 4e-200), vec(1, 0), []float64{5e-200, 0.6, 0.064e200}},
		{"Hypot nearly flat", with(tensor.Hypot, 1), 1e8, 1., []float64{1e8, 1, 0.5e-24, -0.5e-32}},
		{"Norm at the origin", func(x T) T { return x.Norm() }, vec(0, 0, 0), vec(1, -2, 2), []float64{0, 3, 0}},
		{"Norm of a row at the origin", func(x T) T { return x.Norm(1).Sum() }, [][]float64{{0, 0}, {3, 4}}, [][]float64{{3, 4}, {1, 0}}, []float64{5, 5.6, 0.064}},
		{"Pow 0", with(tensor.Pow, 0), 0., 1., []float64{1, 0, 0}},
		{"Pow 2.5 at 0", with(tensor.Pow, 2.5), 0., 1., []float64{0, 0, 0, inf, -inf}},
		{"Pow 1.25 of a square", then(square, with(tensor.Pow, 1.25)), 0., 1., []float64{0, 0, 0}},
		{"Pow 1000 at 0", with(tensor.Pow, 1000), 0., 1., []float64{0, 0, 0}},
		{"Pow -2 of a negative base", with(tensor.Pow, -2), -1., 1., []float64{1, 2, 3, 4}},
		{"Pow 2 of almost 0", then(tensor.Sin, with(tensor.Pow, 2)), pi, 1., []float64{math.Pow(math.Sin(pi), 2), -2 * math.Sin(pi), 1, 4. / 3 * math.Sin(pi), -1. / 3}},
		{"Pow that underflows", with(tensor.Pow, 2.5), 1e-200, 1., []float64{0, 2.5e-300, 1.875e-100, 0.3125e100}},
		{"Pow that overflows", with(tensor.Pow, 2.5), 1e200, 1., []float64{inf, 2.5e300, 1.875e100, 0.3125e-100}},
		{"Pow with a still exponent", pow, vec(1e-200, 2), vec(1, 0), []float64{0, 2e-200, 1, 0}},
		{"Pow of a negative base to a moving exponent", pow, vec(-2, 3), vec(0, 1), []float64{-8, nan, nan}},
		{"Pow of 0", after(tensor.Pow, 0.0), 0.5, 1., []float64{0, 0, 0, 0}},
		{"the derivative of Pow 0", forward(with(tensor.Pow, 0)), 0., 1., []float64{0, 0, 0}},
		{"Atan2 far out", ofPair(tensor.Atan2), vec(1e200, 1e200), vec(1e200, 0), []float64{pi / 4, 0.5, -0.25}},
		{"Asinh far out", tensor.Asinh, 1e200, 1e200, []float64{math.Asinh(1e200), 1, -0.5}},
		{"a quotient of huge numbers", after(div, 1e300), 1e200, 1., []float64{1e100, -1e-100, 1e-300}},
		{"Sigmoid in its tail", tensor.Sigmoid, 40., 1., []float64{1, math.Exp(-40), -math.Exp(-40) / 2, math.Exp(-40) / 6}},
	} {
		inEveryMode(t, c.name, c.f, of(c.x), of(c.v), 1e-12, c.want...)
	}
}

func TestHighOrders(t *testing.T) {
	last := func(f func(T) T, x, v float64, order int) T {
		return autodiff.Taylor(f, of(x), of(v), order).Coeffs.Index(order)
	}
	near(t, "Log", mul(last(tensor.Log, 1, 1, 2000), -2000), 1.0, 1e-12)
	near(t, "Lgamma", mul(last(tensor.Lgamma, 1, 1, 200), 200), 1.0, 1e-12)
	near(t, "Lgamma of a negative number", mul(last(tensor.Lgamma, -0.5, 0.5, 200), 100), 1.0, 1e-12)
	near(t, "Gamma", last(tensor.Gamma, 1, 1, 200), 1.0, 1e-12)
	near(t, "Tan", mul(last(tensor.Tan, 0, math.Pi/2, 201), math.Pi/4), 1.0, 1e-12)
	near(t, "Partial", autodiff.Partial(tensor.Exp, of(1.0), 1000), math.E, 1e-12)
	refused(t, func() { last(tensor.Exp, 0, 1, -1) }, "Taylor", "order", "-1")
	refused(t, func() { last(tensor.Exp, 0, 1, 2001) }, "2000", "2001")
	equal(t, "order 0", autodiff.Taylor(tensor.Exp, of(0.0), of(1.0), 0).Coeffs, vec(1))
}

func TestTaylorNestsWithGrad(t *testing.T) {
	for name, f := range map[string]func(T) T{
		"Pow at 0":    with(tensor.Pow, 4),
		"Pow of Pow":  func(x T) T { return tensor.Pow(add(2, tensor.Sin(x)), add(2, x)) },
		"Gamma":       func(x T) T { return tensor.Gamma(tensor.Exp(x)) },
		"Hypot":       func(x T) T { return tensor.Hypot(tensor.Tan(x), tensor.Exp(x)) },
		"a rule":      func(x T) T { return cube(tensor.Cos(x)) },
		"a Where":     func(x T) T { return tensor.Where(tensor.Less(x, 1), tensor.Exp(x), tensor.Sqrt(sub(x, 1))) },
		"determinant": func(x T) T { return tensor.Det(add(mul(tensor.Sin(x), stiff(tensor.Eye(3))), tensor.Ones(3, 3))) },
	} {
		x, one := of(0.0), of(1.0)
		want := mul(autodiff.Taylor(f, x, one, 4).Coeffs.Slice(0, 1, 5), vec(1, 2, 3, 4))
		series := func(x T) T { return autodiff.Taylor(f, x, one, 3).Coeffs }
		near(t, name+": Taylor of Grad", autodiff.Taylor(autodiff.Grad(f), x, one, 3).Coeffs, want, 1e-13)
		near(t, name+": forward over Taylor", autodiff.Jacobian(series)(x), want, 1e-13)
		near(t, name+": reverse over Taylor", reverse(series)(x), want.Sum(), 1e-13)
		near(t, name+": Taylor of Taylor", autodiff.Taylor(series, x, one, 1).Coeffs.Index(1), want, 1e-13)
	}
	// The second coefficient of (1 + t)^p is p(p-1)/2, also where p is whole.
	inExponent := reverse(func(p T) T { return autodiff.Taylor(with(tensor.Pow, p), of(1.0), of(1.0), 2).Coeffs.Index(2) })
	equal(t, "in a whole exponent", of([]T{inExponent(of(2.0)), autodiff.Batch(inExponent)(vec(3)).Index(0)}), vec(1.5, 2.5))
}

func TestRandomCompositionsHaveTheSeriesOfTheirDerivatives(t *testing.T) {
	eachComposition(t, 60, func(t *testing.T, f func(pair) T, g *tensor.Generator) {
		x, v := pair{g.Normal(3, 3), g.Normal(3, 3)}, pair{g.Normal(3, 3), g.Normal(3, 3)}
		coeffs, along := autodiff.Taylor(f, x, v, 3).Derivatives(), func(s T) T { return f(pair{add(x.A, mul(s, v.A)), add(x.B, mul(s, v.B))}) }
		for k := range 4 {
			near(t, fmt.Sprint("derivative ", k), coeffs.Index(k), along(of(0.0)), 1e-9)
			along = forward(along)
		}
		loss := func(x T) T { return f(pair{x.Index(0), x.Index(1)}).SumSquares() }
		diagonal := tensor.Diagonal(autodiff.Hessian(loss)(x.stacked()).Reshape(18, 18))
		near(t, "HessianDiagonal", autodiff.HessianDiagonal(loss)(x.stacked()).Reshape(18), diagonal, 1e-10)
		rows := tensor.Stack(0, v.stacked(), x.stacked())
		near(t, "Batch of Laplacian", autodiff.Batch(autodiff.Laplacian(loss))(rows).Index(1), diagonal.Sum(), 1e-9)
		near(t, "TaylorBatch", autodiff.TaylorBatch(loss, rows, v.stacked(), 3).Coeffs.Transpose().Index(1), autodiff.Taylor(loss, x.stacked(), v.stacked(), 3).Coeffs, 1e-10)
	})
}

// TestTheSeriesOfDet uses that Det(q·(d + t·I)·qᵀ) is the product of the d[i] + t.
func TestTheSeriesOfDet(t *testing.T) {
	for _, n := range []int{1, 2, 3, 5, 12, 16} {
		q, _ := tensor.QR(tensor.Rand(1).Normal(n, n))
		for _, small := range []float64{1, 1e-9, 0} {
			d := tensor.Where(tensor.Less(tensor.Arange(n), 3), small, tensor.Linspace(1, 2, n))
			a, name := mul(q, d).MatMul(q.Transpose()), fmt.Sprint("size ", n, " with ", small)
			want := autodiff.Taylor(func(d T) T { return d.Prod() }, d, tensor.Ones(n), n+4).Coeffs
			near(t, name, autodiff.Taylor(tensor.Det, a, tensor.Eye(n), n+4).Coeffs, want, 1e-12)
			slope := func(a T) T { return tensor.Diagonal(autodiff.Grad(tensor.Det)(a)).Sum() }
			near(t, name+", its gradient", autodiff.Taylor(slope, a, tensor.Eye(n), 3).Coeffs, mul(want.Slice(0, 1, 5), vec(1, 2, 3, 4)), 1e-12)
		}
	}
	equal(t, "whole numbers", autodiff.Taylor(tensor.Det, of([][]float64{{1, 2}, {2, 4}}), tensor.Eye(2), 3).Coeffs, vec(0, 5, 1, 0))
	equal(t, "no rows", autodiff.Taylor(tensor.Det, tensor.Zeros(0, 0), tensor.Zeros(0, 0), 1).Coeffs, vec(1, 0))
	refused(t, func() { autodiff.Taylor(tensor.Det, tensor.Zeros(13, 13), tensor.Eye(13), 1) }, "series of Det", "rank")
}

func TestRulesThatCallEachOtherGoToAnyOrder(t *testing.T) {
	type bessel struct {
		n int
		x T
	}
	var j func(bessel) T
	calls := 0
	j = autodiff.Custom(func(b bessel) T { calls++; return of(math.Jn(b.n, b.x.Float64())) }, func(b bessel, _ T, v bessel) T {
		return mul(sub(j(bessel{b.n - 1, b.x}), j(bessel{b.n + 1, b.x})), div(v.x, 2))
	})
	series := autodiff.Taylor(func(x T) T { return j(bessel{0, x}) }, of(1.0), of(1.0), 60)
	if near(t, "J0(6)", series.Eval(5), math.J0(6), 1e-13); calls > 1000 {
		t.Errorf("the function was called %d times for order 60", calls)
	}

	var fresh func(n int) func(T) T
	fresh = func(n int) func(T) T {
		return autodiff.Custom(func(x T) T { return of(math.Jn(n, x.Float64())) }, func(x, _, v T) T {
			return mul(sub(fresh(n-1)(x), fresh(n+1)(x)), div(v, 2))
		})
	}
	near(t, "by new functions", autodiff.Taylor(fresh(0), of(1.0), of(1.0), 6).Coeffs, series.Coeffs.Slice(0, 0, 7), 1e-14)
	refused(t, func() { autodiff.Taylor(fresh(0), of(1.0), of(1.0), 60) }, "custom functions", "once")
}

func TestTaylorBatchShapes(t *testing.T) {
	xs := tensor.Ones(5, 2)
	equal(t, "a vector function", autodiff.TaylorBatch(tensor.Exp, tensor.Zeros(2), xs, 1).Coeffs, tensor.Ones(2, 5, 2))
	equal(t, "no rows", autodiff.TaylorBatch(tensor.Exp, tensor.Zeros(0, 2), tensor.Zeros(0, 2), 3).Coeffs, tensor.Zeros(4, 0, 2))
	equal(t, "float32", autodiff.TaylorBatch(tensor.Exp, of([]float32{0}), vec(2), 2).Coeffs, [][]float32{{1}, {2}, {2}})
	equal(t, "a constant", autodiff.TaylorBatch(tensor.Floor, vec(1.5), vec(1), 1).Coeffs, [][]float64{{1}, {0}})
	refused(t, func() { autodiff.TaylorBatch(tensor.Exp, xs, tensor.Ones(5), 1) }, "TaylorBatch", "[5 2]", "[5]")
	refused(t, func() { autodiff.TaylorBatch(tensor.Exp, of(1.0), of(1.0), 1) }, "no rows")
	refused(t, func() { autodiff.TaylorBatch(tensor.Exp, tensor.Arange(2), vec(1, 1), 1) }, "int64")
	refused(t, func() { autodiff.TaylorBatch(tensor.Exp, vec(1), of(1i), 1) }, "complex128")
	refused(t, func() { autodiff.Taylor(tensor.Exp, vec(1, 2), vec(1), 1) }, "v has shape [1]")
}

func TestATaylorProgramGrowsAsTheOrder(t *testing.T) {
	lines := func(order int) int {
		f := func(x T) T { return div(tensor.Exp(tensor.Sin(x)), tensor.Sqrt(x)) }
		return strings.Count(autodiff.Trace(func(x T) T { return autodiff.Taylor(f, x, x, order).Coeffs }, of(1.0)).String(), "\n")
	}
	if small, large := lines(50), lines(100); large > 2*small+10 {
		t.Errorf("order 50 takes %d operations, and order 100 takes %d", small, large)
	}
}
