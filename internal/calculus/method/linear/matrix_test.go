package linear_test

import (
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

func TestBandsOfEveryShapeAreSolved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const shift = 0.3 + 1i
	for range 200 {
		blocks, size := 1+random.IntN(3), 1+random.IntN(70)
		n, below, above := blocks*size, random.IntN(4), random.IntN(4)
		matrix := make([]float64, n*n)
		for k := range matrix {
			if offset := k/n%size - k%size; -above <= offset && offset <= below {
				matrix[k] = random.NormFloat64() / 4
			}
		}
		apply := func(v, dst []float64) {
			clear(dst)
			for k, x := range matrix {
				dst[k/n] += x * v[k%n]
			}
		}
		want, b := linear.Irregular(n), make([]complex128, n)
		image := make([]float64, n)
		apply(want, image)
		for i := range b {
			b[i] = shift*complex(want[i], 0) - complex(image[i], 0)
		}
		weave := linear.Weave(blocks)
		solved := weave.Solver(n, linear.Probe(n, weave.Operator(n, apply)).ShiftedSolver(shift))(b)
		for i := range b {
			if !solved || !(cmplx.Abs(b[i]-complex(want[i], 0)) < 1e-8) {
				t.Fatalf("%d blocks of %d, with %d below and %d above: element %d is %v, want %v",
					blocks, size, below, above, i, b[i], want[i])
			}
		}
	}
}
