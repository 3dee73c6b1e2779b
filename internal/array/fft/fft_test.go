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
	"github.com/nabla-go/nabla/internal/machine/native/nativetest"
)

func random(dtype array.DType, shape ...int) *array.Array {
	r, a := rand.New(rand.NewPCG(1, 2)), array.New(array.Type{DType: array.Complex128, Shape: shape})
	for i := range a.Size() {
		a.Data.([]complex128)[i] = complex(r.NormFloat64(), r.NormFloat64())
	}
	return array.Convert(a, dtype)
}

func transformed(a *array.Array, backward bool, factor float64) *array.Array {
	out := array.New(array.Type{DType: array.Promote(a.DType, array.Complex64), Shape: a.Shape})
	Transform(out, a, 1, backward, factor)
	return out
}

// check compares some elements of a transform along the middle axis with the sums that define them.
func check(t *testing.T, a *array.Array, backward bool, tolerance float64) {
	t.Helper()
	x, got := a.Complex128s(), transformed(a, backward, 0.5).Complex128s()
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
	lengths := []int{143, 256, 360, 1001, 1024, 1025, 1031, 2048, 2053, 2 * 13 * 13 * 7, 59 * 61, 6000}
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
	lengths := []int{1, 67, 1009, 2053}
	for _, radix := range radices {
		lengths = append(lengths, radix*radix*2)
		for _, path := range native.Supported()[1:] {
			if (kind{path: path, radix: radix, turns: radix - 1, ends: ends{first: true}}).loop() == nil {
				t.Errorf("radix %d has no machine code on %v", radix, path)
			}
		}
	}
	for i, n := range lengths {
		for _, dtype := range []array.DType{array.Complex128, array.Complex64} {
			a := random(dtype, 3+i%9, n, 1+i%2*2)
			var want *array.Array
			nativetest.On(native.Portable, func() { want = transformed(a, i%3 == 0, 0.3) })
			for _, path := range native.Supported()[1:] {
				nativetest.On(path, func() {
					if !slices.Equal(transformed(a, i%3 == 0, 0.3).Complex128s(), want.Complex128s()) {
						t.Errorf("%v differs on %v", a.Type, path)
					}
				})
			}
		}
	}
}

func BenchmarkTransform(b *testing.B) {
	for _, dtype := range []array.DType{array.Complex128, array.Complex64} {
		for _, shape := range [][]int{{1, 1 << 20}, {1, 1 << 16}, {1, 4096}, {256, 1024}, {256, 1000}, {4096, 64}, {64, 1009}} {
			a, out := random(dtype, shape...), random(dtype, shape...)
			b.Run(fmt.Sprint(a.Type), func(b *testing.B) {
				for b.Loop() {
					Transform(out, a, 1, false, 1)
				}
			})
		}
	}
}
