package autodiff_test

import (
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func TestBatchTracesOnceForEachPath(t *testing.T) {
	traces := 0
	f := func(x T) T {
		traces++
		if tensor.Less(x, 0).Bool() {
			return tensor.Neg(x)
		}
		return mul(x, x)
	}
	xs := tensor.Rand(1).Normal(10001)
	equal(t, "the rows", autodiff.Batch(autodiff.Grad(f))(xs), tensor.Where(tensor.Less(xs, 0), -1, mul(2, xs)))
	if traces != 2 {
		t.Errorf("traced %d times, want 2", traces)
	}
}

func TestBatchPastItsCapOnPaths(t *testing.T) {
	repeated := func(x T) T { return x.Broadcast(x.Int()).Sum() }
	xs := add(tensor.Arange(100), 0.5)
	equal(t, "the rows", autodiff.Batch(autodiff.Grad(repeated))(xs), tensor.Floor(xs))
}

func TestARowRaisesOnlyItsOwnErrors(t *testing.T) {
	table := vec(10, -20, 30)
	lookUp := func(i T) T {
		if tensor.Less(i, 3).Bool() && tensor.Greater(tensor.Take(table, i, 0), 0).Bool() {
			return tensor.Take(table, i, 0)
		}
		return of(0.0)
	}
	equal(t, "the rows", autodiff.Batch(lookUp)([]int{0, 7, 1, 2}), vec(10, 0, 0, 30))
	refused(t, func() { autodiff.Batch(lookUp)([]int{0, -4}) }, "Take", "-4")
	equal(t, "past a recover", autodiff.Batch(invertOrZero)(vec(2, 0, 4).Reshape(3, 1, 1)).Reshape(3), vec(0.5, 0, 0.25))
}

func TestTheFormsOfRows(t *testing.T) {
	type labelled struct {
		x     T
		class int
	}
	pick := autodiff.Batch(func(e labelled) T { return e.x.Index(e.class) })
	equal(t, "a slice", pick([]labelled{{vec(1, 2), 1}, {vec(3, 4, 5), 2}, {vec(6, 7), 1}}), vec(2, 5, 7))
	equal(t, "a struct with a constant", pick(labelled{of([][]float64{{1, 2}, {3, 4}}), 1}), vec(2, 4))
	sum := autodiff.Batch(func(p *pair) T { return add(p.A, p.B) })
	equal(t, "a struct for a pointer", sum(pair{vec(1, 2), tensor.Ones(2, 1)}), [][]float64{{2}, {3}})
	equal(t, "nested slices", autodiff.Batch(summed(tensor.Neg))([][]float32{{1, 2}}), []float32{-3})
	equal(t, "no rows", autodiff.Batch(tensor.Inv)(tensor.Zeros(0, 2, 2)), tensor.Zeros(0, 2, 2))
	equal(t, "results that are ints", autodiff.Batch(func(x T) int { return x.ArgMax().Int() })(tensor.Eye(3)), []int{0, 1, 2})
	equal(t, "nested", autodiff.Batch(func(a T) T { return autodiff.Batch(after(mul, a))(vec(1, 10)) })(vec(2, 3)), [][]float64{{2, 20}, {3, 30}})

	refused(t, func() { sum(pair{vec(1, 2), vec(1, 2, 3)}) }, "2 rows", "[3]")
	refused(t, func() { sum("rows") }, "string", "pair")
	refused(t, func() { sum(nil) }, "nil")
	refused(t, func() { autodiff.Batch(tensor.Sin)(of(1.0)) }, "scalar has no rows")
	refused(t, func() { autodiff.Batch(func(x T) T { return tensor.Zeros(x.Int()) })(vec(1, 2)) }, "row 1", "[2]", "[1]")
}

func TestBatchUnderCompileFollowsItsRows(t *testing.T) {
	f := autodiff.Compile(func(xs T) T {
		return autodiff.Batch(func(x T) T {
			if tensor.Less(x, 0).Bool() {
				return of(0.0)
			}
			return cube(x)
		})(xs)
	})
	equal(t, "the results", of([]T{f(vec(1, -1, 2)), f(vec(2, -2, 3)), f(vec(-1, 1, 2))}), [][]float64{{1, 0, 8}, {8, 0, 27}, {0, 1, 8}})
}
