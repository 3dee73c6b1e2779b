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
	// OpSolveTriangular is OpSolve for a triangular a, which is lower if Start[1] is 1.
	OpSolveTriangular = newOp()
	// OpCholesky gives the lower factor of a symmetric or Hermitian matrix.
	OpCholesky = newOp()
)

// Every operation here works on stacks of real or complex matrices.
func init() {
	defineSolves()
	defineCholesky()
}

func requireMatrices(in *Instr, x []Type, square bool) (rows, cols int) {
	a := x[0]
	for _, t := range x {
		ok := t.DType == a.DType && t.DType.Inexact() && t.Rank() >= 2 && t.Rank() == a.Rank() &&
			slices.Equal(withSides(t.Shape, t.Shape[t.Rank()-2]), a.Shape[:a.Rank()-1])
		in.require(ok, "%v and %v are not like stacks of real or complex matrices", a, t)
	}
	rows, cols = sides(a.Shape, false)
	in.require(rows == cols || (!square && rows > cols), "it cannot take a %d×%d matrix", rows, cols)
	return rows, cols
}

func likeLast(in *Instr, x []Type) Type {
	requireMatrices(in, x, true)
	return x[len(x)-1]
}

// eachMatrix is the Eval of an operation that has a function for real matrices, and one for complex ones.
func eachMatrix(onReal func([]float64, []linalg.Matrix), onComplex func([]complex128, []linalg.Complex)) func(*Use) *array.Array {
	return func(u *Use) *array.Array {
		if u.X[0].IsComplex() {
			return linalg.EachComplex(u.Type, arraysOf(u.X), onComplex)
		}
		return linalg.Each(u.Type, arraysOf(u.X), onReal)
	}
}

// fillingMatrices is eachMatrix as a Fill, for functions that write all of their result.
func fillingMatrices(
	onReal func([]float64, []linalg.Matrix), onComplex func([]complex128, []linalg.Complex),
) func(*Use, *array.Array) {
	return func(u *Use, out *array.Array) {
		if out.DType == array.Float64 {
			linalg.FillEach(out, arraysOf(u.X), onReal)
		} else {
			out.SetBlock(0, eachMatrix(onReal, onComplex)(u))
		}
	}
}

func defineSolves() {
	define(OpSolve, solving(Entry{
		Name: "solve", Remembers: true,
		Fill: func(u *Use, result *array.Array) {
			n := columns(u.X[0])
			require := func(ok bool) {
				fault.Unless(ok, "%s: the %d×%d matrix is singular to working precision", u.Params.Name, n, n)
			}
			factorise := factoriser(u.Memo)
			fillingMatrices(
				func(out []float64, x []linalg.Matrix) {
					f, ok := factorise(x[0])
					require(ok)
					f.Solve(out, x[1], u.Transposes())
				},
				func(out []complex128, x []linalg.Complex) { require(x[0].Solve(out, x[1], u.Transposes())) },
			)(u, result)
		},
	}))
	define(OpSolveTriangular, solving(Entry{
		Name: "solvetriangular", Go: Spelling{Name: "SolveTriangular"},
		Fill: func(u *Use, result *array.Array) {
			n, lower := columns(u.X[0]), u.Params.Start[1] == 1
			require := func(ok bool) { fault.Unless(ok, ZeroOnDiagonal, u.Params.Name, n, n) }
			fillingMatrices(
				func(out []float64, x []linalg.Matrix) {
					require(linalg.SolveTriangular(out, x[0], x[1], lower, u.Transposes()))
				},
				func(out []complex128, x []linalg.Complex) {
					require(x[0].SolveTriangular(out, x[1], lower, u.Transposes()))
				},
			)(u, result)
		},
	}))
}

// factoriser returns linalg.Factorise for each matrix of a stack in turn. With a memo, a solve and
// those of its derivatives factorise only once.
func factoriser(memo *any) func(linalg.Matrix) (linalg.Factors, bool) {
	if memo == nil {
		return linalg.Factorise
	}
	if *memo == nil {
		*memo = new([]linalg.Factors)
	}
	known, next := (*memo).(*[]linalg.Factors), 0
	return func(a linalg.Matrix) (linalg.Factors, bool) {
		if next == len(*known) {
			f, ok := linalg.Factorise(a)
			if !ok {
				return f, false
			}
			*known = append(*known, f)
		}
		next++
		return (*known)[next-1], true
	}
}

// ZeroOnDiagonal is the error of OpSolveTriangular, for its name and its sides.
const ZeroOnDiagonal = "%s: the triangular %d×%d matrix is singular: it has a zero on its diagonal"

