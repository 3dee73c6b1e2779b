package solve_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/autodiff/solve"
	"github.com/nabla-go/nabla/tensor"
)

func TestRootsInOneUnknown(t *testing.T) {
	for _, c := range []struct {
		name        string
		f           func(float64) float64
		guess, want float64
	}{
		{"Newton's method cycles", func(x float64) float64 { return x*x*x - 2*x + 2 }, 0, -1.7692923542386314},
		{"Newton's method runs away", math.Atan, 10, 0},
		{"no slope at the guess", func(x float64) float64 { return x*x*x - 8 }, 0, 2},
		{"a step leaves the domain", math.Log, 100, 1},
		{"an infinite slope", func(x float64) float64 { return math.Cbrt(x - 0.1) }, 5, 0.1},
		{"a plateau", func(x float64) float64 { return math.Tanh(x - 500) }, 0, 500},
		{"a tiny root", func(x float64) float64 { return x*x - 1e-40 }, 1, 1e-20},
		{"a huge root", func(x float64) float64 { return math.Log(x) - 200 }, 1, math.Exp(200)},
		{"a far guess", func(x float64) float64 { return math.Exp(x) - 2 }, 700, math.Ln2},
		{"a triple root", func(x float64) float64 { return square(x-1) * (x - 1) }, 3, 1},
		{"a double root", func(x float64) float64 { return square(x - 1) }, 3, 1},
		{"past a pole", func(x float64) float64 { return 1/x + 1 }, 1, -1},
	} {
		t.Run(c.name, func(t *testing.T) { near(t, "the root", solve.Root(c.f, c.guess), c.want, 1e-9) })
	}
	near(t, "within bounds", solve.Root(math.Sin, 0.1, solve.Bounds(2, 4)), math.Pi, 1e-15)

	of := func(f func(float64) float64, options ...solve.Option) func() {
		return func() { t.Log(solve.Root(f, 1.0, options...)) }
	}
	refused(t, of(func(x float64) float64 { return x*x + 1e-9 }), "no root", "1e-09")
	refused(t, of(math.Exp), "no root")
	refused(t, of(func(x float64) float64 { return math.Exp(-x * x) }), "no root")
	refused(t, of(func(x float64) float64 { return math.Sqrt(math.Abs(x)) + 1 }), "no root")
	refused(t, of(func(x float64) float64 { return 1 / (x - 0.3) }), "jump or a pole", "0.3")
	refused(t, of(func(x float64) float64 { return math.Floor(x) - 0.5 }), "jump or a pole")
	refused(t, of(func(x float64) float64 { return math.Log(-x) }), "NaN at the guess")
	refused(t, of(math.Sin, solve.Bounds(1, 2)), "no root")
	refused(t, of(math.Sin, solve.Bounds(2, 1)), "leave it no value")
	refused(t, of(math.Sin, solve.Bounds([]float64{1, 2}, nil)), "the lower bound")
	refused(t, of(math.Sin, solve.KnownErrors()), "no use")
	refused(t, func() { solve.Root(func(n int) int { return n }, 1) }, "holds no float64")
}

func TestRootsInSeveralUnknowns(t *testing.T) {
	type pair = [2]float64
	of := func(f func(x, y float64) pair) pair {
		return solve.Root(func(p pair) pair { return f(p[0], p[1]) }, pair{1, 2})
	}
	units := of(func(x, y float64) pair { return pair{x*x - 1e10, (x*y)*(x*y) - 1e-10} })
	near(t, "a large unknown", units[0], 1e5, 1e-9)
	near(t, "a small one beside it", math.Abs(units[1]), 1e-10, 1e-9)
	near(t, "a root at 0", of(func(x, y float64) pair { return pair{math.Exp(x) - 1 + y, math.Sin(y/3) - x} })[0], 0, 1e-12)

	refused(t, func() { t.Log(of(func(x, y float64) pair { return pair{x*x + y*y + 1, x - y} })) }, "no root")
	refused(t, func() { t.Log(of(func(x, y float64) pair { return pair{math.Exp(x), y} })) }, "no root")
	refused(t, func() { t.Log(of(func(x, y float64) pair { return pair{x + y, x + y - 1} })) }, "no root")
	refused(t, func() {
		t.Log(solve.Root(func(x T) T { return tensor.Mul(tensor.Sub(x.Sum(), 1), []float64{1, 2}) }, tensor.Of([]float64{1, 2})))
	}, "singular")
}

