package solve_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/tensor"
)

type T = tensor.Tensor

var inf = math.Inf(1)

func square(x float64) float64 { return x * x }

// near holds a number to a relative tolerance, which for a want of 0 is absolute.
func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if want != 0 {
		tolerance *= math.Abs(want)
	}
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %v, want %v, which is off by %.1e", what, got, want, got-want)
	}
}

// refused expects an error with some words in its message.
func refused(t *testing.T, run func(), words ...string) {
	t.Helper()
	defer func() {
		t.Helper()
		var err *tensor.Error
		if caught, _ := recover().(error); !errors.As(caught, &err) {
			t.Errorf("got %v, want an error that says %q", caught, words)
			return
		}
		for _, word := range words {
			if !strings.Contains(err.Error(), word) {
				t.Errorf("got %q, want %q in it", err, word)
			}
		}
	}()
	run()
}
