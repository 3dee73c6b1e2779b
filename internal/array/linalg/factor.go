package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/nabla-go/nabla/internal/base/fault"
)

func symmetric(a Matrix) blas64.Symmetric {
	return blas64.Symmetric{Uplo: blas.Lower, N: a.Rows, Stride: a.Stride, Data: a.Data}
}

func column(a Matrix, j int) blas64.Vector {
	return blas64.Vector{N: a.Rows, Inc: a.Stride, Data: a.Data[j:]}
}

func negate(v blas64.Vector) {
	for i := range v.N {
		v.Data[i*v.Inc] = 0 - v.Data[i*v.Inc] // a zero stays +0
	}
}

// Eigh gives the ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns.
func Eigh(out []float64, a Matrix) {
	values, vectors, ok := out[:a.Rows], copyTo(out[a.Rows:], a), false
	callLAPACK(a, func(work []float64, size int) {
		ok = lapack64.Syev(lapack.EVCompute, symmetric(vectors), values, work, size)
	})
	fault.Unless(ok, "Eigh: the iteration did not converge")
	orient(vectors)
}

// orient makes the largest element of each column of the first matrix
// positive, and turns the same columns of the others with it.
func orient(matrices ...Matrix) {
	for j := range matrices[0].Cols {
		if v := column(matrices[0], j); v.Data[blas64.Iamax(v)*v.Inc] < 0 {
			for _, a := range matrices {
				negate(column(a, j))
			}
		}
	}
}

// SVD gives U, the descending singular values and V of a matrix that is not wide.
func SVD(out []float64, a Matrix) {
	n, scratch, ok := a.Cols, clone(a), false
	u, values, v := matrix(a.Rows, n, out), out[len(a.Data):][:n], matrix(n, n, out[len(a.Data)+n:])
	callLAPACK(a, func(work []float64, size int) {
		ok = lapack64.Gesvd(lapack.SVDStore, lapack.SVDStore, scratch, u, v, values, work, size)
	})
	fault.Unless(ok, "SVD: the iteration did not converge")
	for i := range n {
		for j := range i {
			v.Data[i*n+j], v.Data[j*n+i] = v.Data[j*n+i], v.Data[i*n+j]
		}
	}
	orient(u, v)
}
