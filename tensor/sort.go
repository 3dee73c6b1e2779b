package tensor

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Sort returns t in ascending order along an axis, with NaN last. Equal elements
// keep their order, and a derivative follows each element to its place.
func Sort(t Tensor, axis int) Tensor { return alongLast("Sort", t, axis, ir.Value.Sorted) }

// ArgSort returns, as Int64s, where along the axis each element of [Sort] comes from.
func ArgSort(t Tensor, axis int) Tensor {
	return alongLast("ArgSort", t, axis, func(v ir.Value) ir.Value { return ir.Apply(ir.OpArgSort, v) })
}

func alongLast(op string, t Tensor, axis int, sort func(ir.Value) ir.Value) Tensor {
	if t.ir().IsComplex() {
		panic(fault.New("%s is not defined on %s", op, t.DType()).Advise("Take the tensor's Real, Imag or Abs first."))
	}
	requireHost(op, t)
	axis, last := axisOf(op, axis, t.Shape()), t.Rank()-1
	return wrap(sort(t.ir().MoveAxis(axis, last)).MoveAxis(last, axis))
}

// requireHost refuses a tensor on a device, for an operation that only the CPU has.
func requireHost(op string, t Tensor) {
	if device := t.ir().Device(); device != nil {
		panic(fault.New("%s cannot run on %s", op, device.Name()).
			Advise("Move its tensors to the CPU with To(tensor.Device{})."))
	}
}

// Filter returns the rows of t where a Bool mask is true, as t[mask] does in NumPy. The mask
// has the shape of t's first axis, or of its first few, which then become one.
//
// A trace holds only while the number of such rows stays the same. Where keeps the shape.
func Filter(t Tensor, mask any) Tensor {
	const op = "Filter"
	keep, shape := truths(op, mask).ir(), t.Shape()
	lead := keep.Rank()
	if lead == 0 || lead > t.Rank() || !slices.Equal(keep.Shape(), shape[:lead]) {
		panic(fault.New("%s: a mask of shape %v does not have one truth value for each row of shape %v",
			op, keep.Shape(), shape))
	}
	n := keep.Size()
	keep = keep.Reshape(n)
	rows := t.ir().Reshape(slices.Concat([]int{n}, shape[lead:])...)
	ones := keep.As(array.Int64)
	count := ints(op, ones.Sum(0))[0]
	if count == 0 {
		return wrap(rows.SliceAxis(0, 0, 0, 1))
	}
	// Each row that is kept adds its number at its new place. The others add 0.
	places := ir.Apply(ir.OpClamp, ones.Along(ir.OpCumSum, 0).Sub(ir.Int(1)), ir.Int(0), ir.Int(count-1))
	return wrap(rows.Gather(ir.Iota(n).Mul(ones).Scatter(places, count)))
}
