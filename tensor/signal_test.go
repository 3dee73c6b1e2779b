package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

func ExampleFFT() {
	spectrum := tensor.FFT(tensor.Of([]float64{1, 2, 3, 4}))
	fmt.Println(spectrum.Complex128s(), tensor.Real(tensor.IFFT(spectrum)))
	// Output: [(10+0i) (-2+2i) (-2+0i) (-2-2i)] [1 2 3 4]
}

func ExampleConv() {
	signal := tensor.Of([]float64{1, 4, 9, 16}).Reshape(1, 1, 4)
	difference := tensor.Of([]float64{-1, 1}).Reshape(1, 1, 2)
	fmt.Println(tensor.Conv(signal, difference, nil, nil))
	// Output: [[[3 5 7]]]
}

func ExampleSort() {
	x := tensor.Of([]float64{2, math.NaN(), -1, 2})
	fmt.Println(tensor.Sort(x, 0), tensor.ArgSort(x, 0), tensor.Filter(x, tensor.Greater(x, 0)))
	// Output: [-1 2 2 NaN] [2 0 3 1] [2 2]
}

func requireClose(t *testing.T, what string, got, want any, tolerance float64) {
	t.Helper()
	g, w := tensor.Of(got), tensor.Of(want)
	if !slices.Equal(g.Shape(), w.Shape()) || !tensor.AllClose(g, w, tolerance, tolerance) {
		t.Errorf("%s is %v, want %v", what, g, w)
	}
}

// Complex numbers take slices and one product, and real ones the tiled kernels.
func TestConvOverManyTiles(t *testing.T) {
	r := tensor.Rand(1)
	for _, c := range []struct{ x, w, strides, pads []int }{
		{[]int{3, 2, 5000}, []int{2, 2, 4}, []int{1}, []int{2}},
		{[]int{2, 30, 23, 17}, []int{5, 30, 3, 3}, nil, []int{1, 1}},
		{[]int{40, 20, 6, 5}, []int{3, 20, 3, 2}, []int{2, 3}, []int{4, 3}},
		{[]int{2, 1, 4, 5, 6}, []int{1, 1, 2, 1, 6}, []int{3, 2, 9}, nil},
		{[]int{3, 17, 9, 40}, []int{19, 17, 2, 5}, nil, []int{0, 3}},
		{[]int{2, 3, 11, 23}, []int{40, 3, 3, 7}, []int{1, 4}, []int{1, 6}},
		{[]int{0, 2, 5}, []int{3, 2, 2}, nil, nil},
		{[]int{2, 0, 5}, []int{3, 0, 2}, nil, nil},
		{[]int{2, 1, 0}, []int{3, 1, 2}, nil, []int{2}},
	} {
		at := []tensor.Tensor{r.Normal(c.x...), r.Normal(c.w...)}
		in := func(dtype tensor.DType) (y tensor.Tensor, back []tensor.Tensor) {
			y, pullback := autodiff.VJP(func(v []tensor.Tensor) tensor.Tensor {
				return tensor.Conv(v[0].As(dtype), v[1].As(dtype), c.strides, c.pads).As(tensor.Float64)
			}, at)
			return y, pullback(tensor.Rand(2).Normal(y.Shape()...))
		}
		want, wantBack := in(tensor.Complex128)
		for dtype, tolerance := range map[tensor.DType]float64{tensor.Float64: 1e-11, tensor.Float32: 1e-3} {
			got, back := in(dtype)
			requireClose(t, fmt.Sprint(c, dtype), got, want, tolerance)
			requireClose(t, fmt.Sprint(c, dtype, " in x"), back[0], wantBack[0], tolerance)
			requireClose(t, fmt.Sprint(c, dtype, " in w"), back[1], wantBack[1], tolerance)
		}
	}
}

func TestAnInfiniteWeightReachesOnlyTheInputsThatItMeets(t *testing.T) {
	w := tensor.Of([]float64{math.Inf(1), 2}).Reshape(1, 1, 2)
	got := autodiff.Grad(func(x tensor.Tensor) tensor.Tensor { return tensor.Conv(x, w, nil, nil).Sum() })(tensor.Ones(1, 1, 3))
	requireClose(t, "the gradient", got.Reshape(3), []float64{math.Inf(1), math.Inf(1), 2}, 0)
}

