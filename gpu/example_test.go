package gpu_test

import (
	"fmt"

	"github.com/nabla-go/nabla/gpu"
	"github.com/nabla-go/nabla/tensor"
)

func ExampleOpen() {
	device, err := gpu.Open("") // the best that is present
	if err != nil {
		fmt.Println("staying on the CPU:", err)
	}
	x := tensor.Linspace(0, 1, 5).As(tensor.Float32).To(device)
	fmt.Println(x.Sum().Float64())
}
