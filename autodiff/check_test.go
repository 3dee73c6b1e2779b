package autodiff_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

// A specimen is a function of one number, written twice, with its derivative by hand.
type specimen struct {
	name     string
	traced   func(tensor.Tensor) tensor.Tensor
	plain    func(float64) float64
	slope    func(float64) float64
	x        float64
	hopeless bool // differences alone cannot see an error of 1e-4
}

// specimens returns a·g(b·x + c) + d for several g, at scales from 1e-12 to 1e12 and near poles.
func specimens(count int) (all []specimen) {
	random := rand.New(rand.NewPCG(8, 0))
	decades := func(lo, hi float64) float64 { return math.Pow(10, lo+(hi-lo)*random.Float64()) }
	shapes := []specimen{
		{name: "sin", traced: tensor.Sin, plain: math.Sin, slope: math.Cos},
		{name: "exp", traced: tensor.Exp, plain: math.Exp, slope: math.Exp},
		{name: "atan", traced: tensor.Atan, plain: math.Atan, slope: func(u float64) float64 { return 1 / (1 + u*u) }},
		{name: "log", traced: tensor.Log, plain: math.Log, slope: func(u float64) float64 { return 1 / u }},
		{name: "sqrt", traced: tensor.Sqrt, plain: math.Sqrt, slope: func(u float64) float64 { return 0.5 / math.Sqrt(u) }},
		{name: "abs", traced: tensor.Abs, plain: math.Abs, slope: func(float64) float64 { return 1 }},
		{
			name: "pole", traced: func(u tensor.Tensor) tensor.Tensor { return tensor.Div(1, u) },
			plain: func(u float64) float64 { return 1 / u }, slope: func(u float64) float64 { return -1 / (u * u) },
		},
	}
	for i := range count {
		g, a, b := shapes[i%len(shapes)], decades(-12, 12), decades(-12, 12)
		u, c, d := 0.1+1.3*random.Float64(), 0.0, 0.0
		switch random.IntN(4) {
		case 0: // near the pole or kink, and far from 0
			u, c = decades(-7, -1), -1
		case 1: // a large offset
			d = a * decades(0, 14)
		case 2: // at x = 0
			c = u
		}
		all = append(all, specimen{
			name: fmt.Sprintf("%.3g·%s(%.3g·x + %.3g) + %.3g at u = %.3g", a, g.name, b, c, d, u),
			traced: func(x tensor.Tensor) tensor.Tensor {
				return tensor.Add(tensor.Mul(a, g.traced(tensor.Add(tensor.Mul(b, x), c))), d)
			},
			plain: func(x float64) float64 { return a*g.plain(b*x+c) + d },
			slope: func(x float64) float64 { return a * b * g.slope(b*x+c) },
			x:     (u - c) / b, hopeless: d > 1e6*a || u < 1e-6,
		})
	}
	return all
}

func TestVerdictsOnBadlyScaledFunctions(t *testing.T) {
	for _, s := range specimens(700) {
		x := tensor.Of(s.x)
		if r := Check(s.traced, x); !r.OK {
			t.Errorf("Check fails %s:\n%v", s.name, r)
		}
		for _, factor := range []float64{1, 1 + 1e-4, 1 - 1e-4} {
			grad := func(x float64) float64 { return factor * s.slope(x) }
			if r := CheckGrad(s.traced, func(x tensor.Tensor) tensor.Tensor { return tensor.Of(grad(x.Float64())) }, x); r.OK != (factor == 1) {
				t.Errorf("traced, %g times the slope of %s:\n%v", factor, s.name, r)
			}
			// A compiled float64 function cannot be traced, so differences are the only witness.
			r := CheckGrad(s.plain, grad, s.x)
			if excused := s.hopeless && strings.Contains(r.String(), "cannot settle"); r.OK != (factor == 1) && !excused {
				t.Errorf("untraced, %g times the slope of %s:\n%v", factor, s.name, r)
			}
		}
	}
}

