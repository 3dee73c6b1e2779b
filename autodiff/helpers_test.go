package autodiff_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

type (
	T    = tensor.Tensor
	pair struct{ A, B T }
)

var (
	of, add, sub, mul, div = tensor.Of, tensor.Add, tensor.Sub, tensor.Mul, tensor.Div
	nan, inf               = math.NaN(), math.Inf(1)
	refused                = irtest.Refused
)

func vec(xs ...float64) T { return of(xs) }

func near(t testing.TB, what string, got T, want any, tolerance float64) {
	t.Helper()
	irtest.Close(t, what, ir.Handle(got).Value(), ir.Handle(of(want)).Value(), tolerance)
}

func equal(t testing.TB, what string, got T, want any) {
	t.Helper()
	near(t, what, got, want, 1e-14)
}

func summed(f func(T) T) func(T) T { return func(x T) T { return f(x).Sum() } }
