package transform

import (
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Longer takes a series' coefficients, and returns more of them for each of its elements, as
// far as they stand out from rounding. It returns nil for any but those of the series that it came with,
// and no series at all for a function that is known to be entire.
type Longer func(coeffs ir.Value) [][]float64

// A few terms seldom tell a radius of convergence, so a short series of a small program can be taken this far.
const (
	longerOrder       = 60
	maxLongerNodes    = 500
	maxLongerElements = 20_000
)

// longer never calls the user's code again, which may have changed since. It may return nil.
func (p point) longer(v []ir.Value, coeffs ir.Value) Longer {
	if p.taylor(0, false).IsEntire(len(p.x)) {
		return func(given ir.Value) [][]float64 {
			if !given.Traced() && given.Peek() == coeffs.Peek() && ir.Uniform(given.Sub(given).IsNaN(), false) {
				return [][]float64{}
			}
			return nil
		}
	}
	if coeffs.Device() != nil || len(p.program.Nodes) > maxLongerNodes || p.program.Has(ir.OpCall) {
		return nil
	}
	elements := 0
	for r := range ir.Ref(len(p.program.Nodes)) {
		elements += p.program.Type(r).Size()
	}
	if elements > maxLongerElements {
		return nil
	}
	n := max(coeffs.Shape()[0], longerOrder+1)
	along := func(scale float64) []complex128 {
		terms, _ := p.ray(scaled(v, scale), n-1, false)
		all := ir.Stack(terms)
		return all.MoveAxis(0, all.Rank()-1).Peek().Complex128s()
	}
	return func(given ir.Value) (series [][]float64) {
		// Along a shorter direction the terms round differently, and one that is only rounding changes.
		const shrink = 0.9
		var first, second []complex128
		if given.Traced() || given.Peek() != coeffs.Peek() || Attempt(func() { first, second = along(1), along(shrink) }) != nil {
			return nil
		}
		for i := 0; i < len(first); i += n {
			series = append(series, significant(first[i:i+n], second[i:i+n], shrink, coeffs.IsComplex()))
		}
		return series
	}
}

// significant puts 0 for the terms on which two series disagree, and drops those after the last on which they agree.
func significant(first, second []complex128, shrink float64, sizes bool) []float64 {
	terms, last, doubt := make([]float64, len(first)), 0, false
	for k, z := range first {
		switch gap := cmplx.Abs(z - second[k]*complex(math.Pow(shrink, -float64(k)), 0)); {
		case gap > 1e-3*cmplx.Abs(z):
			doubt = true
		case z != 0:
			if terms[k], last, doubt = real(z), k, false; sizes {
				terms[k] = cmplx.Abs(z)
			}
		}
	}
	if doubt {
		return terms[:last+1]
	}
	return terms
}
