package tensor

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Reshape returns the elements of t under another shape. One length may be -1, for whatever fits.
func (t Tensor) Reshape(shape ...int) Tensor {
	full := slices.Clone(shape)
	if free := slices.Index(full, -1); free >= 0 {
		full[free] = 1
		if slices.Min(full) <= 0 {
			panic(fault.New("Reshape: shape %v does not say what its -1 stands for", shape))
		}
		full[free] = t.Size() / array.Count(full)
	}
	if array.Count(shapeOf("Reshape", full)) != t.Size() {
		panic(fault.New("Reshape: the %d elements of shape %v do not fit shape %v", t.Size(), t.Shape(), shape))
	}
	return wrap(t.ir().Reshape(full...))
}

// Transpose returns the tensor whose axis k is axis perm[k] of t. With no perm it reverses the order of the axes.
func (t Tensor) Transpose(perm ...int) Tensor {
	if len(perm) == 0 {
		perm = ir.Axes(t.Rank())
		slices.Reverse(perm)
	}
	fault.Unless(len(perm) == t.Rank(), "Transpose: %v does not name each axis of shape %v", perm, t.Shape())
	return wrap(t.ir().Transpose(axesOf("Transpose", perm, t.Shape())...))
}

// Broadcast stretches t to a shape by NumPy's rule.
func (t Tensor) Broadcast(shape ...int) Tensor { return wrap(stretch("Broadcast", t.ir(), shape)) }

func stretch(op string, v ir.Value, shape []int) ir.Value {
	if both, ok := array.BroadcastShape(v.Shape(), shapeOf(op, shape)); !ok || !slices.Equal(both, shape) {
		panic(fault.New("%s: shape %v does not stretch to %v", op, v.Shape(), shape))
	}
	return v.Broadcast(shape...)
}

// BroadcastInDim stretches t to a shape, with its axis k as the result's axis dims[k].
func BroadcastInDim(t Tensor, shape, dims []int) Tensor {
	const op = "BroadcastInDim"
	shape, own := shapeOf(op, shape), t.Shape()
	fault.Unless(len(dims) == len(own), "%s: dims %v do not have one number for each axis of shape %v", op, dims, own)
	for k, d := range dims {
		fault.Unless(d < len(shape), "%s: dims[%d] = %d is past output rank %d", op, k, d, len(shape))
	}
	dims = axesOf(op, dims, shape)
	padded := slices.Repeat([]int{1}, len(shape))
	for k, d := range dims {
		fault.Unless(own[k] == 1 || own[k] == shape[d], "%s: axis %d of shape %v does not stretch to axis %d of shape %v", op, k, own, d, shape)
		padded[d] = own[k]
	}
	order := slices.SortedFunc(slices.Values(ir.Axes(len(dims))), func(a, b int) int { return dims[a] - dims[b] })
	return wrap(t.ir().Transpose(order...).Reshape(padded...).Broadcast(shape...))
}

// Reverse turns the axes round.
func (t Tensor) Reverse(axes ...int) Tensor {
	r := reductionOf("Reverse", t.ir(), axes)
	for _, axis := range r.axes {
		r.of = r.of.Reverse(axis)
	}
	return wrap(r.of)
}

// Index returns t[i][j]…, for an index into the first axes.
func (t Tensor) Index(index ...int) Tensor {
	fault.Unless(len(index) <= t.Rank(), "Index: index %v has more numbers than shape %v has axes", index, t.Shape())
	return wrap(block("Index", t.ir(), index))
}

func block(op string, v ir.Value, index []int) ir.Value {
	if len(index) == 0 {
		return v
	}
	shape, at := v.Shape(), 0
	for k, i := range index {
		if i < 0 || i >= shape[k] {
			panic(fault.New("%s: index %d is out of range for axis %d of shape %v", op, i, k, shape))
		}
		at = at*shape[k] + i
	}
	return v.Block(at, shape[len(index):])
}

// Slice returns t[start:stop] along an axis.
func (t Tensor) Slice(axis, start, stop int) Tensor {
	axis = axisOf("Slice", axis, t.Shape())
	return wrap(t.ir().SliceAxis(axis, start, span("Slice", t.Shape(), axis, start, stop, 1), 1))
}

// StridedSlice returns every steps[k]-th element from starts[k] up to stops[k] along each axis k.
func StridedSlice(t Tensor, starts, stops, steps []int) Tensor {
	const op = "StridedSlice"
	shape := t.Shape()
	starts, stops, steps = perAxis(op, "starts", starts, shape), perAxis(op, "stops", stops, shape), perAxis(op, "steps", steps, shape)
	for k := range shape {
		fault.Unless(steps[k] > 0, "%s: steps[%d] = %d is not positive", op, k, steps[k])
		shape[k] = span(op, t.Shape(), k, starts[k], stops[k], steps[k])
	}
	return wrap(t.ir().Slice(shape, starts, steps))
}

// perAxis returns a copy of a list that has a number for each axis.
func perAxis(op, name string, list, shape []int) []int {
	fault.Unless(len(list) == len(shape), "%s: %s %v do not have one number for each axis of shape %v", op, name, list, shape)
	return slices.Clone(list)
}

// span returns the length of a slice of an axis.
func span(op string, shape []int, axis, start, stop, step int) int {
	if start < 0 || stop < start || stop > shape[axis] {
		panic(fault.New("%s: [%d:%d] is out of range for axis %d of shape %v", op, start, stop, axis, shape))
	}
	return stepsIn(stop-start, step)
}

// stepsIn returns how many of 0, step, 2·step, … are below n.
func stepsIn(n, step int) int {
	if n <= 0 {
		return 0
	}
	return (n-1)/step + 1
}

