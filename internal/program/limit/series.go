package limit

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A Term is a number times a scale.
type Term struct {
	Number
	Scale
}

func (t Term) times(u Term) Term { return Term{t.Number.times(u.Number), t.Scale.times(u.Scale)} }

// A Series is a sum of terms, the largest first. The zero Series is exactly 0.
//
// A term that rounding could account for stays in it, since a later quotient may
// make its bound matter.
type Series struct {
	Terms []Term
	// Rest bounds the size of all that is left out, and is nil if nothing is.
	Rest *Scale
}

func constant(n Number) Series {
	if n == (Number{}) {
		return Series{}
	}
	return single(Term{Number: n})
}

func number(x float64) Series { return constant(Given(x)) }

func single(t Term) Series { return Series{Terms: []Term{t}} }

// atMost returns the series of which only a bound is known.
func atMost(s Scale) Series { return Series{Rest: &s} }

// asConstant returns the value of a series that does not depend on t.
func (s Series) asConstant() (n Number, ok bool) {
	switch {
	case s.Rest != nil || len(s.Terms) > 1:
		return Number{}, false
	case len(s.Terms) == 0:
		return Number{}, true
	}
	return s.Terms[0].Number, s.Terms[0].Growth() == 0
}

// size returns the largest scale in s, or nil if s is exactly 0.
func (s Series) size() *Scale {
	if len(s.Terms) > 0 {
		return &s.Terms[0].Scale
	}
	return s.Rest
}

// Significant returns s without the terms that count as zero.
func (s Series) Significant() Series {
	return Series{slices.DeleteFunc(slices.Clone(s.Terms), Term.IsZero), s.Rest}
}

func (s Series) times(t Term) Series {
	product := Series{Terms: make([]Term, len(s.Terms)), Rest: productOf(s.Rest, &t.Scale)}
	for i, term := range s.Terms {
		product.Terms[i] = term.times(t)
	}
	return product
}

func (s Series) scaled(factor float64) Series {
	if factor == 0 {
		return Series{}
	}
	return s.times(Term{Number: Given(factor)})
}

// productOf and largerOf take nil for exactly nothing.
func productOf(a, b *Scale) *Scale {
	if a == nil || b == nil {
		return nil
	}
	product := a.times(*b)
	return &product
}

func largerOf(a, b *Scale) *Scale {
	if a == nil || (b != nil && b.Compare(*a) > 0) {
		return b
	}
	return a
}

// merged adds two lists of terms.
func merged(a, b []Term) []Term {
	sum := make([]Term, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch order := a[0].Compare(b[0].Scale); {
		case order > 0:
			sum = append(sum, a[0])
			a = a[1:]
		case order < 0:
			sum = append(sum, b[0])
			b = b[1:]
		default:
			if total := a[0].plus(b[0].Number); total != (Number{}) {
				sum = append(sum, Term{total, a[0].Scale})
			}
			a = a[1:]
			b = b[1:]
		}
	}
	return append(append(sum, a...), b...)
}

// An algebra does arithmetic on series, and keeps some terms of each.
type algebra struct {
	terms int
	// isLast means that there will be no try with more terms.
	isLast bool
	// reach is how large t is when terms of different powers are weighed against each other.
	reach float64

	// ignored is the largest number that was not 0, and was counted as 0 where that decided something.
	ignored float64
	// oscillates means that some function has been replaced by a bound on it.
	oscillates bool
}

// cut returns the terms that outgrow rest, as many as are kept.
func (a *algebra) cut(terms []Term, rest *Scale) Series {
	for rest != nil && len(terms) > 0 && terms[len(terms)-1].Compare(*rest) <= 0 {
		terms = terms[:len(terms)-1]
	}
	if len(terms) > a.terms {
		return Series{terms[:a.terms], &terms[a.terms].Scale}
	}
	return Series{terms, rest}
}

func (a *algebra) add(x, y Series) Series {
	return a.cut(merged(x.Terms, y.Terms), largerOf(x.Rest, y.Rest))
}

func (a *algebra) sub(x, y Series) Series { return a.add(x, y.scaled(-1)) }

func (a *algebra) mul(x, y Series) Series {
	host.Poll()
	product := Series{Rest: largerOf(productOf(x.Rest, y.size()), productOf(y.Rest, x.size()))}
	var row []Term
	for _, left := range x.Terms {
		row = row[:0]
		for _, right := range y.Terms {
			term := left.times(right)
			if product.Rest != nil && term.Compare(*product.Rest) <= 0 {
				break
			}
			row = append(row, term)
		}
		product = a.cut(merged(product.Terms, row), product.Rest)
	}
	return product
}

// MostDoubt is the share of a reliable coefficient that the bound on another may reach.
const MostDoubt = 1e-6

// dismiss counts a term of s as zero. That is refused if its bound is not small beside the terms that are not.
func (a *algebra) dismiss(zero Term, s Series) {
	a.ignored = max(a.ignored, math.Abs(zero.Value))
	reliable := s.Significant().Terms
	isOutweighed := func(t Term) bool {
		weight := math.Pow(a.reach, zero.Powers[0]-t.Powers[0])
		return zero.Error <= MostDoubt*math.Abs(t.Value)*weight
	}
	if len(reliable) > 0 && !slices.ContainsFunc(reliable[:min(len(reliable), 2)], isOutweighed) {
		refuse("rounding leaves open whether a term that decides it is 0")
	}
}

// leading returns s from its first term that is not zero.
func (a *algebra) leading(s Series) Series {
	for len(s.Terms) > 0 && s.Terms[0].IsZero() {
		a.dismiss(s.Terms[0], s)
		s.Terms = s.Terms[1:]
	}
	if len(s.Terms) > 0 && !s.Terms[0].isFinite() {
		refuse("a coefficient is too large for a float64")
	}
	return s
}

// sign returns that of s just beside the point.
func (a *algebra) sign(s Series) float64 {
	s = a.leading(s)
	switch {
	case len(s.Terms) > 0:
		return math.Copysign(1, s.Terms[0].Value)
	case s.Rest != nil && (!a.isLast || a.oscillates || s.Rest.Growth() >= 0):
		wantMore()
	}
	return 0
}

// The parts of a series are the terms that grow, the constant, and what vanishes.
type parts struct {
	large []Term
	value Number
	small Series
	// isKnown means that the rest vanishes. If not, there is only large.
	isKnown bool
}

func (a *algebra) split(s Series) parts {
	p := parts{small: s, isKnown: s.Rest == nil || s.Rest.Growth() < 0}
	for len(p.small.Terms) > 0 && p.small.Terms[0].Growth() >= 0 {
		switch term := p.small.Terms[0]; {
		case !term.isFinite():
			refuse("a coefficient is too large for a float64")
		case term.Growth() == 0:
			p.value = term.Number
		case term.IsZero():
			a.dismiss(term, s)
		default:
			p.large = append(p.large, term)
		}
		p.small.Terms = p.small.Terms[1:]
	}
	return p
}

// factor returns the first term of s, and the h for which s is that term times 1 + h.
func (a *algebra) factor(s Series) (first Term, h Series) {
	s = a.leading(s)
	if len(s.Terms) == 0 {
		if s.Rest != nil {
			wantMore()
		}
		undefined()
	}
	first = s.Terms[0]
	inverse := first.toThe(-1)
	h.Rest = productOf(s.Rest, &inverse)
	for _, term := range s.Terms[1:] {
		h.Terms = append(h.Terms, Term{term.over(first.Number), term.Scale.times(inverse)})
	}
	return first, h
}
