package limit

import (
	"cmp"
	"fmt"
	"math"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// An Approach is a point, which may be infinite, and the side from which it is neared.
type Approach struct {
	Point     float64
	FromBelow bool
}

// Approaches returns the sides of a point, the upper one first.
func Approaches(point float64) []Approach {
	if math.IsInf(point, 0) {
		return []Approach{{point, point > 0}}
	}
	return []Approach{{point, false}, {point, true}}
}

func (from Approach) String() string {
	if from.FromBelow {
		return fmt.Sprintf("x rises to %g", from.Point)
	}
	return fmt.Sprintf("x falls to %g", from.Point)
}

// variable returns x as a series in t.
func (from Approach) variable() Series {
	sign := 1.0
	if from.FromBelow {
		sign = -1
	}
	if math.IsInf(from.Point, 0) {
		return single(Term{Number{Value: -sign}, tToThe(-1)})
	}
	return Series{Terms: append(number(from.Point).Terms, Term{Number{Value: sign}, tToThe(1)})}
}

// reach returns a distance that is neither long nor short for the point.
func (from Approach) reach() float64 {
	if math.IsInf(from.Point, 0) {
		return 1
	}
	return cmp.Or(math.Abs(from.Point), 1)
}

// Trials returns numbers on the way to the point, at which a function may take the branches
// that it takes just beside it.
func (from Approach) Trials() (trials []float64) {
	terms := from.variable().Terms
	sign := terms[len(terms)-1].Value
	for _, t := range []float64{1e-9, 1e-13, 1e-30, 1e-100, 1e-300, 1e-5, 1e-2} {
		x := from.Point + sign*t*from.reach()
		if math.IsInf(from.Point, 0) {
			x = sign / t
		}
		if x == from.Point {
			x = math.Nextafter(x, math.Inf(int(sign)))
		}
		if len(trials) == 0 || x != trials[len(trials)-1] {
			trials = append(trials, x)
		}
	}
	return trials
}

// An Expansion is the series of a function on one side of a point.
type Expansion struct {
	Approach
	// Series starts with a term that is not zero, if it has any.
	Series
	Steps []Step
	// Ignored is the largest number that decided something by being counted as 0, though it was not.
	Ignored float64
}

// A Working is how a limit was found, to be shown with it.
type Working struct {
	Expansion
	IsOneSided bool
}

// Bound returns p with numbers for all its inputs but the first.
func Bound(p *ir.Program, numbers []ir.Value) *ir.Program {
	if len(numbers) == 0 {
		return p
	}
	b := ir.NewBuilder()
	x := []ir.Value{b.Input(ir.Type{})}
	for _, v := range numbers {
		x = append(x, b.Value(b.Lift(v)))
	}
	return b.Finish(p.Apply(x))
}

// spareTerms is how many more terms than were asked for may be taken, to make up for those that cancel.
const spareTerms = 128

// Expand returns the series of a program from one float64 to another, with all
// terms up to a power of t. A series for the power 0 tells the limit.
func Expand(p *ir.Program, from Approach, order int) (e Expansion, failure *Failure) {
	p = p.Inlined().Lowered()
	most := order + spareTerms
	for terms := order + 8; ; terms = min(2*terms, most) {
		a := &algebra{terms: terms, isLast: terms == most, reach: from.reach()}
		w := walk{algebra: a, program: p}
		failure = catch(func() {
			e.Series = a.leading(w.run(from.variable()))
			isInfinite := order == 0 && len(e.Terms) > 0 && e.Terms[0].Growth() > 0
			if e.Rest != nil && e.Rest.Compare(tToThe(float64(order))) >= 0 && (!isInfinite || terms < 16) {
				wantMore()
			}
		})
		switch {
		case failure == nil || failure.Kind != tooShort:
			return Expansion{from, e.Series, w.steps, a.ignored}, failure
		case a.oscillates && terms >= order+16:
			return e, &Failure{Refused, "a part of it oscillates without end, and does not die away"}
		case a.isLast:
			return e, &Failure{Refused, failure.Reason}
		}
	}
}

// Limit returns the limit, of an expansion to the power 0 or further.
func (e Expansion) Limit() Number {
	switch {
	case len(e.Terms) == 0 || e.Terms[0].Growth() < 0:
		return Number{}
	case e.Terms[0].Growth() > 0:
		return Number{Value: math.Inf(int(math.Copysign(1, e.Terms[0].Value)))}
	}
	return e.Terms[0].Number
}

// Text writes n with the fewest digits, from six on, that tell it from m.
func (n Number) Text(m Number) string {
	for digits := 6; ; digits++ {
		if text := fmt.Sprintf("%.*g", digits, n.Value); digits == 17 || text != fmt.Sprintf("%.*g", digits, m.Value) {
			return text
		}
	}
}

// Agrees reports whether two limits are the same, but for rounding.
func (n Number) Agrees(m Number) bool { return n.Value == m.Value || n.plus(m.negated()).IsZero() }
