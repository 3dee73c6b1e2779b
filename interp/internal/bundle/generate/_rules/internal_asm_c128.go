package c128

import "github.com/nabla-go/nabla/interp/internal/traced"

func L2NormUnitary(x []complex128) float64 {
	var parts []float64
	for _, z := range x {
		parts = append(parts, real(z), imag(z))
	}
	return traced.Matrix(parts, len(parts), 1, 1).Norm().Float64()
}

func L2DistanceUnitary(x, y []complex128) float64 {
	difference := make([]complex128, len(x))
	for i := range x {
		difference[i] = x[i] - y[i]
	}
	return L2NormUnitary(difference)
}
