package ir

import "github.com/nabla-go/nabla/internal/array"

// OpPeak is the greatest element along Axes, or 0 if that is infinite, as a shift that a function such as Softmax
// does not depend on. It moves with that element, whose exponential then adds nothing that must cancel again.
// Any shift would do, so a tie is no kink.
var OpPeak = newOp()

// OpSumLessOne is the sum along Axes, less 1. The elements that are 1 are counted apart, since they would round
// small ones away.
var OpSumLessOne = newOp()

func init() {
	define(OpPeak, Entry{
		Name: "peak", Arity: 1, Formula: written(Function, `\max`), Batch: batchAxes,
		Shape: func(in *Instr, x []Type) Type {
			in.require(x[0].DType.Kind() == array.Real, "%v is not real", x[0])
			return reducedShape(in, x)
		},
		Lower: finitePeak,
		Eval: func(u *Use) *array.Array {
			return finitePeak(&Use{Instr: u.Instr, X: []Value{u.X[0].Concrete()}}).Array()
		},
		JVP: func(u *Use, dx []Value) Value {
			axes := u.Params.Axes
			top := u.X[0].Equal(u.Y.Unreduce(axes)).As(u.Type.DType)
			return top.Mul(dx[0]).Sum(axes...).Div(Apply(OpMax, top.Sum(axes...), Lit(1)))
		},
		Series: linearSeries,
	})
	define(OpSumLessOne, Entry{
		Name: "sumlessone", Arity: 1, Entire: true, Shape: reducedShape, Batch: batchAxes,
		Lower: sumLessOne,
		Eval: func(u *Use) *array.Array {
			x := u.X[0].Concrete()
			if x.IsComplex() || x.Size() == 0 {
				return sumLessOne(&Use{Instr: u.Instr, X: []Value{x}}).Array()
			}
			// One pass gives the same bits, and makes no array as large as x.
			steps := []array.Step{
				{Kernel: &table[OpEqual].Kernel, Operands: [3]int{0, 1, 1}},
				{Kernel: &table[OpSub].Kernel, Operands: [3]int{0, 2, 2}},
			}
			sums := array.SumsOfSteps(x.Array(), 1, steps, u.Params.Axes)
			return lessOne(FromArray(sums[0]), FromArray(sums[1])).Array()
		},
		JVP:    func(u *Use, dx []Value) Value { return dx[0].Sum(u.Params.Axes...) },
		Series: linearSeries,
	})
}

// SumLessOne returns the sum along sorted axes, less 1, for a real or complex v.
func (v Value) SumLessOne(axes ...int) Value {
	if len(axes) == 0 {
		return v.Sub(Lit(1))
	}
	return v.Along(OpSumLessOne, axes...)
}

func sumLessOne(u *Use) Value {
	x, axes := u.X[0], u.Params.Axes
	ones := x.Equal(Lit(1)).As(x.DType())
	return lessOne(ones.Sum(axes...), x.Sub(ones).Sum(axes...))
}

func lessOne(ones, others Value) Value { return others.Add(ones.Sub(Lit(1))) }

func finitePeak(u *Use) Value {
	greatest := u.X[0].Along(OpReduceMax, u.Params.Axes...)
	return Select(Apply(OpIsInf, greatest), Lit(0), greatest)
}
