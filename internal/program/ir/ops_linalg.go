package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/linalg"
	"github.com/nabla-go/nabla/internal/base/fault"
)

var (
	// OpSolve of a and b is a⁻¹·b, with a transposed if Start[0] is 1. Name is for its error.
	OpSolve = newOp()
	// OpCholesky gives the lower factor of a symmetric matrix.
	OpCholesky = newOp()
)

// Every operation here works on stacks of real matrices.
func init() {
	defineSolve()
	defineCholesky()
}

func requireMatrices(in *Instr, x []Type, square bool) (rows, cols int) {
	a := x[0]
	for _, t := range x {
		ok := t.DType == a.DType && t.DType.Kind() == array.Real && t.Rank() >= 2 && t.Rank() == a.Rank() &&
			slices.Equal(withSides(t.Shape, t.Shape[t.Rank()-2]), a.Shape[:a.Rank()-1])
		in.require(ok, "%v and %v are not like stacks of real matrices", a, t)
	}
	rows, cols = sides(a.Shape, false)
	in.require(rows == cols || (!square && rows > cols), "it cannot take a %d×%d matrix", rows, cols)
	return rows, cols
}

func likeLast(in *Instr, x []Type) Type {
	requireMatrices(in, x, true)
	return x[len(x)-1]
}

func eachMatrix(f func(out []float64, x []linalg.Matrix)) func(*Use) *array.Array {
	return func(u *Use) *array.Array { return linalg.Each(u.Type, arraysOf(u.X), f) }
}

func defineSolve() {
	define(OpSolve, Entry{
		Name: "solve", Arity: 2, Linear: InRest, Fails: always, Shape: likeLast,
		Device: planned, Factorises: true,
		Eval: func(u *Use) *array.Array {
			return eachMatrix(func(out []float64, x []linalg.Matrix) {
				if !linalg.Solve(out, x[0], x[1], u.Params.Start[0] == 1) {
					panic(fault.New("%s: the %d×%d matrix is singular to working precision", u.Params.Name, x[0].Rows, x[0].Cols))
				}
			})(u)
		},
		JVP: func(u *Use, dx []Value) Value {
			moved := Absent
			if dx[0].Present() {
				moved = product(dx[0], u.Params.Start[0] == 1, u.Y, false)
			}
			return u.With(u.X[0], minus(dx[1], moved))
		},
		Series: func(j *Jet) recurrence {
			times := func(a, y Value) Value { return product(a, j.Params.Start[0] == 1, y, false) }
			return func(k int) Value {
				rest := minus(j.X[1].At(k), j.convolveMatrices(k, 1, j.X[0], j.Y, times))
				if !rest.Present() {
					return Absent
				}
				return j.Apply(j.X[0].At(0), rest)
			}
		},
		Transpose: func(u *Use, _ int, ct Value) Value { return solve(u.Params.Name, u.X[0], 1-u.Params.Start[0], ct) },
		Batch: func(u *Use, batched []bool, rows int) Value {
			if batched[0] {
				return batchLeading(u, batched, rows)
			}
			// One factorisation serves the right-hand sides of all rows.
			n, k := sides(u.Type.Shape, false)
			at := u.Type.Rank() - 1
			wide := u.X[1].MoveAxis(0, at).Reshape(withSides(u.Type.Shape, n, rows*k)...)
			return u.With(u.X[0], wide).Reshape(withSides(u.Type.Shape, n, rows, k)...).MoveAxis(at, 0)
		},
	})
}

func solve(name string, a Value, transposed int, b Value) Value {
	return Instr{Op: OpSolve, Params: &Params{Name: name, Start: []int{transposed}}}.Apply(a, b)
}

// Solve returns a⁻¹·b. The name is the caller's, for the error at a singular a.
func Solve(name string, a, b Value) Value { return solve(name, a, 0, b) }

// below returns where an n×n matrix is below its diagonal, and on returns where it is on it.
func below(n int) Value { return Diagonals(n, n).Less(Int(0)) }
func on(n int) Value    { return Diagonals(n, n).Equal(Int(0)) }

func columns(v Value) int { return v.Shape()[v.Rank()-1] }

func defineCholesky() {
	define(OpCholesky, Entry{
		Name: "cholesky", Arity: 1, Fails: always, Shape: likeLast, Batch: batchLeading,
		Device: planned, Factorises: true,
		Eval: eachMatrix(func(out []float64, x []linalg.Matrix) {
			fault.Unless(linalg.Cholesky(out, x[0]), "Cholesky: the %d×%d matrix is not positive definite", x[0].Rows, x[0].Cols)
		}),
		JVP: func(u *Use, dx []Value) Value {
			const name = "the derivative of Cholesky"
			l, n := u.Y, columns(u.Y)
			inner := Solve(name, l, Solve(name, l, dx[0]).T())
			return l.MatMul(Select(below(n), inner, Select(on(n), inner.Mul(Lit(0.5)), Lit(0))))
		},
	})
}
