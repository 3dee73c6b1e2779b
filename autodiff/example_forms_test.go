package autodiff_test

import (
	"errors"
	"fmt"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func ExampleMust() {
	length := func(x tensor.Tensor) (tensor.Tensor, error) {
		if x.Rank() != 1 {
			return tensor.Tensor{}, errors.New("x is no vector")
		}
		return x.Norm(), nil
	}
	fmt.Println(autodiff.Grad(autodiff.Must(length))(tensor.Of([]float64{3, 4})))
	// Output: [0.6 0.8]
}

func ExampleCheckJacobian() {
	jacobian := func(x tensor.Tensor) tensor.Tensor { return tensor.Diag(tensor.Cos(x)) }
	fmt.Println(autodiff.CheckJacobian(tensor.Sin, jacobian, tensor.Of([]float64{1, 2})).OK)
	// Output: true
}

func ExampleFlatten() {
	vector, restore := autodiff.Flatten(map[string][]float64{"a": {1, 2}, "b": {3}})
	fmt.Println(vector, restore(tensor.Neg(vector)))
	// Output: [1 2 3] map[a:[-1 -2] b:[-3]]
}
