package transform

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A mapping is a function from leaves to leaves.
type mapping = func([]ir.Value) []ir.Value

// A function is the user's f, seen as a mapping for arguments of one structure.
type function struct {
	Func
	in *tree.Tree
	// out is the structure of the last result.
	out *tree.Tree
	// standsIn is set if the caller expects all that the plain call does.
	standsIn bool
}

// functionAt returns the function for arguments like x, and the leaves of x.
func (c Func) functionAt(x reflect.Value) (*function, []ir.Value) {
	in, leaves := tree.Flatten(c.op, "x", x)
	return &function{Func: c, in: in}, leaves
}

// differentiableAt is functionAt for an x that must have something to differentiate by.
func (c Func) differentiableAt(x reflect.Value) (*function, []ir.Value) {
	f, leaves := c.functionAt(x)
	requireDifferentiable(c.op, f.in)
	return f, leaves
}

func requireDifferentiable(op string, x *tree.Tree) {
	switch {
	case slices.ContainsFunc(x.Leaves, inexact):
	case len(x.Leaves) > 0:
		panic(fault.New("%s: x is a tensor of %s, which has no derivative", op, x.Leaves[0].DType).
			Advise("Convert it with As(tensor.Float64)."))
	default:
		panic(fault.New("%s: x, of type %s, holds no float64 or tensor to differentiate by", op, x.Type()))
	}
}

// realAt is differentiableAt for what needs real coordinates.
func (c Func) realAt(at reflect.Value) (*function, []ir.Value) {
	f, x := c.differentiableAt(at)
	if slices.ContainsFunc(x, ir.Value.IsComplex) {
		panic(fault.New("%s: x is complex, and one array cannot hold the derivatives along both its parts", c.op).
			Advise("Use JVP or VJP, or make the real and imaginary parts separate inputs."))
	}
	return f, x
}

func (f *function) apply(x []ir.Value) (y []ir.Value) {
	callee := f.callee(f.standsIn)
	callee.Function = f.value
	f.out, y = f.in.Apply(callee, "f(x)", x)
	return y
}

// scalar is apply for a function that must give a real scalar.
func (f *function) scalar(x []ir.Value) []ir.Value {
	y := f.apply(x)
	if len(y) == 1 && !y[0].IsComplex() && len(f.out.Shape(everything)) == 0 {
		return y
	}
	panic(fault.New("%s: the function must return a real scalar, but it returns %s", f.op, f.result(y)).
		Advise("Reduce the result to one real number, as with Sum, or use Jacobian."))
}

// requireNumbers panics if the last result holds only constants, which would pass for their own derivatives.
func (f *function) requireNumbers() {
	if len(f.out.Leaves) == 0 && f.out.Type().Kind() != reflect.Slice {
		panic(fault.New("%s: the function returns a %s, which holds no float64 or tensor", f.op, f.out.Type()))
	}
}

// result describes the last result, whose leaves are y.
func (f *function) result(y []ir.Value) string {
	switch t := f.out.Type(); {
	case tree.IsTensor(t):
		return "a tensor of " + y[0].Type().String()
	case t.Kind() == reflect.Slice && len(y) == 1:
		return fmt.Sprintf("a %s of length %d", t, y[0].Size())
	default:
		return "a " + t.String()
	}
}

func inexact(t ir.Type) bool  { return t.DType.Inexact() }
func everything(ir.Type) bool { return true }

func concrete(values []ir.Value) []ir.Value { return mapped(values, ir.Value.Concrete) }

func mapped(values []ir.Value, f func(ir.Value) ir.Value) []ir.Value {
	results := make([]ir.Value, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

func typesOf(values []ir.Value) []ir.Type {
	types := make([]ir.Type, len(values))
	for i, v := range values {
		types[i] = v.Type()
	}
	return types
}

func filled(t ir.Type, x float64) ir.Value {
	if t.Equal(ir.Type{}) {
		return ir.Float(x)
	}
	return ir.Float(x).As(t.DType).Broadcast(t.Shape...)
}

// withZeros puts zeros in place of the derivatives that are absent.
func withZeros(derivatives []ir.Value, types []ir.Type) []ir.Value {
	for i, t := range types {
		if !derivatives[i].Present() {
			derivatives[i] = filled(t, 0)
		}
	}
	return derivatives[:len(types)]
}

// join returns the elements of some values one after another, in the dtype in
// which they combine. The values share some leading axes, which stay.
func join(values []ir.Value, lead ...int) ir.Value {
	if len(values) == 0 {
		return ir.Zeros(ir.Type{Shape: append(lead, 0)})
	}
	parts := tree.Promoted(slices.Clone(values))
	for i, v := range parts {
		parts[i] = v.Reshape(append(slices.Clone(lead), array.Count(v.Shape()[len(lead):]))...)
	}
	return ir.Concat(len(lead), parts...)
}

// split undoes join.
func split(v ir.Value, types []ir.Type) []ir.Value {
	lead, at := v.Shape()[:v.Rank()-1], 0
	parts := make([]ir.Value, len(types))
	for i, t := range types {
		parts[i] = v.SliceAxis(len(lead), at, t.Size(), 1).Reshape(slices.Concat(lead, t.Shape)...).As(t.DType)
		at += t.Size()
	}
	return parts
}
