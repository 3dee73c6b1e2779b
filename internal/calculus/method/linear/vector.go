package linear

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// Norm returns the length of a vector.
func Norm(v []float64) float64 {
	if squares := floats.Dot(v, v); 1e-280 < squares && squares <= math.MaxFloat64 {
		return math.Sqrt(squares)
	}
	return floats.Norm(v, 2)
}

// Largest returns the greatest absolute value of an element, or NaN if one is.
func Largest(v []float64) (size float64) {
	for _, x := range v {
		size = max(size, math.Abs(x))
	}
	return size
}

// Finite reports whether no element is NaN or infinite.
func Finite(v []float64) bool {
	if floats.Dot(v, v) <= math.MaxFloat64 {
		return true
	}
	zero := 0.0
	for _, x := range v {
		zero += 0 * x
	}
	return zero == 0
}

// Irregular returns a vector with elements of either sign and about size 1, along
// which no problem is likely to be special.
func Irregular(n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		_, fraction := math.Modf(float64(i+1) * float64(i+1) * math.Phi)
		v[i] = math.Copysign(0.5+fraction, fraction-0.5)
	}
	return v
}

// Text returns the first elements of a vector, for an error.
func Text(v []float64) string {
	const most = 6
	if len(v) == 1 {
		return fmt.Sprintf("%.9g", v[0])
	}
	text := fmt.Sprintf("%.6g", v[:min(len(v), most)])
	if len(v) > most {
		return strings.TrimSuffix(text, "]") + " …]"
	}
	return text
}

// ToSphere returns the positive multiple of a direction that leads from a point
// inside a sphere around 0 to its surface.
func ToSphere(from, direction []float64, radius float64) float64 {
	length := Norm(direction)
	along := floats.Dot(from, direction) / length / radius
	inside := Norm(from) / radius
	return (math.Sqrt(along*along+(1-inside)*(1+inside)) - along) * radius / length
}
