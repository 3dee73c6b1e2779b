package fft

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/machine/native"
)

func random(dtype array.DType, shape ...int) *array.Array {
	r, a := rand.New(rand.NewPCG(1, 2)), array.New(array.Type{DType: array.Complex128, Shape: shape})
	for i := range a.Size() {
		a.Data.([]complex128)[i] = complex(r.NormFloat64(), r.NormFloat64())
	}
	return array.Convert(a, dtype)
}

// check compares some elements of a transform along the middle axis with the sums that define them.
func check(t *testing.T, a *array.Array, backward bool, tolerance float64) {
	t.Helper()
	x, got := a.Complex128s(), Transform(a, 1, backward, 0.5).Complex128s()
	n, inner, sign := a.Shape[1], a.Shape[2], map[bool]float64{false: -1, true: 1}[backward]
	for at := len(got) - 1; at >= 0; at -= 1 + len(got)/23 {
		k, want := at/inner%n, 0i
		for j := range n {
			want += 0.5 * x[at+(j-k)*inner] * cmplx.Rect(1, sign*2*math.Pi*float64(j*k%n)/float64(n))
		}
		if !(cmplx.Abs(got[at]-want) <= tolerance*math.Sqrt(float64(n))) {
			t.Fatalf("%v, backward %t: element %d is %v, want %v", a.Type, backward, at, got[at], want)
		}
	}
}

func TestEveryKindOfLength(t *testing.T) {
	lengths := []int{143, 256, 360, 1001, 1024, 1025, 1031, 2048, 2 * 13 * 13 * 7, 6000}
	for n := 1; n <= 70; n++ {
		lengths = append(lengths, n)
	}
	for i, n := range lengths {
		for _, around := range [][2]int{{1, 1}, {19, 1}, {2, 5}, {1, 70}} {
			check(t, random(array.Complex128, around[0], n, around[1]), i%2 == 0, 2e-14)
			check(t, random(array.Complex64, around[0], n, around[1]), i%2 == 1, 2e-6)
			check(t, random(array.Float64, around[0], n, around[1]), i%4 < 2, 2e-14)
			check(t, random(array.Float32, around[0], n, around[1]), i%4 >= 2, 2e-6)
		}
	}
	check(t, random(array.Complex128, 1, 1<<16, 1), false, 1e-13)
	check(t, random(array.Float64, 2, 1<<15, 1), false, 1e-13)
}

func TestMachineCodeGivesTheBitsOfGo(t *testing.T) {
	for _, radix := range radices {
		if native.Current() != native.Portable && (kind{native.Current(), radix, false, true}).loop() == nil {
			t.Errorf("radix %d has no machine code", radix)
		}
		for _, dtype := range []array.DType{array.Complex128, array.Complex64} {
			a := random(dtype, 11, radix*radix*2)
			got := Transform(a, 1, false, 1)
			before := native.Use(native.Portable)
			want := Transform(a, 1, false, 1)
			native.Use(before)
			if !slices.Equal(got.Complex128s(), want.Complex128s()) {
				t.Errorf("%v differs", a.Type)
			}
		}
	}
}

func BenchmarkTransform(b *testing.B) {
	for _, dtype := range []array.DType{array.Complex128, array.Complex64} {
		for _, shape := range [][]int{{1, 1 << 20}, {1, 1 << 16}, {1, 4096}, {256, 1024}, {256, 1000}, {4096, 64}, {64, 1009}} {
			a := random(dtype, shape...)
			b.Run(fmt.Sprint(a.Type), func(b *testing.B) {
				for b.Loop() {
					Transform(a, 1, false, 1)
				}
			})
		}
	}
}
