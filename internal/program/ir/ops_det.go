package ir

import (
	"math/bits"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/linalg"
)

var (
	OpDet = newOp()
	// OpLogDet gives the logarithm of the determinant's absolute value.
	OpLogDet = newOp()
	// OpRegularDet is Det for a matrix that is not singular, where its derivative is cheaper.
	OpRegularDet = newOp()
	// OpCofactor of a and e… is the derivative of the gradient of Det along each e in
	// turn. Mixed derivatives commute, so it is its own transpose.
	OpCofactor = newOp()
	// OpEliminators of a is two matrices l and r, one above the other, for which
	// l·a·r is diagonal, with its small elements last, and has the determinant of a.
	OpEliminators = newOp()
)

func init() {
	define(OpDet, Entry{
		Name: "det", Arity: 1, Entire: true, Factorises: true, Formula: written(Function, `\det`),
		Shape:  oneForEachMatrix,
		Eval:   determinants,
		Device: planned,
		JVP: func(u *Use, dx []Value) Value {
			return Apply(OpCofactor, u.X[0]).Mul(dx[0]).Sum(u.Type.Rank(), u.Type.Rank()+1)
		},
		Series: composed(func(_ *Jet, x []Value) Value { return expandedDet(x[0]) }),
		Batch:  batchLeading,
	})
	define(OpLogDet, Entry{
		Name: "logdet", Go: Spelling{Name: "LogDet"}, Arity: 1, Factorises: true,
		Shape: func(in *Instr, x []Type) Type {
			return Type{DType: x[0].DType.RealPart(), Shape: oneForEachMatrix(in, x).Shape}
		},
		Eval: eachMatrix(
			func(out []float64, x []linalg.Matrix) { out[0] = linalg.LogDet(x[0]) },
			func(out []complex128, x []linalg.Complex) { out[0] = complex(x[0].LogDet(), 0) },
		),
		Device: planned,
		JVP: func(u *Use, dx []Value) Value {
			inverse := Inv("the derivative of LogDet", u.X[0])
			return inverse.T().Mul(dx[0]).Sum(u.Type.Rank(), u.Type.Rank()+1).Real()
		},
		Batch: batchLeading,
	})
	define(OpRegularDet, Entry{
		Name: "regulardet", Arity: 1, Factorises: true, Formula: written(Function, `\det`),
		Shape:  oneForEachMatrix,
		Eval:   determinants,
		Device: planned,
		JVP: func(u *Use, dx []Value) Value {
			return u.Y.Mul(Solve(deepRankLoss, u.X[0], dx[0]).Diagonal().Sum(u.Type.Rank()))
		},
		Batch: batchLeading,
	})
	define(OpCofactor, Entry{
		Name: "cofactor", Arity: -1, Linear: InRest, Shape: likeLast, Batch: batchLeading,
		Device: planned, Factorises: true,
		Eval: eachMatrix(
			func(out []float64, x []linalg.Matrix) { linalg.Cofactors(out, x[0], x[1:]) },
			func(out []complex128, x []linalg.Complex) { x[0].Cofactors(out, x[1:]) },
		),
		Transpose: func(u *Use, i int, ct Value) Value { return u.replacing(i, ct.Conj()).Conj() },
		JVP: func(u *Use, dx []Value) Value {
			dy := multilinear(u, append([]Value{Absent}, dx[1:]...))
			if dx[0].Present() {
				dy = Plus(dy, u.With(append(slices.Clone(u.X), dx[0])...))
			}
			return dy
		},
		Series: composed(func(j *Jet, x []Value) Value { return j.expandedCofactor(x) }),
	})
	define(OpEliminators, Entry{
		Name: "eliminators", Arity: 1, Flat: true, Batch: batchLeading,
		Device: planned, Factorises: true,
		Shape: func(in *Instr, x []Type) Type {
			n, _ := requireMatrices(in, x, true)
			return x[0].WithShape(withSides(x[0].Shape, 2*n, n)...)
		},
		Eval: eachMatrix(
			func(out []float64, x []linalg.Matrix) { linalg.Eliminators(out, x[0]) },
			func(out []complex128, x []linalg.Complex) { x[0].Eliminators(out) },
		),
	})
}

