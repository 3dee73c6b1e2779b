package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/gemm"
)

// Det returns the determinant of a, which may be empty.
func Det(a Matrix) float64 {
	if a.Rows == 0 {
		return 1
	}
	f, ok := factorLU(clone(a))
	if !ok {
		return 0
	}
	return f.sign() * diagonalProduct(f.Matrix, -1)
}

// LogDet returns the logarithm of |Det(a)|, which need not fit a float64.
func LogDet(a Matrix) float64 {
	if a.Rows == 0 {
		return 0
	}
	f, ok := factorLU(clone(a))
	if !ok {
		return math.Inf(-1)
	}
	fraction, exp := scaledDiagonalProduct(f.Matrix, -1)
	if exp == 1 { // near 1, the two terms would cancel
		fraction, exp = 2*fraction, 0
	}
	return math.Log(math.Abs(fraction)) + float64(exp)*math.Ln2
}

// diagonalProduct multiplies the diagonal of a, but for one element, and does not overflow on the way.
func diagonalProduct(a Matrix, skip int) float64 { return math.Ldexp(scaledDiagonalProduct(a, skip)) }

func scaledDiagonalProduct(a Matrix, skip int) (product float64, exp int) {
	product = 1
	for i := range a.Rows {
		if i != skip {
			fraction, e := math.Frexp(a.Data[i*a.Stride+i])
			var carry int
			product, carry = math.Frexp(product * fraction)
			exp += e + carry
		}
	}
	return product, exp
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
	if n > plainSide && cofactorsByInverse(c, a) {
		return c
	}
	rows, cols, sign := eliminate(ldu)
	adjugate := clone(c)
	for i := range n {
		adjugate.Data[i*n+i] = sign * diagonalProduct(ldu, i)
	}
	gemm.Solve(triangle{Stack: blockOf(ldu), N: n, Unit: true}, blockOf(adjugate), n)
	// The cofactors are the adjugate's transpose, which takes L⁻ᵀ from the left.
	ordered := transposeTo(make([]float64, n*n), adjugate)
	gemm.Solve(triangle{Stack: blockOf(ldu), N: n, Lower: true, Unit: true}.Transposed(), blockOf(ordered), n)
	for i := range n {
		for j := range n {
			c.Data[rows[i]*n+cols[j]] = ordered.Data[i*n+j]
		}
	}
	return c
}

// cofactorsByInverse sets the zeros of c to det(a)·a⁻ᵀ, which is far quicker, if a is nowhere near singular.
func cofactorsByInverse(c, a Matrix) (done bool) {
	const worstCondition, smallest, largest = 1e8, 1e-250, 1e250
	f, ok := factorLU(clone(a))
	if !ok {
		return false
	}
	det := f.sign() * diagonalProduct(f.Matrix, -1)
	if math.Abs(det) < smallest || math.Abs(det) > largest || !(columnNorm(a)*f.inverseNorm() <= worstCondition) {
		return false
	}
	for i := range c.Rows {
		row(c, i)[i] = 1
	}
	f.solve(c, true)
	floats.Scale(det, c.Data)
	return true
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
		host.Poll()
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
	l, rTransposed := matrix(n, n, out), zeros(n, n)
	for i := range n {
		row(l, i)[rows[i]] = 1
		row(rTransposed, i)[cols[i]] = 1
	}
	gemm.Solve(triangle{Stack: blockOf(ldu), N: n, Lower: true, Unit: true}, blockOf(l), n)
	gemm.Solve(triangle{Stack: blockOf(ldu), N: n, Unit: true}.Transposed(), blockOf(rTransposed), n)
	transposeTo(out[n*n:], rTransposed)
	floats.Scale(sign, row(l, 0))
}
