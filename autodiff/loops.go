package autodiff

import (
	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/tensor"
)

// Iterate applies step n times, from start, and returns the last state. It gives
// the numbers of a for loop, but records one operation however large n is. Reverse
// mode keeps about 2√n states, and computes the others again.
//
//	Iterate(func(x float64) float64 { return (x + 2/x) / 2 }, 1.0, 6) // 1.414213562373095
//
// The step is traced once for each path that it takes, and may capture traced values.
// One with side effects is refused. Ints and bools in S may change, but each new value
// is a new trace, so count steps in a float64. Past 64 paths, the steps that are left
// are recorded as those of a for loop are.
func Iterate[S any](step func(S) S, start S, n int) S {
	return erased.As[S](transform.FuncOf("Iterate", step).Iterate(erased.Of(start), n))
}

// Scan is [Iterate] with a row for each step. It returns the last state, and the
// steps' second results stacked. The rows and the stack are as in [Batch].
//
//	add := func(sum, x float64) (float64, float64) { return sum + x, sum + x }
//	Scan(add, 0.0, []float64{1, 2, 3}) // 6, [1 3 6]
func Scan[S, X, Y any](step func(S, X) (S, Y), start S, rows any) (S, tensor.Tensor) {
	last, stacked := transform.FuncOf("Scan", step).Scan(erased.Of(start), rows)
	return erased.As[S](last), tensorOf(stacked)
}

// Checkpoint returns f, but a derivative keeps only its argument and its program,
// and computes what lies between again when it needs that. No number changes.
//
// It computes from what f read at the call, whatever has changed since. If f has side
// effects it is recorded as usual. As with every transformation, f gets a copy of x.
func Checkpoint[X, Y any](f func(X) Y) func(X) Y {
	return typed[X, Y](transform.FuncOf("Checkpoint", f).Checkpoint())
}
