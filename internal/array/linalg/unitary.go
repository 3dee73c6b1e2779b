package linalg

import (
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/nabla-go/nabla/internal/base/host"
)

// The factorisations of complex matrices. Reflections make the matrix triangular, or
// make it real with two or three diagonals, and the real factorisation does the rest.

// A reflector is a unitary map of the rows from first on: 1 - 2·v·vᴴ, and then a turn of the first of them.
type reflector struct {
	first int
	v     []complex128
	turn  complex128
}

// reflectorFor returns the reflector that makes an element of a real and not negative, and those below it 0.
func reflectorFor(a Complex, first, column int) reflector {
	host.Poll()
	v := make([]complex128, a.Rows-first)
	for i := range v {
		v[i] = a.row(first + i)[column]
	}
	length := cmplxs.Norm(v, 2)
	if length == 0 {
		return reflector{first, v, 1}
	}
	for i := range v {
		v[i] = overReal(v[i], length)
	}
	phase := phaseOf(v[0])
	v[0] += phase
	cmplxs.ScaleReal(1/cmplxs.Norm(v, 2), v)
	return reflector{first, v, -cmplx.Conj(phase)}
}

func overReal(z complex128, x float64) complex128 { return complex(real(z)/x, imag(z)/x) }

func phaseOf(z complex128) complex128 {
	if z == 0 {
		return 1
	}
	z = overReal(z, roughSize(z)) // a subnormal has too few digits for its length
	return overReal(z, cmplx.Abs(z))
}

func (h reflector) reflect(a Complex) {
	along := make([]complex128, a.Cols)
	for i, v := range h.v {
		cmplxs.AddScaled(along, cmplx.Conj(v), a.row(h.first+i))
	}
	for i, v := range h.v {
		cmplxs.AddScaled(a.row(h.first+i), -2*v, along)
	}
}

// apply replaces a by h·a.
func (h reflector) apply(a Complex) {
	h.reflect(a)
	cmplxs.Scale(h.turn, a.row(h.first))
}

// undo replaces a by what the reflectors, applied in order, would take to a.
func undo(reflectors []reflector, a Complex) Complex {
	for _, h := range slices.Backward(reflectors) {
		cmplxs.Scale(cmplx.Conj(h.turn), a.row(h.first))
		h.reflect(a)
		host.Poll()
	}
	return a
}

// band returns the real parts of the diagonal and of the one above it, and zeros for the rest.
func (a Complex) band() Matrix {
	n := a.Cols
	b := zeros(n, n)
	for i := range n {
		for j := i; j < min(i+2, n); j++ {
			row(b, i)[j] = real(a.row(i)[j])
		}
	}
	return b
}

// complexOf returns a matrix of some rows and columns that starts with the given elements, and ends with zeros.
func complexOf(rows, cols int, elements []float64) Complex {
	a := newComplex(rows, cols)
	for i, x := range elements {
		a.Data[i] = complex(x, 0)
	}
	return a
}

// AnchorShare is how near to the largest of a complex vector's elements its anchor is, in size.
// The anchor is the first such element, and is made real and positive. So rounding does not choose among equals.
const AnchorShare = 1 - 1e-5

// anchor turns each column of the first matrix so that its anchor is positive, and the same columns of the others with it.
func anchor(matrices ...Complex) {
	for j := range matrices[0].Cols {
		sizes := make([]float64, matrices[0].Rows)
		for i := range sizes {
			sizes[i] = cmplx.Abs(matrices[0].row(i)[j])
		}
		least := AnchorShare * slices.Max(sizes)
		at := max(slices.IndexFunc(sizes, func(size float64) bool { return size >= least }), 0)
		turn := cmplx.Conj(phaseOf(matrices[0].row(at)[j]))
		for _, a := range matrices {
			for i := range a.Rows {
				a.row(i)[j] *= turn
			}
		}
		matrices[0].row(at)[j] = complex(sizes[at], 0)
	}
}

func join(out []complex128, parts ...Complex) {
	for _, part := range parts {
		out = out[copy(out, part.Data):]
	}
}

// QR gives an R whose diagonal is real.
func (a Complex) QR(out []complex128) {
	a, n := a.clone(), a.Cols
	r := newComplex(n, n)
	var reflectors []reflector
	for k := range n {
		reflectors = append(reflectors, reflectorFor(a, k, k))
		reflectors[k].apply(a)
		copy(r.row(k)[k:], a.row(k)[k:])
		r.row(k)[k] = complex(real(a.row(k)[k]), 0)
	}
	join(out, undo(reflectors, unitColumns(a.Rows, n)), r)
}

// Eigh takes a Hermitian matrix.
func (a Complex) Eigh(out []complex128) {
	a, n := a.clone(), a.Cols
	var reflectors []reflector
	for k := range n - 1 {
		h := reflectorFor(a, k+1, k)
		h.apply(a)
		a = a.adjoint()
		h.apply(a)
		reflectors = append(reflectors, h)
	}
	b := a.band()
	for i := range n - 1 {
		row(b, i+1)[i] = row(b, i)[i+1]
	}
	factors := make([]float64, n+n*n)
	Eigh(factors, b)
	vectors := undo(reflectors, complexOf(n, n, factors[n:]))
	anchor(vectors)
	join(out, complexOf(1, n, factors[:n]), vectors)
}

// SVD gives the V for which the matrix is U·diag(s)·Vᴴ.
func (a Complex) SVD(out []complex128) {
	a, m, n := a.clone(), a.Rows, a.Cols
	var left, right []reflector
	for k := range n {
		left = append(left, reflectorFor(a, k, k))
		left[k].apply(a)
		if k+1 < n {
			a = a.adjoint()
			right = append(right, reflectorFor(a, k+1, k))
			right[k].apply(a)
			a = a.adjoint()
		}
	}
	factors := make([]float64, 2*n*n+n)
	SVD(factors, a.band())
	u := undo(left, complexOf(m, n, factors[:n*n]))
	v := undo(right, complexOf(n, n, factors[n*n+n:]))
	anchor(u, v)
	join(out, u, complexOf(1, n, factors[n*n:][:n]), v)
}
