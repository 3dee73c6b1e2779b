package array

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
)

// Lanes sees an array as Outer × N × Inner, to work along the middle axis.
type Lanes struct{ Outer, N, Inner int }

func lanesOf(shape []int, from, to int) Lanes {
	return Lanes{Count(shape[:from]), Count(shape[from:to]), Count(shape[to:])}
}

// LastRun returns the lanes along the last neighbours among some sorted axes, and the shape and axes that they leave.
func LastRun(shape, axes []int) (l Lanes, shapeLeft, axesLeft []int) {
	start := len(axes) - 1
	for start > 0 && axes[start-1] == axes[start]-1 {
		start--
	}
	from, to := axes[start], axes[len(axes)-1]+1
	return lanesOf(shape, from, to), slices.Concat(shape[:from], shape[to:]), axes[:start]
}

// reduce removes the sorted axes, a run of neighbours at a time. It needs along for what is not real.
func reduce(a *Array, axes []int, by Reducer, along func(dst, src any, l Lanes)) *Array {
	for len(axes) > 0 {
		l, shape, rest := LastRun(a.Shape, axes)
		out := New(a.WithShape(shape...))
		switch {
		case a.Size() == 0:
		case a.DType.Kind() == Real:
			foldPass(a.DType, by, l, 0).Run([]any{a.Data, out.Data})
		default:
			along(out.Data, a.Data, l)
		}
		a, axes = out, rest
	}
	return a
}

// Sum adds along the sorted axes, pairwise.
func Sum(a *Array, axes []int) *Array { return reduce(a, axes, Adding, a.storage().sum) }

// SumsOfSteps returns the Sum of what each step gives, along at least one axis. The first two
// values of the pass are a real array that is not empty, and a number.
func SumsOfSteps(a *Array, number float64, steps []Step, axes []int) []*Array {
	l, shape, rest := LastRun(a.Shape, axes)
	p := &Pass{Lane: a.DType, Size: a.Size(), Steps: steps, Lanes: l}
	p.Loads = []Access{{0, Straight(0, p.Size)}, {1, broadcastView(nil, a.Shape)}}
	buffers, sums := []any{a.Data, []float64{number}}, make([]*Array, len(steps))
	for i := range steps {
		sums[i] = Blank(a.WithShape(shape...))
		p.Folds = append(p.Folds, Fold{Value: len(p.Loads) + i, Buffer: len(buffers), By: Adding})
		buffers = append(buffers, sums[i].Data)
	}
	p.Prepare().Run(buffers)
	for i := range sums {
		sums[i] = Sum(sums[i], rest)
	}
	return sums
}

// leafRows is how many terms a pairwise sum adds one after another.
const leafRows = 16

func (slicesOf[T]) sum(dst, src any, l Lanes) {
	d, s := dst.([]T), src.([]T)
	var summer rowSummer[T]
	for o := range l.Outer {
		rows := s[o*l.N*l.Inner:][:l.N*l.Inner]
		if l.Inner == 1 {
			d[o] = sumPairwise(rows)
			summer.pace.did(len(rows))
		} else {
			summer.sum(d[o*l.Inner:][:l.Inner], rows, 0)
		}
	}
}

func sumPairwise[T element](xs []T) T {
	if len(xs) > pollEvery {
		host.Poll()
	}
	if len(xs) > 4*leafRows {
		return sumPairwise(xs[:len(xs)/2]) + sumPairwise(xs[len(xs)/2:])
	}
	var a, b, c, d T
	for ; len(xs) >= 4; xs = xs[4:] {
		a, b, c, d = a+xs[0], b+xs[1], c+xs[2], d+xs[3]
	}
	total := (a + b) + (c + d)
	for _, x := range xs {
		total += x
	}
	return total
}

// A rowSummer adds rows pairwise, with one spare row for each depth.
type rowSummer[T element] struct {
	spare [][]T
	pace  pacer
}

func (r *rowSummer[T]) sum(dst, rows []T, depth int) {
	width := len(dst)
	n := len(rows) / width
	if n <= leafRows {
		copy(dst, rows)
		for i := 1; i < n; i++ {
			addTo(dst, rows[i*width:])
		}
		r.pace.did(len(rows))
		return
	}
	if depth == len(r.spare) {
		r.spare = append(r.spare, make([]T, width))
	}
	r.sum(dst, rows[:n/2*width], depth+1)
	r.sum(r.spare[depth], rows[n/2*width:], depth+1)
	addTo(dst, r.spare[depth])
}

// CumSum returns the running sums along an axis.
func CumSum(a *Array, axis int) *Array {
	out := New(a.Type)
	if a.Size() > 0 {
		a.storage().cumSum(out.Data, a.Data, lanesOf(a.Shape, axis, axis+1))
	}
	return out
}

func (slicesOf[T]) cumSum(dst, src any, l Lanes) {
	d := dst.([]T)
	copy(d, src.([]T))
	var pace pacer
	for o := range l.Outer {
		rows := d[o*l.N*l.Inner:][:l.N*l.Inner]
		for i := l.Inner; i < len(rows); i++ {
			rows[i] += rows[i-l.Inner]
		}
		pace.did(len(rows))
	}
}

// Extreme returns the greatest or least elements along the sorted axes. NaN
// wins over every number. Over no elements it gives zero.
func Extreme(a *Array, axes []int, greatest bool) *Array {
	by := Least
	if greatest {
		by = Greatest
	}
	return reduce(a, axes, by, func(dst, src any, l Lanes) { findExtremes(dst, nil, src, l, greatest) })
}

// ArgExtreme returns where along an axis Extreme first finds its result.
func ArgExtreme(a *Array, axis int, greatest bool) *Array {
	best := New(a.WithShape(slices.Concat(a.Shape[:axis], a.Shape[axis+1:])...))
	where := New(Type{Int64, best.Shape})
	if a.Size() > 0 {
		findExtremes(best.Data, where.Data.([]int64), a.Data, lanesOf(a.Shape, axis, axis+1), greatest)
	}
	return where
}

func findExtremes(dst any, where []int64, src any, l Lanes, greatest bool) {
	switch s := src.(type) {
	case []float64:
		extremes(dst.([]float64), where, s, l, greatest)
	case []float32:
		extremes(dst.([]float32), where, s, l, greatest)
	case []int64:
		extremes(dst.([]int64), where, s, l, greatest)
	case []int32:
		extremes(dst.([]int32), where, s, l, greatest)
	case []uint32:
		extremes(dst.([]uint32), where, s, l, greatest)
	case []uint8:
		extremes(dst.([]uint8), where, s, l, greatest)
	}
}

func extremes[T ordered](dst []T, where []int64, src []T, l Lanes, greatest bool) {
	var pace pacer
	for lane := range dst {
		first := lane/l.Inner*l.N*l.Inner + lane%l.Inner
		best, at := src[first], 0
		for i := 1; i < l.N && !isNaN(best); i++ {
			if x := src[first+i*l.Inner]; (greatest && x > best) || (!greatest && x < best) || isNaN(x) {
				best, at = x, i
			}
		}
		if dst[lane] = best; where != nil {
			where[lane] = int64(at)
		}
		pace.did(l.N)
	}
}

func isNaN[T element](x T) bool { return x != x }
