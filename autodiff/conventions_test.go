package autodiff_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func forward(f func(T) T) func(T) T {
	return func(x T) T { _, dy := autodiff.JVP(f, x, tensor.Ones(x.Shape()...)); return dy }
}

func reverse(f func(T) T) func(T) T { return autodiff.Grad(summed(f)) }

func with(f func(a, b any) T, b any) func(T) T  { return func(x T) T { return f(x, b) } }
func after(f func(a, b any) T, a any) func(T) T { return func(x T) T { return f(a, x) } }

func sameNumber(got, want float64) bool {
	return got == want || math.Abs(got/want-1) < 1e-13 || (math.IsNaN(got) && math.IsNaN(want))
}

// TestDerivativesAtTheEdges takes every mixture of the two modes, on a scalar and on a vector.
func TestDerivativesAtTheEdges(t *testing.T) {
	outside := []float64{nan, nan, nan, nan}
	nearOne := 1 - 0x1p-40
	guarded := func(x T) T { return tensor.Where(tensor.Less(x, 1), x, tensor.Sqrt(x)) }
	for _, c := range []struct {
		name string
		f    func(T) T
		x    float64
		want []float64 // the value, and the derivatives in order
	}{
		{"Abs", tensor.Abs, 0, []float64{0, 0, 0}},
		{"Sign", tensor.Sign, 0, []float64{0, 0}},
		{"Maximum at a tie", with(tensor.Maximum, 2), 2, []float64{2, 0.5, 0}},
		{"Minimum at a tie", after(tensor.Minimum, 2), 2, []float64{2, 0.5, 0}},
		{"Maximum with NaN", with(tensor.Maximum, nan), inf, []float64{nan, nan}},
		{"FMax with NaN", with(tensor.FMax, nan), 3, []float64{3, 1, 0}},
		{"FMin of NaN", func(x T) T { return tensor.FMin(tensor.Log(x), x) }, -3, []float64{-3, 1, 0}},
		{"Clamp inside", func(x T) T { return tensor.Clamp(x, 0, 2) }, 1, []float64{1, 1, 0}},
		{"Clamp on a bound", func(x T) T { return tensor.Clamp(x, 0, 2) }, 2, []float64{2, 0}},
		{"Clamp by lo on x", func(x T) T { return tensor.Clamp(1, x, 2) }, 1, []float64{1, 0}},
		{"Clamp by lo", func(x T) T { return tensor.Clamp(0, x, 2) }, 1, []float64{1, 1}},
		{"Clamp by hi below lo", func(x T) T { return tensor.Clamp(0, 2, x) }, 1, []float64{1, 1}},
		{"Where past NaN", guarded, -1, []float64{-1, 1, 0, 0}},
		{"Where past Inf", guarded, 0, []float64{0, 1, 0, 0}},
		{"Where taken", guarded, 4, []float64{2, 0.25, -1. / 32, 3. / 256}},
		{"Where twice", func(x T) T {
			s := tensor.Exp(tensor.Log(x))
			return add(tensor.Where(tensor.Greater(x, 0), s, x), tensor.Where(tensor.Less(x, 1), 0, mul(s, s)))
		}, -1, []float64{-1, 1, 0, 0}},
		{"Where through a cast", func(x T) T {
			return tensor.Where(tensor.Less(x, 0), x, tensor.Log(x).As(tensor.Float32))
		}, -1, []float64{-1, 1, 0}},
		{"a constant 0 after Inf", func(x T) T { return mul(0, tensor.Sqrt(x)) }, 0, []float64{0, 0, 0}},
		{"a constant 0 before Inf", func(x T) T { return add(x, tensor.Sqrt(mul(x, 0))) }, 2, []float64{2, 1, 0, 0}},
		{"a numerator of 0", func(x T) T { return tensor.Pow(div(0, x), div(x, 4)) }, 3, []float64{0, 0, 0, 0}},
		{"a product that is constant", func(x T) T { return tensor.Sqrt(mul(mul(0, x), x)) }, 2, []float64{0, 0, 0, 0}},
		{"a constant arm as a factor", func(x T) T { return tensor.Sqrt(mul(x, tensor.Minimum(x, 0))) }, 2, []float64{0, 0, 0, 0}},
		{"0·Inf", func(x T) T { return mul(0, tensor.Log(x)) }, 0, []float64{nan, nan}},
		{"a varied 0", func(x T) T { return mul(x, tensor.Sqrt(x)) }, 0, []float64{0, nan}},
		{"a rounded 0", func(x T) T { return mul(tensor.Floor(x), tensor.Sqrt(x)) }, 0, []float64{0, nan}},
		{"a constant arm", func(x T) T { return tensor.Sqrt(tensor.Where(tensor.Less(x, 0), 0, x)) }, -1, []float64{0, 0, 0, 0}},
		{"a constant winner", func(x T) T { return tensor.Sqrt(tensor.Maximum(x, 0)) }, -1, []float64{0, 0, 0, 0}},
		{"a loser", func(x T) T { return tensor.Maximum(tensor.Sqrt(mul(x, x)), 1e-6) }, 0, []float64{1e-6, 0, 0, 0}},
		{"a loser of Min", func(x T) T { return tensor.Minimum(div(1, x), add(x, 1)) }, 0, []float64{1, 1, 0, 0}},
		{"a loser of Clamp", func(x T) T { return tensor.Clamp(tensor.Log(x), -9, 9) }, 0, []float64{-9, 0, 0}},
		{"a constant bound", func(x T) T { return tensor.Acos(tensor.Clamp(x, -1, 1)) }, 1.5, []float64{0, 0, 0}},
		{"Sqrt of -0", func(x T) T { return tensor.Sqrt(tensor.Neg(x)) }, 0, []float64{0, -inf}},
		{"Log of -0", func(x T) T { return tensor.Log(tensor.Neg(x)) }, 0, []float64{-inf, -inf}},
		{"Erfcinv in its tail", tensor.Erfcinv, 1e-20, []float64{6.601580622355143}},
		{"Erfcinv of the least number", tensor.Erfcinv, 5e-324, []float64{27.213293210812949}},
		{"x-x", func(x T) T { return mul(x, sub(x, x)) }, inf, []float64{nan, nan}},
		{"Floor never computed", func(x T) T { return tensor.Sqrt(tensor.Floor(x)) }, 0.5, []float64{0, 0, 0}},
		{"a comparison", func(x T) T { return tensor.Log(tensor.Less(x, 0)) }, 1, []float64{-inf, 0, 0}},
		{"Mod in x", with(tensor.Mod, 2), -7, []float64{-1, 1, 0}},
		{"Mod in y", after(tensor.Mod, 7.0), 2, []float64{1, -3, 0}},
		{"Mod with a rounded quotient", after(tensor.Mod, 1.0), 0.1, []float64{math.Mod(1, 0.1), -9}},
		{"Mod by zero in x", with(tensor.Mod, 0), 1, outside},
		{"Mod by zero in y", after(tensor.Mod, 1.0), 0, outside},
		{"Pow 0", with(tensor.Pow, 0), 0, []float64{1, 0, 0}},
		{"Pow 1", with(tensor.Pow, 1), 0, []float64{0, 1, 0, 0}},
		{"Pow 2", with(tensor.Pow, 2), 0, []float64{0, 0, 2, 0}},
		{"Pow 3", with(tensor.Pow, 3), -2, []float64{-8, 12, -12, 6, 0}},
		{"Pow 2.5", with(tensor.Pow, 2.5), 0, []float64{0, 0, 0, inf}},
		{"Pow of a negative base", with(tensor.Pow, 0.5), -2, outside},
		{"Pow of 0", after(tensor.Pow, 0.0), 1, []float64{0, 0, 0}},
		{"Log", tensor.Log, -2, outside},
		{"Log2", tensor.Log2, -2, outside},
		{"Log10", tensor.Log10, -2, outside},
		{"Log1p", tensor.Log1p, -2, outside},
		{"Sqrt", tensor.Sqrt, -2, outside},
		{"Rsqrt", tensor.Rsqrt, -2, outside},
		{"Acosh", tensor.Acosh, 0.5, outside},
		{"Acosh far", tensor.Acosh, -2, outside},
		{"Atanh", tensor.Atanh, 1.5, outside},
		{"Asin", tensor.Asin, 1.5, outside},
		{"Acos", tensor.Acos, -1.5, outside},
		{"Erfinv", tensor.Erfinv, 2, outside},
		{"Gamma at a pole", tensor.Gamma, -1, outside},
		{"Acosh on the edge", tensor.Acosh, 1, []float64{0, inf}},
		{"Atanh on the edge", tensor.Atanh, -1, []float64{-inf, inf}},
		{"Log on the edge", tensor.Log, 0, []float64{-inf, inf}},
		{"Log1p on the edge", tensor.Log1p, -1, []float64{-inf, inf}},
		{"Sqrt on the edge", tensor.Sqrt, 0, []float64{0, inf}},
		{"Hypot at the origin", with(tensor.Hypot, 0), 0, []float64{0, 0}},
		{"Hypot of huge numbers", with(tensor.Hypot, 4e200), 3e200, []float64{5e200, 0.6, 0.128e-200}},
		{"Hypot of Inf", with(tensor.Hypot, inf), 1, []float64{inf, nan}},
		{"Tanh in its tail", tensor.Tanh, 20, []float64{1, 4 * math.Exp(-40), -8 * math.Exp(-40)}},
		{"Sigmoid in its tail", tensor.Sigmoid, 40, []float64{1, math.Exp(-40), -math.Exp(-40)}},
		{"Softplus in its tail", tensor.Softplus, -700, []float64{math.Exp(-700), math.Exp(-700)}},
		{"Expm1 in its tail", tensor.Expm1, -40, []float64{-1, math.Exp(-40)}},
		{"Atanh near 1", tensor.Atanh, nearOne, []float64{math.Atanh(nearOne), 1 / (0x1p-40 * (1 + nearOne))}},
		{"Asinh far out", tensor.Asinh, 1e200, []float64{math.Asinh(1e200), 1e-200, 0}},
		{"Atan far out", tensor.Atan, 1e50, []float64{math.Pi / 2, 1e-100, -2e-150}},
		{"Atan2 far out", with(tensor.Atan2, 1e200), 1e200, []float64{math.Pi / 4, 0.5e-200}},
		{"a quotient of huge numbers", after(div, 1e300), 1e200, []float64{1e100, -1e-100}},
		{"Exp near overflow", tensor.Exp, 709.5, []float64{1.3549863193146328e308, 1.3549863193146328e308}},
	} {
		forms := map[string]func(T) T{"": c.f}
		for order, want := range c.want {
			next := map[string]func(T) T{}
			for modes, f := range forms {
				for _, x := range []T{of(c.x), vec(c.x, c.x)} {
					if got := f(x).Float64s()[0]; !sameNumber(got, want) {
						t.Errorf("%s at %v: derivative %d by%s is %v, want %v", c.name, x, order, modes, got, want)
					}
				}
				next[modes+" forward"], next[modes+" reverse"] = forward(f), reverse(f)
			}
			forms = next
		}
	}
}

