package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Linear algebra is written out in array operations, a few for each column, on all matrices
// of a stack at once. That suits many small matrices, so larger ones go to a library, or are refused.
const maxColumns = 256

const singular = "%s: the %d×%d matrix is singular to working precision"

// An expansion takes stacks of finite matrices with one leading axis, and gives the result's elements in any shape.
type expansion func(w *preparation, u *ir.Use, x []ir.Value) ir.Value

var factorisations = map[ir.Op]expansion{
	ir.OpSolve: solve, ir.OpDet: det, ir.OpRegularDet: det, ir.OpCofactor: cofactor, ir.OpEliminators: eliminators,
	ir.OpCholesky: cholesky, ir.OpEigh: eigh, ir.OpQR: qr, ir.OpSVD: svd,
	ir.OpSolveTriangular: substitute, ir.OpLogDet: logDet,
}

func columns(v ir.Value) int { return v.Shape()[v.Rank()-1] }

func (w *preparation) factorise(u *ir.Use, expand expansion) ir.Value {
	a := u.X[0]
	large := byLibrary[u.Op]
	switch {
	case large != nil && columns(a) > cmp.Or(w.OwnColumns, maxColumns) && w.Solver != nil && w.Solver():
		expand = large
	case columns(a) > maxColumns && large != nil:
		panic(fault.New("%s takes matrices of at most %d columns on %s, not %d", u.Op, maxColumns, w.Name, columns(a)).
			Advise(`Larger ones need CUDA with cuSOLVER, from "conda install -c conda-forge libcusolver". ` +
				"Or move the matrix to the CPU with To(tensor.Device{})."))
	case columns(a) > maxColumns:
		panic(fault.New("a derivative of Det takes matrices of at most %d columns on %s, not %d", maxColumns, w.Name, columns(a)).
			Advise("Use LogDet, or move the matrix to the CPU with To(tensor.Device{})."))
	}
	if u.Type.Size() == 0 || a.Size() == 0 {
		empty := 1.0 // the determinant of no rows
		if u.Op == ir.OpLogDet {
			empty = 0
		}
		return w.number(empty, a).Broadcast(u.Type.Shape...)
	}
	lead := a.Rank() - 2
	count, x := array.Count(a.Shape()[:lead]), make([]ir.Value, len(u.X))
	for i, v := range u.X {
		x[i] = v.Reshape(count, v.Size()/count/columns(v), columns(v))
	}
	// As on the CPU, a matrix that is not finite gives NaN and no error.
	spoiled := x[0].IsNaN().Or(ir.Apply(ir.OpIsInf, x[0])).Sum(1, 2).Reshape(count, 1, 1)
	x[0] = ir.Select(spoiled, w.identity(x[0], x[0].Shape()[1], columns(a)), x[0])
	y := expand(w, u, x).Reshape(count, 1, u.Type.Size()/count)
	return ir.Select(spoiled, ir.Lit(math.NaN()), y).Reshape(u.Type.Shape...)
}

func (w *preparation) number(x float64, like ir.Value) ir.Value {
	return w.symbolic(ir.Float(x).As(like.DType()))
}

// places returns the index of each row, as a column, and of each column, as a row.
func (w *preparation) places(m, n int) (rows, cols ir.Value) {
	return w.symbolic(ir.Iota(m).As(array.Int32)).Reshape(m, 1), w.symbolic(ir.Iota(n).As(array.Int32))
}

func (w *preparation) identity(like ir.Value, m, n int) ir.Value {
	rows, cols := w.places(m, n)
	return rows.Equal(cols).As(like.DType()).Broadcast(like.Shape()[0], m, n)
}

func (w *preparation) require(holds ir.Value, format string, args ...any) {
	w.check(func(x []ir.Value) { fault.Unless(x[0].Number() != 0, format, args...) }, holds.All())
}

func whole(k int) ir.Value { return ir.Lit(float64(k)) }

func abs(v ir.Value) ir.Value { return ir.Apply(ir.OpAbs, v) }

// along reduces some axes of a stack, and keeps them with length 1.
func along(op ir.Op, v ir.Value, axes ...int) ir.Value { return v.Along(op, axes...).Unreduce(axes) }

