package linear

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/base/host"
)

// gmres replaces b by the x for which a·x = b, to a relative residual, and reports whether it got there.
// Rounding may stop it short, and then a residual a thousand times as large will do.
func gmres(a Operator, b []float64, tolerance float64) bool {
	const restarts = 200
	x, residual := make([]float64, len(b)), make([]float64, len(b))
	copy(residual, b)
	goal, last := tolerance*Norm(b), math.Inf(1)
	for range restarts {
		size := Norm(residual)
		if size <= goal || !(size < 0.99*last) {
			break
		}
		last = size
		gmresCycle(a, residual, x, goal)
		a(x, residual)
		floats.SubTo(residual, b, residual)
	}
	if !(Norm(residual) <= 1e3*goal) {
		return false
	}
	copy(b, x)
	return true
}

// gmresCycle adds to x the best correction in a Krylov space of the residual, which it overwrites.
func gmresCycle(a Operator, residual, x []float64, goal float64) {
	const dimension = 100
	var columns [][]float64 // of the Hessenberg matrix, rotated to be triangular
	var cosines, sines []float64
	rest := []float64{Norm(residual)}
	floats.Scale(1/rest[0], residual)
	basis := [][]float64{residual}
	for k := 0; k < dimension && math.Abs(rest[k]) > goal; k++ {
		host.Poll()
		next, column := make([]float64, len(x)), make([]float64, k+1)
		a(basis[k], next)
		for i, v := range basis {
			column[i] = floats.Dot(next, v)
			floats.AddScaled(next, -column[i], v)
		}
		size := Norm(next)
		floats.Scale(1/size, next)
		for i := range k {
			upper := cosines[i]*column[i] + sines[i]*column[i+1]
			column[i+1] = cosines[i]*column[i+1] - sines[i]*column[i]
			column[i] = upper
		}
		length := math.Hypot(column[k], size)
		if !(length > 0) {
			break
		}
		cosines, sines = append(cosines, column[k]/length), append(sines, size/length)
		column[k] = length
		rest = append(rest, -sines[k]*rest[k])
		rest[k] *= cosines[k]
		basis, columns = append(basis, next), append(columns, column)
	}
	for k := len(columns) - 1; k >= 0; k-- {
		weight := rest[k] / columns[k][k]
		floats.AddScaled(rest[:k], -weight, columns[k][:k])
		floats.AddScaled(x, weight, basis[k])
	}
}
