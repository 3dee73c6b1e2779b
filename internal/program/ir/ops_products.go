package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

var (
	// OpSumProducts of a, b, c, d, … is a·b + c·d + …, broadcast and added in order.
	// It makes a coefficient of a series one operation.
	OpSumProducts = newOp()
)

func init() {
	define(OpSumProducts, Entry{
		Name: "sumproducts", Arity: -1, Linear: InPairs, Pointwise: true, Batch: batchPointwise, Series: productSeries,
		Go: Spelling{Name: "SumProducts"},
		Formula: rewritten(func(a Algebra, x []Term) Term {
			sum := a.Number(0)
			for pair := range slices.Chunk(x, 2) {
				sum = a.Of(OpAdd, sum, a.Of(OpMul, pair...))
			}
			return sum
		}),
		Shape: func(in *Instr, x []Type) Type {
			t := x[0]
			for _, operand := range x {
				shape, ok := array.BroadcastShape(t.Shape, operand.Shape)
				if !ok || operand.DType != t.DType || !t.DType.Inexact() || len(x)%2 != 0 {
					in.require(false, "%v are not pairs of real or complex factors that broadcast", x)
				}
				t.Shape = shape
			}
			return t
		},
		Eval: func(u *Use) *array.Array {
			if allUnboxed(u.X) {
				return sumScalarProducts(u.X).Array()
			}
			return array.SumProducts(u.Type, arraysOf(u.X))
		},
		Lower: func(u *Use) Value {
			sum := Absent
			for i := 0; i < len(u.X); i += 2 {
				sum = Plus(sum, u.X[i].Mul(u.X[i+1]))
			}
			return sum
		},
		JVP: func(u *Use, dx []Value) Value {
			var terms []Value
			for i, v := range dx {
				if v.Present() {
					terms = append(terms, v, u.X[i^1])
				}
			}
			return SumProducts(terms)
		},
		Transpose: func(u *Use, i int, ct Value) Value { return ct.Mul(u.X[i^1].Conj()) },
	})
}

// SumProducts returns x[0]·x[1] + x[2]·x[3] + …, or Absent for no terms.
func SumProducts(x []Value) Value {
	switch {
	case len(x) == 0:
		return Absent
	case len(x) == 2:
		return x[0].Mul(x[1])
	case !slices.ContainsFunc(x, func(v Value) bool { return v.on != nil || v.boxed != nil }):
		return sumScalarProducts(x)
	}
	return Apply(OpSumProducts, x...)
}

func sumScalarProducts(x []Value) Value {
	sum := x[0].num * x[1].num
	for i := 2; i < len(x); i += 2 {
		sum += x[i].num * x[i+1].num
	}
	return Float(sum)
}

// productSeries is the rule of Mul and of SumProducts.
func productSeries(j *Jet) recurrence {
	return func(k int) Value { return j.convolve(k, 0, k, j.X...) }
}

// quotientSeries solves b·y = a for each coefficient of y.
func quotientSeries(j *Jet) recurrence {
	a, b := j.X[0], j.X[1]
	return func(k int) Value { return divided(minus(a.At(k), j.convolve(k, 1, k, b, j.Y)), b.At(0)) }
}

// convolveMatrices is convolve for a product of matrices.
func (j *Jet) convolveMatrices(k, first int, a, b *Series, times func(a, b Value) Value) Value {
	sum, terms := Absent, j.products(k, first, k, a, b)
	for i := 0; i < len(terms); i += 2 {
		sum = Plus(sum, times(terms[i], terms[i+1]))
	}
	return sum
}