// pick returns the row or column at which a mask holds.
func pick(mask, v ir.Value, axis int) ir.Value {
	return along(ir.OpSum, ir.Select(mask, v, ir.Lit(0)), axis)
}

// over is a/b, and 0 where b is.
func over(a, b ir.Value) ir.Value { return ir.Select(b.Equal(ir.Lit(0)), ir.Lit(0), a.Div(b)) }

// exponent is that of the leading bit of v, and 0 where v is.
func exponent(v ir.Value) ir.Value {
	return ir.Select(v.Equal(ir.Lit(0)), ir.Lit(0), ir.Apply(ir.OpLogb, v))
}

func ldexp(v, n ir.Value) ir.Value { return ir.Apply(ir.OpLdexp, v, n) }

func roundoff(v ir.Value) float64 {
	if v.DType() == array.Float32 {
		return 0x1p-24
	}
	return 0x1p-53
}

// An elimination is Gauss's, with complete pivoting, of a in the matrix
//
//	a  b
//	1  0
//
// With l·a·r diagonal, it leaves l·b in place of b, r below a, and -a⁻¹·b in the corner.
type elimination struct {
	lb, r, corner ir.Value
	// pivots are the diagonal, and sign is the determinant of l·r.
	pivots []ir.Value
	sign   ir.Value
}

func (w *preparation) eliminate(a, b ir.Value) (e elimination) {
	count, n, k := a.Shape()[0], columns(a), columns(b)
	all := ir.Concat(1, ir.Concat(2, a, b), ir.Concat(2, w.identity(a, n, n), b.ZerosLike()))
	rows, cols := w.places(2*n, n+k)
	innerRows, innerCols := w.places(n, n)
	e.sign = w.number(1, a).Broadcast(count, 1, 1)
	for i := range n {
		open := innerRows.Less(whole(i)).Or(innerCols.Less(whole(i))).Not()
		sizes := ir.Select(open, abs(all.SliceAxis(1, 0, n, 1).SliceAxis(2, 0, n, 1)), ir.Lit(-1))
		at := sizes.Reshape(count, n*n).Along(ir.OpArgMax, 1).As(array.Int32).Reshape(count, 1, 1)
		for axis, places := range []ir.Value{rows, cols} {
			other := ir.Apply([]ir.Op{ir.OpDiv, ir.OpMod}[axis], at, whole(n))
			there := places.Equal(other)
			all = ir.Select(places.Equal(whole(i)), pick(there, all, axis+1), ir.Select(there, all.SliceAxis(axis+1, i, 1, 1), all))
			e.sign = ir.Select(other.Equal(whole(i)), e.sign, e.sign.Neg())
		}
		row := all.SliceAxis(1, i, 1, 1)
		pivot := row.SliceAxis(2, i, 1, 1)
		later := whole(i).Less(rows).And(whole(i).Less(cols))
		all, e.pivots = ir.Select(later, all.Sub(over(all.SliceAxis(2, i, 1, 1), pivot).Mul(row)), all), append(e.pivots, pivot)
	}
	right, below := all.SliceAxis(2, n, k, 1), all.SliceAxis(1, n, n, 1)
	e.lb, e.r, e.corner = right.SliceAxis(1, 0, n, 1), below.SliceAxis(2, 0, n, 1), right.SliceAxis(1, n, n, 1)
	return e
}

// product multiplies the sign and the pivots that are not skipped, and does not overflow on the way.
func (e elimination) product(skip func(i int) ir.Value) ir.Value {
	fraction, power := e.sign, ir.Lit(0)
	for i, pivot := range e.pivots {
		factor := ir.Select(skip(i), ir.Lit(1), pivot)
		n := exponent(factor)
		fraction = fraction.Mul(ldexp(factor, n.Neg()))
		carry := exponent(fraction)
		fraction, power = ldexp(fraction, carry.Neg()), power.Add(n).Add(carry)
	}
	return ldexp(fraction, power)
}

// balanced returns the matrix of a Solve with its rows and then its columns brought to one scale, and the powers of two that do it.
func balanced(u *ir.Use, a ir.Value) (scaled, before, after ir.Value) {
	if u.Transposes() {
		a = a.T()
	}
	before = exponent(along(ir.OpReduceMax, abs(a), 2)).Neg()
	a = ldexp(a, before)
	after = exponent(along(ir.OpReduceMax, abs(a), 1)).Neg()
	return ldexp(a, after), before, after
}

