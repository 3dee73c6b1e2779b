package linalg

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
)

// A Complex is a dense, row-major matrix of complex numbers. Its methods do what the functions of the same names do.
type Complex struct {
	Rows, Cols int
	Data       []complex128
}

func newComplex(rows, cols int) Complex { return Complex{rows, cols, make([]complex128, rows*cols)} }

// unitColumns returns the first columns of the identity matrix.
func unitColumns(rows, cols int) Complex {
	a := newComplex(rows, cols)
	for i := range cols {
		a.row(i)[i] = 1
	}
	return a
}

func (a Complex) row(i int) []complex128 { return a.Data[i*a.Cols:][:a.Cols] }

func (a Complex) clone() Complex { return Complex{a.Rows, a.Cols, slices.Clone(a.Data)} }

func (a Complex) transposed() Complex {
	t := newComplex(a.Cols, a.Rows)
	for i := range a.Rows {
		for j, z := range a.row(i) {
			t.row(j)[i] = z
		}
	}
	return t
}

// adjoint returns the conjugate transpose.
func (a Complex) adjoint() Complex {
	t := a.transposed()
	for i, z := range t.Data {
		t.Data[i] = cmplx.Conj(z)
	}
	return t
}

func (a Complex) finite() bool {
	return !slices.ContainsFunc(a.Data, func(z complex128) bool { return cmplx.IsNaN(z) || cmplx.IsInf(z) })
}

// EachComplex is Each for complex matrices, in complex128. A result of a real type has the real parts.
func EachComplex(t array.Type, stacks []*array.Array, f func(out []complex128, x []Complex)) *array.Array {
	out, lead := array.New(array.Type{DType: array.Complex128, Shape: t.Shape}), stacks[0].Rank()-2
	array.Reserve(array.Count(stacks[0].Shape[lead:]), 32*workspace)
	for i := 0; out.Size() > 0 && i < array.Count(t.Shape[:lead]); i++ {
		x := make([]Complex, len(stacks))
		for k, a := range stacks {
			x[k] = Complex{a.Shape[lead], a.Shape[lead+1], a.Block(i, a.Shape[lead:]).Complex128s()}
		}
		result := out.Block(i, t.Shape[lead:]).Complex128s()
		if x[0].finite() {
			host.Poll()
			f(result, x)
		} else {
			fillComplexNaN(result)
		}
	}
	return array.Convert(out, t.DType)
}

func fillComplexNaN(zs []complex128) {
	for i := range zs {
		zs[i] = cmplx.NaN()
	}
}

// embedded returns the real matrix that has a block [x -y; y x] for each element x + iy, or only the first column of each.
// Products and inverses carry over, and so does being triangular with a real diagonal.
func (a Complex) embedded(width int) Matrix {
	m := zeros(2*a.Rows, width*a.Cols)
	for i := range a.Rows {
		upper, lower := row(m, 2*i), row(m, 2*i+1)
		for j, z := range a.row(i) {
			upper[width*j], lower[width*j] = real(z), imag(z)
			if width == 2 {
				upper[2*j+1], lower[2*j+1] = -imag(z), real(z)
			}
		}
	}
	return m
}

// extract undoes embedded.
func extract(out []complex128, m Matrix, width int) {
	cols := m.Cols / width
	for i := range m.Rows / 2 {
		upper, lower := row(m, 2*i), row(m, 2*i+1)
		for j := range cols {
			out[i*cols+j] = complex(upper[width*j], lower[width*j])
		}
	}
}

// Solve transposes a without conjugating it.
func (a Complex) Solve(out []complex128, b Complex, transposed bool) (ok bool) {
	if transposed {
		a = a.transposed()
	}
	x := zeros(2*b.Rows, b.Cols)
	ok = Solve(x.Data, a.embedded(2), b.embedded(1), false)
	extract(out, x, 1)
	return ok
}

// SolveTriangular transposes a without conjugating it.
func (a Complex) SolveTriangular(out []complex128, b Complex, lower, transposed bool) (ok bool) {
	if transposed {
		a, lower = a.transposed(), !lower
	}
	copy(out, b.Data)
	x := Complex{b.Rows, b.Cols, out}
	for step := range a.Rows {
		i, from, to := step, 0, step
		if !lower {
			i, from, to = a.Rows-1-step, a.Rows-step, a.Rows
		}
		pivot := a.row(i)[i]
		if pivot == 0 {
			return false
		}
		for k := from; k < to; k++ {
			cmplxs.AddScaled(x.row(i), -a.row(i)[k], x.row(k))
		}
		for j := range x.Cols {
			x.row(i)[j] /= pivot
		}
		host.Poll()
	}
	return true
}

// Cholesky takes a Hermitian matrix.
func (a Complex) Cholesky(out []complex128) (ok bool) {
	l := zeros(2*a.Rows, 2*a.Rows)
	ok = Cholesky(l.Data, a.embedded(2))
	extract(out, l, 2)
	for i := range a.Rows {
		out[i*a.Rows+i] = complex(real(out[i*a.Rows+i]), 0)
	}
	return ok
}

// LogDet uses that the embedded matrix has the determinant |det a|².
func (a Complex) LogDet() float64 { return LogDet(a.embedded(2)) / 2 }

