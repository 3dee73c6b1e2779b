package tensor

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// KeepAxes, among the axes of a reduction, keeps the reduced axes with length
// 1, so that the result broadcasts against the operand:
//
//	x - x.Mean(1, tensor.KeepAxes)
const KeepAxes = math.MinInt32

// A reduction is a value and the sorted axes that it is to lose.
type reduction struct {
	of   ir.Value
	axes []int
	keep bool
}

func reductionOf(op string, v ir.Value, axes []int) reduction {
	named := slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return axis == KeepAxes })
	r := reduction{v, axesOf(op, named, v.Shape()), len(named) < len(axes)}
	if len(named) == 0 {
		r.axes = ir.Axes(v.Rank())
	}
	slices.Sort(r.axes)
	return r
}

// count returns how many elements go into each of the result's.
func (r reduction) count() int { return array.Count(array.Permute(r.of.Shape(), r.axes)) }

func (r reduction) result(v ir.Value) Tensor {
	if !r.keep {
		return wrap(v)
	}
	shape := slices.Clone(r.of.Shape())
	for _, axis := range r.axes {
		shape[axis] = 1
	}
	return wrap(v.Reshape(shape...))
}

// rows returns the operand with all the reduced axes as one, which comes first.
func (r reduction) rows() ir.Value {
	rest := otherAxes(r.of.Rank(), r.axes)
	shape := append([]int{r.count()}, array.Permute(r.of.Shape(), rest)...)
	return r.of.Transpose(slices.Concat(r.axes, rest)...).Reshape(shape...)
}

// widened turns integers and truth values into Int64, in which they are added and multiplied up.
func widened(v ir.Value) ir.Value {
	if v.DType().Inexact() {
		return v
	}
	return v.As(array.Int64)
}

// Sum adds along the axes, pairwise, so that rounding errors grow only as the
// logarithm of the count. Integers and truth values add up to an Int64.
func (t Tensor) Sum(axes ...int) Tensor {
	r := reductionOf("Sum", widened(t.ir()), axes)
	return r.result(r.of.Sum(r.axes...))
}

// SumSquares adds the squares of the absolute values along the axes.
func (t Tensor) SumSquares(axes ...int) Tensor {
	r := reductionOf("SumSquares", widened(t.ir()), axes)
	return r.result(squares(r.of).Sum(r.axes...))
}

func squares(v ir.Value) ir.Value { return v.Mul(v.Conj()).Real() }

// Mean averages along the axes. The mean of integers is a Float64, and that of nothing is NaN.
func (t Tensor) Mean(axes ...int) Tensor {
	r := reductionOf("Mean", inexact(t.ir()), axes)
	return r.result(r.of.Sum(r.axes...).Div(ir.Lit(float64(r.count()))))
}

// Prod multiplies along the axes. Its derivatives are exact at zeros too, to
// every order. Integers and truth values multiply up to an Int64.
func (t Tensor) Prod(axes ...int) Tensor {
	r := reductionOf("Prod", widened(t.ir()), axes)
	v := r.rows()
	rest := v.Shape()[1:]
	if r.count() == 0 {
		return r.result(ir.Float(1).As(v.DType()).To(v.Device()).Broadcast(rest...))
	}
	// A tree of products has derivatives that never divide.
	for n := r.count(); n > 1; n = v.Shape()[0] {
		pairs := v.SliceAxis(0, 0, n/2, 2).Mul(v.SliceAxis(0, 1, n/2, 2))
		if n%2 == 1 {
			pairs = ir.Concat(0, pairs, v.SliceAxis(0, n-1, 1, 1))
		}
		v = pairs
	}
	return r.result(v.Reshape(rest...))
}

// Max returns the greatest element along the axes, or NaN if there is one. Ties share the derivative evenly.
func (t Tensor) Max(axes ...int) Tensor {
	r := ordered("Max", t, axes)
	return r.result(r.of.Along(ir.OpReduceMax, r.axes...))
}

