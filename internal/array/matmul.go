package array

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/nabla-go/nabla/internal/host"
)

// A product describes a stack of m×k by k×n matrix products.
type product struct {
	count, m, k, n int
	flipA, flipB   bool // the operand is stored transposed
}

const (
	blasFrom  = 1 << 10 // multiplications below which a plain loop beats BLAS
	blasSlice = 1 << 28 // multiplications between looks for an interrupt
)

// MatMul multiplies the matrices in the last two axes of a and b, each
// transposed first if its flag says so.
func MatMul(t Type, a, b *Array, flipA, flipB bool) *Array {
	out, r := New(t), t.Rank()
	if out.Size() > 0 && a.Size() > 0 {
		p := product{count: Count(t.Shape[:r-2]), m: t.Shape[r-2], n: t.Shape[r-1], flipA: flipA, flipB: flipB}
		p.k = a.Size() / (p.count * p.m)
		// A column is stored as a row is, and as a row it takes BLAS's loops the long way.
		p.flipB = p.flipB || (p.n == 1 && !p.flipA)
		a.storage().multiply(out.Data, a.Data, b.Data, p)
	}
	return out
}

type gemmFunc[T element] = func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func gemmOf[T element]() gemmFunc[T] {
	var lib gonum.Implementation
	for _, f := range []any{lib.Dgemm, lib.Sgemm, lib.Zgemm, lib.Cgemm} {
		if gemm, ok := f.(gemmFunc[T]); ok {
			return gemm
		}
	}
	return nil
}

func (slicesOf[T]) multiply(dst, left, right any, p product) {
	c, a, b := dst.([]T), left.([]T), right.([]T)
	var gemm gemmFunc[T]
	// BLAS skips zeros, so it would lose the NaN of 0·Inf.
	if p.m*p.k*p.n >= blasFrom && allFinite(a) && allFinite(b) {
		gemm = gemmOf[T]()
	}
	var pace pacer
	for i := range p.count {
		c, a, b := c[i*p.m*p.n:], a[i*p.m*p.k:], b[i*p.k*p.n:]
		if gemm != nil {
			multiplyByBLAS(gemm, c, a, b, p)
		} else {
			multiplyByLoops(c, a, b, p, &pace)
		}
	}
}

func allFinite[T element](xs []T) bool {
	for _, x := range xs {
		if isNaN(x * 0) {
			return false
		}
	}
	return true
}

// layout returns the distances between the rows and between the columns of a matrix.
func layout(rows, cols int, flipped bool) (row, col int) {
	if flipped {
		return 1, rows
	}
	return cols, 1
}

func blasLayout(rows, cols int, flipped bool) (blas.Transpose, int) {
	if flipped {
		return blas.Trans, rows
	}
	return blas.NoTrans, cols
}

func multiplyByBLAS[T element](gemm gemmFunc[T], c, a, b []T, p product) {
	tA, lda := blasLayout(p.m, p.k, p.flipA)
	tB, ldb := blasLayout(p.k, p.n, p.flipB)
	rowA, _ := layout(p.m, p.k, p.flipA)
	rows := max(blasSlice/(p.k*p.n), 1)
	for i := 0; i < p.m; i += rows {
		gemm(tA, tB, min(rows, p.m-i), p.n, p.k, 1, a[i*rowA:], lda, b, ldb, 1, c[i*p.n:], p.n)
		host.Poll()
	}
}

func multiplyByLoops[T element](c, a, b []T, p product, pace *pacer) {
	rowA, colA := layout(p.m, p.k, p.flipA)
	rowB, colB := layout(p.k, p.n, p.flipB)
	for i := range p.m {
		row := c[i*p.n:][:p.n]
		for l := range p.k {
			x, from := a[i*rowA+l*colA], b[l*rowB:]
			for j := range row {
				row[j] += x * from[j*colB]
			}
		}
		pace.did(p.k * p.n)
	}
}
