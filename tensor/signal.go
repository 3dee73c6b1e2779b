package tensor

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// FFT returns the discrete Fourier transform along some axes, or with none along the last: element k
// is the sum of t[j]·exp(-2πi·jk/n), as in NumPy. Any length n costs about n·log n.
// The result is Complex64 for Float32 and Complex64, and otherwise Complex128.
func FFT(t Tensor, axes ...int) Tensor { return fourier("FFT", t, axes, ir.Value.FFT) }

// IFFT undoes [FFT]: its exponent is positive, and it divides by the length of each axis.
func IFFT(t Tensor, axes ...int) Tensor { return fourier("IFFT", t, axes, ir.Value.IFFT) }

func fourier(op string, t Tensor, axes []int, transform func(ir.Value, int) ir.Value) Tensor {
	requireHost(op, t)
	fault.Unless(t.Rank() > 0, "%s: a scalar has no axis to transform", op)
	if len(axes) == 0 {
		axes = []int{-1}
	}
	v := inexact(t.ir())
	// The last axis goes first, since real numbers along it take half the work.
	for _, axis := range slices.Backward(slices.Sorted(slices.Values(axesOf(op, axes, t.Shape())))) {
		fault.Unless(t.Shape()[axis] > 0, "%s: axis %d of shape %v is empty", op, axis, t.Shape())
		v = transform(v, axis)
	}
	return wrap(v)
}

// Conv slides the filters w, of shape [out, in, space…], over x, of shape [batch, in, space…], and
// returns [batch, out, space…]. As in PyTorch, a filter is neither flipped nor conjugated.
//
// Strides and pads have a number for each axis of space. A pad is how many zeros are added at both
// ends. With nil, the strides are 1 and the pads 0.
func Conv(x, w Tensor, strides, pads []int) Tensor {
	const op = "Conv"
	inputs, filters := x.Shape(), w.Shape()
	if len(inputs) < 3 || len(inputs) != len(filters) {
		panic(fault.New("%s: shapes %v and %v are not [batch, in, space…] and [out, in, space…]", op, inputs, filters).
			Advise("Reshape a single signal or filter to have two axes of length 1 in front."))
	}
	fault.Unless(inputs[1] == filters[1], "%s: x, of shape %v, has %d channels, but w, of shape %v, takes %d",
		op, inputs, inputs[1], filters, filters[1])
	space := len(inputs) - 2
	strides, pads = perSpaceAxis("strides", strides, 1, inputs), perSpaceAxis("pads", pads, 0, inputs)
	for axis := range space {
		size := filters[2+axis]
		fault.Unless(size > 0, "%s: axis %d of the filters, of shape %v, is empty", op, 2+axis, filters)
		fault.Unless(size <= inputs[2+axis]+2*pads[axis], "%s: filters of shape %v do not fit in shape %v with pads %v",
			op, filters, inputs, pads)
	}
	both := together(op, x, w)
	y := ir.Conv(counted(both[0]).Expand(0, 1), counted(both[1]).Expand(0, 1), strides, pads)
	return wrap(y.Reshape(y.Shape()[1:]...))
}

// perSpaceAxis returns a copy of Conv's strides or pads, which are least by default.
func perSpaceAxis(what string, numbers []int, least int, shape []int) []int {
	space := len(shape) - 2
	if len(numbers) == 0 {
		return slices.Repeat([]int{least}, space)
	}
	fault.Unless(len(numbers) == space, "Conv: the %s %v are not one for each of the %d axes of space in shape %v",
		what, numbers, space, shape)
	fault.Unless(slices.Min(numbers) >= least && slices.Max(numbers) <= math.MaxInt32,
		"Conv: the %s %v must be from %d to %d", what, numbers, least, math.MaxInt32)
	return slices.Clone(numbers)
}
