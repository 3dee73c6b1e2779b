package plan

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Method is what a library such as cuSOLVER does to a record: some arrays one after another, whose
// matrices are column-major. After them a record has two numbers, the routine's status and a sign.
type Method int

// The methods, with their records.
const (
	// Cholesky has A, whose upper triangle becomes the factor.
	Cholesky Method = iota
	// LU has A, which becomes its factors, and then an N×K matrix B, which becomes A⁻¹·B. The sign is that of the swaps.
	LU
	// Upper and UpperTransposed are LU for an A that is upper triangular, and its transpose.
	Upper
	UpperTransposed
	// Eigen has A, which becomes the eigenvectors, and room for the N eigenvalues.
	Eigen
	// Orthogonal has an M×N matrix, which becomes its Q, and room for N numbers.
	Orthogonal
	// Singular has an M×N matrix, and room for U, the N singular values, Vᵀ and N more numbers.
	Singular
)

// A Routine applies a method in place to each of the Count records in a slot.
type Routine struct {
	Method
	Records        *Slot
	M, N, K, Count int
}

// opRoutine is a Routine on the rows of its operand. It exists only between prepare and lower.
var opRoutine = ir.Declare(ir.Entry{
	Name: "routine", Arity: 1, Flat: true, Device: ir.DeviceText{Planned: true},
	Shape: func(_ *ir.Instr, x []ir.Type) ir.Type { return x[0] },
})

func (l *lowering) routine(in *ir.Instr, given view) view {
	given = l.dense(given)
	out := l.fresh(in.Type)
	k := l.begin(out.Size())
	k.line("%s(id, %s(id));", k.store(out.slot), k.load(given.slot))
	n := in.Params.Start
	return l.run(out, k.end(), &Step{Routine: &Routine{Method(n[0]), out.slot, n[1], n[2], n[3], in.Type.Shape[0]}})
}

// call returns the parts of each record, as stacks of row-major matrices, and last the status and the sign.
func (w *preparation) call(method Method, k int, parts ...ir.Value) []ir.Value {
	a := parts[0]
	parts = append(slices.Clone(parts), w.room(a, 1, 1), w.room(a, 1, 1))
	flat := make([]ir.Value, len(parts))
	for i, part := range parts {
		flat[i] = part.T()
	}
	params := &ir.Params{Start: []int{int(method), a.Shape()[1], columns(a), k}}
	records := ir.Instr{Op: opRoutine, Params: params}.Apply(joined(flat...))
	at := 0
	for i, part := range flat {
		size := array.Count(part.Shape()[1:])
		parts[i] = records.SliceAxis(1, at, size, 1).Reshape(part.Shape()...).T()
		at += size
	}
	return parts
}

func (w *preparation) room(like ir.Value, rows, cols int) ir.Value {
	return w.number(0, like).Broadcast(like.Shape()[0], rows, cols)
}

func succeeded(parts []ir.Value) ir.Value { return parts[len(parts)-2].Equal(ir.Lit(0)) }

// byLibrary has the expansions for matrices that are too large for those in array operations.
var byLibrary = map[ir.Op]expansion{
	ir.OpCholesky: largeCholesky, ir.OpSolve: largeSolve, ir.OpSolveTriangular: largeSubstitute,
	ir.OpDet: largeDet, ir.OpRegularDet: largeDet, ir.OpLogDet: largeLogDet,
	ir.OpEigh: largeEigh, ir.OpQR: largeQR, ir.OpSVD: largeSVD,
}

func (w *preparation) upper(a ir.Value) ir.Value {
	rows, cols := w.places(a.Shape()[1], columns(a))
	return ir.Select(cols.Less(rows), ir.Lit(0), a)
}

func largeCholesky(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	n := columns(x[0])
	parts := w.call(Cholesky, 0, x[0].T())
	w.require(succeeded(parts), "Cholesky: the %d×%d matrix is not positive definite", n, n)
	return w.upper(parts[0]).T()
}

// largeSolve also solves for a column of no pattern. Partial pivoting can hide that a matrix is singular, and its growth shows that.
func largeSolve(w *preparation, u *ir.Use, x []ir.Value) ir.Value {
	a, before, after := balanced(u, x[0])
	n, k := columns(a), columns(x[1])
	rows, _ := w.places(n, 0)
	place := rows.As(a.DType())
	probe := ir.Apply(ir.OpCos, place.Mul(place)).Broadcast(a.Shape()[0], n, 1)
	parts := w.call(LU, k+1, a, ir.Concat(2, ldexp(x[1], before), probe))
	least := ir.Lit(4 * math.Sqrt(float64(n)) * roundoff(a))
	growth := along(ir.OpReduceMax, abs(parts[1].SliceAxis(2, k, 1, 1)), 1)
	w.require(succeeded(parts).And(growth.Mul(least).Less(ir.Lit(1))), singular, u.Params.Name, n, n)
	return ldexp(parts[1].SliceAxis(2, 0, k, 1), after.T())
}

func largeSubstitute(w *preparation, u *ir.Use, x []ir.Value) ir.Value {
	a, n, transposed := x[0], columns(x[0]), u.Transposes()
	w.require(a.Diagonal().As(array.Bool), ir.ZeroOnDiagonal, u.Params.Name, n, n)
	if lower := u.Params.Start[1] == 1; lower {
		a, transposed = a.T(), !transposed
	}
	method := Upper
	if transposed {
		method = UpperTransposed
	}
	return w.call(method, columns(x[1]), w.upper(a), x[1])[1]
}

// largeDet multiplies the pivots by halves, with their exponents apart, so that nothing overflows on the way.
func largeDet(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	parts := w.call(LU, 0, x[0])
	fractions, power := parts[0].Diagonal(), ir.Lit(0)
	for {
		exponents := exponent(fractions)
		fractions, power = ldexp(fractions, exponents.Neg()), power.Add(along(ir.OpSum, exponents, 1))
		n := columns(fractions)
		if n == 1 {
			return ldexp(fractions.Mul(parts[2].Reshape(fractions.Shape()...)), power).Add(ir.Lit(0))
		}
		products := fractions.SliceAxis(1, 0, n/2, 1).Mul(fractions.SliceAxis(1, n/2, n/2, 1))
		fractions = ir.Concat(1, products, fractions.SliceAxis(1, n-n%2, n%2, 1))
	}
}

func largeLogDet(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	return ir.Apply(ir.OpLog, abs(w.call(LU, 0, x[0])[0].Diagonal())).Sum(1)
}

func largeEigh(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	parts := w.call(Eigen, 0, x[0], w.room(x[0], 1, columns(x[0])))
	w.require(succeeded(parts), "Eigh: the iteration did not converge")
	return joined(parts[1], parts[0].Mul(w.orientation(parts[0])))
}

func largeQR(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	a, n := x[0], columns(x[0])
	q := w.call(Orthogonal, 0, a, w.room(a, 1, n))[0]
	r := q.T().MatMul(a)
	signs := w.signOf(r.Diagonal()).Expand(1, 1)
	return joined(q.Mul(signs), w.upper(r.Mul(signs.T())))
}

func largeSVD(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	a, m, n := x[0], x[0].Shape()[1], columns(x[0])
	parts := w.call(Singular, 0, a, w.room(a, m, n), w.room(a, 1, n), w.room(a, n, n), w.room(a, 1, n))
	w.require(succeeded(parts), "SVD: the iteration did not converge")
	signs := w.orientation(parts[1])
	return joined(parts[1].Mul(signs), parts[2], parts[3].T().Mul(signs))
}
