package array

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/parallel"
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

// worthAPass is the size from which a copy gains by being planned.
const worthAPass = 512

// read copies a view of a into a new array.
func (a *Array) read(v View, shape []int) *Array {
	out, s := Blank(a.WithShape(shape...)), a.storage()
	if a.DType.Kind() == Real && out.Size() > worthAPass {
		copyReal(out, Straight(0, out.Size()), a, v, out.Size())
		return out
	}
	var pace pacer
	v.walk(0, out.Size(), func(position int, r run, n int) {
		s.copyRun(out.Data, run{position, 1}, a.Data, r, n)
		pace.did(n)
	})
	return out
}

// write copies part into a view of a.
func (a *Array) write(v View, part *Array) {
	if a.DType.Kind() == Real && part.Size() > worthAPass {
		copyReal(a, v, part, Straight(0, part.Size()), part.Size())
		return
	}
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
	v := NewView(0, shape, Permute(Strides(a.Shape), perm))
	if v.IsStraight() {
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
	out, start, step := Blank(t), make([]int, t.Rank()), slices.Repeat([]int{1}, t.Rank())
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
	out := Blank(t)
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
	rows := max(pollEvery/4/(width+1), 1) // in a task
	parallel.Do(ceil(len(indices), rows), parallel.Workers(len(indices)*(2+width/4)), func(tasks *parallel.Tasks) {
		for tasks.Next() {
			first := tasks.Index * rows
			for i, row := range indices[first:min(first+rows, len(indices))] {
				if width == 1 {
					d[first+i] = s[row]
				} else {
					copy(d[(first+i)*width:][:width], s[int(row)*width:])
				}
			}
		}
	})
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
	for ; len(dst) >= 4 && len(src) >= 4; dst, src = dst[4:], src[4:] {
		dst[0] += src[0]
		dst[1] += src[1]
		dst[2] += src[2]
		dst[3] += src[3]
	}
	for i := range dst {
		dst[i] += src[i]
	}
}
