package autodiff_test

import (
	"fmt"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func ExampleGrad() {
	f := func(x tensor.Tensor) tensor.Tensor { return x.SumSquares() }
	fmt.Println(autodiff.Grad(f)(tensor.Of([]float64{1, 2, 3})))
	// Output: [2 4 6]
}

func ExampleValueAndGrad() {
	value, slope := autodiff.ValueAndGrad(tensor.Sqrt)(tensor.Of(4.0))
	fmt.Println(value, slope)
	// Output: 2 0.25
}

func ExampleJVP() {
	square := func(x tensor.Tensor) tensor.Tensor { return tensor.Mul(x, x) }
	y, dy := autodiff.JVP(square, tensor.Of([]float64{1, 2}), tensor.Of([]float64{0, 1}))
	fmt.Println(y, dy)
	// Output: [1 4] [0 4]
}

func ExampleVJP() {
	sums := func(x tensor.Tensor) tensor.Tensor { return x.CumSum(0) }
	y, pullback := autodiff.VJP(sums, tensor.Of([]float64{1, 2, 3}))
	fmt.Println(y, pullback(tensor.Of([]float64{0, 1, 0}))) // the second row of the Jacobian
	// Output: [1 3 6] [1 1 0]
}

func ExampleJacobian() {
	sums := func(x tensor.Tensor) tensor.Tensor { return x.CumSum(0) }
	fmt.Println(autodiff.Jacobian(sums)(tensor.Of([]float64{5, 7})))
	// Output: [[1 0] [1 1]]
}

func ExampleHessian() {
	f := func(p tensor.Tensor) tensor.Tensor { return tensor.Mul(p.Index(0), tensor.Pow(p.Index(1), 2)) }
	fmt.Println(autodiff.Hessian(f)(tensor.Of([]float64{3, 1})))
	// Output: [[0 2] [2 6]]
}

func ExampleLaplacian() {
	f := func(x tensor.Tensor) tensor.Tensor { return x.SumSquares() }
	fmt.Println(autodiff.Laplacian(f)(tensor.Ones(3)))
	// Output: 6
}

func ExampleEstimateLaplacian() {
	f := func(x tensor.Tensor) tensor.Tensor { return x.SumSquares() }
	estimate := autodiff.EstimateLaplacian(f, tensor.Ones(1000), 16, 1)
	fmt.Printf("%.0f\n", estimate.Mean)
	// Output: 2000
}

func ExampleTaylor() {
	series := autodiff.Taylor(tensor.Exp, tensor.Of(0.0), tensor.Of(1.0), 3)
	fmt.Printf("%.3f %.0f\n", series.Coeffs, series.Derivatives())
	// Output: [1.000 1.000 0.500 0.167] [1 1 1 1]
}

func ExampleSolveODE() {
	decay := func(y tensor.Tensor) tensor.Tensor { return tensor.Neg(y) }
	fmt.Printf("%.4f\n", autodiff.SolveODE(decay, tensor.Of(1.0), []float64{0, 1, 2}, 0))
	// Output: [1.0000 0.3679 0.1353]
}

func ExampleCompile() {
	slope := autodiff.Compile(autodiff.Grad(tensor.Log))
	fmt.Println(slope(tensor.Of(2.0)), slope(tensor.Of(4.0))) // the second call is not traced
	// Output: 0.5 0.25
}

func ExampleCustom() {
	// Rounding has the slope 0. This one passes a change straight through.
	round := autodiff.Custom(tensor.Round, func(_, _, v tensor.Tensor) tensor.Tensor { return v })
	fmt.Println(autodiff.ValueAndGrad(round)(tensor.Of(2.3)))
	// Output: 2 1
}

func ExampleStopGrad() {
	f := func(x tensor.Tensor) tensor.Tensor { return tensor.Mul(x, autodiff.StopGrad(x)) }
	fmt.Println(autodiff.Grad(f)(tensor.Of(3.0)))
	// Output: 3
}

func ExampleCheckGrad() {
	x := tensor.Of(1.0)
	fmt.Println(autodiff.CheckGrad(tensor.Sin, tensor.Cos, x).OK, autodiff.CheckGrad(tensor.Cos, tensor.Sin, x).OK)
	// Output: true false
}
