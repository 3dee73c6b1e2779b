package ir

import "github.com/nabla-go/nabla/internal/array"

// OpArgSort gives the places of the elements along the last axis in ascending order. It is stable, and NaN comes last.
var OpArgSort = newOp()

func init() {
	define(OpArgSort, Entry{
		Name: "argsort", Go: Spelling{Name: "ArgSort"}, Arity: 1, Flat: true, Batch: batchLeading,
		Device: hostOnly,
		Shape: func(in *Instr, x []Type) Type {
			in.require(x[0].Rank() > 0 && x[0].DType.Kind() != array.Complex, "%v has no order", x[0])
			return Type{DType: array.Int64, Shape: x[0].Shape}
		},
		Eval: func(u *Use) *array.Array { return array.ArgSort(u.X[0].Array()) },
	})
}

// Sorted returns v with its last axis in the order of OpArgSort.
func (v Value) Sorted() Value {
	if v.Size() == 0 {
		return v
	}
	n := columns(v)
	places := Apply(OpArgSort, v).Reshape(v.Size()/n, n)
	return v.Reshape(v.Size()).Gather(spread(places, n)).Reshape(v.Shape()...)
}
