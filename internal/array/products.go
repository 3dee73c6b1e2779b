package array

import (
	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

// The kernels of a sum of products, which rounds each product.
var (
	multiplying = &Kernel{Real: func(x, y, _ float64) float64 { return x * y }, Vector: vecmath.Binary(simd.Value.Mul)}
	adding      = &Kernel{Real: func(x, y, _ float64) float64 { return x + y }, Vector: reducers[Adding].function}
)

// SumProducts returns x[0]·x[1] + x[2]·x[3] + … for real or complex operands, which it broadcasts.
func SumProducts(t Type, x []*Array) *Array {
	out := Blank(t)
	switch {
	case out.Size() == 0:
	case t.DType.Kind() == Complex:
		sumComplexProducts(out, x)
	default:
		var steps []Step
		for k := 0; k < len(x); k += 2 {
			steps = append(steps, Step{multiplying, [3]int{k, k + 1, k + 1}})
			if product := len(x) + len(steps) - 1; k > 0 {
				steps = append(steps, Step{adding, [3]int{product - 1, product, product}})
			}
		}
		runSteps(out, t.DType, x, steps)
	}
	return out
}

func sumComplexProducts(out *Array, x []*Array) {
	readers := make([]reader[complex128], len(x))
	for i, a := range x {
		readers[i].open(a, out.Type, loadComplex)
	}
	size := out.Size()
	buffer := make([]complex128, min(size, chunk))
	var pace pacer
	for lo := 0; lo < size; lo += chunk {
		hi := min(lo+chunk, size)
		sum := buffer[:hi-lo]
		for k := 0; k < len(x); k += 2 {
			a, b := readers[k].chunk(lo, hi, loadComplex)[:len(sum)], readers[k+1].chunk(lo, hi, loadComplex)[:len(sum)]
			if k == 0 {
				for i := range sum {
					sum[i] = a[i] * b[i]
				}
				continue
			}
			for i := range sum {
				sum[i] += a[i] * b[i]
			}
		}
		storeComplex(out.Data, lo, sum)
		pace.did(chunk * len(x))
	}
}
