package autodiff

import (
	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/tensor"
)

// Taylor returns the series of f(x + t·v) in t: its k-th coefficient is the k-th
// derivative along v, over k!. The order is from 0 to 2000, and the cost grows
// as its square. At a kink it is the series for t ≥ 0, and outside the domain of f all of it is NaN.
//
//	Taylor(math.Exp, 0, 1, 3).Coeffs // [1 1 0.5 0.16666666666666666]
func Taylor[X, Y any](f func(X) Y, x, v X, order int) Series {
	return seriesOf(transform.FuncOf("Taylor", f).Taylor(erased.Of(x), erased.Of(v), order))
}

// TaylorBatch is [Taylor] for each row of xs and vs at once, as by [Batch].
// Either may be a single row with no axis of rows, which then serves all. The
// coefficients have the axes of the order, of the rows, and then of Y.
func TaylorBatch[X, Y any](f func(X) Y, xs, vs tensor.Tensor, order int) Series {
	return seriesOf(transform.FuncOf("TaylorBatch", f).TaylorBatch(valueOf(xs), valueOf(vs), order))
}

// Laplacian returns the sum of the second derivatives of f along each coordinate,
// for each element of Y. It never forms the Hessian, and costs a few calls of f
// for each coordinate. For very many, see [EstimateLaplacian].
func Laplacian[X, Y any](f func(X) Y) func(X) Y {
	return typed[X, Y](transform.FuncOf("Laplacian", f).Laplacian)
}

// HessianDiagonal returns the second derivative of a real scalar function along
// each coordinate, in the structure of the argument. It never forms the Hessian.
func HessianDiagonal[X, Y any](f func(X) Y) func(X) X {
	return typed[X, X](transform.FuncOf("HessianDiagonal", f).HessianDiagonal)
}

// Divergence returns the trace of the Jacobian of f, which it never forms. The
// result of f must have as many real numbers as its argument.
func Divergence[X, Y any](f func(X) Y) func(X) float64 {
	g := transform.FuncOf("Divergence", f)
	return func(x X) float64 { return g.Divergence(erased.Of(x)) }
}

// Partial returns a mixed partial derivative of f at x, with an order for each coordinate.
//
//	Partial(f, []float64{1, 2}, 2, 1) // twice along x[0], and once along x[1]
func Partial[X, Y any](f func(X) Y, x X, orders ...int) Y {
	return erased.As[Y](transform.FuncOf("Partial", f).Partial(erased.Of(x), orders))
}

// TaylorODE returns the series in time of the solution of y' = f(y) that starts
// at y. The coefficients have the axis of the order, and then X's.
func TaylorODE[X any](f func(X) X, y X, order int) Series {
	return seriesOf(transform.FuncOf("TaylorODE", f).TaylorODE(erased.Of(y), order))
}

// SolveODE integrates y' = f(y) from y at times[0], and returns the state at each
// time as a row. The times ascend or descend. The tolerance is the relative error
// of one step, and 0 asks for all digits. The result can be differentiated.
//
// If f depends on time, make that a part of y whose derivative is 1. The method
// is explicit, and so slow on stiff equations, which solve.ODE is for. It panics where the solution blows up.
//
//	SolveODE(func(y float64) float64 { return -y }, 1, []float64{0, 1}, 0) // [1 0.36787944117144233]
func SolveODE[X any](f func(X) X, y X, times []float64, tolerance float64) tensor.Tensor {
	return tensorOf(transform.FuncOf("SolveODE", f).SolveODE(erased.Of(y), times, tolerance))
}
