package minima

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// A spectral is a model in the basis of the eigenvectors of its curvature, where the best step is easily found.
type spectral struct {
	axes               *mat.Dense // the columns
	curvatures, slopes []float64
	// resolution is the part of the greatest curvature below which rounding hides another.
	resolution float64
}

func (m *spectral) fromAxes(along []float64) []float64 {
	step := make([]float64, len(along))
	for i := range step {
		for k, x := range along {
			step[i] += m.axes.At(i, k) * x
		}
	}
	return step
}

func (m *spectral) step(radius float64) (step []float64, inside bool) {
	level := m.resolution * linear.Largest(m.curvatures)
	curvatures := slices.Clone(m.curvatures)
	for k, c := range curvatures {
		if math.Abs(c) <= level {
			curvatures[k] = level
		}
	}
	least := slices.Min(curvatures)
	if least < 0 {
		for k := range curvatures {
			curvatures[k] -= least
		}
	}
	along, damped := dampedStep(curvatures, m.slopes, radius)
	if damped || least >= 0 {
		return m.fromAxes(along), !damped
	}
	// At a saddle with no slope down it, the rest of the way is along the axis that curves down most.
	length := linear.Norm(along) / radius
	along[slices.Index(curvatures, 0)] = radius * math.Sqrt(max(1-length*length, 0))
	return m.fromAxes(along), false
}

// dampedStep adds to curvatures that are not negative the least that keeps the step within a radius.
func dampedStep(curvatures, slopes []float64, radius float64) (along []float64, damped bool) {
	along = make([]float64, len(slopes))
	damping := 0.0
	for k, slope := range slopes {
		damping = max(damping, math.Abs(slope)/radius-curvatures[k])
	}
	// One over the length is concave in the damping, so Newton's method rises to the answer.
	for range 50 {
		for k, slope := range slopes {
			if slope != 0 {
				along[k] = -slope / (curvatures[k] + damping)
			}
		}
		length, rate := linear.Norm(along), 0.0
		if !(length > 1.01*radius) {
			break
		}
		for k, x := range along {
			if x != 0 {
				rate += (x / length) * (x / length) / (curvatures[k] + damping)
			}
		}
		damping += (length/radius - 1) / rate
	}
	return along, damping > 0
}

func (m *spectral) newton(level float64) []float64 {
	greatest, along := linear.Largest(m.curvatures), make([]float64, len(m.slopes))
	for k, c := range m.curvatures {
		switch {
		case c < -1e-7*greatest:
			return nil
		case c > 1e4*m.resolution*greatest:
			along[k] = -m.slopes[k] / c
		case math.Abs(m.slopes[k]) > level*greatest:
			return nil
		}
	}
	return m.fromAxes(along)
}

func (m *spectral) weakest() []float64 {
	return mat.Col(nil, slices.Index(m.curvatures, slices.Min(m.curvatures)), m.axes)
}
