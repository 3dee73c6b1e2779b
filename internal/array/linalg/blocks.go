package linalg

import (
	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/machine/gemm"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// A factorisation halves its matrix until the parts are small. Nearly all of its work is then in products of blocks.
type (
	block    = gemm.Stack[float64]
	triangle = gemm.Triangle[float64]
)

// plainSide is the size up to which plain loops beat products.
const plainSide = 16

func blockOf(a Matrix) block { return block{Data: a.Data, Row: a.Stride, Col: 1} }

// half divides an n above panelWidth so that the parts fill the tiles of a product.
func half(n int) int {
	const tile = 24
	if n > 4*tile {
		return (n/2 + tile/2) / tile * tile
	}
	return (n/2 + panelWidth - 1) / panelWidth * panelWidth
}

func zeros(rows, cols int) Matrix { return matrix(rows, cols, make([]float64, rows*cols)) }

// product returns that of an m×k and a k×n block.
func product(a, b block, m, k, n int) Matrix {
	c := zeros(m, n)
	gemm.Multiply(c.Data, a, b, gemm.Sizes{Count: 1, M: m, K: k, N: n})
	return c
}

// transposeTo returns the transpose of a, at the start of out.
func transposeTo(out []float64, a Matrix) Matrix {
	simd.Transpose(out, a.Rows, a.Data, a.Stride, a.Rows, a.Cols)
	return matrix(a.Cols, a.Rows, out)
}

// subtractScaled takes c·x from the start of y.
func subtractScaled(y []float64, c float64, x []float64) { floats.AddScaled(y[:len(x)], -c, x) }

func dot(x, y []float64) float64 { return floats.Dot(x, y) }
