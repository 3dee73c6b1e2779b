package polynomial

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// The rounding in some coefficients is measured by computing them again, with numbers on the way moved in their
// last places.
const (
	// nudge is the largest such move, in units of the last place.
	nudge = 64
	// overstated is about how much more the coefficients move for that than they do for rounding.
	overstated = 16
)

// Epsilon is the spacing of a dtype's numbers just above 1.
func Epsilon(d array.DType) float64 {
	if d.RealPart() == array.Float32 {
		return 0x1p-23
	}
	return 0x1p-52
}

// Nudged changes v in its last places, up or down by an amount that looks random for each seed.
func Nudged(v ir.Value, seed int) ir.Value {
	mixed := (uint64(seed) + 1) * 0x9e3779b97f4a7c15
	mixed = (mixed ^ mixed>>31) * 0xbf58476d1ce4e5b9
	places := float64(nudge/4 + mixed>>40%(nudge*3/4))
	if mixed>>63 != 0 {
		places = -places
	}
	return v.Mul(ir.Lit(1 + places*Epsilon(v.DType())))
}

// A Doubt is the bounds on the rounding in the coefficients of a series, element by element.
type Doubt struct {
	bounds, isReliable []ir.Value
	// allowed is a small share of the largest reliable coefficient, and negligible one of the last.
	allowed, negligible ir.Value
}

// DoubtOf compares coefficients with those that were computed from nudged numbers. Any but the first may be Absent.
func DoubtOf(coeffs, again []ir.Value) Doubt {
	dtype := coeffs[0].DType().RealPart()
	share := ir.Lit(1e-6)
	if dtype == array.Float32 {
		share = ir.Lit(1e-3)
	}
	var d Doubt
	zero := ir.Float(0).As(dtype)
	largest, last := zero, ir.Float(math.Inf(1)).As(dtype)
	for k, c := range coeffs {
		bound, isReliable := zero, ir.Truth(true)
		if c.Present() && again[k].Present() {
			size := ir.Apply(ir.OpAbs, c.StopGrad())
			bound = ir.Apply(ir.OpAbs, c.StopGrad().Sub(again[k])).Mul(ir.Lit(1.0 / overstated))
			isReliable = bound.Less(size.Mul(share))
			largest = ir.Select(isReliable, ir.Apply(ir.OpMax, largest, size), largest)
			last = ir.Select(isReliable, size, last)
		}
		d.bounds, d.isReliable = append(d.bounds, bound), append(d.isReliable, isReliable)
	}
	// A series that is all rounding stands for zeros, unless that rounding is large in itself.
	d.allowed = ir.Select(largest.Equal(ir.Lit(0)), ir.Lit(1), largest).Mul(share)
	d.negligible = ir.Apply(ir.OpMin, last.Mul(share), d.allowed)
	return d
}

// Spoilt says where the bound on a coefficient is not small beside the largest one that is reliable.
func (d Doubt) Spoilt(k int) ir.Value { return d.allowed.Less(d.bounds[k]) }

// Unreliable says where it is small neither beside the coefficient itself nor beside the last that is reliable.
func (d Doubt) Unreliable(k int) ir.Value {
	return d.isReliable[k].Not().And(d.negligible.Less(d.bounds[k]))
}

// Blank makes each coefficient NaN where spoilt says, and reports whether any is, under a guard.
func Blank(coeffs []ir.Value, spoilt func(k int) ir.Value) (found bool) {
	masks, anywhere := make([]ir.Value, len(coeffs)), ir.Truth(false)
	for k := range masks {
		masks[k] = spoilt(k)
		anywhere = anywhere.Or(masks[k])
	}
	if !ir.Somewhere(anywhere) {
		return false
	}
	for k, c := range coeffs {
		if c.Present() {
			// A factor, unlike a choice, makes the derivatives NaN too.
			coeffs[k] = c.Mul(ir.Select(masks[k], ir.Float(math.NaN()).As(c.DType()), ir.Lit(1)))
		}
	}
	return true
}
