package array

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/machine/native/nativetest"
)

func TestTransposedLoadsByBands(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		for _, shape := range [][]int{{1, 8, 8}, {3, 9, 70}, {2, 700, 13}, {1, 301, 203}, {2, 2100, 35}, {5, 17, 1030}} {
			for _, dtype := range []DType{Float64, Float32} {
				whole := New(Type{Int64, shape})
				for i := range whole.Size() {
					whole.Data.([]int64)[i] = int64(i % 1013)
				}
				a, order := Convert(whole, dtype), []int{0, 2, 1}
				want := Transpose(whole, order)
				if !slices.Equal(Transpose(a, order).Float64s(), want.Float64s()) {
					t.Errorf("the transpose of %v is wrong", a.Type)
				}
				view := Contiguous(shape...).Axes(order).View()
				for axis := range shape {
					lanes := lanesOf(want.Shape, axis, axis+1)
					sums := New(Type{dtype, []int{lanes.Outer * lanes.Inner}})
					p := &Pass{Lane: dtype, Size: a.Size(), Loads: []Access{{0, view}}, Folds: []Fold{{Buffer: 1}}, Lanes: lanes}
					p.Prepare().Run([]any{a.Data, sums.Data})
					if !slices.Equal(sums.Float64s(), Sum(want, []int{axis}).Float64s()) {
						t.Errorf("the sum along axis %d of the transpose of %v is wrong", axis, a.Type)
					}
				}
			}
		}
	})
}

// Integers are walked run by run, and real numbers copied many patches at a time.
func TestBroadcastsWithShortLastAxes(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		for _, to := range [][]int{{2, 300, 10, 3}, {40, 7, 2, 5}, {3, 5, 33, 17}} {
			for stretched := range 1 << len(to) {
				from := slices.Clone(to)
				for axis := range from {
					if stretched>>axis&1 != 0 {
						from[axis] = 1
					}
				}
				whole := Iota(Count(from)).Reshape(from...)
				for _, dtype := range []DType{Float64, Float32} {
					if !slices.Equal(Broadcast(Convert(whole, dtype), to).Float64s(), Broadcast(whole, to).Float64s()) {
						t.Errorf("%v of shape %v is not stretched to %v", dtype, from, to)
					}
				}
			}
		}
	})
}

func checkTruths[W lane](t *testing.T, truths []uint8) {
	got, want, back := make([]W, len(truths)), make([]W, len(truths)), make([]uint8, len(truths))
	castRun(got, truths)
	cast(want, truths, run{0, 1})
	castRun(back, want)
	if !slices.Equal(got, want) || !slices.Equal(back, truths) {
		t.Errorf("%v become %v in %T, and %v again", truths, got, got, back)
	}
}

func TestTruthsSeveralAtATime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for n := range 200 {
		truths := make([]uint8, n)
		for i := range truths {
			truths[i] = uint8(r.IntN(2))
		}
		checkTruths[float64](t, truths)
		checkTruths[float32](t, truths)
	}
}