func TestAQuotientOfHugeNumbersHasASecondDerivative(t *testing.T) {
	f, x := after(div, 1e300), of(1e200)
	equal(t, "by HVP", mul(autodiff.HVP(f, x, of(1.0)), 1e300), 2.0)
	equal(t, "by Grad twice", mul(reverse(reverse(f))(x), 1e300), 2.0)
}

func TestWhereMasksThroughMoves(t *testing.T) {
	x, taken := vec(-1, 4), of([]bool{false, true})
	for name, f := range map[string]func(T) T{
		"broadcast": func(x T) T { return tensor.Where(taken.Broadcast(2, 2), tensor.Sqrt(x), 0).Mean(0) },
		"transpose": func(x T) T { return tensor.Where(taken, tensor.Sqrt(x).Reshape(2, 1).Transpose(), 0) },
		"sum":       func(x T) T { return tensor.Where(taken, tensor.Sqrt(x).Reshape(2, 1).Sum(1), 0) },
		"reverse":   func(x T) T { return tensor.Where(taken.Reverse(), tensor.Sqrt(x).Reverse(), 0) },
		"index": func(x T) T {
			s := tensor.Sqrt(x)
			return tensor.Where(taken, tensor.Stack(0, s.Index(0), s.Index(1)), 0)
		},
		"one condition": func(x T) T {
			s := tensor.Sqrt(x)
			return tensor.Where(tensor.Greater(x.Min(), 0), s.MatMul(s), tensor.Sqrt(x.Index(1)))
		},
	} {
		equal(t, name, reverse(f)(x), vec(0, 0.25))
	}
}

