package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/nabla-go/nabla/internal/base/host"
)

// Det returns the determinant of a, which may be empty.
func Det(a Matrix) float64 {
	if a.Rows == 0 {
		return 1
	}
	lu, pivots, sign := clone(a), make([]int, a.Rows), 1.0
	if !lapack64.Getrf(lu, pivots) {
		return 0
	}
	for i, p := range pivots {
		if p != i {
			sign = -sign
		}
	}
	return sign * diagonalProduct(lu, -1)
}

// diagonalProduct multiplies the diagonal of a, but for one element, and does not overflow on the way.
func diagonalProduct(a Matrix, skip int) float64 {
	product, exp := 1.0, 0
	for i := range a.Rows {
		if i != skip {
			fraction, e := math.Frexp(a.Data[i*a.Stride+i])
			var carry int
			product, carry = math.Frexp(product * fraction)
			exp += e + carry
		}
	}
	return math.Ldexp(product, exp)
}

// Cofactors gives the gradient of Det at a, differentiated along each of the
// directions in turn. It is right at singular matrices too.
func Cofactors(out []float64, a Matrix, directions []Matrix) {
	addCofactors(matrix(a.Rows, a.Cols, out), clone(a), directions, make([]bool, a.Rows))
}

// addCofactors uses that Det is linear in each row: its derivative is the sum,
// over the rows not yet replaced, of Det with that row taken from the direction.
func addCofactors(sum, a Matrix, directions []Matrix, replaced []bool) {
	if len(directions) == 0 {
		c := cofactors(a)
		for i := range a.Rows {
			if !replaced[i] {
				floats.Add(row(sum, i), row(c, i))
			}
		}
		host.Poll()
		return
	}
	for i := range a.Rows {
		from := row(directions[0], i)
		if replaced[i] || !slices.ContainsFunc(from, func(x float64) bool { return x != 0 }) {
			continue
		}
		own := slices.Clone(row(a, i))
		copy(row(a, i), from)
		replaced[i] = true
		addCofactors(sum, a, directions[1:], replaced)
		replaced[i] = false
		copy(row(a, i), own)
	}
}

// cofactors uses adj(L·D·U) = U⁻¹·adj(D)·L⁻¹, which needs no inverse of D.
func cofactors(a Matrix) Matrix {
	n, ldu := a.Rows, clone(a)
	c := matrix(n, n, make([]float64, n*n))
	if !finite(a.Data) {
		fillNaN(c.Data)
		return c
	}
	rows, cols, sign := eliminate(ldu)
	adjugate := clone(c)
	for i := range n {
		adjugate.Data[i*n+i] = sign * diagonalProduct(ldu, i)
	}
	unit := blas64.Triangular{Uplo: blas.Upper, Diag: blas.Unit, N: n, Stride: n, Data: ldu.Data}
	blas64.Trsm(blas.Left, blas.NoTrans, 1, unit, adjugate)
	unit.Uplo = blas.Lower
	blas64.Trsm(blas.Right, blas.NoTrans, 1, unit, adjugate)
	for i := range n {
		for j := range n {
			c.Data[rows[i]*n+cols[j]] = adjugate.Data[j*n+i]
		}
	}
	return c
}

// eliminate overwrites a with L, D and U of its rows and columns in the order
// returned. With complete pivoting, a zero pivot leaves nothing but zeros.
// LAPACK's routine for that would perturb it.
func eliminate(a Matrix) (rows, cols []int, sign float64) {
	n, sign := a.Rows, 1.0
	for i := range n {
		rows, cols = append(rows, i), append(cols, i)
	}
	swap := func(order []int, i, j, apart, step int) {
		if i != j {
			blas64.Swap(blas64.Vector{N: n, Inc: step, Data: a.Data[i*apart:]}, blas64.Vector{N: n, Inc: step, Data: a.Data[j*apart:]})
			order[i], order[j], sign = order[j], order[i], -sign
		}
	}
	for k := range n {
		p, q := largestFrom(a, k)
		pivot := a.Data[p*n+q]
		if pivot == 0 {
			break
		}
		swap(rows, k, p, n, 1)
		swap(cols, k, q, 1, n)
		top := row(a, k)[k+1:]
		for i := k + 1; i < n; i++ {
			a.Data[i*n+k] /= pivot
			floats.AddScaled(row(a, i)[k+1:], -a.Data[i*n+k], top)
		}
		for j := range top {
			top[j] /= pivot
		}
	}
	return rows, cols, sign
}

// largestFrom finds the largest element from row and column k on.
func largestFrom(a Matrix, k int) (p, q int) {
	largest := -1.0
	for i := k; i < a.Rows; i++ {
		for j, x := range row(a, i)[k:] {
			if math.Abs(x) > largest {
				largest, p, q = math.Abs(x), i, k+j
			}
		}
	}
	return p, q
}

// Eliminators gives l, and then r, for which l·a·r is diagonal, with its small
// elements last, and has the determinant of a.
func Eliminators(out []float64, a Matrix) {
	n, ldu := a.Rows, clone(a)
	rows, cols, sign := eliminate(ldu)
	l, r := matrix(n, n, out), matrix(n, n, out[n*n:])
	for i := range n {
		l.Data[i*n+rows[i]], r.Data[cols[i]*n+i] = 1, 1
	}
	unit := blas64.Triangular{Uplo: blas.Lower, Diag: blas.Unit, N: n, Stride: n, Data: ldu.Data}
	blas64.Trsm(blas.Left, blas.NoTrans, 1, unit, l)
	unit.Uplo = blas.Upper
	blas64.Trsm(blas.Right, blas.NoTrans, 1, unit, r)
	floats.Scale(sign, row(l, 0))
}