func TestNoiseIsNotBlamedOnTheGradient(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 0))
	for i := range 600 {
		x, level := 0.2+random.Float64(), math.Pow(10, -15+12*random.Float64())
		f := []func(float64) float64{
			func(x float64) float64 { return math.Sin(x) + level*random.NormFloat64() },
			func(x float64) float64 { return level * math.Round(math.Sin(x)/level) },
			func(x float64) float64 { return math.Sin(x)/2 + float64(float32(math.Sin(x)/2)) },
		}[i%3]
		right := CheckGrad(f, math.Cos, x)
		staircase, faint := i%3 == 1 && level > 1e-7, i%3 < 2 && level < 1e-10
		if !right.OK && !staircase && (faint || !strings.Contains(right.String(), "cannot settle")) {
			t.Errorf("function %d with noise %.1g at %v:\n%v", i%3, level, x, right)
		}
		if wrong := CheckGrad(f, func(x float64) float64 { return 1.0001 * math.Cos(x) }, x); wrong.OK {
			t.Errorf("function %d with noise %.1g at %v:\n%v", i%3, level, x, wrong)
		}
	}
}

func TestKinksAndJumpsAreToldFromSmoothPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(10, 0))
	for range 100 {
		at, size := math.Round(random.NormFloat64()*2)*random.Float64(), math.Pow(10, -3+6*random.Float64())
		for _, c := range []struct {
			g    func(u float64) float64
			says string
		}{
			{math.Abs, "kink"},
			{func(u float64) float64 { return max(u, 0) }, "kink"},
			{math.Floor, "jumps"},
			{func(u float64) float64 { return u * math.Abs(u) }, "OK: the given"},
			{func(u float64) float64 { return max(u, 0) * u }, "OK: the given"},
			{func(u float64) float64 { return max(u-1e-6, 0) }, "OK: the given"},
			{func(u float64) float64 { return u * u * u * u }, "OK: the given"},
			{func(float64) float64 { return 1 }, "OK: the given"},
		} {
			r := CheckGrad(func(x float64) float64 { return math.Exp(x/9) + size*c.g(x-at) }, func(x float64) float64 { return math.Exp(x/9) / 9 }, at)
			if verdict, _, _ := strings.Cut(r.String(), "\n"); !strings.Contains(verdict, c.says) {
				t.Errorf("of size %g at %v, want %q:\n%v", size, at, c.says, r)
			}
		}
	}
}

func TestADerivativeOfZeroPasses(t *testing.T) {
	square := func(x tensor.Tensor) tensor.Tensor { return tensor.Mul(x, x) }
	zero := func(x tensor.Tensor) tensor.Tensor { return tensor.Mul(x, 0) }
	for i, c := range []struct {
		f func(tensor.Tensor) tensor.Tensor
		x float64
	}{
		{tensor.Cos, 0},
		{square, 0},
		{func(x tensor.Tensor) tensor.Tensor { return square(tensor.Sub(tensor.Exp(x), 1)) }, 0},
		{func(x tensor.Tensor) tensor.Tensor { return tensor.Add(square(tensor.Sin(x)), square(tensor.Cos(x))) }, 0.7},
		{func(x tensor.Tensor) tensor.Tensor {
			return tensor.Sub(tensor.Add(tensor.Mul(x, 0.1), tensor.Mul(x, 0.2)), tensor.Mul(x, 0.3))
		}, 0},
		{func(x tensor.Tensor) tensor.Tensor { return square(tensor.Sub(square(x), 2)) }, math.Sqrt2},
		{tensor.Sin, math.Pi / 2},
	} {
		if r := CheckGrad(c.f, zero, tensor.Of(c.x)); !r.OK {
			t.Errorf("function %d:\n%v", i, r)
		}
	}
}

func TestOneWrongCoordinateIsFoundAmongMany(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 0))
	for _, n := range []int{3, 40, 20_000} {
		x, weights := tensor.Rand(1).Uniform(n), tensor.Pow(10, tensor.Linspace(-8, 8, n))
		f := func(x tensor.Tensor) tensor.Tensor { return tensor.Mul(weights, tensor.Sin(x)).Sum() }
		grad := func(x tensor.Tensor) tensor.Tensor { return tensor.Mul(weights, tensor.Cos(x)) }
		if r := CheckGrad(f, grad, x); !r.OK {
			t.Error(r)
		}
		at := random.IntN(n)
		r := CheckGrad(f, func(x tensor.Tensor) tensor.Tensor {
			g := grad(x).Float64s()
			g[at] *= 1.0001
			return tensor.Of(g)
		}, x)
		if want := fmt.Sprintf("Not OK: for ∂f/∂x[%d], the given", at); r.OK || !strings.HasPrefix(r.String(), want) {
			t.Errorf("want %q:\n%v", want, r)
		}
	}
}