func TestTiesInReductionsShareEvenly(t *testing.T) {
	equal(t, "Max", reverse(func(x T) T { return x.Max() })(vec(4, 1, 4)), vec(0.5, 0, 0.5))
	equal(t, "Min", reverse(func(x T) T { return x.Min(0, 1) })(of([][]float64{{1, 1}, {2, 1}})), [][]float64{{1. / 3, 1. / 3}, {0, 1. / 3}})
	equal(t, "Max with NaN", reverse(func(x T) T { return x.Max() })(vec(4, nan)), vec(nan, nan))
}

func TestProductsWithZerosAreExact(t *testing.T) {
	prod := func(x T) T { return x.Prod() }
	equal(t, "the gradient", autodiff.Grad(prod)(vec(2, 3, 0)), vec(0, 0, 6))
	third := autodiff.Jacobian(autodiff.Hessian(prod))(vec(0, 5, 0, 0, 7))
	equal(t, "a third derivative", third.Index(0, 2), vec(0, 0, 0, 35, 0))
}

func TestComplexConventions(t *testing.T) {
	z := of([]complex128{3 + 4i, 0})
	equal(t, "the gradient of Abs", reverse(tensor.Abs)(z), []complex128{0.6 + 0.8i, 0})
	_, turn := autodiff.JVP(tensor.Sign, z, of([]complex128{-4 + 3i, 1}))
	equal(t, "the derivative of Sign", turn, []complex128{-0.8 + 0.6i, 0})
	_, pull := autodiff.VJP(with(mul, 2+3i), of(1.0))
	equal(t, "the cotangent of a real input", pull(of(1+1i)), 5.0)
	refused(t, func() { autodiff.Grad(tensor.Exp)(of(1i)) }, "real scalar", "complex128")
	refused(t, func() { autodiff.Jacobian(tensor.Abs)(z) }, "complex")
	equal(t, "a complex Jacobian", autodiff.Jacobian(func(x T) T { return mul(x, 1i).Sum() })(vec(1, 2)), []complex128{1i, 1i})
}

