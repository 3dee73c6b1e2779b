package formula

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
)

// Past these, a sum is left as it is.
const (
	maxTerms = 48
	maxPower = 4
)

// tidy rewrites each sum in e, from the inside out, in the shortest of a few equal forms.
func (a *algebra) tidy(e *expr) *expr {
	if done := a.tidied[e]; done != nil {
		return done
	}
	host.Poll()
	parts := slices.Clone(e.parts)
	for i := range parts {
		parts[i].expr = a.tidy(parts[i].expr)
	}
	done := e
	switch e.kind {
	case call:
		done = a.intern(expr{kind: call, form: e.form, shape: e.shape, parts: parts})
	case product:
		done = a.product(parts...)
	case sum:
		done = a.sum(parts...)
		if n := len(a.terms(done)); n > 1 && n <= maxTerms {
			wide := a.expand(done)
			done = shortest(done, a.factor(done), wide, a.factor(wide))
		}
	}
	a.tidied[e] = done
	return done
}

func shortest(forms ...*expr) *expr {
	return slices.MinFunc(forms, func(x, y *expr) int { return x.size - y.size })
}

// expand multiplies out the sums that are factors of e's terms, or returns e if that is too long.
func (a *algebra) expand(e *expr) *expr {
	var all []part
	for _, t := range a.terms(e) {
		terms := []part{{a.one, t.weight}}
		for _, f := range factors(t.expr) {
			by, times := []part{{a.power(f.expr, f.weight), 1}}, 1
			if f.kind == sum && whole(f.weight) && f.weight > 0 && f.weight <= maxPower && f.size < 10*maxTerms {
				by, times = a.terms(a.expand(f.expr)), int(f.weight)
			}
			for range times {
				if len(all)+len(terms)*len(by) > 4*maxTerms {
					return e
				}
				var next []part
				for _, x := range terms {
					for _, y := range by {
						next = append(next, part{a.mul(x.expr, y.expr), x.weight * y.weight})
					}
				}
				terms = a.terms(a.sum(next...))
			}
		}
		all = append(all, terms...)
	}
	return a.sum(all...)
}

// factor takes out of a sum the lowest power of each base, which also puts it over one denominator.
func (a *algebra) factor(e *expr) *expr {
	terms := a.terms(e)
	var common []part
	for _, t := range terms {
		for _, f := range factors(t.expr) {
			if slices.ContainsFunc(common, func(c part) bool { return c.expr == f.expr }) {
				continue
			}
			for _, other := range terms {
				f.weight = min(f.weight, exponentIn(other.expr, f.expr))
			}
			common = append(common, f)
		}
	}
	if len(terms) < 2 || len(terms) > maxTerms {
		return e
	}
	rest := slices.Clone(terms)
	for i, t := range terms {
		quotient := slices.Clone(factors(t.expr))
		for _, c := range common {
			quotient = append(quotient, part{c.expr, -c.weight})
		}
		rest[i].expr = a.product(quotient...)
	}
	inner := a.sum(rest...)
	with := func(inner *expr) *expr { return a.product(append(slices.Clone(common), part{inner, 1})...) }
	return shortest(with(inner), with(a.expand(inner)))
}

func exponentIn(e, base *expr) float64 {
	for _, f := range factors(e) {
		if f.expr == base {
			return f.weight
		}
	}
	return 0
}
