package minima

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// Residuals are functions whose squares are to have the least sum.
type Residuals struct {
	Count int
	Value func(x, dst []float64)
	// Jacobian returns the product with their derivative at x, which lasts until the next call.
	Jacobian func(x []float64) linear.Operator
	// Columns returns that derivative as a matrix, a column after another, or nil if that would be no quicker.
	Columns func(x []float64) []float64
	// Half is half the sum of squares, for where the curvature of the residuals themselves matters.
	Half Function
	// Resolution is the relative error of the Jacobian.
	Resolution float64
}

// A Fit is a least sum of squares.
type Fit struct {
	X       []float64
	Squares float64
	// Root times its transpose is the inverse of JᵀJ. It has a column for each unknown that its bounds let vary.
	// It is NaN where JᵀJ is singular at a minimum that is isolated all the same.
	Root *mat.Dense
	// Tangled, if Root is nil, lists unknowns that can change together with no effect.
	Tangled []int
}

// LeastSquares returns a local minimum, from a start within the bounds at which the residuals are finite.
func LeastSquares(r Residuals, start []float64, limits Limits) (fit *Fit, first *Failure) {
	l := newSquares(r, len(start))
	for _, how := range []style{{byEffect, 1}, {relative, 0.1}, {byEffect, 0.01}} {
		s := newSearch(limits, l, how, start)
		failure := s.run(1000)
		if failure != nil && linear.Largest(s.x) < 1e100 {
			// Where large residuals remain, only Newton's model has the curvature right.
			if full := newSearch(limits, r.Half.landscape(len(start)), how, s.x); full.run(50) == nil {
				s, failure = full, nil
			}
		}
		if failure != nil {
			if first == nil {
				first = failure
			}
			continue
		}
		if found := l.fitAt(s.x, limits); found.Root != nil {
			return found, nil
		} else if fit == nil {
			fit = found
		}
	}
	if fit != nil {
		if r.isolated(fit.X, limits) {
			fit.Root = mat.NewDense(len(start), 1, slices.Repeat([]float64{math.NaN()}, len(start)))
		}
		return fit, nil
	}
	return nil, first
}

// isolated reports whether the curvature of the residuals fixes a minimum at which their Jacobian is singular.
func (r Residuals) isolated(x []float64, limits Limits) bool {
	s := newSearch(limits, r.Half.landscape(len(x)), style{}, x)
	if s.survey() != "" || len(s.free()) < len(x) {
		return false
	}
	m, _, _ := s.present()
	formed, is := m.(*spectral)
	return is && slices.Min(formed.curvatures) > 1e-5*slices.Max(formed.curvatures)
}

// squares is the landscape of half the sum. Its model is a triangle R and a vector c, from J = QR and c = Qᵀr.
type squares struct {
	Residuals
	n         int
	residuals []float64
	at        []float64 // where the residuals are of
	// both has the columns of J and then r. Their tops become those of R and c.
	both [][]float64
}

func newSquares(r Residuals, n int) *squares {
	rows := max(r.Count, n)
	array.Reserve(rows*(n+1), 8)
	l := &squares{Residuals: r, n: n, residuals: make([]float64, r.Count)}
	l.both = slices.AppendSeq(make([][]float64, 0, n+1), slices.Chunk(make([]float64, rows*(n+1)), rows))
	return l
}

func (l *squares) value(x []float64) float64 {
	l.at = append(l.at[:0], x...)
	l.Value(x, l.residuals)
	return floats.Dot(l.residuals, l.residuals) / 2
}

func (l *squares) expand(x []float64) []float64 {
	if !slices.Equal(x, l.at) {
		l.value(x)
	}
	copy(l.both[l.n], l.residuals)
	l.differentiate(x)
	gradient := make([]float64, l.n)
	for j := range gradient {
		gradient[j] = floats.Dot(l.both[j][:l.Count], l.residuals)
	}
	for _, column := range l.both {
		clear(column[l.Count:])
	}
	triangulate(l.both)
	return gradient
}

