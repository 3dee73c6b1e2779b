// Package solve finds roots, minima, fits, integrals and trajectories. Cells need no import for it.
//
// The solvers take the derivatives that they need from the function itself. Their
// results can be differentiated in turn, to any order and under Batch, Compile and
// Taylor: in the traced values that the function captures, and in bounds, limits,
// starts and times. Those derivatives come from the implicit function theorem or the
// sensitivity equations and never from the iterations, so a guess has none.
//
// X is whatever autodiff.Grad takes. The function is traced once for each path through it,
// and so may be called only a few times. A function that cannot be traced, as plain float64
// code in a compiled program cannot, is called on numbers, and the result has no derivative.
//
// A solver that does not converge panics with a *tensor.Error that says where it got to.
package solve

import (
	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/tensor"
)

// Root returns an x at which f is 0, starting from a guess. It takes [Bounds] and [Tolerance].
//
//	solve.Root(func(x float64) float64 { return x*x - 2 }, 1.0) // 1.4142135623730951
func Root[X any](f func(X) X, guess X, options ...Option) X {
	s := settingsOf("Root", options, bounds, tolerance)
	return erased.As[X](transform.FuncOf("Root", f).Root(erased.Of(guess), s.SolverOptions))
}

// Minimize returns a local minimum of a smooth f, whose result is a real scalar. It takes [Bounds] and [Tolerance].
//
//	solve.Minimize(math.Cos, 3.0) // 3.141592653589793
func Minimize[X, Y any](f func(X) Y, start X, options ...Option) X {
	s := settingsOf("Minimize", options, bounds, tolerance)
	return erased.As[X](transform.FuncOf("Minimize", f).Minimize(erased.Of(start), s.SolverOptions))
}

// Fit returns the parameters for which the squares of the residuals have the least sum, and a
// report with their standard errors. It takes [Bounds], [Tolerance] and [KnownErrors].
//
//	type Decay struct{ Size, Rate float64 }
//	best, report := solve.Fit(func(d Decay) tensor.Tensor { return d.Size*tensor.Exp(-d.Rate*ts) - ys }, Decay{1, 1})
func Fit[X, Y any](residuals func(X) Y, start X, options ...Option) (X, Report) {
	s := settingsOf("Fit", options, bounds, tolerance, knownErrors)
	best, fit := transform.FuncOf("Fit", residuals).Fit(erased.Of(start), s.SolverOptions)
	return erased.As[X](best), reportOf(fit, s.known)
}

// Integral returns the integral of f from a to b. Either may be infinite, and f may
// be singular at either. It may jump or bend anywhere. It takes [Tolerance].
//
//	solve.Integral(func(x float64) float64 { return math.Exp(-x) }, 0, math.Inf(1)) // 1
func Integral(f func(float64) float64, a, b float64, options ...Option) float64 {
	return transform.FuncOf("Integral", f).Integral(a, b, settingsOf("Integral", options, tolerance).SolverOptions)
}

// ODE integrates y' = f(t, y) from the start at the first time, and returns the state at each
// time as a row. The times are a slice or a tensor, and ascend or descend. It changes
// between an explicit method and a stiff one by itself. It takes [Tolerance] and any number of [Event].
//
//	solve.ODE(func(t, y float64) float64 { return -y }, 1.0, []float64{0, 1}) // [1 0.3679]
func ODE[X any](f func(t float64, y X) X, start X, times any, options ...Option) tensor.Tensor {
	s := settingsOf("ODE", options, tolerance, event)
	return tensorOf(transform.FuncOf("ODE", f).ODE(erased.Of(start), times, s.SolverOptions))
}
