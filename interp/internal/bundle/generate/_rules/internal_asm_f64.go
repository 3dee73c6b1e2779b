package f64

import (
	"math"

	"github.com/nabla-go/nabla/interp/internal/traced"
)

// The scaled sums of squares pass over zeros, and so lose the curvature along them.

func L2NormUnitary(x []float64) float64 { return L2NormInc(x, uintptr(len(x)), 1) }

func L2NormInc(x []float64, n, incX uintptr) float64 {
	const longestInALoop = 256
	if n <= longestInALoop {
		squares := 0.0
		for i := range n {
			squares += x[i*incX] * x[i*incX]
		}
		if isOrdinary(squares) {
			return math.Sqrt(squares)
		}
	}
	return traced.Matrix(x, int(n), 1, int(incX)).Norm().Float64()
}

func L2DistanceUnitary(x, y []float64) float64 {
	difference := make([]float64, len(x))
	for i := range x {
		difference[i] = x[i] - y[i]
	}
	return L2NormUnitary(difference)
}