// Transposes reports whether a solve takes its matrix transposed.
func (in *Instr) Transposes() bool { return in.Params.Start[0] == 1 }

// solving completes the entry of an operation that gives a⁻¹·b.
func solving(e Entry) Entry {
	e.Arity, e.Linear, e.Shape = 2, InRest, likeLast
	e.Fails, e.Device, e.Factorises = always, planned, true
	e.Parameters = func(in *Instr) string { return []string{"", "transposed=left"}[in.Params.Start[0]] }
	e.JVP = func(u *Use, dx []Value) Value {
		moved := Absent
		if dx[0].Present() {
			moved = product(dx[0], u.Transposes(), u.Y, false)
		}
		return u.With(u.X[0], minus(dx[1], moved))
	}
	e.Series = func(j *Jet) recurrence {
		times := func(a, y Value) Value { return product(a, j.Transposes(), y, false) }
		return func(k int) Value {
			rest := minus(j.X[1].At(k), j.convolveMatrices(k, 1, j.X[0], j.Y, times))
			if !rest.Present() {
				return Absent
			}
			return j.Apply(j.X[0].At(0), rest)
		}
	}
	e.Transpose = func(u *Use, _ int, ct Value) Value {
		flipped := &Params{Name: u.Params.Name, Start: slices.Clone(u.Params.Start)}
		flipped.Start[0] = 1 - flipped.Start[0]
		return Instr{Op: u.Op, Params: flipped}.Apply(u.X[0].Conj(), ct)
	}
	e.Batch = func(u *Use, batched []bool, rows int) Value {
		if batched[0] {
			return batchLeading(u, batched, rows)
		}
		// One factorisation serves the right-hand sides of all rows.
		n, k := sides(u.Type.Shape, false)
		at := u.Type.Rank() - 1
		wide := u.X[1].MoveAxis(0, at).Reshape(withSides(u.Type.Shape, n, rows*k)...)
		return u.With(u.X[0], wide).Reshape(withSides(u.Type.Shape, n, rows, k)...).MoveAxis(at, 0)
	}
	return e
}

// Solve returns a⁻¹·b. The name is the caller's, for the error at a singular a.
func Solve(name string, a, b Value) Value {
	return Instr{Op: OpSolve, Params: &Params{Name: name, Start: []int{0}}}.Apply(a, b)
}

// SolveTriangular is Solve for an a that has zeros above its diagonal, or unless lower is set below it.
func SolveTriangular(name string, a, b Value, lower bool) Value {
	params := &Params{Name: name, Start: []int{0, int(truth[int64](lower))}}
	return Instr{Op: OpSolveTriangular, Params: params}.Apply(a, b)
}

// Inv returns the inverses of a stack of matrices.
func Inv(name string, a Value) Value {
	identity := on(columns(a)).As(a.DType())
	if a.symbolic() {
		identity = identity.Add(a.ZerosLike()) // so that the program does not hold a copy for each matrix
	}
	return Solve(name, a, identity.Broadcast(a.Shape()...))
}

// H returns the conjugate transpose of each matrix of a stack.
func (v Value) H() Value { return v.Conj().T() }

// below returns where an n×n matrix is below its diagonal, and on returns where it is on it.
func below(n int) Value { return Iota(n).Less(Iota(n).Reshape(n, 1)) }
func on(n int) Value    { return Iota(n).Equal(Iota(n).Reshape(n, 1)) }

func columns(v Value) int { return v.Shape()[v.Rank()-1] }

func defineCholesky() {
	require := func(ok bool, n int) { fault.Unless(ok, "Cholesky: the %d×%d matrix is not positive definite", n, n) }
	define(OpCholesky, Entry{
		Name: "cholesky", Arity: 1, Fails: always, Shape: likeLast, Batch: batchLeading,
		Device: planned, Factorises: true,
		Fill: fillingMatrices(
			func(out []float64, x []linalg.Matrix) { require(linalg.Cholesky(out, x[0]), x[0].Rows) },
			func(out []complex128, x []linalg.Complex) { require(x[0].Cholesky(out), x[0].Rows) },
		),
		JVP: func(u *Use, dx []Value) Value {
			const name = "the derivative of Cholesky"
			l, n := u.Y, columns(u.Y)
			inner := SolveTriangular(name, l, SolveTriangular(name, l, dx[0], true).H(), true)
			// inner is Hermitian, so either half will do. In reverse, the solve with Lᴴ can pass over the zeros of the upper.
			upper := Select(below(n), Lit(0), Select(on(n), inner.Mul(Lit(0.5)), inner))
			return product(l, false, upper.Conj(), true)
		},
	})
}
