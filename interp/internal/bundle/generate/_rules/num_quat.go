package quat

import (
	"math"

	"github.com/nabla-go/nabla/interp/internal/traced"
)

// Abs needs no ordering of the parts, whose ties are no kinks.
func Abs(q Number) float64 {
	if squares := q.Real*q.Real + q.Imag*q.Imag + q.Jmag*q.Jmag + q.Kmag*q.Kmag; isOrdinary(squares) {
		return math.Sqrt(squares)
	}
	return traced.Matrix([]float64{q.Real, q.Imag, q.Jmag, q.Kmag}, 4, 1, 1).Norm().Float64()
}

// Atanh does not go through the direction of a vector part that is only rounding, as gonum's does where q has no real part.
func Atanh(q Number) Number {
	one := Number{Real: 1}
	return Scale(0.5, Sub(Log(Add(one, q)), Log(Sub(one, q))))
}
