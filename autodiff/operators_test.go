package autodiff_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/tensor"
)

func TestExactOperators(t *testing.T) {
	type point struct {
		X, Y  T
		Count T
	}
	p := point{of(2.0), vec(3, 5), of(7)}
	f := func(p point) T { return mul(mul(tensor.Pow(p.X, 3), tensor.Pow(p.Y, 2).Prod()), p.Count) }
	diagonal := autodiff.HessianDiagonal(f)(p)
	equal(t, "HessianDiagonal", tensor.Concat(0, diagonal.X.Reshape(1), diagonal.Y), vec(18900, 2800, 1008))
	equal(t, "Laplacian", autodiff.Laplacian(f)(p), 22708.0)
	equal(t, "Partial", of([]T{autodiff.Partial(f, p, 2, 1, 2), autodiff.Partial(f, p, 0, 0, 0), autodiff.Partial(f, p, 0, 3, 1)}), vec(1008, 12600, 0))
	equal(t, "a vector Laplacian", autodiff.Laplacian(with(tensor.Pow, 3))(vec(1, 2)), vec(6, 12))
	equal(t, "a vector Partial", autodiff.Partial(with(tensor.Pow, 3), vec(1, 2), 0, 2), vec(0, 12))
	equal(t, "Divergence", of(autodiff.Divergence(func(x T) T { return mul(x, x.Sum()) })(vec(1, 2, 3))), 24.0)
	equal(t, "the biharmonic operator", autodiff.Laplacian(autodiff.Laplacian(func(x T) T { return tensor.Pow(x.SumSquares(), 2) }))(vec(1, 2)), 64.0)
	equal(t, "Grad of Laplacian", autodiff.Grad(autodiff.Laplacian(summed(with(tensor.Pow, 4))))(vec(1, 2)), vec(24, 48))
	equal(t, "in a parameter", autodiff.Grad(func(a T) T { return autodiff.Laplacian(func(x T) T { return tensor.Exp(mul(a, x)) })(of(0.0)) })(of(3.0)), 6.0)
	equal(t, "float32", autodiff.HessianDiagonal(summed(tensor.Exp))(of([]float32{0, 0})), []float32{1, 1})
	equal(t, "a line", autodiff.Laplacian(summed(tensor.Neg))(vec(1, 2)), 0.0)
	equal(t, "no coordinates", autodiff.Laplacian(summed(tensor.Exp))(vec()), 0.0)
	equal(t, "no diagonal", autodiff.HessianDiagonal(summed(tensor.Exp))(vec()), vec())

	refused(t, func() { autodiff.HessianDiagonal(tensor.Exp)(vec(1, 2)) }, "HessianDiagonal", "scalar", "[2]")
	refused(t, func() { autodiff.Divergence(summed(tensor.Exp))(vec(1, 2)) }, "Divergence", "2 real numbers")
	refused(t, func() { autodiff.Partial(f, p, 1, 1) }, "3 coordinates", "2 orders")
	refused(t, func() { autodiff.Partial(f, p, 1, -1, 0) }, "Partial", "order", "-1")
	refused(t, func() { autodiff.Laplacian(T.Rank)(vec(1)) }, "Laplacian", "int", "no float64")
	refused(t, func() { autodiff.Laplacian(tensor.Abs)(of(1i)) }, "Laplacian", "complex")
}

func TestOperatorsAgreeWithTheHessianAtKinks(t *testing.T) {
	for name, kink := range map[string]func(T) T{
		"Abs":     tensor.Abs,
		"Maximum": with(tensor.Maximum, 0),
		"Clamp":   func(x T) T { return tensor.Clamp(x, 0, 1) },
		"Max":     func(x T) T { return x.Max() },
		"Hypot":   ofPair(tensor.Hypot),
		"Norm":    func(x T) T { return x.Norm() },
	} {
		f, x := func(x T) T { return tensor.Exp(mul(kink(x).Sum(), add(x.Index(1), 2))) }, vec(0, 0)
		hessian := autodiff.Hessian(f)(x)
		equal(t, name+": HessianDiagonal", autodiff.HessianDiagonal(f)(x), tensor.Diagonal(hessian))
		equal(t, name+": Laplacian", autodiff.Laplacian(f)(x), tensor.Diagonal(hessian).Sum())
		equal(t, name+": Partial", of([]T{autodiff.Partial(f, x, 2, 0), autodiff.Partial(f, x, 1, 1)}), hessian.Index(0))
	}
}

// coupled has a full Hessian.
func coupled(x T) T { return add(tensor.Pow(tensor.Sin(x).Sum(), 2), tensor.Exp(x).Sum()) }

