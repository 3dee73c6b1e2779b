package ir

import "github.com/nabla-go/nabla/internal/array"

// OpPeak is the greatest element along Axes, or 0 if that is infinite, as a shift that a function such as Softmax
// does not depend on. It moves with that element, whose exponential then adds nothing that must cancel again.
// Any shift would do, so a tie is no kink.
var OpPeak = newOp()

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
}

func finitePeak(u *Use) Value {
	greatest := u.X[0].Along(OpReduceMax, u.Params.Axes...)
	return Select(Apply(OpIsInf, greatest), Lit(0), greatest)
}
