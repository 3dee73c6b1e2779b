package linalg

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/nabla-go/nabla/internal/machine/gemm"
)

// reflections is a product of Householder reflections, H₀·H₁·…, each of which is 1 - τ·v·vᵀ. Row i of
// the matrix has vᵢ after its diagonal; vᵢ has a one on the diagonal, and zeros before it.
type reflections struct {
	Matrix
	tau []float64
}

// groupSize is how many reflections are applied as one pair of products.
const groupSize = 32

// A group is some reflections as 1 - Vᵀ·T·V, on the elements from the start-th on. T is upper triangular.
type group struct {
	start int
	v, t  Matrix
}

func (h reflections) group(start, count int) group {
	g := group{start, zeros(count, h.Cols-start), zeros(count, count)}
	for i := range count {
		copy(row(g.v, i)[i+1:], row(h.Matrix, start+i)[start+i+1:])
		row(g.v, i)[i] = 1
	}
	overlaps := product(blockOf(g.v), blockOf(g.v).Transposed(), count, g.v.Cols, count)
	for i := range count {
		tau := h.tau[start+i]
		for j := range i {
			row(g.t, j)[i] = -tau * dot(row(g.t, j)[j:i], row(overlaps, i)[j:i])
		}
		row(g.t, i)[i] = tau
	}
	return g
}

// reflect multiplies some rows, from the right, by the group or its transpose.
func (g group) reflect(rows block, count int, transposed bool) {
	rows = rows.From(0, g.start)
	t := blockOf(g.t)
	if transposed {
		t = t.Transposed()
	}
	size := g.v.Rows
	along := product(rows, blockOf(g.v).Transposed(), count, g.v.Cols, size)
	along = product(blockOf(along), t, count, size, size)
	gemm.Update(rows, gemm.Subtract, blockOf(along), blockOf(g.v), gemm.Sizes{Count: 1, M: count, K: size, N: g.v.Cols})
}

// reflectOnto makes the reflection that leaves only the first element of x, and puts its v in place of the others.
func reflectOnto(x []float64) (tau float64) {
	x[0], tau = gonum.Implementation{}.Dlarfg(len(x), x[0], x[1:], 1)
	return tau
}

// triangulate finds the reflections from the start-th on, each of which clears one row after its diagonal.
func (h reflections) triangulate(start, count int) {
	if count <= panelWidth {
		for i := start; i < start+count; i++ {
			v := row(h.Matrix, i)[i:]
			h.tau[i] = reflectOnto(v)
			for later := i + 1; later < start+count; later++ {
				x := row(h.Matrix, later)[i:]
				along := h.tau[i] * (x[0] + dot(x[1:], v[1:]))
				x[0] -= along
				subtractScaled(x[1:], along, v[1:])
			}
		}
		return
	}
	for count > 0 {
		first := min(half(count), groupSize)
		if count <= panelWidth {
			first = count
		}
		h.triangulate(start, first)
		if count > first {
			h.group(start, first).reflect(blockOf(h.Matrix).From(start+first, 0), count-first, false)
		}
		start, count = start+first, count-first
	}
}

// firstColumns returns, as rows, as many columns of the product as there are reflections.
func (h reflections) firstColumns() Matrix {
	q := zeros(h.Rows, h.Cols)
	for i := range h.Rows {
		row(q, i)[i] = 1
	}
	for start := (h.Rows - 1) / groupSize * groupSize; start >= 0; start -= groupSize {
		h.group(start, min(groupSize, h.Rows-start)).reflect(blockOf(q).From(start, 0), h.Rows-start, true)
	}
	return q
}

// QR gives Q and R of a matrix that is not wide. The diagonal of R is not negative.
func QR(out []float64, a Matrix) {
	n := a.Cols
	// In the transpose, the elements of a reflection follow each other.
	h := reflections{transposeTo(make([]float64, len(a.Data)), a), make([]float64, n)}
	h.triangulate(0, n)
	q, r := h.firstColumns(), matrix(n, n, out[len(a.Data):])
	for i := range n {
		for j := i; j < n; j++ {
			row(r, i)[j] = row(h.Matrix, j)[i]
		}
		if row(r, i)[i] < 0 {
			negate(blas64.Vector{N: q.Cols, Inc: 1, Data: row(q, i)})
			negate(blas64.Vector{N: n, Inc: 1, Data: row(r, i)})
		}
	}
	transposeTo(out, q)
}