func oneForEachMatrix(in *Instr, x []Type) Type {
	return x[0].WithShape(withSides(likeLast(in, x).Shape)...)
}

var determinants = eachMatrix(
	func(out []float64, x []linalg.Matrix) { out[0] = linalg.Det(x[0]) },
	func(out []complex128, x []linalg.Complex) { out[0] = x[0].Det() },
)

const (
	// plainMinors is the size up to which minors lose no more digits than elimination does.
	plainMinors = 3
	// MaxMinors is the size of the largest block that is expanded by minors, at n·2^n operations.
	MaxMinors = 12

	deepRankLoss = "the series of Det, past a loss of rank of 12"
)

// expandedDet is Det by operations that never divide by a small pivot, so that
// its series is right at a matrix that is singular or nearly so.
func expandedDet(a Value) Value {
	n, rows, cols := columns(a), a.Rank()-2, a.Rank()-1
	if n > plainMinors {
		both := Apply(OpEliminators, a)
		a = both.SliceAxis(rows, 0, n, 1).MatMul(a).MatMul(both.SliceAxis(rows, n, n, 1))
	}
	if n <= MaxMinors {
		return byMinors(a)
	}
	m := n - MaxMinors
	top, bottom := a.SliceAxis(rows, 0, m, 1), a.SliceAxis(rows, m, MaxMinors, 1)
	large := top.SliceAxis(cols, 0, m, 1)
	taken := bottom.SliceAxis(cols, 0, m, 1).MatMul(Solve(deepRankLoss, large, top.SliceAxis(cols, m, MaxMinors, 1)))
	return Apply(OpRegularDet, large).Mul(byMinors(bottom.SliceAxis(cols, m, MaxMinors, 1).Sub(taken)))
}

// byMinors expands along each row in turn, and has one minor for each set of columns.
func byMinors(a Value) Value {
	n := columns(a)
	if n == 0 {
		return Absent
	}
	a = a.MoveAxis(a.Rank()-1, 0).MoveAxis(a.Rank()-1, 0)
	place := make([]int64, 1<<n) // of each set, among those of its size
	for column := range n {
		place[1<<column] = int64(column)
	}
	minors := a.Row(0)
	for size := 2; size <= n; size++ {
		var elements, rests []int64
		for set := range 1 << n {
			if bits.OnesCount(uint(set)) != size {
				continue
			}
			place[set] = int64(len(rests) / size)
			for column := range n {
				if set>>column&1 != 0 {
					negated := bits.OnesCount(uint(set>>(column+1))) % 2
					elements, rests = append(elements, int64(column+negated*n)), append(rests, place[set&^(1<<column)])
				}
			}
		}
		at := func(list []int64) Value {
			return FromArray(&array.Array{Type: Type{DType: array.Int64, Shape: []int{len(list) / size, size}}, Data: list})
		}
		row := a.Row(size - 1)
		minors = Concat(0, row, row.Neg()).Gather(at(elements)).Mul(minors.Gather(at(rests))).Sum(1)
	}
	return minors.Row(0)
}

// expandedCofactor differentiates expandedDet once, and then along each direction.
func (j *Jet) expandedCofactor(x []Value) Value {
	last := len(x) - 1
	if last == 0 {
		p := programOf(func(x []Value) Value { return expandedDet(x[0]) }, j.X[0])
		gradient := j.Differentiate(p, true, x, j.X[0].scalar(1).Broadcast(p.Type(p.Outputs[0]).Shape...))
		if !gradient.Present() {
			return Absent
		}
		return gradient.Conj()
	}
	p := programOf(j.expandedCofactor, j.X[:last]...)
	if len(p.Outputs) == 0 {
		return Absent
	}
	return j.Differentiate(p, false, x[:last], x[last])
}
