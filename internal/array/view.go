package array

import "slices"

// A View picks elements out of a slice. It is a [Layout] of which only the order
// of the addresses counts, so it has as few axes as it can, and at least one.
type View struct {
	Offset         int
	shape, strides []int
}

// Strides returns the distance between neighbours along each axis of a row-major array.
func Strides(shape []int) []int {
	s, n := make([]int, len(shape)), 1
	for k := len(shape) - 1; k >= 0; k-- {
		s[k], n = n, n*shape[k]
	}
	return s
}

// NewView merges the axes that can be walked as one.
func NewView(offset int, shape, strides []int) View {
	both := make([]int, 2*len(shape)+2)
	v := View{offset, both[: 1 : len(shape)+1], both[len(shape)+1:][:1]}
	v.shape[0] = 1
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

// Straight returns the view of n elements that follow each other.
func Straight(offset, n int) View {
	both := []int{n, min(n/2, 1)}
	return View{offset, both[:1], both[1:]}
}

// IsStraight reports whether the elements follow each other.
func (v View) IsStraight() bool { return len(v.shape) == 1 && (v.strides[0] == 1 || v.shape[0] <= 1) }

// Uniform reports whether the view repeats one element.
func (v View) Uniform() bool { return len(v.shape) == 1 && v.strides[0] == 0 }

// Equal reports whether two views pick the same elements.
func (v View) Equal(w View) bool {
	return v.Offset == w.Offset && slices.Equal(v.shape, w.shape) && slices.Equal(v.strides, w.strides)
}

// Under returns the layout of a shape that has the view's elements, if there is one.
func (v View) Under(shape []int) (_ Layout, ok bool) {
	strides := make([]int, len(shape))
	own, covered := len(v.shape)-1, 1
	for k := len(shape) - 1; k >= 0; k-- {
		if shape[k] == 1 {
			continue
		}
		if covered == v.shape[own] {
			own, covered = own-1, 1
		}
		strides[k] = covered * v.strides[own]
		if covered *= shape[k]; v.shape[own]%covered != 0 {
			return Layout{}, false
		}
	}
	return Layout{v.Offset, shape, strides}, true
}

// Block returns the view of the i-th run of some elements, if there is one.
func (v View) Block(i, size int) (View, bool) {
	k, rest := len(v.shape)-1, size
	for ; k > 0 && rest%v.shape[k] == 0; k-- {
		rest /= v.shape[k]
	}
	if k > 0 && v.shape[k]%rest != 0 {
		return View{}, false
	}
	return NewView(v.patchAt(i*size, 1).at, append([]int{rest}, v.shape[k+1:]...), v.strides[k:]), true
}

func broadcastView(from, to []int) View { return Contiguous(from...).Broadcast(to).View() }

func sliceView(whole, part, start, step []int) View {
	return Contiguous(whole...).Window(part, start, step).View()
}

// At returns where the i-th element is.
func (v View) At(i int) int { return v.patchAt(i, 1).at }

// A run is a place in a slice and the distance to the next element.
type run struct{ at, step int }

// A patch is some runs of one length, a distance apart.
type patch struct {
	run
	length, runs, apart int
}

// patchAt returns the largest patch that starts at a position and has at most limit elements.
func (v *View) patchAt(position, limit int) patch {
	last := len(v.shape) - 1
	if last == 0 {
		return patch{run{v.Offset + position*v.strides[0], v.strides[0]}, limit, 1, 0}
	}
	rest, column := position/v.shape[last], position%v.shape[last]
	p := patch{run{v.Offset + column*v.strides[last], v.strides[last]}, min(v.shape[last]-column, limit), 1, v.strides[last-1]}
	row := rest
	for k := last - 1; k > 0; k-- {
		index := rest % v.shape[k]
		if p.at, rest = p.at+index*v.strides[k], rest/v.shape[k]; k == last-1 {
			row = index
		}
	}
	if p.at += rest * v.strides[0]; p.length == v.shape[last] {
		p.runs = min(v.shape[last-1]-row, limit/p.length)
	}
	return p
}

// sheets are some patches of one shape, a distance apart.
type sheets struct{ count, apart int }

// sheetsAt returns the patch at a position and those like it that follow, within limit elements.
// Where two short axes come last, as the clusters and coordinates of a mixture do, one patch is only a few elements.
func (v *View) sheetsAt(position, limit int, p patch) sheets {
	axis, size := len(v.shape)-3, p.runs*p.length
	if axis < 0 || 2*size > limit || size != v.shape[axis+1]*v.shape[axis+2] {
		return sheets{count: 1}
	}
	return sheets{min(v.shape[axis]-position/size%v.shape[axis], limit/size), v.strides[axis]}
}

// walk visits the view's elements from the lo-th up to the hi-th, a run at a time.
func (v View) walk(lo, hi int, visit func(position int, r run, n int)) {
	for position := lo; position < hi; {
		p := v.patchAt(position, min(hi-position, pollEvery))
		for range p.runs {
			visit(position, p.run, p.length)
			position, p.at = position+p.length, p.at+p.apart
		}
	}
}