// Min returns the least element along the axes, or NaN if there is one. Ties share the derivative evenly.
func (t Tensor) Min(axes ...int) Tensor {
	r := ordered("Min", t, axes)
	return r.result(r.of.Along(ir.OpReduceMin, r.axes...))
}

// ArgMax returns the Int64 index of the first greatest element, or the first
// NaN, along an axis. Over several axes or all, it counts in row-major order.
func (t Tensor) ArgMax(axes ...int) Tensor { return ordered("ArgMax", t, axes).arg(ir.OpArgMax) }

// ArgMin is [Tensor.ArgMax] for the least element.
func (t Tensor) ArgMin(axes ...int) Tensor { return ordered("ArgMin", t, axes).arg(ir.OpArgMin) }

func (r reduction) arg(op ir.Op) Tensor {
	if len(r.axes) == 1 {
		return r.result(r.of.Along(op, r.axes...))
	}
	return r.result(r.rows().Along(op, 0))
}

func ordered(op string, t Tensor, axes []int) reduction {
	r := reductionOf(op, notComplex(op, t.ir()), axes)
	fault.Unless(r.count() > 0, "%s: shape %v has no elements along axes %v", op, t.Shape(), r.axes)
	return r
}

// CumSum returns the running sums along an axis. Integers and truth values add up to Int64s.
func (t Tensor) CumSum(axis int) Tensor {
	return wrap(widened(t.ir()).Along(ir.OpCumSum, axisOf("CumSum", axis, t.Shape())))
}

// peak returns the greatest of the real v along the axes, or 0 where that is
// not finite. It has no derivative, being only for a change of scale that cancels.
func (r reduction) peak(v ir.Value) ir.Value {
	if len(r.axes) == 0 {
		return ir.Select(ir.Apply(ir.OpIsInf, v), ir.Lit(0), v)
	}
	return v.Along(ir.OpPeak, r.axes...)
}

// Norm returns the Euclidean length along the axes, and neither overflows nor
// underflows early. At the origin its gradient is 0, as that of [Hypot] is.
func (t Tensor) Norm(axes ...int) Tensor {
	r := reductionOf("Norm", inexact(t.ir()), axes)
	if len(r.axes) == 0 {
		return r.result(ir.Apply(ir.OpAbs, r.of))
	}
	if !r.of.IsComplex() {
		return r.result(r.of.Along(ir.OpNorm, r.axes...))
	}
	parts := ir.Stack([]ir.Value{r.of.Real(), ir.Apply(ir.OpImag, r.of)}).MoveAxis(0, r.of.Rank())
	return r.result(parts.Along(ir.OpNorm, append(slices.Clone(r.axes), r.of.Rank())...))
}

// exponentials returns Exp(r.of - shift), for a shift that keeps them from overflowing.
func (r reduction) exponentials() (powers, shift ir.Value) {
	shift = r.peak(r.of.Real()).As(r.of.DType())
	return ir.Apply(ir.OpExp, r.of.Sub(shift.Unreduce(r.axes))), shift
}

// LogSumExp returns Log(Exp(t).Sum(axes...)), and does not overflow.
func LogSumExp(t Tensor, axes ...int) Tensor {
	r := reductionOf("LogSumExp", inexact(t.ir()), axes)
	powers, shift := r.exponentials()
	// The 1 that the greatest element adds is left to Log1p, since it would round the others away.
	return r.result(ir.Apply(ir.OpLog1p, powers.SumLessOne(r.axes...)).Add(shift))
}

// Softmax returns Exp(t) over its sum along the axes, and does not overflow.
func Softmax(t Tensor, axes ...int) Tensor {
	r := reductionOf("Softmax", inexact(t.ir()), axes)
	powers, _ := r.exponentials()
	return wrap(powers.Div(powers.Sum(r.axes...).Unreduce(r.axes)))
}
