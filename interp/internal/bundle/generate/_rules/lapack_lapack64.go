package lapack64

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"

	"github.com/nabla-go/nabla/interp/internal/traced"
	"github.com/nabla-go/nabla/tensor"
)

// The estimates of condition numbers have no derivative. The rules of mat keep them from being taken for constants.

func Gecon(norm lapack.MatrixNorm, a blas64.General, anorm float64, _ []float64, _ []int) float64 {
	return traced.Gecon(norm, a, anorm)
}

func Pocon(a blas64.Symmetric, anorm float64, _ []float64, _ []int) float64 {
	return traced.Pocon(a, anorm)
}

func Pbcon(a blas64.SymmetricBand, anorm float64, _ []float64, _ []int) float64 {
	return traced.Pbcon(a, anorm)
}

func Trcon(norm lapack.MatrixNorm, a blas64.Triangular, _ []float64, _ []int) float64 {
	return traced.Trcon(norm, a)
}

func normOf(kind lapack.MatrixNorm, a tensor.Tensor) float64 {
	switch {
	case a.Size() == 0:
		return 0
	case kind == lapack.Frobenius:
		return a.Norm().Float64()
	case kind == lapack.MaxColumnSum:
		return tensor.Abs(a).Sum(0).Max().Float64()
	case kind == lapack.MaxRowSum:
		return tensor.Abs(a).Sum(1).Max().Float64()
	case kind == lapack.MaxAbs:
		return tensor.Abs(a).Max().Float64()
	}
	panic("lapack: bad Norm")
}

func Lange(norm lapack.MatrixNorm, a blas64.General, _ []float64) float64 {
	return normOf(norm, traced.Matrix(a.Data, a.Rows, a.Cols, a.Stride))
}

func Lansy(norm lapack.MatrixNorm, a blas64.Symmetric, _ []float64) float64 {
	return normOf(norm, traced.Symmetric(a))
}

func Lantr(norm lapack.MatrixNorm, a blas64.Triangular, _ []float64) float64 {
	return normOf(norm, traced.Triangle(a))
}

func Potrf(a blas64.Symmetric) (t blas64.Triangular, ok bool) {
	t = blas64.Triangular{Uplo: a.Uplo, N: a.N, Data: a.Data, Stride: a.Stride, Diag: blas.NonUnit}
	factor, ok := traced.Cholesky(traced.Symmetric(a))
	if !ok {
		return t, false
	}
	if a.Uplo == blas.Upper {
		factor = factor.Transpose()
	}
	traced.StoreTriangle(a.Data, a.Stride, a.Uplo, factor)
	return t, true
}

// Potrs gathers its operands once for both triangular solves, unless they are too small for tensors.
func Potrs(t blas64.Triangular, b blas64.General) {
	const leastTensorSide = 12
	if t.N < leastTensorSide || b.Cols == 0 {
		originalPotrs(t, b)
		return
	}
	t.Diag = blas.NonUnit
	lower := traced.Triangle(t)
	if t.Uplo == blas.Upper {
		lower = lower.Transpose()
	}
	half := tensor.SolveTriangular(lower, traced.Matrix(b.Data, t.N, b.Cols, b.Stride), true)
	traced.Store(b.Data, b.Stride, tensor.SolveTriangular(lower.Transpose(), half, false))
}

// signsLike returns the sign that makes each column of ours point as that of theirs does.
func signsLike(ours, theirs tensor.Tensor) tensor.Tensor {
	return tensor.Where(tensor.Less(tensor.Mul(ours, theirs).Sum(0), 0), -1.0, 1.0)
}

// askingForRoom is the size of workspace by which a caller asks how much is needed.
const askingForRoom = -1

func Syev(job lapack.EVJob, a blas64.Symmetric, w, work []float64, lwork int) (ok bool) {
	if lwork == askingForRoom {
		work[0] = float64(max(1, 3*a.N))
		return true
	}
	whole := traced.Symmetric(a)
	values, vectors := tensor.Eigh(whole)
	copy(w, values.Float64s())
	if job == lapack.EVCompute {
		traced.Store(a.Data, a.Stride, tensor.Mul(vectors, signsLike(vectors, traced.Eigenvectors(whole, a.Uplo))))
	}
	return true
}

func Gesvd(jobU, jobVT lapack.SVDJob, a, u, vt blas64.General, s, work []float64, lwork int) (ok bool) {
	if jobU == lapack.SVDAll && a.Rows > a.Cols || jobVT == lapack.SVDAll && a.Cols > a.Rows {
		traced.Refuse("the full SVD of a matrix that is not square", "its vectors with no singular value are not unique",
			"Use mat.SVDThin.", a.Data...)
		return originalGesvd(jobU, jobVT, a, u, vt, s, work, lwork)
	}
	if lwork == askingForRoom {
		work[0] = 1
		return true
	}
	whole := traced.Matrix(a.Data, a.Rows, a.Cols, a.Stride)
	left, values, right := tensor.SVD(whole)
	right = right.Transpose()
	copy(s, values.Float64s())
	if jobU != lapack.SVDNone {
		left = tensor.Mul(left, signsLike(left, traced.SingularVectors(whole, jobU, jobVT, true)))
		traced.Store(u.Data, u.Stride, left)
	}
	if jobVT != lapack.SVDNone {
		right = tensor.Mul(right, signsLike(right, traced.SingularVectors(whole, jobU, jobVT, false)))
		traced.Store(vt.Data, vt.Stride, right.Transpose())
	}
	return true
}
