package ode

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
)

// probes is how many points of a step are checked if f has branches.
const probes = 8

// A step finds how far the polynomial of an expansion holds. Its lengths are in time over scale.
type step struct {
	solver
	Expansion
	scale   float64
	slopes  []ir.Value
	margins []margin
}

func newStep(s solver, e Expansion, scale float64) step {
	e.Coeffs = slices.Clone(e.Coeffs)
	for k, c := range e.Coeffs {
		e.Coeffs[k] = c.Concrete()
	}
	return step{s, e, scale, polynomial.Derivative(e.Coeffs), s.marginsOf(e)}
}

// length returns a length up to a limit, which is 0 if the polynomial holds
// nowhere, and whether it ends just past a switch of branches. The polynomial is
// checked against f, since a series sees no terms beyond a run of zeros.
func (s step) length(limit float64) (length float64, switched bool) {
	points := 1.0
	if len(s.Path) > 0 {
		points = probes
	}
	length, crossed := s.edge(min(limit, s.bound(), math.MaxFloat64))
shorter:
	for ; length > 0; length, crossed = length/2, false {
		for i := 1.0; i <= points; i++ {
			before, at := length*((i-1)/points), length*(i/points)
			if holds, onPath := s.probe(at); !onPath && crossed && i == points {
				return s.bisect(before, at, s.onPath), true
			} else if !onPath {
				return s.across(before, at), true
			} else if !holds {
				continue shorter
			}
		}
		break
	}
	return length, false
}

// edge returns how far, up to a limit, the margins let a step go, and whether one has turned negative there.
func (s step) edge(limit float64) (length float64, crossed bool) {
	length = limit
	for _, m := range s.margins {
		if at, negative := m.edge(length); at < length {
			length, crossed = at, negative
		}
	}
	// The state, once rounded, may lie short of the switch.
	span := s.span / math.Abs(s.scale)
	for more := s.roundoff * span; crossed && more < 1e-6*span && length < limit && s.onPath(length); more *= 4 {
		length = min(length+more, limit)
	}
	return length, crossed
}

func (s step) onPath(length float64) bool {
	_, onPath := s.probe(length)
	return onPath
}

// bound returns the length that the series allow.
func (s step) bound() float64 {
	bound, span := math.Inf(1), s.span/math.Abs(s.scale)
	for _, series := range s.Inner {
		length, silent := reach(series, math.Sqrt(s.tolerance))
		if silent {
			length = min(length, span/64) // it has underflowed, and tells nothing
		}
		// A singularity there need not be one of the solution.
		bound = min(bound, max(length, span*0x1p-24))
	}
	for _, series := range [][]ir.Value{s.Above, s.Below, s.Steep} {
		length, _ := reach(series, s.tolerance)
		bound = min(bound, max(length, span*0x1p-24))
	}
	for _, series := range append(s.Sensitivities, s.Coeffs) {
		length, _ := reach(series, s.tolerance)
		bound = min(bound, length)
	}
	return s.beforePulse(min(bound, span))
}

// beforePulse shortens a step that would come upon a pulse whose own series has underflowed, and so gives no sign.
func (s step) beforePulse(length float64) float64 {
	const near, far = 40, 45
	for i, start := range s.Steep[0].Concrete().Array().Float64s() {
		if !(math.Abs(start) > far) {
			continue
		}
		distance := make([]float64, len(s.Steep))
		for k, c := range s.Steep {
			distance[k] = math.Copysign(1, start) * c.Array().Float64s()[i]
		}
		distance[0] -= near
		if at, found := firstNegative(distance, 0, length); found {
			length = at
		}
	}
	return length
}