// An ldu is a matrix as L·D·U, with its rows and columns in some order. See eliminate.
type ldu struct {
	Complex
	rows, cols []int
	sign       float64
}

func (a Complex) eliminate() ldu {
	f := ldu{Complex: a.clone(), sign: 1}
	n := a.Rows
	for i := range n {
		f.rows, f.cols = append(f.rows, i), append(f.cols, i)
	}
	for k := range n {
		host.Poll()
		p, q := f.largestFrom(k)
		pivot := f.row(p)[q]
		if pivot == 0 {
			break
		}
		f.bringTo(k, p, q)
		top := f.row(k)[k+1:]
		for i := k + 1; i < n; i++ {
			f.row(i)[k] /= pivot
			cmplxs.AddScaled(f.row(i)[k+1:], -f.row(i)[k], top)
		}
		for j := range top {
			top[j] /= pivot
		}
	}
	return f
}

func roughSize(z complex128) float64 { return max(math.Abs(real(z)), math.Abs(imag(z))) }

func (a Complex) largestFrom(k int) (p, q int) {
	p, q, largest := k, k, -1.0
	for i := k; i < a.Rows; i++ {
		for j, z := range a.row(i)[k:] {
			if size := roughSize(z); size > largest {
				largest, p, q = size, i, k+j
			}
		}
	}
	return p, q
}

// bringTo swaps row p and column q into place k.
func (f *ldu) bringTo(k, p, q int) {
	if p != k {
		for j := range f.Cols {
			f.row(k)[j], f.row(p)[j] = f.row(p)[j], f.row(k)[j]
		}
		f.rows[k], f.rows[p], f.sign = f.rows[p], f.rows[k], -f.sign
	}
	if q != k {
		for i := range f.Rows {
			f.row(i)[k], f.row(i)[q] = f.row(i)[q], f.row(i)[k]
		}
		f.cols[k], f.cols[q], f.sign = f.cols[q], f.cols[k], -f.sign
	}
}

// product multiplies the sign and the diagonal, but for one element, and does not overflow on the way.
func (f ldu) product(skip int) complex128 {
	scaled := func(z complex128, exp int) complex128 {
		return complex(math.Ldexp(real(z), exp), math.Ldexp(imag(z), exp))
	}
	product, exp := complex(f.sign, 0), 0
	for i := range f.Rows {
		if i != skip {
			_, own := math.Frexp(roughSize(f.row(i)[i]))
			product *= scaled(f.row(i)[i], -own)
			_, carry := math.Frexp(roughSize(product))
			product = scaled(product, -carry)
			exp += own + carry
		}
	}
	return scaled(product, exp)
}

// eliminators returns l, and the transpose of r, for which l·a·r is D.
func (f ldu) eliminators() (l, rTransposed Complex) {
	n, unit := f.Rows, f.clone()
	rows, cols := newComplex(n, n), newComplex(n, n)
	for i := range n {
		unit.row(i)[i], rows.row(i)[f.rows[i]], cols.row(i)[f.cols[i]] = 1, 1, 1
	}
	l, rTransposed = newComplex(n, n), newComplex(n, n)
	unit.SolveTriangular(l.Data, rows, true, false)
	unit.SolveTriangular(rTransposed.Data, cols, false, true)
	return l, rTransposed
}

// Det takes an empty matrix too.
func (a Complex) Det() complex128 { return a.eliminate().product(-1) }

// Eliminators gives l and then r.
func (a Complex) Eliminators(out []complex128) {
	f := a.eliminate()
	l, rTransposed := f.eliminators()
	cmplxs.ScaleReal(f.sign, l.row(0))
	copy(out, l.Data)
	copy(out[len(l.Data):], rTransposed.transposed().Data)
}

// Cofactors gives the derivatives of Det itself, not their conjugates.
func (a Complex) Cofactors(out []complex128, directions []Complex) {
	a.clone().addCofactors(Complex{a.Rows, a.Cols, out}, directions, make([]bool, a.Rows))
}

func (a Complex) addCofactors(sum Complex, directions []Complex, replaced []bool) {
	if len(directions) == 0 {
		c := a.cofactors()
		for i := range a.Rows {
			if !replaced[i] {
				cmplxs.Add(sum.row(i), c.row(i))
			}
		}
		return
	}
	for i := range a.Rows {
		if replaced[i] {
			continue
		}
		b, also := a.clone(), slices.Clone(replaced)
		copy(b.row(i), directions[0].row(i))
		also[i] = true
		b.addCofactors(sum, directions[1:], also)
	}
}

// cofactors are the transpose of the adjugate r·adj(D)·l.
func (a Complex) cofactors() Complex {
	c := newComplex(a.Rows, a.Rows)
	if !a.finite() {
		fillComplexNaN(c.Data)
		return c
	}
	f := a.eliminate()
	l, rTransposed := f.eliminators()
	for k := range a.Rows {
		others := f.product(k)
		for i := range a.Rows {
			cmplxs.AddScaled(c.row(i), others*l.row(k)[i], rTransposed.row(k))
		}
		host.Poll()
	}
	return c
}
