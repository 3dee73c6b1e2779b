package tensor

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// MatMul returns the matrix product of the last two axes of t and u, and
// broadcasts the others. A vector is a row on the left and a column on the
// right, and the result lacks that axis.
func (t Tensor) MatMul(u Tensor) Tensor {
	x := together("MatMul", t, u)
	a, b := counted(x[0]), counted(x[1])
	fault.Unless(a.Rank() > 0 && b.Rank() > 0, "MatMul: shapes %v and %v are not both vectors or matrices", t.Shape(), u.Shape())
	last, inner := a.Rank()-1, max(b.Rank()-2, 0)
	if a.Shape()[last] != b.Shape()[inner] {
		panic(fault.New("MatMul: shapes %v and %v do not match: %d columns against %d rows", t.Shape(), u.Shape(), a.Shape()[last], b.Shape()[inner]))
	}
	if a.Rank() == 1 || b.Rank() <= 2 {
		return wrap(contract(a, b, Contraction{Left: []int{last}, Right: []int{inner}}))
	}
	a, b = sameStack("MatMul", a, b)
	return wrap(a.MatMul(b))
}

// sameStack broadcasts all but the last two axes of a and b.
func sameStack(op string, a, b ir.Value) (_, _ ir.Value) {
	i, j := a.Rank()-2, b.Rank()-2
	lead, ok := array.BroadcastShape(a.Shape()[:i], b.Shape()[:j])
	fault.Unless(ok, "%s: the leading axes of shapes %v and %v do not broadcast", op, a.Shape(), b.Shape())
	return a.Broadcast(slices.Concat(lead, a.Shape()[i:])...), b.Broadcast(slices.Concat(lead, b.Shape()[j:])...)
}

// A Contraction pairs the axes of two tensors for [DotGeneral].
type Contraction struct {
	// Left and Right are the axes that are multiplied and summed over.
	Left, Right []int
	// LeftBatch and RightBatch are the axes that are multiplied and kept.
	LeftBatch, RightBatch []int
}

// DotGeneral contracts a with b, and conjugates neither. The result has the
// batch axes, then the remaining axes of a, then those of b.
func DotGeneral(a, b Tensor, c Contraction) Tensor {
	const op = "DotGeneral"
	fault.Unless(len(c.Left) == len(c.Right), "%s: axes %v and %v do not pair up", op, c.Left, c.Right)
	fault.Unless(len(c.LeftBatch) == len(c.RightBatch), "%s: batch axes %v and %v do not pair up", op, c.LeftBatch, c.RightBatch)
	left, right := axesOf(op, slices.Concat(c.Left, c.LeftBatch), a.Shape()), axesOf(op, slices.Concat(c.Right, c.RightBatch), b.Shape())
	for i := range left {
		fault.Unless(a.Shape()[left[i]] == b.Shape()[right[i]],
			"%s: axis %d of shape %v does not match axis %d of shape %v", op, left[i], a.Shape(), right[i], b.Shape())
	}
	x, n := together(op, a, b), len(c.Left)
	return wrap(contract(counted(x[0]), counted(x[1]), Contraction{left[:n], right[:n], left[n:], right[n:]}))
}

func contract(a, b ir.Value, c Contraction) ir.Value {
	ownA, ownB := otherAxes(a.Rank(), c.Left, c.LeftBatch), otherAxes(b.Rank(), c.Right, c.RightBatch)
	batch := array.Permute(a.Shape(), c.LeftBatch)
	matrices := func(v ir.Value, batchAxes, rows, cols []int) ir.Value {
		sides := []int{array.Count(array.Permute(v.Shape(), rows)), array.Count(array.Permute(v.Shape(), cols))}
		return v.Transpose(slices.Concat(batchAxes, rows, cols)...).Reshape(slices.Concat(batch, sides)...)
	}
	product := matrices(a, c.LeftBatch, ownA, c.Left).MatMul(matrices(b, c.RightBatch, c.Right, ownB))
	return product.Reshape(slices.Concat(batch, array.Permute(a.Shape(), ownA), array.Permute(b.Shape(), ownB))...)
}