// reach returns the length that a series allows, and whether some element of it
// is tiny and ends in zeros. Each element counts by itself, but one that is
// nothing beside the others, like the front of a spreading wave, only so far.
func reach(coeffs []ir.Value, tolerance float64) (length float64, silent bool) {
	const tiny, furthest = 1e-20, 256
	rows, norms := make([][]float64, len(coeffs)), make([]float64, len(coeffs))
	for k, c := range coeffs {
		rows[k] = sizes(c)
	}
	length, element := math.Inf(1), make([]float64, len(coeffs))
	for i := range rows[0] {
		for k := range element {
			element[k] = rows[k][i]
		}
		if size := largest(element); size <= math.MaxFloat64 {
			length = min(length, reachOf(element, tolerance))
			silent = silent || (size < tiny && largest(element[len(element)-2:]) == 0)
			for k, x := range element {
				norms[k] = max(norms[k], x)
			}
		}
	}
	return max(length, reachOf(norms, tolerance)/furthest), silent
}

// reachOf returns the length at which the last two terms are within a tolerance
// of an earlier one. A series that only starts with them is left to the probes.
func reachOf(sizes []float64, tolerance float64) float64 {
	least, allowed := math.Inf(1), math.Log(tolerance)
	for last := len(sizes) - 2; last < len(sizes); last++ {
		most, logOfLast := math.Inf(-1), math.Log(sizes[last])
		for k, size := range sizes[:last] {
			if size > 0 {
				most = max(most, (allowed+math.Log(size)-logOfLast)/float64(last-k))
			}
		}
		if most > math.Inf(-1) {
			least = min(least, most)
		}
	}
	return math.Exp(least)
}

// across returns the first length at which the polynomial fails, given that f
// leaves its path between two lengths. It is the second if the change makes no difference.
func (s step) across(before, after float64) float64 {
	change := s.bisect(before, after, s.onPath)
	holds := func(at float64) bool { holds, _ := s.probe(at); return holds }
	// Ever wider strides find the other piece, however soon it ends.
	for stride := 0.0; before < after; stride = max(4*stride, s.roundoff*after) {
		at := min(change+stride, after)
		if !holds(at) {
			return s.bisect(before, at, holds)
		}
		before = at
	}
	return after
}

// bisect returns, to rounding, the first length at which a test fails. It passes at lo and fails at hi.
func (s step) bisect(lo, hi float64, passes func(float64) bool) float64 {
	for enough := 0x1p-52 * hi; hi-lo > enough; {
		middle := lo + (hi-lo)/2
		if middle == lo || middle == hi {
			break
		}
		if passes(middle) {
			lo = middle
		} else {
			hi = middle
		}
	}
	return hi
}

// probe reports whether the polynomial has the slope that f gives at a length, and
// whether f is still on its path there.
func (s step) probe(length float64) (holds, onPath bool) {
	at := ir.Float(length).As(s.Coeffs[0].DType())
	y, own := polynomial.Eval(s.Coeffs, at), polynomial.Eval(s.slopes, at)
	slope, path := s.Slope(y)
	onPath = slices.EqualFunc(path, s.Path, same)

	size, start, change := sizes(y), sizes(s.Coeffs[0]), sizes(own)
	for i := range size {
		size[i] = max(size[i], start[i], change[i]*length)
	}
	whole := largest(size)
	for i, defect := range sizes(own.Sub(slope.Mul(ir.Lit(s.scale)))) {
		// On the path, a small element may be no more than the rounding of large ones.
		if onPath {
			size[i] = whole
		}
		// An error e in the last term is one of about order·e in the slope, and f adds its rounding.
		if !(defect*length <= 8*float64(s.order)*s.tolerance*size[i]) || math.IsInf(whole, 0) {
			return false, onPath
		}
	}
	return true, onPath
}

func same(a, b ir.Value) bool {
	return a.Type().Equal(b.Type()) && a.Equal(b).Or(a.IsNaN().And(b.IsNaN())).All().Number() != 0
}

// sizes returns the absolute values of the elements, in a new slice.
func sizes(v ir.Value) []float64 {
	if v = v.Concrete(); v.IsComplex() {
		v = ir.Apply(ir.OpAbs, v)
	}
	all := slices.Clone(v.Array().Float64s())
	for i, x := range all {
		all[i] = math.Abs(x)
	}
	return all
}

func largest(sizes []float64) (size float64) {
	for _, x := range sizes {
		size = max(size, x)
	}
	return size
}
