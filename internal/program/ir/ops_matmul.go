package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

var (
	// OpMatMul multiplies two stacks of matrices. N says which are transposed first.
	OpMatMul = newOp()
)

// The bits of a MatMul's N.
const (
	flipLeft = 1 << iota
	flipRight
)

// Flips reports whether a MatMul transposes its left and its right operand.
func (in *Instr) Flips() (left, right bool) { return in.N&flipLeft != 0, in.N&flipRight != 0 }

func init() {
	define(OpMatMul, Entry{
		Name: "matmul", Arity: 2, Linear: InEach, JVP: multilinear, Batch: batchMatMul,
		Device: planned, Go: Spelling{Name: "MatMul"},
		Shape: func(in *Instr, x []Type) Type {
			r := x[0].Rank()
			ok := r >= 2 && r == x[1].Rank() && x[0].DType == x[1].DType && x[0].DType != array.Bool &&
				slices.Equal(x[0].Shape[:r-2], x[1].Shape[:r-2])
			in.require(ok, "%v and %v are not like stacks of matrices", x[0], x[1])
			m, k := sides(x[0].Shape, in.N&flipLeft != 0)
			l, n := sides(x[1].Shape, in.N&flipRight != 0)
			in.require(k == l, "%v has %d columns, but %v has %d rows", x[0], k, x[1], l)
			return x[0].WithShape(withSides(x[0].Shape, m, n)...)
		},
		Eval: func(u *Use) *array.Array {
			return array.MatMul(u.Type, u.X[0].Array(), u.X[1].Array(), u.N&flipLeft != 0, u.N&flipRight != 0)
		},
		Series: func(j *Jet) recurrence {
			return func(k int) Value {
				return j.convolveMatrices(k, 0, j.X[0], j.X[1], func(a, b Value) Value { return j.Apply(a, b) })
			}
		},
		Transpose: func(u *Use, i int, ct Value) Value {
			other, left, right := u.X[1-i].Conj(), u.N&flipLeft != 0, u.N&flipRight != 0
			switch {
			case i == 0 && left:
				return product(other, right, ct, true)
			case i == 0:
				return product(ct, false, other, !right)
			case right:
				return product(ct, true, other, left)
			}
			return product(other, !left, ct, false)
		},
		// A row of the result reads one row of the left operand, and a column one column of the right.
		Uses: func(u *Use, i int, used Value) Value {
			along := used.Rank() - 1 - i
			inner := along
			if u.N&(flipLeft<<i) != 0 {
				inner = used.Rank() - 2 + i
			}
			return used.Sum(along).Expand(inner, 1)
		},
	})
}

// sides returns the rows and columns of the matrices in a stack.
func sides(shape []int, flipped bool) (rows, cols int) {
	rows, cols = shape[len(shape)-2], shape[len(shape)-1]
	if flipped {
		return cols, rows
	}
	return rows, cols
}

// withSides returns a stack's shape with something else in place of its matrices.
func withSides(shape []int, sides ...int) []int { return slices.Concat(shape[:len(shape)-2], sides) }

func product(a Value, flipA bool, b Value, flipB bool) Value {
	return Instr{Op: OpMatMul, N: int(truth[int64](flipA))*flipLeft + int(truth[int64](flipB))*flipRight}.Apply(a, b)
}

func batchMatMul(u *Use, batched []bool, _ int) Value {
	a, b, left, right := u.X[0], u.X[1], u.N&flipLeft != 0, u.N&flipRight != 0
	switch {
	case !batched[1]:
		return tallProduct(a, left, b, right)
	case !batched[0]:
		return tallProduct(b, !right, a, !left).T()
	}
	return u.With(a, b)
}

// tallProduct multiplies each row of a by b, as one product of taller matrices.
func tallProduct(a Value, flipA bool, b Value, flipB bool) Value {
	if flipA {
		a = a.T()
	}
	rows, at := a.Shape()[0], b.Rank()-2
	m, k := sides(a.Shape(), false)
	_, n := sides(b.Shape(), flipB)
	tall := a.MoveAxis(0, at).Reshape(withSides(b.Shape(), rows*m, k)...)
	return product(tall, false, b, flipB).Reshape(withSides(b.Shape(), rows, m, n)...).MoveAxis(at, 0)
}

// MatMul multiplies two stacks of matrices of the same leading shape.
func (v Value) MatMul(w Value) Value { return product(v, false, w, false) }

// T transposes each matrix of a stack.
func (v Value) T() Value { return v.MoveAxis(v.Rank()-1, v.Rank()-2) }

// Diagonal returns the diagonal of each matrix of a stack.
func (v Value) Diagonal() Value {
	m, n := sides(v.Shape(), false)
	return v.Reshape(withSides(v.Shape(), m*n)...).SliceAxis(v.Rank()-2, 0, min(m, n), n+1)
}

// Diagonals returns the m×n matrix that numbers its diagonals: column minus row.
func Diagonals(m, n int) Value { return Iota(n).Sub(Iota(m).Reshape(m, 1)) }
