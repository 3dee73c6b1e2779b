package autodiff

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

// typed gives a function on reflected values the user's types.
func typed[X, Y any](f func(reflect.Value) reflect.Value) func(X) Y {
	return func(x X) Y { return erased.As[Y](f(erased.Of(x))) }
}

func tensorOf(v ir.Value) tensor.Tensor { return tensor.Tensor(v.Handle()) }

func valueOf(t tensor.Tensor) ir.Value { return ir.Handle(t).Value() }

// Grad returns the gradient of f, whose result must be a real scalar. The
// gradient has the structure of the argument, and costs a few calls of f.
//
//	Grad(math.Sin)(0)       // 1
//	Grad(Grad(math.Sin))(0) // 0
func Grad[X, Y any](f func(X) Y) func(X) X {
	return typed[X, X](transform.FuncOf("Grad", f).Grad)
}

// ValueAndGrad is [Grad] that also gives the value of f, from the same call.
func ValueAndGrad[X, Y any](f func(X) Y) func(X) (Y, X) {
	g := transform.FuncOf("ValueAndGrad", f)
	return func(x X) (Y, X) {
		y, gradient := g.ValueAndGrad(erased.Of(x))
		return erased.As[Y](y), erased.As[X](gradient)
	}
}

// JVP returns f(x), and its derivative along v, which has the structure of x. This is forward mode.
func JVP[X, Y any](f func(X) Y, x, v X) (y, dy Y) {
	value, tangent := transform.FuncOf("JVP", f).JVP(erased.Of(x), erased.Of(v))
	return erased.As[Y](value), erased.As[Y](tangent)
}

// VJP returns f(x), and the function that takes a cotangent of y back to one of
// x. This is reverse mode. The pullback can be called many times, and does not
// call f. On complex numbers it is the conjugate transpose of the derivative.
func VJP[X, Y any](f func(X) Y, x X) (y Y, pullback func(Y) X) {
	value, back := transform.FuncOf("VJP", f).VJP(erased.Of(x))
	return erased.As[Y](value), typed[Y, X](back)
}

// HVP returns the Hessian of a real scalar function at x, times v, without forming the Hessian.
func HVP[X, Y any](f func(X) Y, x, v X) X {
	return erased.As[X](transform.FuncOf("HVP", f).HVP(erased.Of(x), erased.Of(v)))
}

// Jacobian returns all first derivatives of f, in Y's shape followed by X's. A
// struct or a map counts as a vector. X must be real.
func Jacobian[X, Y any](f func(X) Y) func(X) tensor.Tensor {
	g := transform.FuncOf("Jacobian", f)
	return func(x X) tensor.Tensor { return tensorOf(g.Derivatives(erased.Of(x), 1)) }
}

// Hessian returns all second derivatives of f, in Y's shape followed by X's twice. See [Jacobian].
func Hessian[X, Y any](f func(X) Y) func(X) tensor.Tensor {
	g := transform.FuncOf("Hessian", f)
	return func(x X) tensor.Tensor { return tensorOf(g.Derivatives(erased.Of(x), 2)) }
}

// Pack turns a function of several float64s into one of a slice, which can be differentiated.
//
//	Grad(Pack(math.Hypot))([]float64{3, 4}) // [0.6 0.8]
func Pack(f any) func([]float64) float64 { return transform.Pack(f) }

// Batch returns the function that applies f to each row and stacks the results.
// The rows are a tensor, a []X, or a struct of tensors with one more leading axis each.
//
// It traces f once for each path that rows take, and runs that for all of them at
// once. In a cell, a branch whose arms only compute is one path. Past 64 paths,
// rows run one by one. An f with side effects is refused.
func Batch[X, Y any](f func(X) Y) func(rows any) tensor.Tensor {
	g := transform.FuncOf("Batch", f)
	return func(rows any) tensor.Tensor { return tensorOf(g.Batch(rows)) }
}

// Compile returns f, but keeps up to 32 optimised programs of it, by shape, dtype
// and branch path, and runs one of those in its place where it can. Under another trace it is simply f.
//
// In a cell it is never stale: it traces again if anything that f read or called
// has changed. An f that writes outside itself, or calls compiled code that is not
// known to be pure, is traced on every call.
//
// In a compiled program it cannot see captured variables: a program keeps the
// values that they had when it was traced. Pass in X whatever changes.
func Compile[X, Y any](f func(X) Y) func(X) Y {
	return typed[X, Y](transform.FuncOf("Compile", f).Compile())
}

// Custom returns f with a derivative of its own. It gives f only numbers, so f
// can be any code, but it must not capture a traced value. The rule returns the
// derivative of y = f(x) along v, and must be linear in v. It is traced, and so
// serves reverse mode and every order too.
//
//	rsqrt := Custom(byBitTricks, func(x, y, v float64) float64 { return -y / (2 * x) * v })
func Custom[X, Y any](f func(X) Y, jvp func(x X, y Y, v X) Y) func(X) Y {
	g := transform.FuncOf("Custom", f)
	return typed[X, Y](g.Custom(derive.Forward, transform.FuncOf("Custom", jvp)))
}

// CustomVJP is [Custom] with a rule that takes a cotangent of y to one of x. It must be linear in ct.
func CustomVJP[X, Y any](f func(X) Y, vjp func(x X, y, ct Y) X) func(X) Y {
	g := transform.FuncOf("CustomVJP", f)
	return typed[X, Y](g.Custom(derive.Reverse, transform.FuncOf("CustomVJP", vjp)))
}

// StopGrad returns a copy of x that every derivative takes for a constant.
func StopGrad[X any](x X) X {
	return erased.As[X](transform.StopGrad(erased.Of(x)))
}

// Flatten returns the real or complex numbers of x as one vector, in the order
// of the columns of [Jacobian]. The function that it also returns makes a new
// value like x from such a vector, with x's constants. Both can be differentiated.
//
//	v, restore := Flatten(map[string][]float64{"a": {1, 2}, "b": {3}}) // [1 2 3]
//	restore(v * 2)                                                     // map[a:[2 4] b:[6]]
func Flatten[X any](x X) (tensor.Tensor, func(tensor.Tensor) X) {
	vector, restore := transform.Flatten(erased.Of(x))
	return tensorOf(vector), func(t tensor.Tensor) X { return erased.As[X](restore(valueOf(t))) }
}
