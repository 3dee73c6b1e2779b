package autodiff_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func ripple(shape ...int) tensor.Tensor {
	return tensor.Sin(tensor.Arange(tensor.Zeros(shape...).Size()).As(tensor.Float64)).Reshape(shape...)
}

func liveBytes() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func allocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestAFirstCompiledCallFreesWhatIsDead(t *testing.T) {
	const size, steps = 1 << 16, 40
	held := 0
	f := func(x tensor.Tensor) tensor.Tensor {
		before := liveBytes()
		for range steps {
			x = tensor.Mul(tensor.Sin(x), 1.01)
		}
		held = liveBytes() - before
		return tensor.Mul(x, x).Sum()
	}
	x := ripple(size)
	for name, g := range map[string]func(tensor.Tensor) tensor.Tensor{
		"gradient":        autodiff.Grad(f),
		"second gradient": autodiff.Grad(func(x tensor.Tensor) tensor.Tensor { return autodiff.Grad(f)(x).Sum() }),
	} {
		want := g(x).Float64s()
		compiled := autodiff.Compile(g)
		first := compiled(x).Float64s()
		if held > 4*8*size {
			t.Errorf("%s: the trace holds %d arrays", name, held/(8*size))
		}
		if !slices.Equal(first, want) || !slices.Equal(compiled(x).Float64s(), want) {
			t.Errorf("%s: the compiled function differs from the plain one", name)
		}
	}
}

func TestAPullbackOutlivesACompiledCall(t *testing.T) {
	f := func(x tensor.Tensor) tensor.Tensor { return tensor.Exp(tensor.Sin(tensor.Mul(x, 2))) }
	var pullback func(tensor.Tensor) tensor.Tensor
	x := ripple(1 << 14)
	autodiff.Compile(func(x tensor.Tensor) (y tensor.Tensor) {
		y, pullback = autodiff.VJP(f, x)
		return y
	})(x)
	runtime.GC()
	_, want := autodiff.VJP(f, x)
	if !slices.Equal(pullback(x).Float64s(), want(x).Float64s()) {
		t.Error("the pullback has lost its numbers")
	}
}

func TestALoopOverPartsCostsWhatItTakes(t *testing.T) {
	const rows, cols, turns = 300, 200, 400
	for name, part := range map[string]func(x tensor.Tensor, i int) tensor.Tensor{
		"Index":           func(x tensor.Tensor, i int) tensor.Tensor { return x.Index(i % rows) },
		"Index, reshaped": func(x tensor.Tensor, i int) tensor.Tensor { return x.Reshape(-1, 10).Index(7 * i) },
		"Take of rows":    func(x tensor.Tensor, i int) tensor.Tensor { return tensor.Take(x, []int{i % rows, 3, 3}, 0) },
		"Take of columns": func(x tensor.Tensor, i int) tensor.Tensor { return tensor.Take(x, []int{i % cols}, 1) },
		"Slice of rows":   func(x tensor.Tensor, i int) tensor.Tensor { return x.Slice(0, i%50, i%50+2) },
		"Slice of both":   func(x tensor.Tensor, i int) tensor.Tensor { return x.Slice(1, i%cols, i%cols+1).Slice(0, 0, 99) },
		"DynamicSlice":    func(x tensor.Tensor, i int) tensor.Tensor { return tensor.DynamicSlice(x, []int{i, i}, 3, 4) },
	} {
		x := ripple(rows, cols)
		f := func(x tensor.Tensor) tensor.Tensor {
			sum := tensor.Of(0.0)
			for i := range turns {
				p := part(x, i)
				sum = tensor.Add(sum, tensor.Where(tensor.Greater(p, 0), tensor.Mul(tensor.Sqrt(p), p), 0).Sum())
			}
			return sum
		}
		var got []float64
		if bytes := allocatedBy(func() { got = autodiff.Grad(f)(x).Float64s() }); bytes > turns*8*x.Size()/4 {
			t.Errorf("%s: a turn allocates %d bytes, of a tensor of %d", name, bytes/turns, 8*x.Size())
		}

		numbers, want := x.Float64s(), make([]float64, x.Size())
		places := tensor.Arange(x.Size()).As(tensor.Float64).Reshape(rows, cols)
		for i := range turns {
			for _, at := range part(places, i).Float64s() {
				want[int(at)] += 1.5 * math.Sqrt(max(numbers[int(at)], 0))
			}
		}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*b }) {
			t.Errorf("%s: the gradient is wrong", name)
		}
	}
}