// differentiate writes the columns of J.
func (l *squares) differentiate(x []float64) {
	if matrix := l.Columns(x); matrix != nil {
		for j, column := range l.both[:l.n] {
			copy(column, matrix[j*l.Count:][:l.Count])
		}
		return
	}
	apply, unit := l.Jacobian(x), make([]float64, l.n)
	for j, column := range l.both[:l.n] {
		unit[j] = 1
		apply(unit, column[:l.Count])
		unit[j] = 0
	}
}

func (l *squares) curvature(step []float64) (sum float64) {
	for i := range l.n {
		change := 0.0
		for j := i; j < l.n; j++ {
			change += l.both[j][i] * step[j]
		}
		sum += change * change
	}
	return sum
}

func (l *squares) steepness() []float64 {
	lengths := make([]float64, l.n)
	for j := range lengths {
		lengths[j] = linear.Norm(l.both[j][:j+1])
	}
	return lengths
}

func (l *squares) restrict(free []int, scale []float64) model {
	if len(free) == l.n {
		if inverse := l.inverse(scale); inverse != nil {
			return l.regular(inverse, free, scale)
		}
	}
	return l.decompose(free, scale)
}

// decompose takes singular values, which keep the digits that forming JᵀJ would lose.
func (l *squares) decompose(free []int, scale []float64) *spectral {
	n := len(free)
	scaled := mat.NewDense(l.n, n, nil)
	for k, j := range free {
		for i, x := range l.both[j][:j+1] {
			scaled.Set(i, k, x/scale[j])
		}
	}
	m := &spectral{axes: mat.NewDense(n, n, nil), slopes: make([]float64, n)}
	m.resolution = 1e-4 * l.Resolution * l.Resolution
	m.curvatures = slices.Repeat([]float64{math.NaN()}, n)
	var svd mat.SVD
	if !linear.Finite(scaled.RawMatrix().Data) || !svd.Factorize(scaled, mat.SVDThin) {
		return m
	}
	svd.VTo(m.axes)
	svd.UTo(scaled)
	for k, value := range svd.Values(m.curvatures) {
		for i := range l.n {
			m.slopes[k] += value * scaled.At(i, k) * l.both[l.n][i]
		}
		m.curvatures[k] = value * value
	}
	return m
}

func (l *squares) fitAt(x []float64, limits Limits) *Fit {
	fit := &Fit{X: x, Squares: 2 * l.value(x)}
	l.expand(x)
	scale := l.steepness()
	var varying []int
	for j, length := range scale {
		if limits.Lo[j] == limits.Hi[j] {
			continue
		}
		if varying = append(varying, j); !(length > 0) {
			fit.Tangled = []int{j}
			return fit
		}
	}
	if len(varying) == 0 {
		fit.Root = mat.NewDense(l.n, 1, nil)
		return fit
	}
	if inverse := l.inverse(scale); inverse != nil && len(varying) == l.n {
		fit.Root = mat.NewDense(l.n, l.n, inverse)
		for j, length := range scale {
			floats.Scale(1/length, fit.Root.RawRowView(j))
		}
		return fit
	}
	m := l.decompose(varying, scale)
	if !(m.curvatures[len(varying)-1] > l.Resolution*l.Resolution*m.curvatures[0]) {
		for k, j := range varying {
			if math.Abs(m.axes.At(k, len(varying)-1)) > 1e-3 {
				fit.Tangled = append(fit.Tangled, j)
			}
		}
		return fit
	}
	fit.Root = mat.NewDense(l.n, len(varying), nil)
	for k, j := range varying {
		for axis, c := range m.curvatures {
			fit.Root.Set(j, axis, m.axes.At(k, axis)/math.Sqrt(c)/scale[j])
		}
	}
	return fit
}
