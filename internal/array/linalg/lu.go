package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/nabla-go/nabla/internal/machine/gemm"
)

// An lu is a square matrix, factored with partial pivoting: L lies below the diagonal, and U on and above it.
type lu struct {
	Matrix
	swaps []int // row i changed places with row swaps[i], in turn
	panel []float64
	// lower and upper say that the matrix is triangular, and so its own only factor.
	lower, upper bool
}

// factorLU overwrites a. It fails at a pivot that is zero.
func factorLU(a Matrix) (f lu, ok bool) {
	f = lu{Matrix: a, swaps: make([]int, a.Rows)}
	f.lower, f.upper = triangles(a)
	if !f.lower && !f.upper {
		f.panel = make([]float64, min(panelWidth, a.Rows)*a.Rows)
		return f, f.factor(0, a.Rows)
	}
	for i := range f.swaps {
		f.swaps[i] = i
	}
	return f, !zeroOnDiagonal(a)
}

// triangles reports whether a has only zeros above its diagonal, and whether below.
func triangles(a Matrix) (lower, upper bool) {
	nonZero := func(x float64) bool { return x != 0 }
	lower, upper = true, true
	for i := 0; i < a.Rows && (lower || upper); i++ {
		lower = lower && !slices.ContainsFunc(row(a, i)[i+1:], nonZero)
		upper = upper && !slices.ContainsFunc(row(a, i)[:i], nonZero)
	}
	return lower, upper
}

func zeroOnDiagonal(a Matrix) bool {
	for i := range a.Rows {
		if row(a, i)[i] == 0 {
			return true
		}
	}
	return false
}

// panelWidth is the most columns that are eliminated one by one.
const panelWidth = 8

// factor does some columns from the k-th on, from which those before have been eliminated.
func (f lu) factor(k, width int) (ok bool) {
	if width <= panelWidth {
		return f.factorPanel(k, width)
	}
	first := half(width)
	rest := width - first
	if !f.factor(k, first) {
		return false
	}
	a := blockOf(f.Matrix).From(k, k)
	right := a.From(0, first)
	gemm.Solve(triangle{Stack: a, N: first, Lower: true, Unit: true}, right, rest)
	sizes := gemm.Sizes{Count: 1, M: f.Rows - k - first, K: first, N: rest}
	gemm.Update(a.From(first, first), gemm.Subtract, a.From(first, 0), right, sizes)
	return f.factor(k+first, rest)
}

// factorPanel works on a copy in which the elements of a column follow each other.
func (f lu) factorPanel(k, width int) (ok bool) {
	height := f.Rows - k
	column := func(j int) []float64 { return f.panel[j*height:][:height] }
	for i := range height {
		for j, x := range row(f.Matrix, k+i)[k:][:width] {
			f.panel[j*height+i] = x
		}
	}
	for j := range width {
		own := column(j)
		p := j + largestAt(own[j:])
		pivot := own[p]
		if pivot == 0 {
			return false
		}
		f.swaps[k+j] = k + p
		swapRows(f.Matrix, k+j, k+p)
		for other := range width {
			c := column(other)
			c[j], c[p] = c[p], c[j]
		}
		for i := j + 1; i < height; i++ {
			own[i] /= pivot
		}
		for later := j + 1; later < width; later++ {
			subtractScaled(column(later)[j+1:], column(later)[j], own[j+1:])
		}
	}
	for i := range height {
		part := row(f.Matrix, k+i)[k:][:width]
		for j := range part {
			part[j] = f.panel[j*height+i]
		}
	}
	return true
}

func largestAt(xs []float64) (at int) {
	largest := 0.0
	for i, x := range xs {
		if math.Abs(x) > largest {
			largest, at = math.Abs(x), i
		}
	}
	return at
}

func swapRows(a Matrix, i, j int) {
	if i == j {
		return
	}
	first, second := row(a, i), row(a, j)
	for k := range first {
		first[k], second[k] = second[k], first[k]
	}
}

// solve replaces x by a⁻¹·x, or a⁻ᵀ·x.
func (f lu) solve(x Matrix, transposed bool) {
	if f.lower || f.upper {
		substitute(f.Matrix, x, f.lower, transposed)
		return
	}
	l := triangle{Stack: blockOf(f.Matrix), N: f.Rows, Lower: true, Unit: true}
	u := triangle{Stack: blockOf(f.Matrix), N: f.Rows}
	if transposed {
		gemm.Solve(u.Transposed(), blockOf(x), x.Cols)
		gemm.Solve(l.Transposed(), blockOf(x), x.Cols)
		for i := f.Rows - 1; i >= 0; i-- {
			swapRows(x, i, f.swaps[i])
		}
		return
	}
	for i, j := range f.swaps {
		swapRows(x, i, j)
	}
	gemm.Solve(l, blockOf(x), x.Cols)
	gemm.Solve(u, blockOf(x), x.Cols)
}

// sign returns the determinant of the swaps.
func (f lu) sign() float64 {
	sign := 1.0
	for i, j := range f.swaps {
		if i != j {
			sign = -sign
		}
	}
	return sign
}

// inverseNorm estimates the largest column sum of |a⁻¹| from a few solutions, as LAPACK does. It may be Inf or NaN.
func (f lu) inverseNorm() (estimate float64) {
	const done, wantsTransposed = 0, 2
	n := f.Rows
	x, scratch, signs := make([]float64, n), make([]float64, n), make([]int, n)
	var state [3]int
	for request := done; ; {
		estimate, request = gonum.Implementation{}.Dlacn2(n, scratch, x, signs, estimate, request, &state)
		if request == done {
			return estimate
		}
		f.solve(matrix(n, 1, x), request == wantsTransposed)
		if !finite(x) {
			return math.Inf(1)
		}
	}
}

// columnNorm returns the largest column sum of |a|.
func columnNorm(a Matrix) (norm float64) {
	sums := make([]float64, a.Cols)
	for i := range a.Rows {
		for j, x := range row(a, i) {
			sums[j] += math.Abs(x)
		}
	}
	return sums[largestAt(sums)]
}