func solve(w *preparation, u *ir.Use, x []ir.Value) ir.Value {
	a, before, after := balanced(u, x[0])
	e, n := w.eliminate(a, ldexp(x[1], before)), columns(a)
	least := ir.Lit(4 * math.Sqrt(float64(n)) * roundoff(a))
	w.require(least.Less(abs(ir.Stack(e.pivots))), singular, u.Params.Name, n, n)
	return ldexp(ir.Lit(0).Sub(e.corner), after.T())
}

// substitute solves with a triangular matrix, a row at a time.
func substitute(w *preparation, u *ir.Use, x []ir.Value) ir.Value {
	a, b, n, lower := x[0], x[1], columns(x[0]), u.Params.Start[1] == 1
	if u.Transposes() {
		a, lower = a.T(), !lower
	}
	w.require(a.Diagonal().As(array.Bool), ir.ZeroOnDiagonal, u.Params.Name, n, n)
	solved := make([]ir.Value, n)
	for i := range n {
		if !lower {
			i = n - 1 - i
		}
		column := a.SliceAxis(2, i, 1, 1)
		solved[i] = b.SliceAxis(1, i, 1, 1).Div(column.SliceAxis(1, i, 1, 1))
		b = b.Sub(column.Mul(solved[i]))
	}
	return ir.Concat(1, solved...)
}

func logDet(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	pivots := w.eliminate(x[0], x[0].SliceAxis(2, 0, 1, 1)).pivots
	return ir.Apply(ir.OpLog, abs(ir.Stack(pivots))).Sum(0)
}

func det(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	return w.eliminate(x[0], x[0].SliceAxis(2, 0, 1, 1)).product(func(int) ir.Value { return ir.Truth(false) }).Add(ir.Lit(0))
}

func eliminators(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	n := columns(x[0])
	e := w.eliminate(x[0], w.identity(x[0], n, n))
	rows, _ := w.places(n, n)
	return ir.Concat(1, ir.Select(rows.Equal(ir.Lit(0)), e.lb.Mul(e.sign), e.lb), e.r)
}

// cofactor uses that Det is linear in each row: its derivative along a
// direction is the sum, over the rows, of Det with that row from the direction.
func cofactor(w *preparation, u *ir.Use, x []ir.Value) ir.Value {
	count, n := x[0].Shape()[0], columns(x[0])
	rows, cols := w.places(n, n)
	if len(x) == 1 {
		e := w.eliminate(x[0], w.identity(x[0], n, n))
		return e.r.Mul(e.product(func(i int) ir.Value { return cols.Equal(whole(i)) })).MatMul(e.lb).T()
	}
	replaced := rows.Equal(cols).Reshape(n, n, 1)
	each := func(row, others ir.Value) ir.Value {
		return ir.Select(replaced, row, others.Expand(1, 1)).Reshape(count*n, n, n)
	}
	inner := []ir.Value{each(x[1].Expand(1, 1), x[0])}
	for _, direction := range x[2:] {
		inner = append(inner, each(ir.Lit(0), direction))
	}
	return ir.Select(replaced, ir.Lit(0), cofactor(w, u, inner).Reshape(count, n, n, n)).Sum(1)
}

func cholesky(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	a, n := x[0], columns(x[0])
	rows, _ := w.places(n, n)
	var factor, pivots []ir.Value
	for i := range n {
		column := a.SliceAxis(2, i, 1, 1)
		pivot := column.SliceAxis(1, i, 1, 1)
		column = ir.Select(rows.Less(whole(i)), ir.Lit(0), column.Div(ir.Apply(ir.OpSqrt, pivot)))
		a, factor, pivots = a.Sub(column.Mul(column.T())), append(factor, column), append(pivots, pivot)
	}
	w.require(ir.Lit(0).Less(ir.Stack(pivots)), "Cholesky: the %d×%d matrix is not positive definite", n, n)
	return ir.Concat(2, factor...)
}

// joined lists the elements of some factors one after another.
func joined(factors ...ir.Value) ir.Value {
	factors = slices.Clone(factors)
	for i, v := range factors {
		factors[i] = v.Reshape(v.Shape()[0], v.Size()/v.Shape()[0])
	}
	return ir.Concat(1, factors...)
}
