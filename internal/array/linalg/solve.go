package linalg

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// roundoff is the reciprocal condition number below which a solution has no right digit.
const roundoff = 0x1p-53

// Solve gives a⁻¹·b, or a⁻ᵀ·b. It fails if a is singular to working precision
// even with its rows and columns brought to one scale.
func Solve(out []float64, a, b Matrix, transposed bool) (ok bool) {
	n, lu := a.Rows, clone(a)
	before, after := balance(lu, n, 1), balance(lu, 1, n)
	work, pivots := make([]float64, 4*n), make([]int, n)
	norm := lapack64.Lange(lapack.MaxColumnSum, lu, work)
	if !lapack64.Getrf(lu, pivots) || lapack64.Gecon(lapack.MaxColumnSum, lu, norm, work, make([]int, n)) < roundoff {
		return false
	}
	how := blas.NoTrans
	if transposed {
		how, before, after = blas.Trans, after, before
	}
	x := copyTo(out, b)
	scaleRows(x, before)
	lapack64.Getrs(how, lu, x, pivots)
	scaleRows(x, after)
	return true
}

// balance scales each line of the square matrix a to about 1 by a power of
// two, which is exact, and returns the scales. Lines start at multiples of apart.
func balance(a Matrix, apart, step int) []float64 {
	scales := make([]float64, a.Rows)
	for i := range scales {
		line, largest := a.Data[i*apart:], 0.0
		for j := range a.Cols {
			largest = max(largest, math.Abs(line[j*step]))
		}
		_, exp := math.Frexp(largest)
		scales[i] = math.Ldexp(1, min(-exp, 1023))
		for j := range a.Cols {
			line[j*step] *= scales[i]
		}
	}
	return scales
}

func scaleRows(a Matrix, scales []float64) {
	for i, scale := range scales {
		for j := range a.Cols {
			a.Data[i*a.Stride+j] *= scale
		}
	}
}