// estimators returns each estimate for a seed, and what it estimates.
func estimators(x T, samples int, seed uint64) (estimates []autodiff.Estimate) {
	diagonal := autodiff.EstimateHessianDiagonal(coupled, x, samples, seed)
	return []autodiff.Estimate{
		autodiff.EstimateLaplacian(coupled, x, samples, seed),
		autodiff.EstimateLaplacianGaussian(coupled, x, samples, seed),
		autodiff.EstimateLaplacianAlong(coupled, x, tensor.Rand(seed).Normal(samples, x.Size())),
		{Mean: diagonal.Mean.At(3), StdErr: diagonal.StdErr.At(3), Samples: diagonal.Samples},
		autodiff.EstimateDerivativeSum(coupled, x, 4, samples, seed),
	}
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	const n, seeds, samples = 10, 400, 200
	x, fourth := tensor.Linspace(-1, 1, n), 0.0
	for i := range n {
		orders := make([]int, n)
		orders[i] = 4
		fourth += autodiff.Partial(coupled, x, orders...).Float64()
	}
	diagonal := tensor.Diagonal(autodiff.Hessian(coupled)(x))
	trace := diagonal.Sum().Float64()
	truths, covered := []float64{trace, trace, trace, diagonal.At(3), fourth}, make([]int, 5)
	for seed := range uint64(seeds) {
		for i, e := range estimators(x, samples, seed) {
			if e.Samples == samples && math.Abs(e.Mean-truths[i]) <= 1.96*e.StdErr {
				covered[i]++
			}
		}
	}
	for i, count := range covered {
		// Three standard deviations of the count are 3.3 in 100.
		if share := float64(count) / seeds; math.Abs(share-0.95) > 0.033 {
			t.Errorf("estimator %d covers the truth in %v of the seeds", i, share)
		}
	}
}

func TestResultsDoNotDependOnTheChunks(t *testing.T) {
	x := tensor.Linspace(-1, 1, 10)
	all := func() T {
		var numbers []float64
		for _, e := range estimators(x, 37, 1) {
			numbers = append(numbers, e.Mean, e.StdErr)
		}
		jets := autodiff.TaylorBatch(coupled, x, tensor.Rand(1).Normal(37, 10), 3).Coeffs
		return tensor.Concat(0, of(numbers), jets.Reshape(-1), autodiff.HessianDiagonal(coupled)(x), autodiff.Laplacian(coupled)(x).Reshape(1))
	}
	want := all()
	defer func(bytes int) { run.ChunkBytes = bytes }(run.ChunkBytes)
	for _, run.ChunkBytes = range []int{1, 3000, 10000} {
		equal(t, "the results", all(), want)
	}
}

func TestEstimatesAreStable(t *testing.T) {
	// The samples are 2e9 + 2·v₀·v₁, whose squares would swallow their spread.
	offset := func(x T) T { return add(mul(1e9, tensor.Pow(x.Index(0), 2)), x.Prod()) }
	e := autodiff.EstimateLaplacianAlong(offset, vec(0, 0), of([][]int{{1, 1}, {1, -1}, {1, 1}, {-1, 1}}))
	equal(t, "the mean and the error", vec(e.Mean-2e9, e.StdErr), vec(0, 2/math.Sqrt(3)))
	separable := func(x T) T { return mul(0.1, x.SumSquares()) }
	if e := autodiff.EstimateLaplacian(separable, vec(1, 2, 3), 1000, 1); e.StdErr != 0 || !sameNumber(e.Mean, 0.6) {
		t.Errorf("got %+v for a diagonal Hessian, want 0.6 with no error", e)
	}
	if e := autodiff.EstimateLaplacian(separable, vec(1), 1, 1); !math.IsNaN(e.StdErr) {
		t.Errorf("got %+v from one sample, want an error of NaN", e)
	}
	refused(t, func() { autodiff.EstimateLaplacian(coupled, vec(1), 0, 1) }, "sample", "0")
	refused(t, func() { autodiff.EstimateLaplacian(tensor.Exp, vec(1, 2), 5, 1) }, "EstimateLaplacian", "scalar")
	refused(t, func() { autodiff.EstimateLaplacianAlong(coupled, vec(1, 2), tensor.Ones(2, 3)) }, "[2 3]", "[2]")
	refused(t, func() { autodiff.EstimateDerivativeSum(coupled, vec(1), -2, 5, 1) }, "order", "-2")
}

func TestLaplacianOfANetworkIsTheHessiansTrace(t *testing.T) {
	defer func(bytes int) { run.ChunkBytes = bytes }(run.ChunkBytes)
	first, second, bias := ripple(7, 5), ripple(12, 4), ripple(4)
	f := func(x tensor.Tensor) tensor.Tensor {
		hidden := tensor.Tanh(x.MatMul(first))
		hidden = tensor.Concat(0, tensor.Where(tensor.Less(hidden, 0), hidden, tensor.Mul(hidden, hidden)), x)
		y := tensor.Sin(tensor.Add(hidden.MatMul(second), bias))
		return tensor.Div(y.MatMul(y), 3)
	}
	x := tensor.Div(ripple(7), 2)
	want := tensor.Diagonal(autodiff.Hessian(f)(x)).Sum().Float64()
	// The smaller chunks do not divide the seven directions.
	for _, run.ChunkBytes = range []int{1 << 20, 8000, 4000, 1} {
		if got := autodiff.Laplacian(f)(x).Float64(); math.Abs(got-want) > 1e-12*math.Abs(want) {
			t.Errorf("in chunks of %d bytes it is %v, want %v", run.ChunkBytes, got, want)
		}
	}
}
