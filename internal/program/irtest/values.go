// Package irtest has what the tests of the numerical packages share: a sample
// use of every operation, seeded values, and comparisons.
package irtest

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Seeded returns a source of random numbers.
func Seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Uniform returns a value whose elements, or both their parts, lie between lo and hi.
func Uniform(r *rand.Rand, t ir.Type, lo, hi float64) ir.Value {
	a := array.New(ir.Type{DType: array.Complex128, Shape: t.Shape})
	for i := range a.Size() {
		a.Data.([]complex128)[i] = complex(lo+(hi-lo)*r.Float64(), lo+(hi-lo)*r.Float64())
	}
	return ir.FromArray(a).As(t.DType)
}

// Tangents returns a random tangent for each value that can have one, and Absent for the others.
func Tangents(r *rand.Rand, x []ir.Value) []ir.Value {
	dx := make([]ir.Value, len(x))
	for i, v := range x {
		if dx[i] = ir.Absent; v.DType().Inexact() {
			dx[i] = Uniform(r, v.Type(), -1, 1)
		}
	}
	return dx
}

// Vector returns a Float64 vector.
func Vector(xs ...float64) ir.Value {
	return ir.FromArray(&array.Array{Type: ir.Type{Shape: []int{len(xs)}}, Data: xs})
}

func elements(v ir.Value) []complex128 {
	return v.Concrete().As(array.Complex128).Array().Data.([]complex128)
}

// Dot returns the real inner product of two lists of values, of which some may be Absent.
func Dot(a, b []ir.Value) (sum float64) {
	for k := range a {
		if a[k].Present() && b[k].Present() {
			other := elements(b[k])
			for i, z := range elements(a[k]) {
				sum += real(z * cmplx.Conj(other[i]))
			}
		}
	}
	return sum
}

// Close fails unless got has the type of want, the same NaNs and infinities,
// and no error above tolerance times the largest element, or times 1 if that is more.
func Close(t testing.TB, what string, got, want ir.Value, tolerance float64) {
	t.Helper()
	if !got.Type().Equal(want.Type()) {
		t.Fatalf("%s is %v, want %v", what, got.Type(), want.Type())
	}
	g, w, scale := elements(got), elements(want), 1.0
	for _, z := range w {
		if size := cmplx.Abs(z); size > scale && !math.IsInf(size, 0) {
			scale = size
		}
	}
	for i := range w {
		if near := g[i] == w[i] || cmplx.Abs(g[i]-w[i]) <= tolerance*scale; !near && (!cmplx.IsNaN(g[i]) || !cmplx.IsNaN(w[i])) {
			t.Fatalf("%s differs at element %d:\n got %s\nwant %s", what, i, got.Array().Text("%v"), want.Array().Text("%v"))
		}
	}
}

// Refused fails unless f panics with a fault whose message or advice has each of the parts.
func Refused(t testing.TB, f func(), parts ...string) {
	t.Helper()
	err := fault.Catch(f)
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error()+"\n"+err.Advice(), part) {
			t.Errorf("the error %q lacks %q", err, part)
		}
	}
}
