package plan

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

// A layout gives an address for each index i of a shape: offset + Σ i[k]·strides[k].
type layout struct {
	offset         int
	shape, strides []int
}

func contiguous(shape ...int) layout {
	l, n := layout{0, shape, make([]int, len(shape))}, 1
	for k := len(shape) - 1; k >= 0; k-- {
		l.strides[k], n = n, n*shape[k]
	}
	return l
}

func (l layout) size() int { return array.Count(l.shape) }

// merged has as few axes as can be, so that two layouts with the same addresses in the same order become equal.
func (l layout) merged() layout {
	m := layout{offset: l.offset}
	for k, n := range l.shape {
		switch last := len(m.shape) - 1; {
		case n == 1:
		case last >= 0 && m.strides[last] == n*l.strides[k]:
			m.shape[last], m.strides[last] = m.shape[last]*n, l.strides[k]
		default:
			m.shape, m.strides = append(m.shape, n), append(m.strides, l.strides[k])
		}
	}
	return m
}

func (l layout) equal(m layout) bool {
	return l.offset == m.offset && slices.Equal(l.shape, m.shape) && slices.Equal(l.strides, m.strides)
}

// reshaped has the same addresses under another shape, if strides can give them.
func (l layout) reshaped(shape []int) (_ layout, ok bool) {
	m, strides := l.merged(), make([]int, len(shape))
	axis := len(m.shape) - 1
	for k := len(shape) - 1; k >= 0; k-- {
		if shape[k] == 1 {
			continue
		}
		if m.shape[axis]%shape[k] != 0 {
			return l, false
		}
		strides[k] = m.strides[axis]
		m.shape[axis], m.strides[axis] = m.shape[axis]/shape[k], m.strides[axis]*shape[k]
		if m.shape[axis] == 1 {
			axis--
		}
	}
	return layout{l.offset, shape, strides}, true
}

func (l layout) broadcast(shape []int) layout {
	strides := make([]int, len(shape))
	for k, n := range l.shape {
		if n != 1 {
			strides[len(shape)-len(l.shape)+k] = l.strides[k]
		}
	}
	return layout{l.offset, shape, strides}
}

// stretched reports whether some element is repeated along an axis.
func (l layout) stretched() bool { return slices.Contains(l.merged().strides, 0) }

// axes keeps some axes, in the order given.
func (l layout) axes(order []int) layout {
	return layout{l.offset, array.Permute(l.shape, order), array.Permute(l.strides, order)}
}

// window has the elements at start + i·step. A nil step is all ones.
func (l layout) window(shape, start, step []int) layout {
	w := layout{l.offset, shape, slices.Clone(l.strides)}
	for k := range shape {
		if w.offset += start[k] * l.strides[k]; step != nil {
			w.strides[k] *= step[k]
		}
	}
	return w
}

// box returns the window of a contiguous shape that has the addresses of l, if there is one.
func (l layout) box(shape []int) (start, extent []int, ok bool) {
	whole, first, last := contiguous(shape...), l.offset, l.offset
	for k, n := range l.shape {
		last += (n - 1) * l.strides[k]
	}
	for _, stride := range whole.strides {
		start, extent = append(start, first/stride), append(extent, last/stride-first/stride+1)
		first, last = first%stride, last%stride
	}
	return start, extent, whole.window(extent, start, nil).merged().equal(l.merged())
}

// A view is elements of a slot.
type view struct {
	slot *Slot
	layout
}

func (v view) with(l layout) view { return view{v.slot, l} }

func (v view) dtype() array.DType { return v.slot.DType }
