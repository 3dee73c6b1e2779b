package limit

import (
	"cmp"
	"math"
	"slices"
)

// A Scale is a size as t falls to 0. With L = log(1/t), it is
//
//	(1/t)^Powers[0] · L^Powers[1] · log(L)^Powers[2] · exp(Exponent)
//
// Each term of Exponent outgrows L. The zero Scale is that of a constant.
type Scale struct {
	Powers   [levels]float64
	Exponent []Term
}

const levels = 3

// level returns the scale of 1/t, L or log(L), each the logarithm of the one before.
func level(i int) (s Scale) {
	s.Powers[i] = 1
	return s
}

// tToThe returns the scale of t^power.
func tToThe(power float64) Scale { return level(0).toThe(-power) }

// Power returns the power of t, and whether that is all there is to s.
func (s Scale) Power() (power float64, isPlain bool) {
	return 0 - s.Powers[0], s.Powers[1] == 0 && s.Powers[2] == 0 && len(s.Exponent) == 0
}

// samePower allows for rounding, as in three times a third.
func samePower(a, b float64) bool { return math.Abs(a-b) <= 1e-13*max(math.Abs(a), math.Abs(b)) }

// tidy makes a power whole if only rounding keeps it from that.
func tidy(power float64) float64 {
	if whole := math.Round(power); samePower(power, whole) {
		return whole
	}
	return power
}

// Compare is positive if s outgrows r, and negative if r outgrows s.
func (s Scale) Compare(r Scale) int {
	if len(s.Exponent)+len(r.Exponent) > 0 {
		if gap := sumOfExponents(s.Exponent, multiplied(r.Exponent, -1)); len(gap) > 0 {
			return cmp.Compare(gap[0].Value, 0)
		}
	}
	for i, power := range s.Powers {
		if power != r.Powers[i] && !samePower(power, r.Powers[i]) {
			return cmp.Compare(power, r.Powers[i])
		}
	}
	return 0
}

// Growth is positive if s grows without bound, and negative if it vanishes.
func (s Scale) Growth() int { return s.Compare(Scale{}) }

func (s Scale) times(r Scale) Scale {
	for i, power := range r.Powers {
		if samePower(s.Powers[i], -power) {
			s.Powers[i] = 0
		} else {
			s.Powers[i] = tidy(s.Powers[i] + power)
		}
	}
	if len(r.Exponent) > 0 {
		s.Exponent = sumOfExponents(s.Exponent, r.Exponent)
	}
	return s
}

func (s Scale) toThe(power float64) Scale {
	for i := range s.Powers {
		s.Powers[i] = tidy(s.Powers[i] * power)
	}
	s.Exponent = multiplied(s.Exponent, power)
	return s
}

func sumOfExponents(a, b []Term) []Term { return slices.DeleteFunc(merged(a, b), Term.IsZero) }

func multiplied(terms []Term, factor float64) (products []Term) {
	for _, term := range terms {
		products = append(products, Term{term.Number.times(Given(factor)), term.Scale})
	}
	return products
}

// logarithm returns the terms of the logarithm of s.
func (s Scale) logarithm() []Term {
	if s.Powers[levels-1] != 0 {
		refuse("it nests logarithms more than two deep")
	}
	terms := slices.Clone(s.Exponent)
	for i, power := range s.Powers[:levels-1] {
		if power != 0 {
			terms = append(terms, Term{Given(power), level(i + 1)})
		}
	}
	return terms
}

// exponential returns the scale whose logarithm is some terms that grow.
func exponential(terms []Term) (s Scale) {
	for _, term := range terms {
		switch {
		case term.Compare(level(1)) > 0:
			s.Exponent = append(s.Exponent, term)
		case term.Compare(level(1)) == 0:
			s.Powers[0] = tidy(term.Value)
		case term.Compare(level(2)) == 0:
			s.Powers[1] = tidy(term.Value)
		default:
			refuse("it takes the exponential of something that grows more slowly than a logarithm")
		}
	}
	return s
}
