package polynomial

import (
	"math"
	"slices"
)

// A term is the order of a coefficient that is not zero, and the logarithm of its size.
type term struct{ k, log float64 }

// Radius estimates the radius of convergence from real coefficients, or the sizes
// of complex ones. Those below tiny count as having underflowed. It is NaN if they do not
// tell, which is when the estimate from fewer of them differs.
func Radius(coeffs []float64, tiny float64) float64 {
	if end := slices.IndexFunc(coeffs, func(c float64) bool { return math.IsInf(c, 0) || math.IsNaN(c) || (c != 0 && math.Abs(c) < tiny) }); end >= 0 {
		if end <= 1 && math.IsInf(coeffs[end], 0) {
			return 0
		}
		coeffs = coeffs[:end]
	}
	radius, ends := estimate(coeffs)
	if ends {
		return radius
	}
	const agreement = 0.08
	for _, n := range []int{(2*len(coeffs) + 2) / 3, (5*len(coeffs) + 2) / 6} {
		if earlier, _ := estimate(coeffs[:min(n, len(coeffs)-1)]); earlier != radius && !(math.Abs(earlier/radius-1) <= agreement) {
			return math.NaN()
		}
	}
	// The terms of exp(sin t) speed up so slowly that only a long stretch shows it.
	const drift, enough = 1.1, 30
	if early, _ := estimate(coeffs[:len(coeffs)/3]); len(coeffs) >= enough && radius > drift*early && !math.IsInf(radius, 0) {
		return math.NaN()
	}
	return radius
}

// estimate is a guess at the radius, unless the series ends or has hardly begun.
func estimate(coeffs []float64) (radius float64, ends bool) {
	var terms []term
	for k := 1; k < len(coeffs); k++ {
		if coeffs[k] != 0 {
			terms = append(terms, term{float64(k), math.Log(math.Abs(coeffs[k]))})
		}
	}
	order := float64(len(coeffs) - 1)
	switch {
	case order < 2:
		return math.NaN(), true
	case len(terms) == 0 || order-terms[len(terms)-1].k >= widestGap(terms):
		return math.Inf(1), true // a polynomial
	case len(terms) == 1:
		return math.NaN(), false
	}
	for _, terms := range [][]term{terms, amplitudes(coeffs)} {
		if radius, regular := extrapolated(terms); regular {
			return radius, false
		}
	}
	// The terms of an entire function fall ever faster, at least as 1/√k! does. In a few, a dip may look the same.
	const speedUp, enough = 1.5, 10
	if len(terms) >= enough && envelope(terms, 0.8) > speedUp*envelope(terms, 0.2) {
		return math.Inf(1), false
	}
	return envelope(terms[min(len(terms)/3, len(terms)-2):], 0.5), false
}

// amplitudes is the method of Mercer and Roberts. Two conjugate singularities
// make the coefficients oscillate, but not c[k]² - c[k-1]·c[k+1], which stays
// positive. It returns the roots of those from the last that is not, if they are most of them.
func amplitudes(c []float64) (terms []term) {
	for k := 2; k+1 < len(c); k++ {
		scale := max(math.Abs(c[k]), math.Sqrt(math.Abs(c[k-1]))*math.Sqrt(math.Abs(c[k+1])))
		if square := c[k]/scale*(c[k]/scale) - c[k-1]/scale*(c[k+1]/scale); square > 0 {
			terms = append(terms, term{float64(k), math.Log(scale) + math.Log(square)/2})
		} else {
			terms = nil
		}
	}
	if 2*len(terms) < len(c)-3 {
		return nil
	}
	return terms
}

// widestGap returns how far apart neighbouring terms may be, and at least 2.
func widestGap(terms []term) float64 {
	gap := 2.0
	for i := 1; i < len(terms); i++ {
		gap = max(gap, terms[i].k-terms[i-1].k)
	}
	return gap
}

// extrapolated is the method of Domb and Sykes: near one singularity, the
// growth from term to term is linear in 1/k, and tends to the inverse of the radius.
func extrapolated(terms []term) (radius float64, regular bool) {
	// growth returns 1/k and the growth up to the i-th term from the end.
	growth := func(i int) (x, y float64) {
		a, b := terms[len(terms)-2-i], terms[len(terms)-1-i]
		return 2 / (a.k + b.k + 1), math.Exp((b.log - a.log) / (b.k - a.k))
	}
	limit := func(i int) float64 {
		x1, y1 := growth(i)
		x2, y2 := growth(i + 1)
		return y1 - x1*(y2-y1)/(x2-x1)
	}
	if len(terms) < 3 {
		return 0, false
	}
	const agreement, vanishing = 0.1, 0.2
	_, last := growth(0)
	for i := 1; i <= (len(terms)-2)/2; i++ {
		if math.Abs(limit(i)-limit(0)) > agreement*last {
			return 0, false
		}
	}
	if limit(0) < vanishing*last {
		return math.Inf(1), true
	}
	return 1 / limit(0), true
}

// envelope returns the radius that the upper hull of the terms has, a share of
// the way along. The hull bridges the dips of terms that oscillate.
func envelope(terms []term, share float64) float64 {
	at := terms[0].k + share*(terms[len(terms)-1].k-terms[0].k)
	var hull []term
	slope := func(a, b term) float64 { return (b.log - a.log) / (b.k - a.k) }
	for _, t := range terms {
		for len(hull) > 1 && slope(hull[len(hull)-2], hull[len(hull)-1]) <= slope(hull[len(hull)-1], t) {
			hull = hull[:len(hull)-1]
		}
		hull = append(hull, t)
	}
	after := slices.IndexFunc(hull, func(t term) bool { return t.k > at })
	return math.Exp(-slope(hull[after-1], hull[after]))
}
