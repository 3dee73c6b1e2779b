package tensor

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// wholeNumbers returns indices or the like as Int64s.
func wholeNumbers(op, what string, v any) ir.Value {
	value := valueOf(op, v)
	if value.DType().Kind() != array.Integer && value.Size() > 0 {
		panic(fault.New("%s: the %s are %s, not integers", op, what, value.DType()).Advise("Cast them with As(tensor.Int64)."))
	}
	return value.As(array.Int64)
}

// Take returns the slices of t at some indices along an axis. The axes of the
// indices take that axis's place. An index out of range panics. In a gradient, repeats add up.
func Take(t Tensor, indices any, axis int) Tensor {
	axis = axisOf("Take", axis, t.Shape())
	at := wholeNumbers("Take", "indices", indices).Checked("Take: index", t.Shape()[axis])
	if shape := t.Shape(); axis > 0 && at.Size() < shape[axis]/4 {
		// Moving the axis to the front would cost far more than what is taken.
		outer, n := array.Count(shape[:axis]), shape[axis]
		starts := ir.Iota(outer).Mul(ir.Int(n)).Reshape(shape[:axis]...).Expand(axis, at.Rank())
		return wrap(t.ir().Reshape(slices.Concat([]int{outer * n}, shape[axis+1:])...).Gather(starts.Add(at)))
	}
	taken := t.ir().MoveAxis(axis, 0).Gather(at)
	return wrap(taken.Transpose(ir.Inverse(toFront(taken.Rank(), axis, at.Rank()))...))
}

// toFront returns the order of axes that has count of them, from start on, in front.
func toFront(rank, start, count int) []int {
	axes := ir.Axes(rank)
	return slices.Concat(axes[start:start+count], axes[:start], axes[start+count:])
}

// ScatterAdd returns t with updates added where Take(t, indices, axis) reads.
// The updates broadcast to the shape that it would give, and repeats add up.
func ScatterAdd(t Tensor, indices, updates any, axis int) Tensor {
	const op = "ScatterAdd"
	shape := t.Shape()
	axis = axisOf(op, axis, shape)
	at := wholeNumbers(op, "indices", indices).Checked(op+": index", shape[axis])
	v := valueOf(op, updates)
	ir.RequireOneDevice(op, t.ir(), v)
	dtype := combine([]any{t, updates}, []ir.Value{counted(t.ir()), v})
	v = stretch(op, v.As(dtype), slices.Concat(shape[:axis], at.Shape(), shape[axis+1:]))
	sums := v.Transpose(toFront(v.Rank(), axis, at.Rank())...).Scatter(at, shape[axis])
	return wrap(t.ir().As(dtype).Add(sums.MoveAxis(0, axis)))
}

// Windows says how [Gather] and [Scatter] pair indices with windows of a tensor.
// Its fields mean what they do in StableHLO.
type Windows struct {
	// OffsetDims are the axes of the gathered result, or of the updates, that run
	// within a window. They ascend. The other axes run over the indices.
	OffsetDims []int
	// CollapsedDims are the axes of the tensor along which a window has length 1 and no axis of its own.
	CollapsedDims []int
	// StartIndexMap has, for each number in an index vector, the axis of the tensor that it is a start on.
	StartIndexMap []int
	// IndexVectorDim is the axis of the indices that holds the index vectors.
	// If it is their rank, each index is a vector of one.
	IndexVectorDim int
}

// Gather returns a window of t for each index vector. A window has the given
// size along each axis of t. One that does not lie within t panics.
func Gather(t Tensor, indices any, w Windows, sizes []int) Tensor {
	sizes = shapeOf("Gather", perAxis("Gather", "sizes", sizes, t.Shape()))
	return wrap(t.ir().Reshape(t.Size()).Gather(w.positions("Gather", t.Shape(), indices, sizes)))
}

// Scatter returns t with updates added where [Gather] reads. Repeats add up.
func Scatter(t Tensor, indices any, updates Tensor, w Windows) Tensor {
	const op = "Scatter"
	sizes, open := slices.Repeat([]int{1}, t.Rank()), otherAxes(t.Rank(), axesOf(op, w.CollapsedDims, t.Shape()))
	for i, axis := range axesOf(op, w.OffsetDims, updates.Shape()) {
		if i < len(open) {
			sizes[open[i]] = updates.Shape()[axis]
		}
	}
	at := w.positions(op, t.Shape(), indices, sizes)
	fault.Unless(slices.Equal(at.Shape(), updates.Shape()), "%s: the updates have shape %v, but the windows make shape %v", op, updates.Shape(), at.Shape())
	x := together(op, wrap(counted(t.ir())), updates)
	return wrap(x[0].Add(x[1].Scatter(at, t.Size()).Reshape(t.Shape()...)))
}

