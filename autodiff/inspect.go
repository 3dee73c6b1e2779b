package autodiff

import (
	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/verify"
)

// An Explanation is both sweeps of one call. A notebook shows it as tables, and
// as a graph that the reader can step through.
type Explanation explain.Explanation

// Explain calls f at x and follows the gradient back. It gives each operation's
// position, value, local derivative and adjoint. If a result is NaN or infinite,
// it names the operation that made it so, and a repair. It also points out kinks.
// Of a result with several numbers, it differentiates the sum.
//
//	Explain(func(x float64) float64 { return math.Sin(x * x) }, 2)
func Explain[X, Y any](f func(X) Y, x X) Explanation {
	return Explanation(transform.FuncOf("Explain", f).Explain(erased.Of(x)))
}

// String gives the findings and both sweeps as plain text.
func (e Explanation) String() string { return explain.Explanation(e).String() }

// A Report is the outcome of [Check], [CheckGrad] or [CheckJacobian]. Its one field, OK bool, is
// true if f is differentiable at x and all methods agree there. A notebook shows
// the verdict, the worst derivatives, and a plot of error against step size.
type Report verify.Report

// Check compares the derivatives of f at x from forward mode, reverse mode and
// extrapolated finite differences. The verdict comes from an estimate of the
// differences' error, so there is no step or tolerance to choose. At a kink, or
// if a derivative is not finite, the report is not OK, and says why.
//
// It calls f about 70 times for each coordinate, at points near x. Of a large x
// it differences a sample of the coordinates, and a random mix of all.
func Check[X, Y any](f func(X) Y, x X) Report {
	return Report(transform.FuncOf("Check", f).Check(erased.Of(x)))
}

// CheckGrad is [Check] that also compares grad(x), which should be the gradient of
// the real scalar f. If f cannot be traced, it uses finite differences alone.
//
//	CheckGrad(math.Sin, math.Cos, 1).OK // true
func CheckGrad[X, Y any](f func(X) Y, grad func(X) X, x X) Report {
	g := transform.FuncOf("CheckGrad", f)
	given := transform.FuncOf("CheckGrad", grad)
	return Report(g.CheckGrad(given, erased.Of(x)))
}

// CheckJacobian is [CheckGrad] for a function with many real results. J is whatever [tensor.Of]
// takes, such as a [][]float64 or a gonum matrix, with a row for each result and a column
// for each number of x. It may also have the shape that [Jacobian] gives.
func CheckJacobian[X, Y, J any](f func(X) Y, jacobian func(X) J, x X) Report {
	g := transform.FuncOf("CheckJacobian", f)
	given := transform.FuncOf("CheckJacobian", jacobian)
	return Report(g.CheckJacobian(given, erased.Of(x)))
}

// String gives the verdict and the worst derivatives as plain text.
func (r Report) String() string { return verify.Report(r).String() }
