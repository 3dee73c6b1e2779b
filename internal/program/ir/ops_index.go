package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

var (
	// OpCheckIndex passes on indices if all are from 0 up to Start[0]. Name says what they are for.
	OpCheckIndex = newOp()
	// OpGather of a and i has the rows of a at the indices i, which are in range.
	OpGather = newOp()
	// OpScatter of a and i adds the rows of a, at the indices i, to N rows of zeros.
	OpScatter = newOp()
)

func init() {
	define(OpCheckIndex, Entry{
		Name: "checkindex", Arity: 1, Flat: true, Fails: always, Batch: batchLeading,
		Device: planned, Formula: unwritten,
		Shape: func(in *Instr, x []Type) Type { requireIndices(in, x[0]); return x[0] },
		Eval: func(u *Use) *array.Array {
			limit := int64(u.Params.Start[0])
			for _, i := range indicesOf(u.X[0]) {
				if i < 0 || i >= limit {
					panic(fault.New("%s %d is out of range [0, %d)", u.Params.Name, i, limit))
				}
			}
			return u.X[0].Array()
		},
	})
	define(OpGather, Entry{
		Name: "gather", Arity: 2, JVP: linearInFirst, Batch: batchGather,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			requireIndices(in, x[1])
			in.require(x[0].Rank() > 0, "a scalar has no rows")
			return x[0].WithShape(slices.Concat(x[1].Shape, x[0].Shape[1:])...)
		},
		Eval:      func(u *Use) *array.Array { return array.Gather(u.Type, u.X[0].Array(), indicesOf(u.X[1])) },
		Transpose: func(u *Use, _ int, ct Value) Value { return ct.Scatter(u.X[1], u.X[0].Shape()[0]) },
		Uses:      byCounting,
	})
	define(OpScatter, Entry{
		Name: "scatter", Arity: 2, JVP: linearInFirst, Batch: batchScatter,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			requireIndices(in, x[1])
			lead := x[1].Rank()
			in.require(lead <= x[0].Rank() && slices.Equal(x[0].Shape[:lead], x[1].Shape), "%v has no row for each index in %v", x[0], x[1])
			return x[0].WithShape(prepend(in.N, x[0].Shape[lead:])...)
		},
		Eval: func(u *Use) *array.Array {
			rows := widened(u.X[0].Array())
			return array.Convert(array.Scatter(rows.WithShape(u.Type.Shape...), rows, indicesOf(u.X[1])), u.Type.DType)
		},
		Transpose: func(u *Use, _ int, ct Value) Value { return ct.Gather(u.X[1]) },
		Uses:      func(u *Use, _ int, used Value) Value { return used.Gather(u.X[1]) },
	})
}

// byCounting is the Uses of an operation whose Transpose only moves and adds.
func byCounting(u *Use, i int, used Value) Value {
	return Lit(0).Less(table[u.Op].Transpose(u, i, used.As(u.Type.DType.RealPart())))
}

func requireIndices(in *Instr, t Type) {
	in.require(t.DType == array.Int64, "the indices are %s, not int64", t.DType)
}

func indicesOf(v Value) []int64 { return v.Array().Data.([]int64) }

func batchGather(u *Use, batched []bool, rows int) Value {
	a, indices := u.X[0], u.X[1]
	switch {
	case !batched[0]:
		return a.Gather(indices)
	case !batched[1]:
		return a.MoveAxis(0, 1).Gather(indices).MoveAxis(indices.Rank(), 0)
	}
	n := a.Shape()[1]
	return a.Reshape(prepend(rows*n, a.Shape()[2:])...).Gather(spread(indices, n))
}

func batchScatter(u *Use, batched []bool, rows int) Value {
	if !batched[1] {
		return u.With(u.X[0].MoveAxis(0, u.X[1].Rank()), u.X[1]).MoveAxis(1, 0)
	}
	x := u.allBatched(batched, rows)
	return x[0].Scatter(spread(x[1], u.N), rows*u.N).Reshape(prepend(rows, u.Type.Shape)...)
}

// spread points each row of indices at its own n rows of a joined array.
func spread(indices Value, n int) Value {
	return indices.Add(Iota(indices.Shape()[0]).Mul(Int(n)).Expand(1, indices.Rank()-1))
}

// Checked returns indices that fail, as "name 7 is out of range", unless they are from 0 up to limit.
func (v Value) Checked(name string, limit int) Value {
	return Instr{Op: OpCheckIndex, Params: &Params{Name: name, Start: []int{limit}}}.Apply(v)
}

// Gather returns the rows of v at indices that are in range.
func (v Value) Gather(indices Value) Value { return Apply(OpGather, v, indices) }

// Scatter adds the rows of v, at indices that are in range, to n rows of zeros.
func (v Value) Scatter(indices Value, n int) Value {
	return Instr{Op: OpScatter, N: n}.Apply(v, indices)
}
