// Package answer compares the answer to an exercise with the right one.
package answer

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/inspect/naming"
)

// A Miss is the first place where an answer is wrong.
type Miss struct {
	// AllNaN means that the answer has numbers, and that each is NaN.
	AllNaN bool
	// where is the path to an element or a part, or "" for the whole.
	where string
	// form says what is wrong with its shape or kind. If it is "", the numbers differ.
	form      string
	got, want complex128
}

// roundings is how many units in the last place of the largest element any element may be off.
const roundings = 16

// Compare returns nil if got is right. It panics, in the name of op, if no answer could be.
func Compare(op string, got, want any, tolerance float64) *Miss {
	fault.Unless(tolerance >= 0, "%s: no answer can meet a tolerance of %g", op, tolerance)
	wanted, unfit := piecesOf(want)
	if unfit != nil {
		panic(fault.New("%s: want%s %s", op, unfit.where, unfit.form))
	}
	given, miss := piecesOf(got)
	if miss == nil {
		miss = compareForms(given, wanted)
	}
	if miss == nil {
		miss = compareNumbers(given, wanted, tolerance)
	}
	if miss != nil {
		miss.AllNaN = allNaN(given)
	}
	return miss
}

func allNaN(pieces []piece) bool {
	count := 0
	for _, p := range pieces {
		if slices.ContainsFunc(p.numbers, func(z complex128) bool { return !isNaN(z) }) {
			return false
		}
		count += len(p.numbers)
	}
	return count > 0
}

// isNaN differs from cmplx.IsNaN, for which an infinite part outweighs a NaN.
func isNaN(z complex128) bool { return math.IsNaN(real(z)) || math.IsNaN(imag(z)) }

func compareForms(given, wanted []piece) *Miss {
	// Grad passes constants through, where a gradient that is written by hand may leave them zero.
	isGradient := slices.ContainsFunc(wanted, func(p piece) bool { return !p.isConstant })
	for i, w := range wanted {
		if i >= len(given) || given[i].path != w.path || given[i].isConstant != w.isConstant {
			return &Miss{form: lacks(given, w)}
		}
		switch g := given[i]; {
		case !slices.Equal(g.shape, w.shape):
			return &Miss{where: w.path, form: fmt.Sprintf("has shape %v, and should have %v", g.shape, w.shape)}
		case g.constant != w.constant && (!isGradient || !g.isZero):
			return &Miss{where: w.path, form: fmt.Sprintf("is %s, which is not right", g.constant)}
		}
	}
	if len(given) > len(wanted) {
		return &Miss{form: fmt.Sprintf("has a part %s that it should not have", given[len(wanted)].path)}
	}
	return nil
}

func lacks(given []piece, w piece) string {
	i := slices.IndexFunc(given, func(g piece) bool { return g.path == w.path })
	switch {
	case w.path == "" && raggedness(given) != "":
		return raggedness(given)
	case w.path == "" && !w.isConstant:
		return fmt.Sprintf("should be numbers of shape %v", w.shape)
	case i < 0 && w.path != "":
		return "lacks the part " + w.path
	}
	return "is not of the kind that was asked for"
}

func compareNumbers(given, wanted []piece, tolerance float64) *Miss {
	largest := largestOf(wanted)
	for i, w := range wanted {
		room := largest * min(tolerance, roundings*max(w.epsilon, given[i].epsilon))
		if largest == 0 {
			room = tolerance
		}
		for k, right := range w.numbers {
			z := given[i].numbers[k]
			isClose := !cmplx.IsInf(right) && cmplx.Abs(z-right) <= max(tolerance*cmplx.Abs(right), room)
			if z != right && !isClose {
				return &Miss{where: w.path + naming.Index(w.shape, k), got: z, want: right}
			}
		}
	}
	return nil
}

// largestOf leaves out what is not finite.
func largestOf(pieces []piece) (largest float64) {
	for _, p := range pieces {
		for _, z := range p.numbers {
			if size := cmplx.Abs(z); size > largest && !math.IsInf(size, 1) {
				largest = size
			}
		}
	}
	return largest
}
