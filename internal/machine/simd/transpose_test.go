package simd_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/machine/native/nativetest"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

func checkTranspose[T comparable](t *testing.T, r *rand.Rand, numbered func(int) T) {
	rows, cols := 1+r.IntN(1+r.IntN(150)), 1+r.IntN(1+r.IntN(300))
	dstApart, srcApart := rows+r.IntN(2)*r.IntN(200), cols+r.IntN(4)
	src, got := make([]T, rows*srcApart), make([]T, cols*dstApart+20)
	want := slices.Clone(got)
	for at := range src {
		src[at] = numbered(at + 1)
		if i, j := at/srcApart, at%srcApart; j < cols {
			want[j*dstApart+i] = src[at]
		}
	}
	simd.Transpose(got, dstApart, src, srcApart, rows, cols)
	if !slices.Equal(got, want) {
		t.Fatalf("%d×%d of %T, with rows %d apart, is not turned to rows %d apart", rows, cols, src[0], srcApart, dstApart)
	}
}

func TestTranspose(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 0))
		for range 200 {
			checkTranspose(t, r, func(i int) float32 { return float32(i) })
			checkTranspose(t, r, func(i int) float64 { return float64(i) })
			checkTranspose(t, r, func(i int) complex128 { return complex(float64(i), -float64(i)) })
		}
	})
}
