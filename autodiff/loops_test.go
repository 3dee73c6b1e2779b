package autodiff_test

import (
	"fmt"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func ExampleIterate() {
	// What 1 grows to in ten years, and how that changes with the rate of interest.
	savings := func(rate tensor.Tensor) tensor.Tensor {
		year := func(x tensor.Tensor) tensor.Tensor { return tensor.Add(x, tensor.Mul(x, rate)) }
		return autodiff.Iterate(year, tensor.Of(1.0), 10)
	}
	value, slope := autodiff.ValueAndGrad(savings)(tensor.Of(0.05))
	fmt.Printf("%.4f %.4f\n", value.Float64(), slope.Float64())
	// Output: 1.6289 15.5133
}

func ExampleScan() {
	step := func(sum, x float64) (float64, float64) { return sum + x, sum * x }
	total, products := autodiff.Scan(step, 0.0, []float64{1, 2, 3})
	fmt.Println(total, products.Float64s())
	// Output: 6 [0 2 9]
}

func ExampleCheckpoint() {
	layer := autodiff.Checkpoint(func(x tensor.Tensor) tensor.Tensor { return tensor.Tanh(tensor.Mul(x, x)) })
	twice := func(x tensor.Tensor) tensor.Tensor { return layer(layer(x)) }
	fmt.Printf("%.4f\n", autodiff.Grad(twice)(tensor.Of(1.0)).Float64())
	// Output: 0.9299
}

// A compiled program cannot see a function keep a tensor.
func TestTensorsThatLeaveACheckpointOrAStep(t *testing.T) {
	var kept T
	keeping := func(x T) T {
		kept = mul(x, x)
		return tensor.Sin(kept)
	}
	withCheckpoint := func(x T) T { return add(autodiff.Checkpoint(keeping)(x), kept) }
	without := func(x T) T { return add(keeping(x), kept) }
	equal(t, "the gradient", autodiff.Grad(withCheckpoint)(of(1.5)), autodiff.Grad(without)(of(1.5)))

	withIterate := func(x T) T { return add(autodiff.Iterate(keeping, x, 3), kept) }
	refused(t, func() { autodiff.Grad(withIterate)(of(1.5)) }, "Iterate", "side effect")
}

func TestACheckpointKeepsOnlyItsArgument(t *testing.T) {
	const size, layers, depth = 1 << 13, 10, 20
	block := func(x T) T {
		for range depth {
			x = tensor.Sin(x)
		}
		return x
	}
	held := func(block func(T) T) (bytes int, gradient T) {
		before := liveBytes()
		gradient = autodiff.Grad(func(x T) T {
			for range layers {
				x = block(x)
			}
			bytes = liveBytes() - before
			return x.Sum()
		})(tensor.Linspace(0, 1, size))
		return bytes, gradient
	}
	stored, want := held(block)
	recomputed, got := held(autodiff.Checkpoint(block))
	equal(t, "the gradient", got, want)
	if recomputed > stored/5 {
		t.Errorf("the tape holds %d bytes with checkpoints, and %d without", recomputed, stored)
	}
}
