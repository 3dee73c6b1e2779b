// Package linear solves linear systems whose matrix is known by its products with vectors.
package linear

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
)

// An Operator writes the product of a square matrix with v to dst.
type Operator func(v, dst []float64)

// A Matrix is an operator, with its elements if those are worth having.
type Matrix struct {
	N     int
	Apply Operator
	// elements is nil for a large matrix with no narrow band.
	elements *band[float64]
}

// Up to smallest rows a matrix is formed. Beyond that only a band is, of at most mostElements.
const smallest, mostElements = 128, 1 << 25

// Probe learns what it cheaply can of an operator on n numbers.
func Probe(n int, apply Operator) *Matrix {
	return ProbeOrRead(n, apply, func() []float64 { return nil })
}

// ProbeOrRead is Probe for an operator that may be quicker to give its elements, a column after another.
func ProbeOrRead(n int, apply Operator, elements func() []float64) *Matrix {
	m := &Matrix{N: n, Apply: apply}
	if n <= smallest {
		columns := elements()
		if columns == nil {
			columns = m.columns()
		}
		m.elements = bandOf(n, columns)
		return m
	}
	below, above := m.bandwidth()
	if width := below + above + 1; width <= n/4 && 3*width*n <= mostElements {
		if b := m.form(below, above); m.equals(b) {
			m.elements = b
		}
	}
	return m
}

func (m *Matrix) columns() []float64 {
	n := m.N
	room := make([]float64, n+n*n)
	unit, columns := room[:n], room[n:]
	for j := range unit {
		unit[j] = 1
		m.Apply(unit, columns[j*n:][:n:n])
		unit[j] = 0
	}
	return columns
}

// bandOf returns the narrowest band that holds a matrix.
func bandOf(n int, columns []float64) *band[float64] {
	below, above := 0, 0
	for j := range n {
		column := columns[j*n:][:n]
		for i := 0; i < j-above; i++ {
			if column[i] != 0 {
				above = j - i
			}
		}
		for i := n - 1; i > j+below; i-- {
			if column[i] != 0 {
				below = i - j
			}
		}
	}
	b := newBand[float64](n, below, above)
	for i := range n {
		row := b.data[b.row(i):]
		for j := max(0, i-below); j <= min(n-1, i+above); j++ {
			row[j] = columns[j*n+i]
		}
	}
	return b
}

// bandwidth guesses from a few columns how far the elements lie from the diagonal.
func (m *Matrix) bandwidth() (below, above int) {
	unit, column := make([]float64, m.N), make([]float64, m.N)
	for _, first := range []int{0, m.N / 2, m.N - 4} {
		for j := first; j < first+4; j++ {
			unit[j] = 1
			m.Apply(unit, column)
			unit[j] = 0
			for i, x := range column {
				if x != 0 {
					below, above = max(below, i-j), max(above, j-i)
				}
			}
		}
	}
	return below, above
}

// form takes the columns of a band together where they share no row.
func (m *Matrix) form(below, above int) *band[float64] {
	b := newBand[float64](m.N, below, above)
	width := min(below+above+1, m.N)
	comb, sum := make([]float64, m.N), make([]float64, m.N)
	for first := range width {
		clear(comb)
		for j := first; j < m.N; j += width {
			comb[j] = 1
		}
		m.Apply(comb, sum)
		for j := first; j < m.N; j += width {
			for i := max(0, j-above); i <= min(m.N-1, j+below); i++ {
				b.data[b.row(i)+j] = sum[i]
			}
		}
	}
	return b
}

// equals tries a band on an irregular vector.
func (m *Matrix) equals(b *band[float64]) bool {
	v, want := Irregular(m.N), make([]float64, m.N)
	m.Apply(v, want)
	for i := range want {
		sum, size := 0.0, 0.0
		for j := max(0, i-b.below); j <= min(m.N-1, i+b.above); j++ {
			term := b.data[b.row(i)+j] * v[j]
			sum += term
			size += math.Abs(term)
		}
		if !(math.Abs(sum-want[i]) <= 1e-7*size) {
			return false
		}
	}
	return true
}

// Solver returns a function that replaces b by the x for which m·x = b, and reports whether it could.
func (m *Matrix) Solver() func(b []float64) bool {
	if m.elements == nil {
		return m.iterativeSolver()
	}
	factors := *m.elements
	factors.data = slices.Clone(factors.data)
	return factors.factorise(math.Abs)
}

