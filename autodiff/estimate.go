package autodiff

import (
	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/tensor"
)

// An Estimate is the mean of some random samples. For many samples, the true
// value lies within 1.96 standard errors of it 95 times in 100. One sample has a
// StdErr of NaN. In a cell, the Mean can be differentiated.
type Estimate struct {
	Mean, StdErr float64
	Samples      int
}

func scalarEstimate(e transform.Estimate) Estimate {
	mean, stdErr := e.Scalars()
	return Estimate{mean, stdErr, e.Samples}
}

// A TensorEstimate is an [Estimate] for each element of a tensor.
type TensorEstimate struct {
	Mean, StdErr tensor.Tensor
	Samples      int
}

// EstimateLaplacian estimates the Laplacian of a real scalar function from its
// second derivatives along directions whose elements are ±1 at random. Each
// sample costs a few calls of f, and the same seed gives the same directions.
func EstimateLaplacian[X, Y any](f func(X) Y, x X, samples int, seed uint64) Estimate {
	g := transform.FuncOf("EstimateLaplacian", f)
	return scalarEstimate(g.EstimateLaplacian(erased.Of(x), transform.Rademacher, samples, seed))
}

// EstimateLaplacianGaussian is [EstimateLaplacian] with standard normal directions, whose variance is larger.
func EstimateLaplacianGaussian[X, Y any](f func(X) Y, x X, samples int, seed uint64) Estimate {
	g := transform.FuncOf("EstimateLaplacianGaussian", f)
	return scalarEstimate(g.EstimateLaplacian(erased.Of(x), transform.Gaussian, samples, seed))
}

// EstimateLaplacianAlong is [EstimateLaplacian] along the rows of directions,
// each in X's shape. It is unbiased if their outer products average to the identity.
func EstimateLaplacianAlong[X, Y any](f func(X) Y, x X, directions tensor.Tensor) Estimate {
	g := transform.FuncOf("EstimateLaplacianAlong", f)
	return scalarEstimate(g.EstimateLaplacianAlong(erased.Of(x), valueOf(directions)))
}

// EstimateHessianDiagonal estimates the diagonal of the Hessian of a real scalar
// function, in X's shape, from its products with directions whose elements are ±1 at random.
func EstimateHessianDiagonal[X, Y any](f func(X) Y, x X, samples int, seed uint64) TensorEstimate {
	e := transform.FuncOf("EstimateHessianDiagonal", f).EstimateHessianDiagonal(erased.Of(x), samples, seed)
	return TensorEstimate{tensorOf(e.Mean), tensorOf(e.StdErr), e.Samples}
}

// EstimateDerivativeSum estimates the sum, over all coordinates, of a real scalar
// function's derivative of an order along that coordinate alone. It draws coordinates at random, with replacement.
func EstimateDerivativeSum[X, Y any](f func(X) Y, x X, order, samples int, seed uint64) Estimate {
	g := transform.FuncOf("EstimateDerivativeSum", f)
	return scalarEstimate(g.EstimateDerivativeSum(erased.Of(x), order, samples, seed))
}