func TestNormAndLogSumExpAtTheirEdges(t *testing.T) {
	norm := autodiff.Grad(func(x T) T { return x.Norm() })
	for _, scale := range []float64{1, 1e200, 1e-200} {
		equal(t, fmt.Sprint("the gradient of Norm at scale ", scale), norm(vec(3*scale, 4*scale)), vec(0.6, 0.8))
	}
	equal(t, "the gradient of Norm at the origin", norm(vec(0, 0)), vec(0, 0))
	equal(t, "the gradient of LogSumExp", reverse(func(x T) T { return tensor.LogSumExp(x) })(vec(1000, 1000, -inf)), vec(0.5, 0.5, 0))
}

func TestDetAtSingularMatrices(t *testing.T) {
	equal(t, "rank 1", autodiff.Grad(tensor.Det)(of([][]float64{{1, 2}, {2, 4}})), [][]float64{{4, -2}, {-2, 1}})
	equal(t, "rank 0", autodiff.Hessian(tensor.Det)(tensor.Zeros(2, 2)).Reshape(4, 4),
		[][]float64{{0, 0, 0, 1}, {0, 0, -1, 0}, {0, -1, 0, 0}, {1, 0, 0, 0}})
	along := func(s T) T { return tensor.Det(mul(s, tensor.Eye(3))) }
	equal(t, "the third derivative of s³", reverse(forward(reverse(along)))(of(0.0)), 6.0)
}

