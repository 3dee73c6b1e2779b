// Package transform implements the functions of package autodiff on reflected
// values, so that cells and compiled programs share one implementation.
package transform

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/derive"
)

// An entry is a generic function of autodiff. A call gives its name, its
// instantiated type and its arguments.
type entry func(c call) []reflect.Value

type call struct {
	op        string
	signature reflect.Type
	args      []reflect.Value
}

// Entry returns the implementation of a generic function of autodiff, or nil.
func Entry(name string) func(signature reflect.Type, args []reflect.Value) []reflect.Value {
	e := entries[name]
	if e == nil {
		return nil
	}
	return func(signature reflect.Type, args []reflect.Value) []reflect.Value {
		typed := make([]reflect.Value, len(args))
		for i, arg := range args {
			typed[i] = reflect.New(signature.In(i)).Elem()
			typed[i].Set(arg)
			fault.Unless(signature.In(i).Kind() != reflect.Func || name == "StopGrad" || !arg.IsNil(), "%s: the function is nil", name)
		}
		return e(call{name, signature, typed})
	}
}

var entries = map[string]entry{
	"Grad":         returning(call.grad),
	"ValueAndGrad": returning(call.valueAndGrad),
	"JVP":          call.jvp,
	"VJP":          call.vjp,
	"HVP":          call.hvp,
	"Jacobian":     returning(func(c call, x reflect.Value) []reflect.Value { return c.derivativeArray(x, 1) }),
	"Hessian":      returning(func(c call, x reflect.Value) []reflect.Value { return c.derivativeArray(x, 2) }),
	"Trace":        call.trace,
	"Explain":      call.explain,
	"Check":        call.check,
	"CheckGrad":    call.check,
	"Batch":        returning(call.batch),
	"Compile":      func(c call) []reflect.Value { return one(makeFunc(c.signature.Out(0), newCompiled(c).call)) },
	"Custom":       returning(func(c call, x reflect.Value) []reflect.Value { return c.custom(derive.Forward, x) }),
	"CustomVJP":    returning(func(c call, x reflect.Value) []reflect.Value { return c.custom(derive.Reverse, x) }),
	"StopGrad":     call.stopGrad,

	"Taylor":          call.taylor,
	"TaylorBatch":     call.taylorBatch,
	"Laplacian":       returning(call.laplacian),
	"HessianDiagonal": returning(call.hessianDiagonal),
	"Divergence":      returning(call.divergence),
	"Partial":         call.partial,
	"TaylorODE":       call.taylorODE,
	"SolveODE":        call.solveODE,

	"EstimateLaplacian":         estimateLaplacian(rademacher),
	"EstimateLaplacianGaussian": estimateLaplacian(gaussian),
	"EstimateLaplacianAlong":    call.estimateLaplacianAlong,
	"EstimateHessianDiagonal":   call.estimateHessianDiagonal,
	"EstimateDerivativeSum":     call.estimateDerivativeSum,
}

// returning makes the entry that returns a function of one argument.
func returning(body func(c call, x reflect.Value) []reflect.Value) entry {
	return func(c call) []reflect.Value {
		return one(makeFunc(c.signature.Out(0), func(x reflect.Value) []reflect.Value { return body(c, x) }))
	}
}

func makeFunc(signature reflect.Type, body func(x reflect.Value) []reflect.Value) reflect.Value {
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value { return body(args[0]) })
}

func one(v reflect.Value) []reflect.Value { return []reflect.Value{v} }

func (c call) stopGrad() []reflect.Value {
	x, leaves := tree.Flatten(c.op, "x", c.args[0])
	for i, v := range leaves {
		leaves[i] = v.StopGrad()
	}
	return one(x.Build(leaves))
}