func TestMinima(t *testing.T) {
	of := func(f func(T) T, start any, options ...solve.Option) []float64 {
		return solve.Minimize(f, tensor.Of(start), options...).Float64s()
	}
	power := func(p float64) func(T) T { return func(x T) T { return tensor.Pow(tensor.Sub(x, 1), p).Sum() } }
	near(t, "from a maximum", math.Abs(of(tensor.Cos, 0.0)[0]), math.Pi, 1e-9)
	near(t, "no curvature", of(power(4), 3.0)[0], 1, 1e-8)
	near(t, "on a large value", of(func(x T) T { return tensor.Add(tensor.Cosh(tensor.Sub(x, 1)), 1e12) }, 3.0)[0], 1, 1e-9)
	near(t, "a line to its bound", of(tensor.Neg, 0.0, solve.Bounds(nil, 7))[0], 7, 0)
	entropy := func(x T) T { return tensor.Mul(x, tensor.Log(x)) }
	near(t, "beside the edge of the domain", of(entropy, 50.0)[0], 1/math.E, 1e-9)
	near(t, "a root at its bound", of(tensor.Sqrt, 2.0, solve.Bounds(0, nil))[0], 0, 0)
	for _, n := range []int{2, 300} {
		wells := func(x T) T { return tensor.Pow(tensor.Sub(tensor.Mul(x, x), 1), 2).Sum() }
		near(t, "from a saddle", wells(tensor.Of(of(wells, tensor.Zeros(n)))).Float64(), 0, 1e-15)
		targets := tensor.Linspace(-2, 2, n)
		nearest := of(func(x T) T { return tensor.Cosh(tensor.Sub(x, targets)).Sum() }, tensor.Zeros(n), solve.Bounds(-1, 1))
		for i, x := range nearest {
			near(t, "in a box", x, min(max(targets.At(i), -1), 1), 1e-9)
		}
	}
	near(t, "with no derivatives", solve.Minimize(func(x [2]float64) float64 {
		return square(1-x[0]) + 100*square(x[1]-x[0]*x[0])
	}, [2]float64{-1.2, 1})[1], 1, 1e-6)

	refused(t, func() { t.Log(of(tensor.Neg, 1.0)) }, "no minimum", "without end")
	refused(t, func() { t.Log(of(power(3), 3.0)) }, "no minimum")
	refused(t, func() { t.Log(of(tensor.Exp, 1.0)) }, "no minimum")
	refused(t, func() { t.Log(of(func(x T) T { return tensor.Add(tensor.Exp(x), 1) }, 1.0)) }, "no minimum")
	refused(t, func() { t.Log(of(func(x T) T { return tensor.Div(1, x) }, 1.0)) }, "no minimum")
	refused(t, func() { t.Log(of(tensor.Log, 1.0)) }, "no minimum")
	refused(t, func() { t.Log(of(tensor.Log, -1.0)) }, "NaN at the start")
	refused(t, func() { t.Log(of(tensor.Sin, []float64{1, 2})) }, "real scalar")
}

func decay(ts, p T) T {
	return tensor.Mul(p.Index(0), tensor.Exp(tensor.Mul(tensor.Neg(p.Index(1)), ts)))
}

func TestStandardErrorsCover(t *testing.T) {
	const trials, points, noise = 600, 60, 0.05
	random := rand.New(rand.NewPCG(1, 2))
	ts, truth := tensor.Linspace(0, 5, points), tensor.Of([]float64{5, 0.5})
	for _, options := range [][]solve.Option{nil, {solve.KnownErrors()}} {
		var covered [2]float64
		for range trials {
			ys := decay(ts, truth).Float64s()
			for i := range ys {
				ys[i] += noise * random.NormFloat64()
			}
			residuals := func(p T) T { return tensor.Div(tensor.Sub(decay(ts, p), ys), noise) }
			best, report := solve.Fit(residuals, tensor.Ones(2), options...)
			for i := range covered {
				if math.Abs(best.At(i)-truth.At(i)) < report.StdErr.At(i) {
					covered[i]++
				}
			}
		}
		// One error covers 68.3%, and the count scatters by 1.9%.
		for _, count := range covered {
			near(t, "the share within one error", count/trials-0.683, 0, 0.057)
		}
	}
}

func TestFits(t *testing.T) {
	ts, ys := tensor.Linspace(0, 5, 6), tensor.Of([]float64{5.1, 3, 1.9, 1.1, 0.7, 0.4})
	residuals := func(p T) T { return tensor.Sub(decay(ts, p), ys) }

	// With the rate fixed the model is linear.
	best, report := solve.Fit(residuals, tensor.Ones(2), solve.Bounds([]float64{-inf, 0.5}, []float64{inf, 0.5}))
	shape := tensor.Exp(tensor.Mul(-0.5, ts))
	squares := shape.SumSquares().Float64()
	near(t, "the size", best.At(0), tensor.Mul(shape, ys).Sum().Float64()/squares, 1e-12)
	near(t, "its error", report.StdErr.At(0), math.Sqrt(report.ChiSquare/5/squares), 1e-12)
	near(t, "the fixed rate's", report.StdErr.At(1), 0, 0)

	plain, plainReport := solve.Fit(func(p []float64) []float64 { return residuals(tensor.Of(p)).Float64s() }, []float64{1, 1})
	near(t, "with no derivatives", plain[1], 0.5053032560487979, 1e-7)
	near(t, "its error", plainReport.StdErr.At(1), 0.007881893158777206, 1e-6)

	_, exact := solve.Fit(func(p T) T { return residuals(p).Slice(0, 0, 2) }, tensor.Ones(2))
	if !math.IsNaN(exact.StdErr.At(0)) {
		t.Errorf("with no degrees of freedom the errors are %v", exact.StdErr)
	}
	refused(t, func() { solve.Fit(func(p T) T { return residuals(p).SumSquares() }, tensor.Ones(2)) }, "only 1 residuals")
	refused(t, func() { solve.Fit(residuals, tensor.Ones(3)) }, "cannot tell the value of x[2]")
	refused(t, func() { solve.Fit(func(p T) T { return tensor.Sub(p.Sum(), ys) }, tensor.Ones(2)) }, "x[0] and x[1] apart")
	refused(t, func() { solve.Fit(func(p T) T { return tensor.Mul(residuals(p), math.NaN()) }, tensor.Ones(2)) }, "NaN at the start")
}

func TestACompiledSolverServesManyGoroutines(t *testing.T) {
	slope := autodiff.Compile(autodiff.Grad(func(a T) T {
		return solve.Root(func(x T) T { return tensor.Sub(tensor.Exp(x), a) }, tensor.Of(0.0))
	}))
	var all sync.WaitGroup
	for i := 1.0; i <= 8; i++ {
		all.Go(func() {
			for k := range 20 {
				a := i + float64(k)/20
				near(t, fmt.Sprint("at ", a), slope(tensor.Of(a)).Float64(), 1/a, 1e-12)
			}
		})
	}
	all.Wait()
}
