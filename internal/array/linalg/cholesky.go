package linalg

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/gemm"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// Cholesky gives the lower factor of a symmetric matrix. It fails unless a is positive definite.
func Cholesky(out []float64, a Matrix) (ok bool) {
	l := copyTo(out, a)
	// The work is done on the upper factor, whose rows are what the products run along.
	ok = factorUpper(blockOf(l), l.Rows)
	turnToLower(l)
	return ok
}

// turnToLower moves the upper triangle of a square matrix to the lower one, and leaves zeros.
func turnToLower(a Matrix) {
	const band = 16 // rows
	n := a.Rows
	for top := 0; top < n; top += band {
		end := min(top+band, n)
		if end < n {
			simd.Transpose(a.Data[end*n+top:], n, a.Data[top*n+end:], n, band, n-end)
		}
		for i := top; i < end; i++ {
			for j := i + 1; j < end; j++ {
				a.Data[j*n+i] = a.Data[i*n+j]
			}
			clear(row(a, i)[i+1:])
		}
	}
}

// factorUpper replaces the upper triangle of a by the U for which a = UᵀU. It may spoil the lower one.
func factorUpper(a block, n int) (ok bool) {
	if n <= plainSide {
		return factorUpperPlainly(a, n)
	}
	first := half(n)
	rest := n - first
	if !factorUpper(a, first) {
		return false
	}
	right, corner := a.From(0, first), a.From(first, first)
	gemm.Solve(triangle{Stack: a, N: first}.Transposed(), right, rest)
	subtractSquare(corner, right, first, rest)
	return factorUpper(corner, rest)
}

func factorUpperPlainly(a block, n int) (ok bool) {
	for k := range n {
		top := a.From(k, k).Data[:n-k]
		if !(top[0] > 0) {
			return false
		}
		top[0] = math.Sqrt(top[0])
		for j := 1; j < len(top); j++ {
			top[j] /= top[0]
		}
		for i := 1; i < len(top); i++ {
			subtractScaled(a.From(k+i, k+i).Data, top[i], top[i:])
		}
	}
	return true
}

// subtractSquare takes bᵀ·b, for a b of k×n, from the upper triangle of c, and a little from the lower one.
func subtractSquare(c, b block, k, n int) {
	const wholeSide = 96
	if n <= wholeSide {
		gemm.Update(c, gemm.Subtract, b.Transposed(), b, gemm.Sizes{Count: 1, M: n, K: k, N: n})
		return
	}
	first := half(n)
	right := b.From(0, first)
	subtractSquare(c, b, k, first)
	gemm.Update(c.From(0, first), gemm.Subtract, b.Transposed(), right, gemm.Sizes{Count: 1, M: first, K: k, N: n - first})
	subtractSquare(c.From(first, first), right, k, n-first)
}
