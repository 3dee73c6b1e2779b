package gonum

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/nabla-go/nabla/interp/internal/traced"
	"github.com/nabla-go/nabla/tensor"
)

// leastTensorWork is the number of multiplications from which one tensor operation beats the loops.
const leastTensorWork = 64

// operand returns a matrix that has the given size once it is transposed as asked.
func operand(transpose blas.Transpose, data []float64, rows, cols, stride int) tensor.Tensor {
	if transpose == blas.NoTrans {
		return traced.Matrix(data, rows, cols, stride)
	}
	return traced.Matrix(data, cols, rows, stride).Transpose()
}

func scaled(factor float64, t tensor.Tensor) tensor.Tensor {
	if takesShortcut(factor, 1) {
		return t
	}
	return tensor.Mul(t, factor)
}

func (impl Implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64,
	a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if m <= 0 || n <= 0 || m*n*k < leastTensorWork {
		impl.originalDgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	result := scaled(alpha, operand(tA, a, m, k, lda).MatMul(operand(tB, b, k, n, ldb)))
	if !takesShortcut(beta, 0) {
		result = tensor.Add(result, scaled(beta, traced.Matrix(c, m, n, ldc)))
	}
	traced.Store(c, ldc, result)
}

func (impl Implementation) Dgemv(tA blas.Transpose, m, n int, alpha float64,
	a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	switch {
	case m <= 0 || m*n < leastTensorWork || incX <= 0 || incY <= 0:
		impl.originalDgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	case tA == blas.NoTrans:
		impl.Dgemm(tA, blas.NoTrans, m, 1, n, alpha, a, lda, x, incX, beta, y, incY)
	default:
		impl.Dgemm(tA, blas.NoTrans, n, 1, m, alpha, a, lda, x, incX, beta, y, incY)
	}
}

// leastTensorSide keeps the loops for small systems, which also give Inf where a tensor would fail.
const leastTensorSide = 12

func (impl Implementation) Dtrsm(side blas.Side, uplo blas.Uplo, tA blas.Transpose, diag blas.Diag, m, n int, alpha float64,
	a []float64, lda int, b []float64, ldb int) {
	size := m
	if side == blas.Right {
		size = n
	}
	if size < leastTensorSide || min(m, n) <= 0 {
		impl.originalDtrsm(side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb)
		return
	}
	triangle := traced.Triangle(blas64.Triangular{N: size, Stride: lda, Data: a, Uplo: uplo, Diag: diag})
	lower := uplo == blas.Lower
	if (tA != blas.NoTrans) != (side == blas.Right) {
		triangle = triangle.Transpose()
		lower = !lower
	}
	right := scaled(alpha, traced.Matrix(b, m, n, ldb))
	if side == blas.Left {
		traced.Store(b, ldb, tensor.SolveTriangular(triangle, right, lower))
	} else {
		traced.Store(b, ldb, tensor.SolveTriangular(triangle, right.Transpose(), lower).Transpose())
	}
}

// Drotg gives r the sign of the larger of a and b. Its special cases for zeros have no slope.
func (impl Implementation) Drotg(a, b float64) (c, s, r, z float64) {
	if !traced.Varies(a, b) {
		return impl.originalDrotg(a, b)
	}
	if fixed(a) == 0 && fixed(b) == 0 {
		traced.RefuseSpecial("blas64.Rotg", a, b)
	}
	if math.Abs(a) > math.Abs(b) {
		r = math.Copysign(math.Hypot(a, b), a)
		return a / r, b / r, r, b / r
	}
	r = math.Copysign(math.Hypot(a, b), b)
	if fixed(a) == 0 {
		return a / r, b / r, r, 1
	}
	return a / r, b / r, r, r / a
}

func (impl Implementation) Drotmg(d1, d2, x1, y1 float64) (p blas.DrotmParams, rd1, rd2, rx1 float64) {
	traced.Refuse("blas64.Rotmg", "it has no derivative rule", "Use Rotg.", d1, d2, x1, y1)
	return impl.originalDrotmg(d1, d2, x1, y1)
}
