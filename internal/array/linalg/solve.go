package linalg

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/gemm"
)

// hopeless is the condition number above which a solution has no right digit.
const hopeless = 0x1p53

// Solve is Factorise and then Factors.Solve.
func Solve(out []float64, a, b Matrix, transposed bool) (ok bool) {
	f, ok := Factorise(a)
	if ok {
		f.Solve(out, b, transposed)
	}
	return ok
}

// Factors are the part of a solve that depends only on its matrix.
type Factors struct {
	lu
	rowScales, colScales []float64
}

// Factorise fails if a is singular to working precision even with its rows and columns brought to one scale.
func Factorise(a Matrix) (f Factors, ok bool) {
	scaled := clone(a)
	f.rowScales, f.colScales = balance(scaled)
	norm := columnNorm(scaled)
	f.lu, ok = factorLU(scaled)
	return f, ok && norm*f.inverseNorm() <= hopeless
}

// Solve gives a⁻¹·b, or a⁻ᵀ·b.
func (f Factors) Solve(out []float64, b Matrix, transposed bool) {
	before, after := f.rowScales, f.colScales
	if transposed {
		before, after = after, before
	}
	x := copyTo(out, b)
	scaleRows(x, before)
	f.solve(x, transposed)
	scaleRows(x, after)
}

// SolveTriangular gives a⁻¹·b, or a⁻ᵀ·b, and reads only one triangle of a. It fails at a zero on the diagonal.
func SolveTriangular(out []float64, a, b Matrix, lower, transposed bool) (ok bool) {
	if zeroOnDiagonal(a) {
		return false
	}
	substitute(a, copyTo(out, b), lower, transposed)
	return true
}

func substitute(a, x Matrix, lower, transposed bool) {
	t := triangle{Stack: blockOf(a), N: a.Rows, Lower: lower}
	if transposed {
		t = t.Transposed()
	}
	gemm.Solve(t, blockOf(x), x.Cols)
}

// balance scales the rows of a square matrix to about 1, and then its columns, and returns the scales.
func balance(a Matrix) (rows, cols []float64) {
	rows, cols = make([]float64, a.Rows), make([]float64, a.Cols)
	for i := range rows {
		own := row(a, i)
		rows[i] = scaleFor(own[largestAt(own)])
		for j := range own {
			own[j] *= rows[i]
			if size := math.Abs(own[j]); size > cols[j] {
				cols[j] = size
			}
		}
	}
	for j, largest := range cols {
		cols[j] = scaleFor(largest)
	}
	for i := range rows {
		own := row(a, i)
		for j, scale := range cols {
			own[j] *= scale
		}
	}
	return rows, cols
}

// scaleFor returns a power of two, so that scaling is exact.
func scaleFor(largest float64) float64 {
	_, exp := math.Frexp(largest)
	return math.Ldexp(1, min(-exp, 1023))
}

func scaleRows(a Matrix, scales []float64) {
	for i, scale := range scales {
		own := row(a, i)
		for j := range own {
			own[j] *= scale
		}
	}
}
