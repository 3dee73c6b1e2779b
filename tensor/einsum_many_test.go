package tensor_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/tensor"
)

func TestEinsumOfManyOperands(t *testing.T) {
	ones := slices.Repeat([]tensor.Tensor{tensor.Ones(4)}, 5000)
	if got := tensor.Einsum(strings.Repeat("i,", len(ones)-1)+"i", ones...).Float64(); got != 4 {
		t.Errorf("the sum of products of ones is %v", got)
	}

	// The trace of a product of rotations, which are given in no order.
	const count, angle = 300, 0.01
	rotation := tensor.Of([][]float64{{math.Cos(angle), -math.Sin(angle)}, {math.Sin(angle), math.Cos(angle)}})
	var words []string
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		words = append(words, string([]rune{'一' + rune(i), '一' + rune((i+1)%count)}))
	}
	got := tensor.Einsum(strings.Join(words, ","), slices.Repeat([]tensor.Tensor{rotation}, count)...).Float64()
	if want := 2 * math.Cos(count*angle); math.Abs(got-want) > 1e-12 {
		t.Errorf("the trace is %v, want %v", got, want)
	}
}
