package minima

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// A Function is a smooth one with a real value.
type Function struct {
	Value func(x []float64) float64
	// Expand returns the gradient at x, and the product with the Hessian, which lasts until the next call.
	Expand func(x []float64) ([]float64, linear.Operator)
}

// mostFormed is the greatest number of unknowns for which the Hessian is formed.
const mostFormed = 100

// Minimize returns a local minimum, from a start within the bounds at which f is finite.
func Minimize(f Function, start []float64, limits Limits) (x []float64, first *Failure) {
	for _, how := range []style{{byEffect, 1}, {absolute, 0.1}, {relative, 0.1}} {
		s := newSearch(limits, f.landscape(len(start)), how, start)
		failure := s.run(3000 + 10*len(start))
		if failure == nil {
			failure = s.settle()
		}
		if failure == nil {
			return s.x, nil
		}
		if first == nil {
			first = failure
		}
	}
	return nil, first
}

func (f Function) landscape(n int) landscape {
	if n <= mostFormed {
		return &formed{unformed: unformed{Function: f}}
	}
	return &unformed{Function: f}
}

// An unformed landscape knows its Hessian only by products.
type unformed struct {
	Function
	gradient []float64
	hessian  linear.Operator
}

func (l *unformed) value(x []float64) float64 { return l.Value(x) }

func (l *unformed) expand(x []float64) []float64 {
	l.gradient, l.hessian = l.Expand(x)
	return l.gradient
}

func (l *unformed) curvature(step []float64) float64 {
	product := make([]float64, len(step))
	l.hessian(step, product)
	return floats.Dot(step, product)
}

// steepness is the same for all unknowns, since the diagonal would take a product for each.
func (l *unformed) steepness() []float64 {
	v, product := linear.Irregular(len(l.gradient)), make([]float64, len(l.gradient))
	l.hessian(v, product)
	return slices.Repeat([]float64{math.Sqrt(linear.Norm(product) / linear.Norm(v))}, len(v))
}

func (l *unformed) restrict(free []int, scale []float64) model {
	whole, product := make([]float64, len(scale)), make([]float64, len(scale))
	m := &krylov{slopes: make([]float64, len(free))}
	for k, i := range free {
		m.slopes[k] = l.gradient[i] / scale[i]
	}
	m.curvature = func(v, dst []float64) {
		for k, i := range free {
			whole[i] = v[k] / scale[i]
		}
		l.hessian(whole, product)
		for k, i := range free {
			dst[k] = product[i] / scale[i]
		}
	}
	return m
}

// A formed landscape has the elements of its Hessian.
type formed struct {
	unformed
	columns [][]float64
}

func (l *formed) expand(x []float64) []float64 {
	l.unformed.expand(x)
	unit := make([]float64, len(x))
	l.columns = make([][]float64, len(x))
	for j := range unit {
		l.columns[j] = make([]float64, len(x))
		unit[j] = 1
		l.hessian(unit, l.columns[j])
		unit[j] = 0
	}
	return l.gradient
}

func (l *formed) curvature(step []float64) (sum float64) {
	for j, column := range l.columns {
		sum += step[j] * floats.Dot(column, step)
	}
	return sum
}

func (l *formed) steepness() []float64 {
	steepness := make([]float64, len(l.columns))
	for j, column := range l.columns {
		if steepness[j] = math.Sqrt(math.Abs(column[j])); !linear.Finite(column) {
			steepness[j] = math.NaN()
		}
	}
	return steepness
}

func (l *formed) restrict(free []int, scale []float64) model {
	n := len(free)
	hessian := mat.NewSymDense(n, nil)
	for a, i := range free {
		for b, j := range free[:a+1] {
			hessian.SetSym(a, b, (l.columns[i][j]/2+l.columns[j][i]/2)/scale[i]/scale[j])
		}
	}
	m := &spectral{axes: mat.NewDense(n, n, nil), slopes: make([]float64, n), resolution: 1e-15}
	m.curvatures = slices.Repeat([]float64{math.NaN()}, n)
	var eigen mat.EigenSym
	if linear.Finite(hessian.RawSymmetric().Data) && eigen.Factorize(hessian, true) {
		eigen.Values(m.curvatures)
		eigen.VectorsTo(m.axes)
	}
	for k := range m.slopes {
		for a, i := range free {
			m.slopes[k] += m.axes.At(a, k) * l.gradient[i] / scale[i]
		}
	}
	return m
}

// A krylov model finds its steps by conjugate gradients, after Steihaug.
type krylov struct {
	slopes    []float64
	curvature linear.Operator
}

func (m *krylov) step(radius float64) (step []float64, inside bool) {
	if step, inside = m.descend(m.slopes, radius, 1e-4); inside && linear.Norm(step) < 1e-6*radius {
		// Next to a stationary point, the slope may never lead to a direction that curves down.
		if down := m.curvesDown(); down != nil {
			return floats.ScaleTo(down, math.Copysign(radius, -floats.Dot(down, m.slopes))/linear.Norm(down), down), false
		}
	}
	return step, inside
}

func (m *krylov) newton(float64) []float64 {
	if step, inside := m.descend(m.slopes, 1e100, 1e-6); inside {
		return step
	}
	return nil
}

func (m *krylov) weakest() []float64 { return nil }

// curvesDown returns a direction of negative curvature, if conjugate gradients from an irregular slope meet one.
func (m *krylov) curvesDown() []float64 {
	step, inside := m.descend(linear.Irregular(len(m.slopes)), 1e100, 1e-3)
	if inside {
		return nil
	}
	floats.Scale(1/linear.Norm(step), step)
	product := make([]float64, len(step))
	if m.curvature(step, product); floats.Dot(step, product) > -1e-7 {
		return nil
	}
	return step
}

// descend goes on until the slope has shrunk by a factor, or the step reaches a radius.
func (m *krylov) descend(slopes []float64, radius, factor float64) (step []float64, inside bool) {
	n := len(slopes)
	step, next, product := make([]float64, n), make([]float64, n), make([]float64, n)
	residual := floats.ScaleTo(make([]float64, n), -1, slopes)
	direction, squares := slices.Clone(residual), floats.Dot(residual, residual)
	goal := factor * factor * squares
	for range 10 * n {
		if squares <= goal {
			return step, true
		}
		host.Poll()
		m.curvature(direction, product)
		length := squares / floats.Dot(direction, product)
		if floats.AddScaledTo(next, step, length, direction); !(length > 0 && linear.Norm(next) < radius) {
			floats.AddScaled(step, linear.ToSphere(step, direction, radius), direction)
			break
		}
		copy(step, next)
		floats.AddScaled(residual, -length, product)
		before := squares
		squares = floats.Dot(residual, residual)
		floats.AddScaledTo(direction, residual, squares/before, direction)
	}
	return step, false
}
