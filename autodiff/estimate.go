package autodiff

import "github.com/nabla-go/nabla/tensor"

// An Estimate is the mean of some random samples. For many samples, the true
// value lies within 1.96 standard errors of it 95 times in 100. One sample has a
// StdErr of NaN. In a cell, the Mean can be differentiated.
type Estimate struct {
	Mean, StdErr float64
	Samples      int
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
	return as[Estimate](enter("EstimateLaplacian", EstimateLaplacian[X, Y], &f, &x, &samples, &seed)[0])
}

// EstimateLaplacianGaussian is [EstimateLaplacian] with standard normal directions, whose variance is larger.
func EstimateLaplacianGaussian[X, Y any](f func(X) Y, x X, samples int, seed uint64) Estimate {
	return as[Estimate](enter("EstimateLaplacianGaussian", EstimateLaplacianGaussian[X, Y], &f, &x, &samples, &seed)[0])
}

// EstimateLaplacianAlong is [EstimateLaplacian] along the rows of directions,
// each in X's shape. It is unbiased if their outer products average to the identity.
func EstimateLaplacianAlong[X, Y any](f func(X) Y, x X, directions tensor.Tensor) Estimate {
	return as[Estimate](enter("EstimateLaplacianAlong", EstimateLaplacianAlong[X, Y], &f, &x, &directions)[0])
}

// EstimateHessianDiagonal estimates the diagonal of the Hessian of a real scalar
// function, in X's shape, from its products with directions whose elements are ±1 at random.
func EstimateHessianDiagonal[X, Y any](f func(X) Y, x X, samples int, seed uint64) TensorEstimate {
	return as[TensorEstimate](enter("EstimateHessianDiagonal", EstimateHessianDiagonal[X, Y], &f, &x, &samples, &seed)[0])
}

// EstimateDerivativeSum estimates the sum, over all coordinates, of a real scalar
// function's derivative of an order along that coordinate alone. It draws coordinates at random, with replacement.
func EstimateDerivativeSum[X, Y any](f func(X) Y, x X, order, samples int, seed uint64) Estimate {
	return as[Estimate](enter("EstimateDerivativeSum", EstimateDerivativeSum[X, Y], &f, &x, &order, &samples, &seed)[0])
}
