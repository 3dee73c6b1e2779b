package display

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/tensor"
)

func ExampleGrade() {
	Grade(math.NaN(), math.Sqrt2, 1e-6)
	Grade(1.4, math.Sqrt2, 1e-6)
	Grade(1.414214, math.Sqrt2, 1e-6)
	// Output:
	// Your turn. The answer is still NaN. Change the code, and run this cell again.
	// Not yet. Your answer is 1.4, and should be 1.41421.
	// Correct. Well done.
}

func TestGrade(t *testing.T) {
	const correct = "Correct. Well done."
	inf := math.Inf(1)
	for _, c := range []struct {
		got, want any
		verdict   string
	}{
		{3, 3.0, correct},
		{1e-10, 0, correct},
		{[]float64{1e-4, 1e6}, []float64{0, 1e6}, correct},
		{inf, inf, correct},
		{2e-20, 1e-20, "Not yet. Your answer is 2e-20, and should be 1e-20."},
		{1.00000002, 1, "Not yet. Your answer is 1.00000002, and should be 1."},
		{1i, 1, "Not yet. Your answer is (0+1i), and should be 1."},
		{1, math.NaN(), "Not yet. Your answer is 1, and should be NaN."},
		{[]float64{inf, 5}, []float64{inf, 1}, "Not yet. Element [1] of your answer is 5, and should be 1."},
		{[]float64{1, math.NaN()}, []float64{1, 2}, "Not yet. Element [1] of your answer is NaN, and should be 2."},
		{[][]int{{1, 1, 0}, {7, 1, 0}}, tensor.Zeros(2, 3), "Not yet. Element [1 0] of your answer is 7, and should be 0."},
		{1, []float64{1, 1}, "Not yet. Your answer has shape [], and should have [2]."},
		{[]float64{}, []float64{1}, "Not yet. Your answer has shape [0], and should have [1]."},
	} {
		if v := grade(tensor.Of(c.got), tensor.Of(c.want), 1e-9).String(); v != c.verdict {
			t.Errorf("%v against %v: %q, not %q", c.got, c.want, v, c.verdict)
		}
	}
}
