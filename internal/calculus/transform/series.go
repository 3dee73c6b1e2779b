package transform

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Series is what an autodiff.Series is made of. Subject and Longer may be nil.
type Series struct {
	Coeffs  ir.Value
	Subject Subject
	Longer  Longer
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

// CurveOf returns the function that an autodiff.Series expands, or nil if that cannot be called.
func CurveOf(series any) Curve {
	held := reflect.New(reflect.TypeOf(series)).Elem()
	held.Set(reflect.ValueOf(series))
	if subject := tree.Field(held, 1).Interface().(Subject); subject != nil {
		return subject()
	}
	return nil
}
