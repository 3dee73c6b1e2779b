package minima

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// triangulate applies Householder's reflections to some columns, until all but the last are an upper triangle.
// It leaves rubbish below the diagonal. LAPACK's, by rows, is several times slower on a tall and narrow matrix.
func triangulate(columns [][]float64) {
	for k := range len(columns) - 1 {
		v := columns[k][k:]
		if len(v) > 1<<12 {
			host.Poll()
		}
		length := linear.Norm(v)
		if length < 1e-300 {
			continue
		}
		diagonal := -math.Copysign(length, v[0])
		lead := v[0] - diagonal
		floats.Scale(1/lead, v)
		v[0] = 1
		for _, column := range columns[k+1:] {
			floats.AddScaled(column[k:], lead/diagonal*floats.Dot(v, column[k:]), v)
		}
		v[0] = diagonal
	}
}

// wellConditioned bounds the condition numbers at which no singular value is near to any resolution.
const wellConditioned = 1e6

// inverse returns the rows of that of R with its columns divided by a scale, or nil if that is ill conditioned.
func (l *squares) inverse(scale []float64) []float64 {
	n, size := l.n, 0.0
	rows := make([]float64, n*n)
	for i := range n {
		row := rows[i*n:][:n]
		row[i] = scale[i] / l.both[i][i]
		for j := i + 1; j < n; j++ {
			row[j] = -floats.Dot(row[i:j], l.both[j][i:j]) / l.both[j][j]
		}
		size = max(size, linear.Norm(l.both[i][:i+1])/scale[i])
	}
	if !(size*linear.Norm(rows) < wellConditioned) {
		return nil
	}
	return rows
}

// A regular model has one clear minimum. It takes singular values only for a step that may not go so far.
type regular struct {
	toMinimum []float64
	decompose func() *spectral
	spectral  *spectral
}

func (l *squares) regular(inverse []float64, free []int, scale []float64) *regular {
	m := &regular{toMinimum: make([]float64, l.n), decompose: func() *spectral { return l.decompose(free, scale) }}
	for i := range m.toMinimum {
		m.toMinimum[i] = -floats.Dot(inverse[i*l.n:][:l.n], l.both[l.n][:l.n])
	}
	return m
}

func (m *regular) decomposed() *spectral {
	if m.spectral == nil {
		m.spectral = m.decompose()
	}
	return m.spectral
}

func (m *regular) step(radius float64) (step []float64, inside bool) {
	if linear.Norm(m.toMinimum) <= radius {
		return slices.Clone(m.toMinimum), true
	}
	return m.decomposed().step(radius)
}

func (m *regular) newton(float64) []float64 { return slices.Clone(m.toMinimum) }

func (m *regular) weakest() []float64 { return m.decomposed().weakest() }
