package solve_test

import (
	"fmt"
	"math"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/autodiff/solve"
	"github.com/nabla-go/nabla/tensor"
)

func ExampleRoot() {
	// The root of x² = a, as a function of a.
	root := func(a tensor.Tensor) tensor.Tensor {
		return solve.Root(func(x tensor.Tensor) tensor.Tensor { return tensor.Sub(tensor.Mul(x, x), a) }, tensor.Of(1.0))
	}
	value, slope := autodiff.ValueAndGrad(root)(tensor.Of(4.0))
	fmt.Printf("%.6f %.6f\n", value.Float64(), slope.Float64())
	// Output: 2.000000 0.250000
}

func ExampleFit() {
	type Line struct{ Slope, Offset float64 }
	ys := []float64{0, 1, 1, 3}
	_, report := solve.Fit(func(l Line) (residuals []float64) {
		for x, y := range ys {
			residuals = append(residuals, l.Slope*float64(x)+l.Offset-y)
		}
		return residuals
	}, Line{})
	fmt.Println(report)
	// Output:
	// parameter  value  std. error
	// Slope      0.9    0.265
	// Offset     -0.1   0.495
	// Chi-square is 0.7, with 2 degrees of freedom.
	// The errors are scaled by the scatter of the residuals.
}

func ExampleIntegral() {
	fmt.Printf("%.9f\n", solve.Integral(func(x float64) float64 { return math.Exp(-x) / math.Sqrt(x) }, 0, math.Inf(1)))
	// Output: 1.772453851
}

func ExampleEvent() {
	// A drug decays, and a dose follows whenever its level falls to 1.
	dose := solve.Event(func(_, y float64) float64 { return y - 1 }, func(_, y float64) float64 { return y + 3 })
	levels := solve.ODE(func(_, y float64) float64 { return -math.Ln2 * y }, 4.0, []float64{0, 1, 3}, dose)
	fmt.Printf("%.6f\n", levels.Float64s())
	// Output: [4.000000 2.000000 2.000000]
}