func TestSortIsStable(t *testing.T) {
	x := tensor.Floor(tensor.Mul(tensor.Rand(1).Normal(3, 1000), 5))
	x = tensor.Where(tensor.Equal(x, 2), math.NaN(), tensor.Where(tensor.Equal(x, 3), math.Copysign(0, -1), x))
	for row := range 3 {
		values, want := x.Index(row).Float64s(), tensor.Arange(1000).Ints()
		key := func(i int) float64 {
			if math.IsNaN(values[i]) {
				return 1000
			}
			return values[i]
		}
		slices.SortStableFunc(want, func(i, j int) int { return int(key(i) - key(j)) })
		if got := tensor.ArgSort(x.Transpose(), 0).Transpose().Index(row).Ints(); !slices.Equal(got, want) {
			t.Fatalf("row %d is ordered as %v, want %v", row, got, want)
		}
	}
	large := []int64{math.MaxInt64, math.MaxInt64 - 1, math.MinInt64}
	requireClose(t, "large integers", tensor.ArgSort(tensor.Of(large), -1), []int{2, 1, 0}, 0)
	requireClose(t, "nothing", tensor.Sort(tensor.Zeros(2, 0), 1), tensor.Zeros(2, 0), 0)
}

func TestAllCloseAndPerm(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		a, b any
		want bool
	}{
		{[]float64{1, 100.9}, []int{1, 100}, true}, {[]float64{1.2, 100}, []int{1, 100}, false},
		{inf, inf, true}, {1, inf, false}, {-inf, inf, false}, {math.NaN(), math.NaN(), false},
		{[]complex128{1 + 0.05i}, 1, true}, {tensor.Zeros(0), 7, true},
	} {
		if got := tensor.AllClose(c.a, c.b, 0.01, 0.1); got != c.want {
			t.Errorf("AllClose(%v, %v) is %t", c.a, c.b, got)
		}
	}
	order := tensor.Rand(3).Perm(50)
	requireClose(t, "the sorted order", tensor.Sort(order, 0), tensor.Arange(50), 0)
	requireClose(t, "the same seed's order", tensor.Rand(3).Perm(50), order, 0)
	if slices.IsSorted(order.Ints()) {
		t.Error("Perm leaves the order as it is")
	}
}

func TestMistakesInSignalsAndSorting(t *testing.T) {
	x, w := tensor.Ones(1, 2, 5), tensor.Ones(3, 2, 2)
	for want, f := range map[string]func(){
		"FFT: axis 1 of shape [2 0] is empty":                  func() { tensor.FFT(tensor.Ones(2, 0)) },
		"IFFT: a scalar":                                       func() { tensor.IFFT(tensor.Of(1)) },
		"Conv: shapes [5] and [2]":                             func() { tensor.Conv(tensor.Ones(5), tensor.Ones(2), nil, nil) },
		"has 2 channels, but w, of shape [3 1 2], takes 1":     func() { tensor.Conv(x, tensor.Ones(3, 1, 2), nil, nil) },
		"filters of shape [1 2 6] do not fit in shape [1 2 5]": func() { tensor.Conv(x, tensor.Ones(1, 2, 6), nil, nil) },
		"Conv: the strides [0] must be from 1":                 func() { tensor.Conv(x, w, []int{0}, nil) },
		"Conv: the pads [1 1] are not one for each":            func() { tensor.Conv(x, w, nil, []int{1, 1}) },
		"Sort is not defined on complex128":                    func() { tensor.Sort(tensor.Of([]complex128{1}), 0) },
		"ArgSort: axis 3 is out of range":                      func() { tensor.ArgSort(x, 3) },
		"Filter: a mask of shape [2]":                          func() { tensor.Filter(x, []bool{true, false}) },
		"Filter: the condition is float64":                     func() { tensor.Filter(x, tensor.Ones(1)) },
		"AllClose: shapes [1 2 5] and [3 2 2]":                 func() { tensor.AllClose(x, w, 0, 0) },
		"AllClose: the tolerances":                             func() { tensor.AllClose(x, x, -1, 0) },
		"Perm: ":                                               func() { tensor.Rand(1).Perm(-1) },
		"Expm: shape [1 2 5] is not square":                    func() { tensor.Expm(x) },
		"it has a zero on its diagonal":                        func() { tensor.SolveTriangular(tensor.Zeros(2, 2), tensor.Ones(2), true) },
	} {
		irtest.Refused(t, f, want)
	}
}
