package array

import "slices"

// A Layout gives an address for each index i of a shape: Offset + Σ i[k]·Strides[k]. Reshapes, transposes,
// slices and broadcasts only change a layout, on the CPU and on devices alike. Its [View] is what loops walk.
type Layout struct {
	Offset         int
	Shape, Strides []int
}

// Contiguous returns the layout of a row-major array.
func Contiguous(shape ...int) Layout { return Layout{0, shape, Strides(shape)} }

// Size returns the number of elements.
func (l Layout) Size() int { return Count(l.Shape) }

// View returns the addresses in their order.
func (l Layout) View() View { return NewView(l.Offset, l.Shape, l.Strides) }

// Merged has as few axes as can be, so that two layouts with the same addresses in the same order become equal.
func (l Layout) Merged() Layout {
	if l.Size() == 1 {
		return Layout{Offset: l.Offset}
	}
	v := l.View()
	return Layout{v.Offset, v.shape, v.strides}
}

// Equal reports whether two layouts are the same in every axis.
func (l Layout) Equal(m Layout) bool {
	return l.Offset == m.Offset && slices.Equal(l.Shape, m.Shape) && slices.Equal(l.Strides, m.Strides)
}

// Reshaped has the same addresses under another shape, if strides can give them.
func (l Layout) Reshaped(shape []int) (_ Layout, ok bool) { return l.View().Under(shape) }

// Broadcast stretches the layout to a shape.
func (l Layout) Broadcast(shape []int) Layout {
	strides := make([]int, len(shape))
	for k, n := range l.Shape {
		if n != 1 {
			strides[len(shape)-len(l.Shape)+k] = l.Strides[k]
		}
	}
	return Layout{l.Offset, shape, strides}
}

// Repeats reports whether some element is repeated along an axis.
func (l Layout) Repeats() bool { return slices.Contains(l.Merged().Strides, 0) }

// Axes keeps some axes, in the order given.
func (l Layout) Axes(order []int) Layout {
	return Layout{l.Offset, Permute(l.Shape, order), Permute(l.Strides, order)}
}

// Window has the elements at start + i·step, for every index i in a shape. A nil step is all ones.
func (l Layout) Window(shape, start, step []int) Layout {
	w := Layout{l.Offset, shape, slices.Clone(l.Strides)}
	for k := range shape {
		w.Offset += start[k] * l.Strides[k]
		if step != nil {
			w.Strides[k] *= step[k]
		}
	}
	return w
}

// Box returns the window of a contiguous shape that has the addresses of l, if there is one.
func (l Layout) Box(shape []int) (start, extent []int, ok bool) {
	whole := Contiguous(shape...)
	first, last := l.Offset, l.Offset
	for k, n := range l.Shape {
		last += (n - 1) * l.Strides[k]
	}
	for _, stride := range whole.Strides {
		start = append(start, first/stride)
		extent = append(extent, last/stride-first/stride+1)
		first, last = first%stride, last%stride
	}
	return start, extent, whole.Window(extent, start, nil).Merged().Equal(l.Merged())
}
