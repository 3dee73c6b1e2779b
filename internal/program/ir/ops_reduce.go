package ir

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

func init() {
	// Sum, ReduceMax and ReduceMin remove Axes, which are sorted.
	table[OpSum] = Entry{
		Name: "sum", Arity: 1, Shape: reducedShape, Batch: batchAxes, JVP: linearInFirst, Moves: true,
		Eval: func(u *Use) *array.Array { return array.Sum(u.X[0].Array(), u.Params.Axes) },
		Transpose: func(u *Use, _ int, ct Value) Value {
			return ct.Unreduce(u.Params.Axes).Broadcast(u.X[0].Shape()...)
		},
	}
	// CumSum keeps Axes[0].
	table[OpCumSum] = Entry{
		Name: "cumsum", Arity: 1, Batch: batchAxes, JVP: linearInFirst,
		Shape: func(in *Instr, x []Type) Type { reducedShape(in, x); return x[0] },
		Eval: func(u *Use) *array.Array {
			return array.Convert(array.CumSum(widened(u.X[0].Array()), u.Params.Axes[0]), u.Type.DType)
		},
		Transpose: func(u *Use, _ int, ct Value) Value {
			axis := u.Params.Axes[0]
			return u.With(ct.Reverse(axis)).Reverse(axis)
		},
	}
	defineExtreme(OpReduceMax, OpArgMax, "max", true)
	defineExtreme(OpReduceMin, OpArgMin, "min", false)
}

// widened is for sums that go one term at a time, and so would stall at 2^24 in float32.
func widened(a *array.Array) *array.Array {
	if !a.DType.Inexact() {
		return a
	}
	return array.Convert(a, array.Promote(a.DType, array.Float64))
}

func defineExtreme(op, arg Op, name string, greatest bool) {
	shape := func(in *Instr, x []Type) Type {
		in.require(x[0].DType.Kind() != array.Complex, "complex numbers have no order")
		return reducedShape(in, x)
	}
	table[op] = Entry{
		Name: "reduce" + name, Arity: 1, Shape: shape, Batch: batchAxes,
		Eval: func(u *Use) *array.Array { return array.Extreme(u.X[0].Array(), u.Params.Axes, greatest) },
		// Ties share evenly. Where the result is NaN nothing ties, and 0/0 passes the NaN on.
		JVP: func(u *Use, dx []Value) Value {
			axes := u.Params.Axes
			ties := u.X[0].Equal(u.Y.Unreduce(axes)).As(u.Type.DType)
			return ties.Mul(dx[0]).Sum(axes...).Div(ties.Sum(axes...))
		},
		// Of the elements that have tied so far, the next coefficient decides.
		Kink: true,
		Series: func(j *Jet) recurrence {
			x, best, ties, beaten := j.X[0], j.Y.At(0), Truth(true), math.Inf(1)
			if greatest {
				beaten = -beaten
			}
			return func(k int) Value {
				ties = ties.And(x.number(k - 1).Equal(best.Unreduce(j.Params.Axes)))
				best = Apply(OpTaint, j.Apply(Select(ties, x.number(k), Lit(beaten))), best)
				return best
			}
		},
	}
	table[arg] = Entry{
		Name: "arg" + name, Arity: 1, Batch: batchAxes, Flat: true,
		Shape: func(in *Instr, x []Type) Type { return Type{DType: array.Int64, Shape: shape(in, x).Shape} },
		Eval:  func(u *Use) *array.Array { return array.ArgExtreme(u.X[0].Array(), u.Params.Axes[0], greatest) },
	}
}

func reducedShape(in *Instr, x []Type) Type {
	axes := in.Params.Axes
	var shape []int
	for axis, d := range x[0].Shape {
		if !slices.Contains(axes, axis) {
			shape = append(shape, d)
		}
	}
	in.require(slices.IsSorted(axes) && len(shape)+len(axes) == x[0].Rank(), "%v are not axes of %v", axes, x[0].Shape)
	return x[0].WithShape(shape...)
}

func batchAxes(u *Use, _ []bool, _ int) Value { return u.X[0].Along(u.Op, shifted(u.Params.Axes)...) }

// Along applies a reduction or scan to sorted axes. With none it returns v.
func (v Value) Along(op Op, axes ...int) Value {
	if len(axes) == 0 {
		return v
	}
	return Instr{Op: op, Params: &Params{Axes: slices.Clone(axes)}}.Apply(v)
}

// Sum adds along sorted axes. Truth values add up to whether any is true.
func (v Value) Sum(axes ...int) Value {
	if v.DType() == array.Bool {
		return v.Along(OpReduceMax, axes...)
	}
	return v.Along(OpSum, axes...)
}

// All returns whether every element of a Bool value is true.
func (v Value) All() Value {
	if v.Size() == 0 {
		return Truth(true)
	}
	return v.Along(OpReduceMin, Axes(v.Rank())...)
}

// Unreduce puts back, with length 1, the sorted axes that a reduction removed.
// A scalar broadcasts as it is, and stays one.
func (v Value) Unreduce(axes []int) Value {
	if v.Rank() == 0 {
		return v
	}
	shape := slices.Clone(v.Shape())
	for _, axis := range axes {
		shape = slices.Insert(shape, axis, 1)
	}
	return v.Reshape(shape...)
}

// SumTo is the adjoint of broadcasting from a shape to v's.
func (v Value) SumTo(shape []int) Value {
	if slices.Equal(v.Shape(), shape) {
		return v
	}
	var axes []int
	extra := v.Rank() - len(shape)
	for axis, d := range v.Shape() {
		if axis < extra || shape[axis-extra] != d {
			axes = append(axes, axis)
		}
	}
	return v.Sum(axes...).Reshape(shape...)
}
