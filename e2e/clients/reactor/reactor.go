// Package reactor models A -> B and 2B -> C in a cooled vessel.
package reactor

import "math"

const (
	barrier = 4.0 // the activation energy of the first reaction
	pairing = 1.5 // the rate constant of the second
	heat    = 0.8
	cooling = 0.6
)

func arrhenius(t float64) float64 { return math.Exp(barrier * (1 - 1/t)) }

// Rates returns dy/dt for the state y = (A, B, T).
func Rates(y []float64) []float64 {
	a, b, t := y[0], y[1], y[2]
	first := arrhenius(t) * a
	second := pairing * b * b
	return []float64{-first, first - 2*second, heat*first - cooling*(t-1)}
}

// Jacobian returns the derivatives of Rates, with a row for each rate.
func Jacobian(y []float64) [][]float64 {
	a, b, t := y[0], y[1], y[2]
	k := arrhenius(t)
	warming := k * a * barrier / (t * t)
	return [][]float64{
		{-k, 0, -warming},
		{k, -2 * pairing * b, warming},
		{heat * k, 0, heat*warming - cooling},
	}
}