func TestCheckFindsAWrongRuleInAnyResult(t *testing.T) {
	for _, n := range []int{2, 300} {
		for _, factor := range []float64{1, 1.0001} {
			factors := tensor.Ones(n).Float64s()
			factors[n/2] = factor
			f := Custom(tensor.Sin, func(x, _, v tensor.Tensor) tensor.Tensor { return tensor.Mul(tensor.Mul(tensor.Cos(x), factors), v) })
			if r := Check(f, tensor.Rand(2).Uniform(n)); r.OK != (factor == 1) {
				t.Errorf("%d elements, one times %g:\n%v", n, factor, r)
			}
		}
	}
}

func TestCheckTakesEveryInexactDType(t *testing.T) {
	type params struct {
		W, Index tensor.Tensor
		Name     string
	}
	for _, dtype := range []tensor.DType{tensor.Float64, tensor.Float32, tensor.Complex128, tensor.Complex64} {
		f := func(p params) tensor.Tensor { return tensor.Abs(tensor.Tanh(p.W.MatMul(p.W))).Sum() }
		x := params{tensor.Add(tensor.Rand(3).Uniform(3, 3), 0.2i).As(dtype), tensor.Arange(2), "w"}
		doubled := func(p params) params {
			g := Grad(f)(p)
			g.W = tensor.Mul(g.W, 1.05)
			return g
		}
		if right, wrong := CheckGrad(f, Grad(f), x), CheckGrad(f, doubled, x); !right.OK || wrong.OK || !strings.Contains(wrong.String(), "x.W[") {
			t.Errorf("%v:\n%v\n%v", dtype, right, wrong)
		}
	}
}

func TestAFunctionMayFailNearThePoint(t *testing.T) {
	f := func(x float64) float64 {
		if x < 1 {
			panic("too small")
		}
		return x * x
	}
	for _, x := range []float64{1, 1.0001} {
		if r := CheckGrad(f, func(x float64) float64 { return 2 * x }, x); !r.OK || strings.Contains(r.String(), "one-sided") != (x == 1) {
			t.Error(r)
		}
	}
}

func TestARightFormulaMayLoseDigitsAndAWrongOneIsStillCaught(t *testing.T) {
	for name, c := range map[string]struct{ f, slope func(T) T }{
		"Tanh":    {tensor.Tanh, func(x T) T { y := tensor.Tanh(x); return sub(1, mul(y, y)) }},
		"Sigmoid": {tensor.Sigmoid, func(x T) T { s := tensor.Sigmoid(x); return mul(s, sub(1, s)) }},
	} {
		for dtype, epsilon := range map[tensor.DType]float64{tensor.Float64: 0x1p-52, tensor.Float32: 0x1p-23} {
			for at := 0.5; at < 42; at += 0.75 {
				x := vec(0.3, at).As(dtype)
				if r := CheckGrad(summed(c.f), c.slope, x); !r.OK {
					t.Errorf("%s in %v at %v:\n%v", name, dtype, at, r)
				}
				// The least error that stands out from the formula's rounding.
				off := max(12*epsilon/Grad(summed(c.f))(x).At(1), 1e-4)
				wrong := func(x T) T { return mul(c.slope(x), vec(1, 1+off).As(dtype)) }
				if r := CheckGrad(summed(c.f), wrong, x); off < 0.1 && r.OK {
					t.Errorf("%s in %v at %v, off by %.1g:\n%v", name, dtype, at, off, r)
				}
			}
		}
	}
	// Neither function can be traced here.
	slope := func(x float64) float64 { return 1 - math.Tanh(x)*math.Tanh(x) }
	opaque := func(x T) T { return of(slope(x.Float64())) }
	for _, at := range []float64{4, 10, 15, 22} {
		if r := CheckGrad(tensor.Tanh, opaque, of(at)); !r.OK {
			t.Errorf("at %v:\n%v", at, r)
		}
		if r := CheckGrad(math.Tanh, slope, at); strings.Contains(r.String(), "off by") {
			t.Errorf("at %v, by differences alone:\n%v", at, r)
		}
	}
}
