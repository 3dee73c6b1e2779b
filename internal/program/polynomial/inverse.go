package polynomial

import (
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Inverse returns the series of t in s = c[1]·t + c[2]·t² + …, where c[1] is not 0.
// Coefficients that would be made of rounding are NaN, and isSpoilt says so.
func Inverse(c []ir.Value) (inverse []ir.Value, isSpoilt bool) {
	nudged := make([]ir.Value, len(c))
	for k, v := range c {
		nudged[k] = Nudged(v.StopGrad(), k)
	}
	inverse = reverted(c)
	return inverse, Blank(inverse, DoubtOf(inverse, reverted(nudged)).Spoilt)
}

// reverted is Lagrange's formula: with g = t/s, the k-th coefficient is that of t^(k-1) in g^k, over k.
func reverted(c []ir.Value) []ir.Value {
	n, shape := len(c)-1, c[0].Shape()
	g := make([]ir.Value, n)
	g[0] = ir.Lit(1).Div(c[1])
	for k := 1; k < n; k++ {
		host.Poll()
		var terms []ir.Value
		for j := 1; j <= k; j++ {
			terms = append(terms, c[j+1], g[k-j])
		}
		g[k] = ir.SumProducts(terms).Neg().Div(c[1])
	}
	// A product with g is one with a triangular matrix, for each element of the series.
	power := ir.Stack(g).Reshape(n, c[0].Size(), 1).MoveAxis(0, 1)
	timesG := banded(ir.Stack(g).Reshape(n, c[0].Size()), 0, n, n).MoveAxis(2, 0)
	inverse := []ir.Value{c[0].ZerosLike()}
	for k := 1; k <= n; k++ {
		host.Poll()
		if k > 1 {
			power = timesG.MatMul(power)
		}
		inverse = append(inverse, ir.Over(power.SliceAxis(1, k-1, 1, 1).Reshape(shape...), k))
	}
	return inverse
}

// banded returns the matrix that has c[first+i-j] in row i and column j, and 0 where that index is negative.
func banded(c ir.Value, first, rows, columns int) ir.Value {
	padded := c.PadAxis(0, 1, c.Shape()[0]+1, 1)
	return padded.Gather(ir.Apply(ir.OpMax, ir.Int(first+1).Sub(ir.Diagonals(rows, columns)), ir.Int(0)))
}
