package autodiff_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func TestDerivativesOfASeries(t *testing.T) {
	derivatives := func(f func(T) T, x T, order int) T {
		return autodiff.Taylor(f, x, tensor.Full(1.0, x.Shape()...), order).Derivatives()
	}
	exp := derivatives(tensor.Exp, of(0.0), 200)
	near(t, "Exp", exp.Slice(0, 0, 171), tensor.Ones(171), 1e-13)
	equal(t, "past underflow", exp.Slice(0, 171, 201), tensor.Full(nan, 30))
	equal(t, "a polynomial", derivatives(with(tensor.Pow, 3), of(1.0), 200), tensor.Pad(vec(1, 3, 6, 6), nil, []int{197}, nil))
	near(t, "where k! overflows", autodiff.Taylor(tensor.Exp, of(0.0), of(10.0), 200).Derivatives().Index(200), 1e200, 1e-12)
	equal(t, "complex", derivatives(func(x T) T { return tensor.Exp(mul(x, 1i)) }, of(0.0), 3), []complex128{1, 1i, -1, -1i})
	equal(t, "float32", derivatives(tensor.Exp, of([]float32{0}), 2), [][]float32{{1}, {1}, {1}})
	refused(t, func() { autodiff.Series{}.Derivatives() }, "Derivatives", "no coefficients")
}

func TestEvaluatingASeries(t *testing.T) {
	s := autodiff.Series{Coeffs: of([][]int{{1, 0}, {2, 1}, {3, 0}})}
	equal(t, "at a number", s.Eval(2), vec(17, 2))
	equal(t, "at a vector", s.Eval([]float64{0, 1, -1}), [][]float64{{1, 0}, {6, 1}, {2, -1}})
	equal(t, "at i", s.Eval(1i), []complex128{-2 + 2i, 1i})
	equal(t, "order 0", autodiff.Series{Coeffs: of([]float32{5})}.Eval(of([]float32{1, 2})), []float32{5, 5})
	equal(t, "its derivative", reverse(func(x T) T { return s.Eval(x) })(of(2.0)), 15.0)
	_, moved := autodiff.JVP(func(x T) autodiff.Series { return autodiff.Taylor(tensor.Sin, x, of(1.0), 2) }, of(0.0), of(1.0))
	equal(t, "the derivative of a series", moved.Coeffs, vec(1, 0, -0.5))
}

func TestTheRadiusOfCoefficientsAlone(t *testing.T) {
	s := autodiff.Taylor(tensor.Log, of(1.0), of(1.0), 8)
	s.Coeffs = vec(1, 3, 9, 27, 81, 243, 729, 2187, 6561)
	if got := s.Radius(); math.Abs(3*got-1) > 1e-9 {
		t.Errorf("a pole at 1/3 gives %v", got)
	}
	s.Coeffs = vec(0, 0, 1, 0, -1.0/6, 0, 1.0/120, 0, -1.0/5040)
	if got := s.Radius(); !math.IsNaN(got) {
		t.Errorf("four terms of x sin x give %v", got)
	}
	s.Coeffs = vec(0, 1)
	if got := s.Radius(); !math.IsNaN(got) {
		t.Errorf("too few terms give %v", got)
	}
}

func TestTheRadiusOfConvergence(t *testing.T) {
	for _, c := range []struct {
		name            string
		f               func(T) T
		x               float64
		order           int
		want, tolerance float64
	}{
		{"a pole", after(div, 1), 3, 5, 3, 1e-12},
		{"Log", tensor.Log, 2, 10, 2, 0.01},
		{"Sqrt", tensor.Sqrt, 4, 20, 4, 0.02},
		{"Tan", tensor.Tan, 0, 15, math.Pi / 2, 0.01},
		{"Atan", tensor.Atan, 0, 21, 1, 0.01},
		{"two complex singularities", tensor.Atan, 0.7, 60, math.Hypot(0.7, 1), 0.05},
		{"Runge's function", func(x T) T { return div(1, add(1, mul(25, mul(x, x)))) }, 0.7, 10, math.Hypot(0.7, 0.2), 1e-9},
		{"Tanh", tensor.Tanh, 0.5, 40, math.Hypot(0.5, math.Pi/2), 0.03},
		{"coefficients that overflow", after(div, 1), 1e-3, 200, 1e-3, 1e-9},
		{"coefficients that underflow", after(div, 1), 1e3, 200, 1e3, 1e-9},
		{"the nearer of two", func(x T) T { return div(1, add(x, vec(2, 1))) }, 0, 8, 1, 1e-12},
		{"Exp", tensor.Exp, 1, 6, inf, 0},
		{"Exp past underflow", tensor.Exp, 1, 300, inf, 0},
		{"Sin", tensor.Sin, 0, 7, inf, 0},
		{"Sin at an even order", tensor.Sin, 0, 8, inf, 0},
		{"Sin elsewhere", tensor.Sin, 1, 12, inf, 0},
		{"Cos", tensor.Cos, 0, 10, inf, 0},
		{"Erf", tensor.Erf, 0, 21, inf, 0},
		{"a polynomial", with(tensor.Pow, 3), 1, 6, inf, 0},
		{"a polynomial with one zero to show", with(tensor.Pow, 3), 1, 4, inf, 0},
		{"Sqrt at 0", tensor.Sqrt, 0, 4, 0, 0},
		{"outside the domain", tensor.Log, -1, 4, nan, 0},
		{"more terms than were asked for", tensor.Log, 1, 1, 1, 0.01},
		{"x sin x", func(x T) T { return mul(x, tensor.Sin(x)) }, 0, 8, inf, 0},
		{"a gap that looks like the end", func(x T) T { return tensor.Log1p(tensor.Pow(x, 4)) }, 0, 6, 1, 0.01},
		{"a pole that cancels", func(x T) T { return div(tensor.Sin(x), x) }, 1, 6, inf, 0},
	} {
		got := autodiff.Taylor(c.f, of(c.x), of(1.0), c.order).Radius()
		if !sameNumber(got, c.want) && !(math.Abs(got/c.want-1) <= c.tolerance) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
