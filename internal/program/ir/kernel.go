package ir

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// lanes are the numbers of a vector form.
type lanes = simd.Value

type number interface{ float64 | int64 | complex128 }

// unary returns the kernel of a function of one number. Each form may be nil.
func unary(onReal func(float64) float64, onComplex func(complex128) complex128, vector *simd.Function) array.Kernel {
	k := array.Kernel{Vector: vector}
	if onReal != nil {
		k.Real = func(x, _, _ float64) float64 { return onReal(x) }
		k.Loop = func(out, x, _, _ []float64) {
			for i := range out {
				out[i] = onReal(x[i])
			}
		}
	}
	if onComplex != nil {
		k.Complex = func(z, _, _ complex128) complex128 { return onComplex(z) }
	}
	return k
}

// binary returns the kernel of a function of two real numbers. The vector form may be nil.
func binary(f func(a, b float64) float64, vector *simd.Function) array.Kernel {
	return array.Kernel{Real: func(a, b, _ float64) float64 { return f(a, b) }, Vector: vector}
}

// withIntegers extends a kernel to integers.
func withIntegers(k array.Kernel, f func(a, b, c int64) int64) array.Kernel {
	k.Int = f
	return k
}

func truth[T float64 | int64 | complex128](b bool) T {
	if b {
		return 1
	}
	return 0
}
