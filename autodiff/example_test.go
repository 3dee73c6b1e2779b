package autodiff_test

import (
	"fmt"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

// A compiled program fits a line by gradient descent. Its functions are made of tensor operations.
func Example() {
	type line struct{ Slope, Offset tensor.Tensor }
	xs, ys := tensor.Of([]float64{0, 1, 2, 3}), tensor.Of([]float64{1, 3, 5, 7})
	loss := func(l line) tensor.Tensor {
		return tensor.Sub(tensor.Add(tensor.Mul(l.Slope, xs), l.Offset), ys).SumSquares()
	}

	gradient := autodiff.Compile(autodiff.Grad(loss))
	var l line
	for range 500 {
		g := gradient(l)
		l = line{tensor.Sub(l.Slope, tensor.Mul(0.05, g.Slope)), tensor.Sub(l.Offset, tensor.Mul(0.05, g.Offset))}
	}
	fmt.Printf("y = %.3f x + %.3f\n", l.Slope, l.Offset)
	fmt.Println(autodiff.Hessian(loss)(l))
	// Output:
	// y = 2.000 x + 1.000
	// [[28 12] [12 8]]
}

func ExampleBatch() {
	slopes := autodiff.Batch(autodiff.Grad(tensor.Sqrt))
	fmt.Println(slopes([]float64{1, 4, 16}))
	// Output: [0.5 0.25 0.125]
}

func ExampleTrace() {
	f := func(x tensor.Tensor) tensor.Tensor { return tensor.Mul(x, tensor.Sin(x)) }
	fmt.Println(autodiff.Trace(autodiff.Grad(f), tensor.Of(2.0)))
	// Output:
	// program(x0 float64) {
	// 	v0 float64 = sin(x0)
	// 	v1 float64 = cos(x0)
	// 	v2 float64 = mul(x0, v1)
	// 	v3 float64 = add(v0, v2)
	// 	return v3
	// }
}
