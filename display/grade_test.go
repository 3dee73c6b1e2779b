package display

import (
	"math"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/tensor"
)

func TestGradeAndAssertAgree(t *testing.T) {
	const correct = "Correct."
	type model struct {
		Name   string
		Layers int
		bias   float64
		W      tensor.Tensor
		Next   *model
	}
	type counts struct{ Hits, Misses int }
	ring := &model{bias: 1}
	ring.Next = ring
	inf := math.Inf(1)
	for _, c := range []struct {
		got, want any
		verdict   string
	}{
		{3, 3.0, correct},
		{1e-10, 0, correct},
		{[]float64{1, 3e-17}, []float64{1, 0}, correct},
		{inf, inf, correct},
		{ring, ring, correct},
		{model{bias: 2}, model{Name: "passed through", Layers: 3, bias: 2}, correct},
		{[][]float64{{1}, {2, 3}}, [][]float64{{1}, {2, 3}}, correct},
		{[]float64{1e6, 0.001}, []float64{1e6, 0.5}, "Element [1] of your answer is 0.001, which is too low."},
		{[]float32{1e6, 0}, []float64{1e6, 0.5}, "Element [1] of your answer is 0, which is too low."},
		{[]float64{1e-4, 1e6}, []float64{0, 1e6}, "Element [0] of your answer is 0.0001, which is too high."},
		{2e-20, 1e-20, "Your answer is 2e-20, which is too high."},
		{1.00000002, 1, "Your answer is 1.00000002, which is right to only about 7 digits."},
		{-3, 3, "has the wrong sign"},
		{1i, 1, "Your answer is (0+1i), which is not right."},
		{1, math.NaN(), "Your answer is 1, which is not right."},
		{1e308, inf, "too low"},
		{inf, 1, "division by 0"},
		{[]float64{inf, 5}, []float64{inf, 1}, "Element [1] of your answer is 5"},
		{[]float64{1, math.NaN()}, []float64{1, 2}, "Element [1] of your answer is NaN. Look for 0/0"},
		{[][]int{{0, 1, 0}, {7, 1, 0}}, tensor.Zeros(2, 3), "Element [0, 1] of your answer is 1"},
		{1, []float64{1, 1}, "Your answer has shape [], and should have [2]."},
		{[]float64{}, []float64{1}, "Your answer has shape [0], and should have [1]."},
		{[][]float64{{1, 2}, {3}}, tensor.Eye(2), "rows that differ: [0] has shape [2], but [1] has [1]"},
		{nil, 1, "should be numbers of shape []"},
		{math.Sin, 1, "cannot be compared"},
		{model{W: tensor.Ones(2)}, model{W: tensor.Zeros(2)}, "Element .W[0] of your answer is 1"},
		{model{Layers: 2}, model{Layers: 3}, "Element .Layers of your answer is 2"},
		{counts{}, counts{Hits: 1}, "Element .Hits of your answer is 0"},
		{map[string]float64{"a": 1}, map[string]float64{"a": 1, "b": 2}, "lacks the part [b]"},
		{map[string]float64{"a": 1, "b": 2}, map[string]float64{"a": 1}, "has a part [b]"},
	} {
		if v := grade(c.got, c.want, 1e-9).String(); !strings.Contains(v, c.verdict) {
			t.Errorf("%v against %v: %q, not %q", c.got, c.want, v, c.verdict)
		}
		if err := fault.Catch(func() { Assert(c.got, c.want, 1e-9) }); (err == nil) != (c.verdict == correct) {
			t.Errorf("asserting %v against %v gave %v", c.got, c.want, err)
		}
	}
}

func TestAnAttemptThatGivesNaNGetsAHint(t *testing.T) {
	answer := func() { Grade(math.NaN(), 1, 0) }
	wantTexts(t, inCell("func f() float64 { return math.NaN() }", answer), "Your turn.")
	wantTexts(t, inCell("func f() float64 { return math.Log(-1) } // was math.NaN()", answer), "Look for 0/0")
}