// Pad puts, along each axis k, low[k] zeros before t, high[k] after it and
// interior[k] between its elements. A negative low or high cuts instead. A nil list is all zeros.
func Pad(t Tensor, low, high, interior []int) Tensor {
	v := t.ir()
	amounts := func(name string, list []int) []int {
		if list == nil {
			return make([]int, t.Rank())
		}
		for k, n := range list {
			fault.Unless(n > math.MinInt32 && n < math.MaxInt32, "Pad: %s[%d] = %d is more than fits in memory", name, k, n)
		}
		return perAxis("Pad", name, list, t.Shape())
	}
	low, high, interior = amounts("low", low), amounts("high", high), amounts("interior", interior)
	for k, n := range t.Shape() {
		fault.Unless(interior[k] >= 0, "Pad: interior[%d] = %d is negative", k, interior[k])
		step := interior[k] + 1
		length := low[k] + n + max(n-1, 0)*interior[k] + high[k]
		fault.Unless(length >= 0, "Pad: low[%d] = %d and high[%d] = %d cut more than axis %d of shape %v has", k, low[k], k, high[k], k, t.Shape())
		first, end := stepsIn(-low[k], step), min(n, stepsIn(length-low[k], step))
		v = v.SliceAxis(k, first, max(end-first, 0), 1).PadAxis(k, low[k]+first*step, length, step)
	}
	return wrap(v)
}

// PadLike puts zeros after t along each axis, to give it the shape of like.
func PadLike(t, like Tensor) Tensor {
	high := like.Shape()
	ok := t.Rank() == like.Rank()
	for k := 0; ok && k < len(high); k++ {
		high[k] -= t.Shape()[k]
		ok = high[k] >= 0
	}
	fault.Unless(ok, "PadLike: shape %v does not fit in shape %v", t.Shape(), like.Shape())
	return Pad(t, nil, high, nil)
}

// Concat joins tensors along an axis that they have.
func Concat(axis int, ts ...Tensor) Tensor {
	parts := joined("Concat", ts)
	first := parts[0].Shape()
	axis = axisOf("Concat", axis, first)
	for i, v := range parts {
		if s := v.Shape(); len(s) != len(first) || !slices.Equal(s[:axis], first[:axis]) || !slices.Equal(s[axis+1:], first[axis+1:]) {
			panic(fault.New("Concat: tensor %d has shape %v, which does not join shape %v along axis %d", i, s, first, axis))
		}
	}
	return wrap(ir.Concat(axis, parts...))
}

// Stack joins tensors of one shape along a new axis.
func Stack(axis int, ts ...Tensor) Tensor {
	parts := joined("Stack", ts)
	for i, v := range parts {
		if !slices.Equal(v.Shape(), parts[0].Shape()) {
			panic(fault.New("Stack: tensor %d has shape %v, but tensor 0 has shape %v", i, v.Shape(), parts[0].Shape()))
		}
	}
	stacked := ir.Stack(parts)
	return wrap(stacked.MoveAxis(0, axisOf("Stack", axis, stacked.Shape())))
}

func joined(op string, ts []Tensor) []ir.Value {
	fault.Unless(len(ts) > 0, "%s: there are no tensors to join", op)
	return together(op, ts...)
}

// together returns tensors in the dtype in which they combine.
func together(op string, ts ...Tensor) []ir.Value {
	values := make([]ir.Value, len(ts))
	for i, t := range ts {
		values[i] = t.ir()
	}
	ir.RequireOneDevice(op, values...)
	return tree.Promoted(values)
}

// Tril returns the matrices in the last two axes with zeros above the k-th
// diagonal. The main one is 0, and those above it are positive.
func Tril(t Tensor, k int) Tensor { return where(t, LessEqual(diagonals("Tril", t), k)) }

// Triu returns the matrices in the last two axes with zeros below the k-th diagonal.
func Triu(t Tensor, k int) Tensor { return where(t, GreaterEqual(diagonals("Triu", t), k)) }

func diagonals(op string, t Tensor) Tensor {
	return wrap(ir.Diagonals(matrixSides(op, t.ir()))).To(t.Device())
}

func where(t, keep Tensor) Tensor { return Where(keep, t, false) }

func matrixSides(op string, v ir.Value) (rows, cols int) {
	shape := v.Shape()
	fault.Unless(len(shape) >= 2, "%s: shape %v is not a matrix or a stack of them", op, shape)
	return shape[len(shape)-2], shape[len(shape)-1]
}

// Diagonal returns the elements whose indices along two axes are equal, as the
// last axis. With no axes given, it takes the last two.
func Diagonal(t Tensor, axes ...int) Tensor {
	if len(axes) == 0 {
		matrixSides("Diagonal", t.ir())
		axes = []int{-2, -1}
	}
	fault.Unless(len(axes) == 2, "Diagonal: it takes two axes or none, not %v", axes)
	return wrap(diagonal(t.ir(), axesOf("Diagonal", axes, t.Shape())))
}

func diagonal(v ir.Value, pair []int) ir.Value {
	return v.Transpose(slices.Concat(otherAxes(v.Rank(), pair), pair)...).Diagonal()
}

// Diag returns the square matrices that have the last axis of t as their diagonals. See also [Diagonal].
func Diag(t Tensor) Tensor {
	last := axisOf("Diag", -1, t.Shape())
	n := t.Shape()[last]
	return wrap(t.ir().PadAxis(last, 0, array.Count([]int{n, n}), n+1).Reshape(append(t.Shape(), n)...))
}
