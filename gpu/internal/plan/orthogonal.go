package plan

import (
	"math"
	"math/bits"
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// signOf is -1 where v is negative, and 1 elsewhere.
func (w *preparation) signOf(v ir.Value) ir.Value {
	return ir.Select(v.Less(ir.Lit(0)), w.number(-1, v), ir.Lit(1))
}

func qr(w *preparation, _ *ir.Use, x []ir.Value) ir.Value { return joined(w.householder(x[0])) }

// householder returns Q and R, whose diagonal is not negative.
func (w *preparation) householder(a ir.Value) (q, r ir.Value) {
	m, n := a.Shape()[1], columns(a)
	rows, cols := w.places(m, n)
	reflect := func(normal, v ir.Value) ir.Value {
		return v.Sub(normal.Mul(along(ir.OpSum, normal.Mul(v), 1).Mul(ir.Lit(2))))
	}
	var normals []ir.Value
	for i := range n {
		column := ir.Select(rows.Less(whole(i)), ir.Lit(0), a.SliceAxis(2, i, 1, 1))
		length := along(ir.OpNorm, column, 1).Mul(w.signOf(column.SliceAxis(1, i, 1, 1)))
		normal := ir.Select(rows.Equal(whole(i)), column.Add(length), column)
		normals = append(normals, over(normal, along(ir.OpNorm, normal, 1)))
		a = reflect(normals[i], a)
	}
	q = w.identity(a, m, n)
	for _, normal := range slices.Backward(normals) {
		q = reflect(normal, q)
	}
	signs := w.signOf(pick(rows.Equal(cols), a, 1))
	r = ir.Select(cols.Less(rows).SliceAxis(0, 0, n, 1), ir.Lit(0), a.SliceAxis(1, 0, n, 1).Mul(signs.T()))
	return q.Mul(signs), r
}

// jacobi returns the rotation v for which the columns of a·v are orthogonal, by
// Hestenes' method. Each round turns disjoint pairs of columns, as in a tournament.
func (w *preparation) jacobi(name string, a ir.Value) (v ir.Value) {
	m, n := a.Shape()[1], columns(a)
	half := ceilDiv(n, 2)
	if n == 1 {
		return w.identity(a, n, n)
	}
	// Each row is a column of a and then one of v. With an odd number, a row of zeros sits out.
	all := ir.Concat(2, a.T(), w.identity(a, n, n)).PadAxis(1, 0, 2*half, 1)
	first, second := all.SliceAxis(1, 0, half, 1), all.SliceAxis(1, half, half, 1)
	dot := func(x, y ir.Value) ir.Value {
		return along(ir.OpSum, x.SliceAxis(2, 0, m, 1).Mul(y.SliceAxis(2, 0, m, 1)), 2)
	}
	// The last few sweeps only double the digits.
	sweeps := bits.Len(uint(n)) + 3 + a.DType().Bytes()/2
	for range sweeps * (2*half - 1) {
		gap, twice := dot(second, second).Sub(dot(first, first)), dot(first, second).Mul(ir.Lit(2))
		tangent := over(twice.Mul(w.signOf(gap)), abs(gap).Add(ir.Apply(ir.OpHypot, gap, twice)))
		sine := tangent.Div(ir.Apply(ir.OpHypot, tangent, ir.Lit(1)))
		// In this form, a small turn does not round every element.
		tau := sine.Div(ir.Lit(1).Add(ir.Apply(ir.OpSqrt, ir.Apply(ir.OpOneMinusSquare, sine))))
		first, second = first.Sub(sine.Mul(second.Add(tau.Mul(first)))), second.Add(sine.Mul(first.Sub(tau.Mul(second))))
		if half > 1 {
			part := func(v ir.Value, start, length int) ir.Value { return v.SliceAxis(1, start, length, 1) }
			first, second = ir.Concat(1, part(first, 0, 1), part(second, 0, 1), part(first, 1, half-2)),
				ir.Concat(1, part(second, 1, half-1), part(first, half-1, 1))
		}
	}
	all = ir.Concat(1, first, second).SliceAxis(1, 0, n, 1)
	turned := all.SliceAxis(2, 0, m, 1)
	gram := abs(turned.MatMul(turned.T()))
	rows, cols := w.places(n, n)
	bound := along(ir.OpReduceMax, gram, 1, 2).Mul(ir.Lit(64 * math.Sqrt(float64(n)) * roundoff(a)))
	w.require(rows.Equal(cols).Or(bound.Less(gram).Not()), "%s: the iteration did not converge", name)
	return all.SliceAxis(2, m, n, 1).T()
}

// ascending returns the matrix that, on the right, puts columns in the order of a row of keys.
func (w *preparation) ascending(keys ir.Value) ir.Value {
	rows, cols := w.places(columns(keys), columns(keys))
	before := keys.Less(keys.T()).Or(keys.Equal(keys.T()).And(cols.Less(rows)))
	return along(ir.OpSum, before.As(cols.DType()), 2).Equal(cols).As(keys.DType())
}

// orientation returns the sign of the largest element of each column.
func (w *preparation) orientation(v ir.Value) ir.Value {
	rows, _ := w.places(v.Shape()[1], 0)
	return w.signOf(pick(rows.Equal(along(ir.OpArgMax, abs(v), 1).As(rows.DType())), v, 1))
}

// normalised scales each matrix to about 1, so that squares stay in range, and returns the power of two that undoes it.
func normalised(a ir.Value) (scaled, power ir.Value) {
	power = exponent(along(ir.OpReduceMax, abs(a), 1, 2))
	return ldexp(a, power.Neg()), power
}

// eigh shifts the matrix until no eigenvalue is negative, when its singular vectors are its eigenvectors.
func eigh(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	a, power := normalised(x[0])
	shift := along(ir.OpNorm, a, 1, 2).Mul(ir.Lit(1.5))
	v := w.jacobi("Eigh", a.Add(shift.Mul(w.identity(a, columns(a), columns(a)))))
	values := along(ir.OpSum, v.Mul(a.MatMul(v)), 1)
	order := w.ascending(values)
	v = v.MatMul(order)
	return joined(ldexp(values.MatMul(order), power), v.Mul(w.orientation(v)))
}

// svd takes U from a QR factorisation, which completes it where a singular value is 0.
func svd(w *preparation, _ *ir.Use, x []ir.Value) ir.Value {
	a, power := normalised(x[0])
	v := w.jacobi("SVD", a)
	values := along(ir.OpNorm, a.MatMul(v), 1)
	order := w.ascending(values.Neg())
	v = v.MatMul(order)
	u, _ := w.householder(a.MatMul(v))
	signs := w.orientation(u)
	return joined(u.Mul(signs), ldexp(values.MatMul(order), power), v.Mul(signs))
}
