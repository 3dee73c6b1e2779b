package array

import (
	"slices"

	"github.com/nabla-go/nabla/internal/host"
)

// pollEvery is how many elements a loop handles between looks for an interrupt.
const pollEvery = 1 << 16

// A pacer polls for an interrupt as work adds up.
type pacer int

func (p *pacer) did(elements int) {
	if *p += pacer(elements + 1); *p >= pollEvery {
		*p = 0
		host.Poll()
	}
}

// A run is a place in a slice and the distance to the next element.
type run struct{ at, step int }

// A view picks elements out of a slice: the one at an index i is at offset + Σ i[k]·strides[k].
type view struct {
	offset         int
	shape, strides []int
}

func strides(shape []int) []int {
	s, n := make([]int, len(shape)), 1
	for k := len(shape) - 1; k >= 0; k-- {
		s[k], n = n, n*shape[k]
	}
	return s
}

// newView merges the axes that can be walked as one, and always leaves at least one.
func newView(offset int, shape, strides []int) view {
	v := view{offset, []int{1}, []int{0}}
	for k, d := range shape {
		last := len(v.shape) - 1
		switch {
		case d == 1:
		case v.shape[last] == 1 || v.strides[last] == d*strides[k]:
			v.shape[last] *= d
			v.strides[last] = strides[k]
		default:
			v.shape, v.strides = append(v.shape, d), append(v.strides, strides[k])
		}
	}
	return v
}

func broadcastView(from, to []int) view {
	s := make([]int, len(to))
	for k, stride := range strides(from) {
		if from[k] != 1 {
			s[len(to)-len(from)+k] = stride
		}
	}
	return newView(0, to, s)
}

func sliceView(whole, part, start, step []int) view {
	s, offset := strides(whole), 0
	for k := range s {
		offset += start[k] * s[k]
		s[k] *= step[k]
	}
	return newView(offset, part, s)
}

// walk visits the view's elements from the lo-th up to the hi-th, a run at a time.
func (v view) walk(lo, hi int, visit func(position int, r run, n int)) {
	last := len(v.shape) - 1
	for position := lo; position < hi; {
		at, rest := v.offset, position
		for k := last; k > 0; k-- {
			at += rest % v.shape[k] * v.strides[k]
			rest /= v.shape[k]
		}
		n := min(v.shape[last]-position%v.shape[last], hi-position, pollEvery)
		visit(position, run{at + rest*v.strides[0], v.strides[last]}, n)
		position += n
	}
}

func (slicesOf[T]) copyRun(dst any, to run, src any, from run, n int) {
	d, s := dst.([]T), src.([]T)
	if to.step == 1 && from.step == 1 {
		copy(d[to.at:to.at+n], s[from.at:])
		return
	}
	for i := range n {
		d[to.at+i*to.step] = s[from.at+i*from.step]
	}
}

// read copies a view of a into a new array.
func (a *Array) read(v view, shape []int) *Array {
	out, s := New(a.WithShape(shape...)), a.storage()
	var pace pacer
	v.walk(0, out.Size(), func(position int, r run, n int) {
		s.copyRun(out.Data, run{position, 1}, a.Data, r, n)
		pace.did(n)
	})
	return out
}

// write copies part into a view of a.
func (a *Array) write(v view, part *Array) {
	s := a.storage()
	var pace pacer
	v.walk(0, part.Size(), func(position int, r run, n int) {
		s.copyRun(a.Data, r, part.Data, run{position, 1}, n)
		pace.did(n)
	})
}

// Broadcast stretches a to a shape.
func Broadcast(a *Array, shape []int) *Array { return a.read(broadcastView(a.Shape, shape), shape) }

// Transpose returns the array whose axis k is axis perm[k] of a.
func Transpose(a *Array, perm []int) *Array {
	shape := Permute(a.Shape, perm)
	v := newView(0, shape, Permute(strides(a.Shape), perm))
	if len(v.shape) == 1 && v.strides[0] == 1 {
		return a.Reshape(shape...)
	}
	return a.read(v, shape)
}

// Permute returns the list whose k-th item is items[perm[k]].
func Permute(items, perm []int) []int {
	out := make([]int, len(perm))
	for k, p := range perm {
		out[k] = items[p]
	}
	return out
}

// Slice returns the elements of a at start + i·step, for every index i in the shape.
func Slice(a *Array, shape, start, step []int) *Array {
	return a.read(sliceView(a.Shape, shape, start, step), shape)
}

// Pad undoes Slice: it puts a's elements at start + i·step among zeros.
func Pad(a *Array, shape, start, step []int) *Array {
	out := New(a.WithShape(shape...))
	out.write(sliceView(shape, a.Shape, start, step), a)
	return out
}

// Concat joins parts along an axis into an array of the given type.
func Concat(t Type, axis int, parts []*Array) *Array {
	out, start, step := New(t), make([]int, t.Rank()), slices.Repeat([]int{1}, t.Rank())
	for _, part := range parts {
		out.write(sliceView(t.Shape, part.Shape, start, step), part)
		start[axis] += part.Shape[axis]
	}
	return out
}

// SetBlock undoes Block, in an array that is still being filled.
func (a *Array) SetBlock(i int, part *Array) {
	a.storage().copyRun(a.Data, run{i * part.Size(), 1}, part.Data, run{0, 1}, part.Size())
}

// Gather returns the rows of a at the indices, which must be in range.
func Gather(t Type, a *Array, indices []int64) *Array {
	out := New(t)
	a.storage().gather(out.Data, a.Data, indices, Count(a.Shape[1:]))
	return out
}

// Scatter adds the rows of a, at the indices, to zeros.
func Scatter(t Type, a *Array, indices []int64) *Array {
	out := New(t)
	a.storage().scatter(out.Data, a.Data, indices, Count(t.Shape[1:]))
	return out
}

func (slicesOf[T]) gather(dst, src any, indices []int64, width int) {
	d, s := dst.([]T), src.([]T)
	var pace pacer
	for i, row := range indices {
		copy(d[i*width:(i+1)*width], s[int(row)*width:])
		pace.did(width)
	}
}

func (slicesOf[T]) scatter(dst, src any, indices []int64, width int) {
	d, s := dst.([]T), src.([]T)
	var pace pacer
	for i, row := range indices {
		addTo(d[int(row)*width:][:width], s[i*width:])
		pace.did(width)
	}
}

func addTo[T element](dst, src []T) {
	src = src[:len(dst)]
	for i := range dst {
		dst[i] += src[i]
	}
}
