package r3

import (
	"math"

	"github.com/nabla-go/nabla/interp/internal/traced"
)

// Norm is smooth along an axis, where the inner of two Hypots is not.
func Norm(p Vec) float64 {
	if squares := p.X*p.X + p.Y*p.Y + p.Z*p.Z; isOrdinary(squares) {
		return math.Sqrt(squares)
	}
	return traced.Matrix([]float64{p.X, p.Y, p.Z}, 3, 1, 1).Norm().Float64()
}

func Unit(p Vec) Vec { return Scale(1/Norm(p), p) }

func arrayFrom(vals []float64) *array { return (*array)(traced.Square(vals)) }

func (m *Mat) slice() []float64 { return traced.Elements((*[3][3]float64)(m.data)) }
