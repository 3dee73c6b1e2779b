package transform

import (
	"math"
	"reflect"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Series is what an autodiff.Series is made of.
type Series struct {
	Coeffs ir.Value
	Lowest int
	Origin Origin
}

// An Origin is what a series remembers of its function. Subject and Longer may be nil.
type Origin struct {
	Kind    Kind
	Point   float64 // of a Laurent series
	Subject Subject
	Longer  Longer
}

// A Kind says which function made a series.
type Kind uint8

// The kinds of series.
const (
	OfTaylor Kind = iota
	OfLaurent
	OfInverse
)

// An Approximant is the working of Pade: the first element's polynomials, and the autodiff.Series.
type Approximant struct {
	Numerator, Denominator ir.Value
	Of                     any
}

// A Curve is the function of t that a series expands, on plain numbers.
type Curve func(t float64) ir.Value

// A Subject gives the curve of a series, or nil if its function has changed since.
type Subject func() Curve

// subject returns nil for a function with side effects, which drawing it would repeat.
func (f *function) subject(x, v []ir.Value, seen host.Observation) Subject {
	if seen.Effect() != "" {
		return nil
	}
	return func() Curve {
		if !seen.Unchanged() {
			return nil
		}
		return func(t float64) ir.Value {
			moved, g := concrete(x), *f
			for i := range moved {
				if v[i].Present() {
					moved[i] = moved[i].Add(v[i].Concrete().Mul(ir.Lit(t)))
				}
			}
			return g.array(moved)
		}
	}
}

// Curve returns the function that the series expands, or nil if that cannot be called.
func (s Subject) Curve() Curve {
	if s == nil {
		return nil
	}
	return s()
}

// then returns the subject of another curve, which is made of this one's.
func (s Subject) then(change func(Curve) Curve) Subject {
	return func() Curve {
		if curve := s.Curve(); curve != nil {
			return change(curve)
		}
		return nil
	}
}

// Inverted returns the origin of the inverse of a series. Only that of one real number has a curve.
func (o Origin) Inverted(coeffs ir.Value) Origin {
	inverse := Origin{Kind: OfInverse}
	if coeffs.Rank() == 1 && !coeffs.IsComplex() && !coeffs.Traced() {
		c := coeffs.Array().Float64s()
		inverse.Subject = o.Subject.then(func(curve Curve) Curve {
			change := func(t float64) float64 { return curve(t).Array().Float64s()[0] - c[0] }
			return func(s float64) ir.Value { return ir.Float(reached(change, s, s/c[1])) }
		})
	}
	return inverse
}

// reached returns the t, on the side of a guess, up to which f moves from 0 to s without turning back, or NaN.
func reached(f func(float64) float64, s, guess float64) float64 {
	const steps = 60
	t, share, step := 0.0, 0.0, guess/2
	for range steps {
		if next := f(t+step) / s; next > share && next <= 1 {
			t, share, step = t+step, next, 1.5*step
		} else {
			step /= 3
		}
	}
	if s != 0 && share < 0.999 {
		return math.NaN()
	}
	return t
}

// OriginOf returns that of an autodiff.Series.
func OriginOf(series any) Origin {
	held := reflect.New(reflect.TypeOf(series)).Elem()
	held.Set(reflect.ValueOf(series))
	return tree.Field(held, held.NumField()-1).Interface().(Origin)
}
