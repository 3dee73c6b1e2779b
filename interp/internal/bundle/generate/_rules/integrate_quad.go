package quad

import (
	"math"

	compiled "gonum.org/v1/gonum/integrate/quad"

	"github.com/nabla-go/nabla/interp/internal/traced"
)

// The nodes depend on no traced value, so their large tables stay compiled.

func (Legendre) location(n, k int) (x, weight float64) {
	return compiled.Legendre{}.FixedLocationSingle(n, k, -1, 1)
}

func (Hermite) locations(x, weights []float64) {
	clear(x)
	clear(weights)
	compiled.Hermite{}.FixedLocations(x, weights, math.Inf(-1), math.Inf(1))
}

// Fixed adds in one goroutine, and has a slope also where its interval is empty.
func Fixed(f func(float64) float64, min, max float64, n int, rule FixedLocationer, _ int) float64 {
	if _, isLegendre := rule.(Legendre); (rule == nil || isLegendre) && traced.Varies(min, max) && fixed(min) == fixed(max) {
		return (max - min) * originalFixed(func(t float64) float64 { return f(min + t*(max-min)) }, 0, 1, n, rule, 0)
	}
	return originalFixed(f, min, max, n, rule, 0)
}