// iterativeSolver forms the matrix after all if iterating fails and there is room.
func (m *Matrix) iterativeSolver() func(b []float64) bool {
	var direct func([]float64) bool
	return func(b []float64) bool {
		if direct == nil {
			if gmres(m.Apply, b, 1e-13) {
				return true
			}
			if m.N*m.N > mostElements/4 {
				return false
			}
			direct = m.form(m.N-1, m.N-1).factorise(math.Abs)
		}
		return direct(b)
	}
}

// ShiftedSolver is Solver for shift·I - m. If it has to iterate, it gives only the few digits that a Newton step needs.
func (m *Matrix) ShiftedSolver(shift complex128) func(b []complex128) bool {
	if m.elements == nil {
		return func(b []complex128) bool { return m.solveShifted(shift, b) }
	}
	factors := newBand[complex128](m.N, m.elements.below, m.elements.above)
	for i, x := range m.elements.data {
		factors.data[i] = complex(-x, 0)
	}
	for i := range m.N {
		factors.data[factors.row(i)+i] += shift
	}
	return factors.factorise(func(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) })
}

// solveShifted iterates on the real parts followed by the imaginary ones.
func (m *Matrix) solveShifted(shift complex128, b []complex128) bool {
	n, parts := m.N, make([]float64, 2*m.N)
	for i, z := range b {
		parts[i], parts[n+i] = real(z), imag(z)
	}
	solved := gmres(func(v, dst []float64) {
		m.Apply(v[:n], dst[:n])
		m.Apply(v[n:], dst[n:])
		for i := range n {
			z := shift * complex(v[i], v[n+i])
			dst[i], dst[n+i] = real(z)-dst[i], imag(z)-dst[n+i]
		}
	}, parts, 1e-5)
	for i := range b {
		b[i] = complex(parts[i], parts[n+i])
	}
	return solved
}

// A band holds a matrix by rows, with room for what pivoting fills in. A full matrix is a wide band.
type band[T float64 | complex128] struct {
	n, below, above int
	stride, offset  int
	data            []T
}

func newBand[T float64 | complex128](n, below, above int) *band[T] {
	b := &band[T]{n: n, below: below, above: above, stride: n}
	if width := 2*below + above + 1; width < n {
		b.stride, b.offset = width-1, below
	}
	array.Reserve(b.row(n)+n, 16)
	b.data = make([]T, b.row(n-1)+n)
	return b
}

// row returns the place that the first column would have in a row.
func (b *band[T]) row(i int) int { return i*b.stride + b.offset }

// factorise overwrites the band by Gaussian elimination with row pivoting, and returns its solver.
func (b *band[T]) factorise(abs func(T) float64) func(x []T) bool {
	pivots := make([]int, b.n)
	for k := range b.n {
		if k%64 == 63 {
			host.Poll()
		}
		lastRow, end := min(b.n-1, k+b.below), min(b.n, k+b.below+b.above+1)
		pivots[k] = k
		for i := k + 1; i <= lastRow; i++ {
			if abs(b.data[b.row(i)+k]) > abs(b.data[b.row(pivots[k])+k]) {
				pivots[k] = i
			}
		}
		top, other := b.data[b.row(k)+k:b.row(k)+end], b.data[b.row(pivots[k])+k:]
		for j := range top {
			top[j], other[j] = other[j], top[j]
		}
		if size := abs(top[0]); !(size > 0 && size <= math.MaxFloat64) {
			return func([]T) bool { return false }
		}
		top[0] = 1 / top[0]
		for i := k + 1; i <= lastRow; i++ {
			row := b.data[b.row(i)+k:][:len(top)]
			row[0] *= top[0]
			for j := 1; j < len(top) && row[0] != 0; j++ {
				row[j] -= row[0] * top[j]
			}
		}
	}
	return func(x []T) bool { return b.substitute(pivots, x, abs) }
}

func (b *band[T]) substitute(pivots []int, x []T, abs func(T) float64) bool {
	for k, pivot := range pivots {
		x[k], x[pivot] = x[pivot], x[k]
		for i := k + 1; i <= min(b.n-1, k+b.below); i++ {
			x[i] -= b.data[b.row(i)+k] * x[k]
		}
	}
	for k := b.n - 1; k >= 0; k-- {
		row, sum := b.data[b.row(k):], x[k]
		for j := k + 1; j < min(b.n, k+b.below+b.above+1); j++ {
			sum -= row[j] * x[j]
		}
		x[k] = sum * row[k]
		if !(abs(x[k]) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}
