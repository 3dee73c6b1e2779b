package verify

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A right formula may lose digits, as 1 - tanh² does where tanh is near 1. What its own rounding explains is no fault.

// excuses reports whether the given derivative is within its own rounding of some number, give or take some room.
func (c *checker) excuses(e *entry, truth, room float64) bool {
	if c.given == nil {
		return false
	}
	if e.slack == nil {
		slack := c.givenRounding(e)
		e.slack = &slack
	}
	return math.Abs(e.claims[0]-truth) <= room+*e.slack
}

// givenRounding bounds the rounding in the given derivative. It follows the operations of its formula if it can.
func (c *checker) givenRounding(e *entry) float64 {
	// The estimate takes a whole last place for each operation, which most get right to a half.
	const margin = 2
	call := c.givenCall()
	if call == nil {
		return margin * c.coarseness(e)
	}
	along, result := c.in.along(e.input), c.results[e.result].axis
	var seeds []ir.Value
	for row := range c.given {
		weight := 0.0
		if result.weights != nil {
			weight = result.weights[row]
		} else if row == result.index {
			weight = 1
		}
		for _, v := range along {
			if v.DType().Inexact() {
				v = v.Mul(ir.Lit(weight))
			}
			seeds = append(seeds, v)
		}
	}
	return margin * call.Rounding(call.Adjoints(seeds))
}

// traceGiven returns nil if the given function cannot be traced, or is too long.
func (c *checker) traceGiven() *explain.Call {
	if c.Length > Longest {
		return nil
	}
	tape := c.TraceGiven()
	if tape == nil || len(tape.Nodes) > Longest {
		return nil
	}
	return explain.NewCall(tape, c.XNames)
}

// coarseness is givenRounding for a formula that cannot be seen into. A difference of numbers near 1 is a
// multiple of their last place, and so ends in zeros.
func (c *checker) coarseness(e *entry) float64 {
	const farOut = 64 // every function that saturates has done so by here
	at, given := 1.0, e.claims[0]
	if e.input.weights == nil {
		at = math.Abs(c.x[e.input.index])
	}
	lastPlace := c.in.epsilon(e.input) * min(math.Abs(c.results[e.result].of(c.y)), 1) * min(farOut/at, 1)
	if given == 0 {
		return lastPlace
	}
	fraction, exp := math.Frexp(math.Abs(given))
	lowestBit := math.Ldexp(1, exp-53+bits.TrailingZeros64(uint64(fraction*0x1p53)))
	return min(2*lowestBit, lastPlace)
}

// witness returns the best number that there is for a derivative, and how sharp it is.
func (e *entry) witness() (truth, err float64) {
	if len(e.claims) > 1 {
		return e.claims[len(e.claims)-1], 0
	}
	return e.value, safety * e.err
}

// goodDigits returns how many digits of a given derivative that agrees are right, if it has lost some.
func (c *checker) goodDigits(e *entry) (digits int, hasLost bool) {
	truth, err := e.witness()
	gap := math.Abs(e.claims[0] - truth)
	if c.given == nil || e.verdict != right || e.slack == nil || !(gap > err+c.tolerance(e)*math.Abs(truth)) {
		return 0, false
	}
	return int(max(math.Floor(math.Log10(math.Abs(truth)/gap)), 0)), true
}

func digitsText(digits int) string {
	return cmp.Or(map[int]string{0: "no digit", 1: "1 digit"}[digits], fmt.Sprint(digits, " digits"))
}

// lostDigitsNote is "" if the given derivative has lost none.
func (c *checker) lostDigitsNote(entries []entry) string {
	at := slices.IndexFunc(entries, func(e entry) bool { _, hasLost := c.goodDigits(&e); return hasLost })
	if at < 0 {
		return ""
	}
	e := &entries[at]
	truth, _ := e.witness()
	digits, _ := c.goodDigits(e)
	given, other := distinct(e.claims[0], truth)
	note := fmt.Sprintf("The given %s loses digits to rounding here: "+
		"for %s it has %s, where %s is true, so it has %s right. ",
		c.GivenName, c.name(e), given, other, digitsText(digits))
	if digits == 0 {
		return note + "Rounding accounts for that, but could hide a mistake: check at another point too."
	}
	return note + "Rounding in its own formula accounts for that."
}

// distinct writes two numbers with digits enough to show how they differ.
func distinct(a, b float64) (string, string) {
	digits := 9
	if needed := math.Log10(max(math.Abs(a), math.Abs(b))/math.Abs(a-b)) + 2; needed > 9 {
		digits = int(min(math.Ceil(needed), 17))
	}
	return naming.Number(a, digits), naming.Number(b, digits)
}