// positions returns, for each element of the windows, its place in a tensor of a shape.
func (w Windows) positions(op string, shape []int, indices any, sizes []int) ir.Value {
	vectors := wholeNumbers(op, "indices", indices)
	if w.IndexVectorDim == vectors.Rank() {
		vectors = vectors.Expand(vectors.Rank(), 1)
	}
	vectors = vectors.MoveAxis(axisOf(op, w.IndexVectorDim, vectors.Shape()), 0)
	mapped, collapsed := axesOf(op, w.StartIndexMap, shape), axesOf(op, w.CollapsedDims, shape)
	fault.Unless(len(mapped) == vectors.Shape()[0], "%s: StartIndexMap %v does not fit index vectors of length %d", op, w.StartIndexMap, vectors.Shape()[0])
	requireWindow(op, shape, sizes)
	for _, axis := range collapsed {
		fault.Unless(sizes[axis] == 1, "%s: axis %d is collapsed, but sizes[%d] = %d", op, axis, axis, sizes[axis])
	}
	open := array.Permute(sizes, otherAxes(len(shape), collapsed))
	fault.Unless(len(w.OffsetDims) == len(open), "%s: OffsetDims %v do not name one axis for each of a window of shape %v", op, w.OffsetDims, open)

	corners := ir.Int(0).Broadcast(vectors.Shape()[1:]...)
	for i, axis := range mapped {
		start := vectors.Row(i).Checked(op+": start index", shape[axis]-sizes[axis]+1)
		corners = corners.Add(start.Mul(ir.Int(array.Count(shape[axis+1:]))))
	}
	at := corners.Expand(corners.Rank(), len(open)).Add(windowPositions(shape, sizes).Reshape(open...))
	offsets := axesOf(op, w.OffsetDims, at.Shape())
	fault.Unless(slices.IsSorted(offsets), "%s: OffsetDims %v do not ascend", op, w.OffsetDims)
	return at.Transpose(ir.Inverse(slices.Concat(otherAxes(at.Rank(), offsets), offsets))...)
}

func requireWindow(op string, shape, sizes []int) {
	ok := len(sizes) == len(shape)
	for k := 0; ok && k < len(shape); k++ {
		ok = sizes[k] >= 0 && sizes[k] <= shape[k]
	}
	fault.Unless(ok, "%s: a window of shape %v does not fit in shape %v", op, sizes, shape)
}

// windowPositions returns the places of the window at the start of a tensor of a shape.
func windowPositions(shape, sizes []int) ir.Value {
	at := ir.Int(0)
	for k, n := range sizes {
		at = at.Expand(k, 1).Mul(ir.Int(shape[k])).Add(ir.Iota(n))
	}
	return at
}

// clampedWindow returns the places of a window whose start is moved as far as it takes to fit.
func clampedWindow(op string, shape []int, start any, sizes []int) ir.Value {
	requireWindow(op, shape, sizes)
	starts := wholeNumbers(op, "starts", start)
	fault.Unless(starts.Rank() <= 1 && starts.Size() == len(shape),
		"%s: the start has shape %v, not one number for each axis of shape %v", op, starts.Shape(), shape)
	corner := ir.Int(0)
	for k, n := range shape {
		corner = corner.Mul(ir.Int(n)).Add(ir.Apply(ir.OpClamp, starts.Block(k, nil), ir.Int(0), ir.Int(n-sizes[k])))
	}
	return corner.Add(windowPositions(shape, sizes))
}

// DynamicSlice returns the window of t of the given sizes at a start, which has
// an integer for each axis. The start is clamped so that the window fits.
func DynamicSlice(t Tensor, start any, sizes ...int) Tensor {
	return wrap(t.ir().Reshape(t.Size()).Gather(clampedWindow("DynamicSlice", t.Shape(), start, sizes)))
}

// DynamicUpdateSlice returns t with update in place of the window that [DynamicSlice] reads.
func DynamicUpdateSlice(t, update Tensor, start any) Tensor {
	at, x := clampedWindow("DynamicUpdateSlice", t.Shape(), start, update.Shape()), together("DynamicUpdateSlice", t, update)
	place := func(v ir.Value) ir.Value { return v.Scatter(at, t.Size()).Reshape(t.Shape()...) }
	return wrap(ir.Select(place(ir.Truth(true).Broadcast(at.Shape()...)), place(x[1]), x[0]))
}

// Truncate returns the first elements of t along an axis. The length is an
// integer or a tensor of one. A trace holds only while that length stays the same.
func Truncate(t Tensor, length any, axis int) Tensor {
	const op = "Truncate"
	axis = axisOf(op, axis, t.Shape())
	n := ints(op, only(op, wholeNumbers(op, "lengths", length)))[0]
	fault.Unless(n >= 0 && n <= t.Shape()[axis], "%s: length %d is out of range for axis %d of shape %v", op, n, axis, t.Shape())
	return wrap(t.ir().SliceAxis(axis, 0, n, 1))
}
