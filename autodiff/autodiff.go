package autodiff

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/tensor"
)

// enter runs the implementation that cells use too. It takes the instantiated
// function, and pointers to its arguments.
func enter(name string, self any, pointers ...any) []reflect.Value {
	args := make([]reflect.Value, len(pointers))
	for i, p := range pointers {
		args[i] = reflect.ValueOf(p).Elem()
	}
	return transform.Entry(name)(reflect.TypeOf(self), args)
}

func as[T any](v reflect.Value) (result T) {
	reflect.ValueOf(&result).Elem().Set(v)
	return result
}

// Grad returns the gradient of f, whose result must be a real scalar. The
// gradient has the structure of the argument, and costs a few calls of f.
//
//	Grad(math.Sin)(0)       // 1
//	Grad(Grad(math.Sin))(0) // 0
func Grad[X, Y any](f func(X) Y) func(X) X { return as[func(X) X](enter("Grad", Grad[X, Y], &f)[0]) }

// ValueAndGrad is [Grad] that also gives the value of f, from the same call.
func ValueAndGrad[X, Y any](f func(X) Y) func(X) (Y, X) {
	return as[func(X) (Y, X)](enter("ValueAndGrad", ValueAndGrad[X, Y], &f)[0])
}

// JVP returns f(x), and its derivative along v, which has the structure of x. This is forward mode.
func JVP[X, Y any](f func(X) Y, x, v X) (y, dy Y) {
	results := enter("JVP", JVP[X, Y], &f, &x, &v)
	return as[Y](results[0]), as[Y](results[1])
}

// VJP returns f(x), and the function that takes a cotangent of y back to one of
// x. This is reverse mode. The pullback can be called many times, and does not
// call f. On complex numbers it is the conjugate transpose of the derivative.
func VJP[X, Y any](f func(X) Y, x X) (y Y, pullback func(Y) X) {
	results := enter("VJP", VJP[X, Y], &f, &x)
	return as[Y](results[0]), as[func(Y) X](results[1])
}

// HVP returns the Hessian of a real scalar function at x, times v, without forming the Hessian.
func HVP[X, Y any](f func(X) Y, x, v X) X { return as[X](enter("HVP", HVP[X, Y], &f, &x, &v)[0]) }

// Jacobian returns all first derivatives of f, in Y's shape followed by X's. A
// struct or a map counts as a vector. X must be real.
func Jacobian[X, Y any](f func(X) Y) func(X) tensor.Tensor {
	return as[func(X) tensor.Tensor](enter("Jacobian", Jacobian[X, Y], &f)[0])
}

// Hessian returns all second derivatives of f, in Y's shape followed by X's twice. See [Jacobian].
func Hessian[X, Y any](f func(X) Y) func(X) tensor.Tensor {
	return as[func(X) tensor.Tensor](enter("Hessian", Hessian[X, Y], &f)[0])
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
	return as[func(any) tensor.Tensor](enter("Batch", Batch[X, Y], &f)[0])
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
	return as[func(X) Y](enter("Compile", Compile[X, Y], &f)[0])
}

// Custom returns f with a derivative of its own. It gives f only numbers, so f
// can be any code, but it must not capture a traced value. The rule returns the
// derivative of y = f(x) along v, and must be linear in v. It is traced, and so
// serves reverse mode and every order too.
//
//	rsqrt := Custom(byBitTricks, func(x, y, v float64) float64 { return -y / (2 * x) * v })
func Custom[X, Y any](f func(X) Y, jvp func(x X, y Y, v X) Y) func(X) Y {
	return as[func(X) Y](enter("Custom", Custom[X, Y], &f, &jvp)[0])
}

// CustomVJP is [Custom] with a rule that takes a cotangent of y to one of x. It must be linear in ct.
func CustomVJP[X, Y any](f func(X) Y, vjp func(x X, y, ct Y) X) func(X) Y {
	return as[func(X) Y](enter("CustomVJP", CustomVJP[X, Y], &f, &vjp)[0])
}

// StopGrad returns a copy of x that every derivative takes for a constant.
func StopGrad[X any](x X) X { return as[X](enter("StopGrad", StopGrad[X], &x)[0]) }
