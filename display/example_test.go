package display_test

import (
	"fmt"
	"math"

	"github.com/nabla-go/nabla/display"
	"github.com/nabla-go/nabla/tensor"
)

func ExampleShow() {
	progress := display.Show(0.5)
	progress.Update(1.0)
	// Output:
	// 0.5
	// 1
}

func ExampleHeatmap() {
	display.Show(display.Heatmap(tensor.Eye(4)).Titled("identity"))
	// Output: plot "identity": x from -0.5 to 3.5, y from -0.5 to 3.5
}

func ExampleGrade() {
	display.Grade(1.4, math.Sqrt2, 1e-6)
	display.Grade(1.414214, math.Sqrt2, 1e-6)
	// Output:
	// Not yet. Your answer is 1.4, which is too low.
	// Correct. Well done.
}

func ExampleAssert() {
	defer func() { fmt.Println(recover()) }()
	display.Assert([]float64{1e6, 0.4}, []float64{1e6, 0.5}, 1e-6)
	// Output: display.Assert: got[1] is 0.4, and should be 0.5
}