func TestEigenvaluesHaveADerivativeWhereVectorsDoNot(t *testing.T) {
	equal(t, "eigenvalues", reverse(func(a T) T { w, _ := tensor.Eigh(a); return w })(tensor.Eye(3)), tensor.Eye(3))
	equal(t, "singular values", reverse(func(a T) T { _, s, _ := tensor.SVD(a); return s })(tensor.Eye(3)), tensor.Eye(3))
}

func TestRepeatedEigenvaluesGiveNoWrongNumber(t *testing.T) {
	// Rounding parts the two eigenvalues of 1 by about 1e-16.
	q, _ := tensor.QR(tensor.Rand(1).Normal(3, 3))
	a, v := mul(q, vec(1, 1, 3)).MatMul(q.Transpose()), tensor.Rand(2).Normal(3, 3)
	top := q.Slice(1, 2, 3).MatMul(q.Slice(1, 2, 3).Transpose())
	for name, factor := range map[string]func(T) (values, vectors T){
		"Eigh": tensor.Eigh,
		"SVD": func(a T) (_, _ T) {
			u, s, _ := tensor.SVD(add(a, a.Transpose()))
			return div(s, 2).Reverse(), u.Reverse(1)
		},
	} {
		values := func(a T) T { w, _ := factor(a); return w }
		squares := func(a T) T { return values(a).SumSquares() }
		near(t, name+": a gradient", autodiff.Grad(squares)(a), mul(2, a), 1e-13)
		near(t, name+": a tie", autodiff.Grad(func(a T) T { return values(a).Index(0) })(a), div(sub(tensor.Eye(3), top), 2), 1e-13)
		along := func(a T) T { _, u := factor(a); return u.Slice(1, 2, 3).Sum(0).SumSquares() }
		near(t, name+": the vector that is apart", mul(autodiff.Grad(along)(a), v).Sum(), div(sub(along(add(a, mul(1e-6, v))), along(sub(a, mul(1e-6, v)))), 2e-6), 1e-7)
		for what, got := range map[string]T{
			"a second derivative": autodiff.HVP(squares, a, v),
			"a series":            autodiff.Taylor(values, a, v, 1).Coeffs.Index(1),
			"a function of a":     autodiff.Grad(func(a T) T { w, u := factor(a); return mul(mul(u, tensor.Exp(w)).MatMul(u.Transpose()), v).Sum() })(a),
		} {
			if size := got.Norm().Float64(); size < inf {
				t.Errorf("%s: %s is %v, though it cannot be computed this way", name, what, got)
			}
		}
	}
}

func TestComplexDerivativesStayOnTheirSideOfACut(t *testing.T) {
	for name, f := range map[string]func(T) T{
		"Asin": tensor.Asin, "Acos": tensor.Acos, "Atan": tensor.Atan, "Asinh": tensor.Asinh, "Acosh": tensor.Acosh, "Atanh": tensor.Atanh,
		"Sqrt": tensor.Sqrt, "Rsqrt": tensor.Rsqrt, "Log1p": tensor.Log1p,
	} {
		for _, z := range []complex128{2, 0.5, 2i, 0.5i, 2 + 3i} {
			for _, signs := range [][2]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
				along := func(s float64) T { return of(complex(s*signs[0]*real(z), s*signs[1]*imag(z))) }
				_, got := autodiff.JVP(f, along(1), along(1))
				near(t, fmt.Sprint(name, " at ", along(1)), got, div(sub(f(along(1+1e-6)), f(along(1-1e-6))), 2e-6), 1e-8)
			}
		}
	}
}
