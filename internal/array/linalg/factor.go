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

// Cholesky gives the lower factor of a symmetric matrix. It fails unless a is positive definite.
func Cholesky(out []float64, a Matrix) (ok bool) {
	l := copyTo(out, a)
	_, ok = lapack64.Potrf(symmetric(l))
	for i := range l.Rows {
		clear(row(l, i)[i+1:])
	}
	return ok
}

// Eigh gives the ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns.
func Eigh(out []float64, a Matrix) {
	values, vectors, ok := out[:a.Rows], copyTo(out[a.Rows:], a), false
	withWork(func(work []float64, size int) {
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

// QR gives Q and R of a matrix that is not wide. The diagonal of R is not negative.
func QR(out []float64, a Matrix) {
	n, q := a.Cols, copyTo(out, a)
	r, tau := matrix(n, n, out[len(a.Data):]), make([]float64, n)
	withWork(func(work []float64, size int) { lapack64.Geqrf(q, tau, work, size) })
	for i := range n {
		copy(row(r, i)[i:], row(q, i)[i:])
	}
	withWork(func(work []float64, size int) { lapack64.Orgqr(q, tau, work, size) })
	for i := range n {
		if r.Data[i*n+i] < 0 {
			negate(column(q, i))
			negate(blas64.Vector{N: n, Inc: 1, Data: row(r, i)})
		}
	}
}

// SVD gives U, the descending singular values and V of a matrix that is not wide.
func SVD(out []float64, a Matrix) {
	n, scratch, ok := a.Cols, clone(a), false
	u, values, v := matrix(a.Rows, n, out), out[len(a.Data):][:n], matrix(n, n, out[len(a.Data)+n:])
	withWork(func(work []float64, size int) {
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
