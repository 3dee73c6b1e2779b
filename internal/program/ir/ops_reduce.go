package ir

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

var (
	// OpSum removes Axes, which are sorted, as do the other reductions.
	OpSum = newOp()
	// OpCumSum keeps Axes[0].
	OpCumSum    = newOp()
	OpReduceMax = newOp()
	OpReduceMin = newOp()
	OpArgMax    = newOp()
	OpArgMin    = newOp()
)

func init() {
	define(OpSum, Entry{
		Name: "sum", Arity: 1, Shape: reducedShape, Batch: batchAxes, JVP: linearInFirst, Moves: true,
		Device: planned, Formula: written(Function, `\sum`),
		Eval: func(u *Use) *array.Array { return array.Sum(u.X[0].Array(), u.Params.Axes) },
		Transpose: func(u *Use, _ int, ct Value) Value {
			return ct.Unreduce(u.Params.Axes).Broadcast(u.X[0].Shape()...)
		},
	})
	define(OpCumSum, Entry{
		Name: "cumsum", Arity: 1, Batch: batchAxes, JVP: linearInFirst,
		Device: planned, Go: Spelling{Name: "CumSum"},
		Shape: func(in *Instr, x []Type) Type { reducedShape(in, x); return x[0] },
		Eval: func(u *Use) *array.Array {
			return array.Convert(array.CumSum(widened(u.X[0].Array()), u.Params.Axes[0]), u.Type.DType)
		},
		Transpose: func(u *Use, _ int, ct Value) Value {
			axis := u.Params.Axes[0]
			return u.With(ct.Reverse(axis)).Reverse(axis)
		},
		Uses: byCounting,
	})
	define(OpReduceMax, Entry{
		Name: "reducemax", Arity: 1, Go: Spelling{Name: "Max"}, Formula: written(Function, `\max`),
		Shape:  orderedShape,
		Eval:   func(u *Use) *array.Array { return array.Extreme(u.X[0].Array(), u.Params.Axes, true) },
		Device: planned,
		JVP:    extremeTangent,
		Series: extremeSeries(math.Inf(-1)), Kink: true,
		Batch: batchAxes,
	})
	define(OpArgMax, Entry{
		Name: "argmax", Arity: 1, Go: Spelling{Name: "ArgMax"}, Flat: true,
		Shape:  positionShape,
		Eval:   func(u *Use) *array.Array { return array.ArgExtreme(u.X[0].Array(), u.Params.Axes[0], true) },
		Device: planned,
		Batch:  batchAxes,
	})
	define(OpReduceMin, Entry{
		Name: "reducemin", Arity: 1, Go: Spelling{Name: "Min"}, Formula: written(Function, `\min`),
		Shape:  orderedShape,
		Eval:   func(u *Use) *array.Array { return array.Extreme(u.X[0].Array(), u.Params.Axes, false) },
		Device: planned,
		JVP:    extremeTangent,
		Series: extremeSeries(math.Inf(1)), Kink: true,
		Batch: batchAxes,
	})
	define(OpArgMin, Entry{
		Name: "argmin", Arity: 1, Go: Spelling{Name: "ArgMin"}, Flat: true,
		Shape:  positionShape,
		Eval:   func(u *Use) *array.Array { return array.ArgExtreme(u.X[0].Array(), u.Params.Axes[0], false) },
		Device: planned,
		Batch:  batchAxes,
	})
}

func orderedShape(in *Instr, x []Type) Type {
	in.require(x[0].DType.Kind() != array.Complex, "complex numbers have no order")
	return reducedShape(in, x)
}

func positionShape(in *Instr, x []Type) Type {
	return Type{DType: array.Int64, Shape: orderedShape(in, x).Shape}
}

// extremeTangent has ties share evenly. Where the result is NaN nothing loses, and all is NaN.
func extremeTangent(u *Use, dx []Value) Value {
	axes := u.Params.Axes
	loses := u.X[0].Less(u.Y.Unreduce(axes))
	if u.Op == OpReduceMin {
		loses = u.Y.Unreduce(axes).Less(u.X[0])
	}
	ties := u.X[0].Equal(u.Y.Unreduce(axes)).As(u.Type.DType).Sum(axes...)
	return Select(loses, Lit(0), dx[0]).Sum(axes...).Div(Apply(OpTaint, ties, u.Y))
}

// extremeSeries has the next coefficient decide among the elements that have tied so far. The others count as beaten.
func extremeSeries(beaten float64) func(*Jet) recurrence {
	return func(j *Jet) recurrence {
		x, best, ties := j.X[0], j.Y.At(0), Truth(true)
		return func(k int) Value {
			ties = ties.And(x.number(k - 1).Equal(best.Unreduce(j.Params.Axes)))
			best = Apply(OpTaint, j.Apply(Select(ties, x.number(k), Lit(beaten))), best)
			return best
		}
	}
}

// widened is for sums that go one term at a time, and so would stall at 2^24 in float32.
func widened(a *array.Array) *array.Array {
	if !a.DType.Inexact() {
		return a
	}
	return array.Convert(a, array.Promote(a.DType, array.Float64))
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
