package autodiff_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

// recurrence returns a function that records about the given number of scalar operations.
func recurrence(operations int) func(T) T {
	return func(x T) T {
		y := x
		for range operations / 4 {
			y = add(mul(tensor.Sin(y), x), mul(y, x))
		}
		return y
	}
}

// A stopwatch keeps the least of its times, which is the one that other work has disturbed least.
type stopwatch float64

func (s *stopwatch) time(f func()) {
	start := time.Now()
	f()
	if took := stopwatch(time.Since(start).Seconds()); *s == 0 || took < *s {
		*s = took
	}
}

// BenchmarkGradientCost reports the time of a gradient over that of its function. The target is at most 4.
func BenchmarkGradientCost(b *testing.B) {
	g := tensor.Rand(1)
	data, last := g.Normal(256, 256), g.Normal(256, 10)
	rosenbrock := func(x T) T {
		head, tail := x.Slice(0, 0, x.Size()-1), x.Slice(0, 1, x.Size())
		return add(mul(100, sub(tail, mul(head, head)).SumSquares()), sub(1, head).SumSquares())
	}
	for _, c := range []struct {
		name    string
		f       func(T) T
		x       T
		compile bool
	}{
		{"network", func(w T) T { return tensor.Tanh(data.MatMul(w)).MatMul(last).SumSquares() }, div(g.Normal(256, 256), 16), false},
		{"logsumexp", func(x T) T { return tensor.LogSumExp(x) }, g.Normal(1e6), false},
		{"rosenbrock", rosenbrock, g.Normal(1e6), false},
		{"solve", func(a T) T { return tensor.Solve(a, last).SumSquares() }, data, false},
		{"scalars", recurrence(1e5), of(0.4), false},
		{"scalars-compiled", recurrence(1e5), of(0.4), true},
	} {
		b.Run(c.name, func(b *testing.B) {
			f, grad := c.f, autodiff.Grad(c.f)
			if c.compile {
				f, grad = autodiff.Compile(f), autodiff.Compile(grad)
			}
			f(c.x)
			grad(c.x)
			var plain, gradient stopwatch
			for b.Loop() {
				plain.time(func() { f(c.x) })
				gradient.time(func() { grad(c.x) })
			}
			b.ReportMetric(float64(gradient/plain), "gradient/function")
		})
	}
}

// BenchmarkGrowth reports the time and memory of a first gradient of 10^6
// operations over those of 10^5. Linear growth is 10.
func BenchmarkGrowth(b *testing.B) {
	var seconds [2]stopwatch
	var bytes [2]float64
	for b.Loop() {
		for i, operations := range []int{1e5, 1e6} {
			autodiff.ClearCache()
			runtime.GC()
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			seconds[i].time(func() { autodiff.Grad(recurrence(operations))(of(0.4)) })
			runtime.ReadMemStats(&after)
			bytes[i] += float64(after.TotalAlloc - before.TotalAlloc)
		}
	}
	b.ReportMetric(float64(seconds[1]/seconds[0]), "time-ratio")
	b.ReportMetric(bytes[1]/bytes[0], "memory-ratio")
	b.ReportMetric(float64(seconds[1])*1e3, "ns/recorded")
	b.ReportMetric(bytes[1]/float64(b.N)/1e6, "B/recorded")
}

// BenchmarkTaylorOrder reports the time of order 400 over that of order 200. The target is at most 4.5.
func BenchmarkTaylorOrder(b *testing.B) {
	f := func(x T) T {
		y := tensor.Exp(tensor.Sin(x))
		return add(div(tensor.Atan(y), tensor.Sqrt(add(y, 9))), tensor.Pow(add(2, tensor.Tanh(x)), 1.5))
	}
	for name, x := range map[string]T{"scalar": of(0.5), "vector": tensor.Linspace(0, 1, 256)} {
		b.Run(name, func(b *testing.B) {
			var low, high stopwatch
			for v := tensor.Ones(x.Shape()...); b.Loop(); {
				low.time(func() { autodiff.Taylor(f, x, v, 200) })
				high.time(func() { autodiff.Taylor(f, x, v, 400) })
			}
			b.ReportMetric(float64(high/low), "400/200")
			b.ReportMetric(float64(low)*1e3, "ms/order-200")
		})
	}
}

// BenchmarkEstimateMemory reports all the memory that the process has taken by the end of an
// estimate in 10^6 variables from 100 directions, so run it by itself. The target is under 1 GB.
func BenchmarkEstimateMemory(b *testing.B) {
	x := tensor.Rand(1).Normal(1e6)
	f := func(x T) T {
		return add(tensor.LogSumExp(x), tensor.Tanh(mul(x.Slice(0, 1, 1e6), x.Slice(0, 0, 1e6-1))).Sum())
	}
	for b.Loop() {
		autodiff.EstimateLaplacian(f, x, 100, 1)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys)/1e6, "MB-peak")
}

// BenchmarkTaylorOfALoop reports the time of a series of order 10 for each scalar operation.
func BenchmarkTaylorOfALoop(b *testing.B) {
	const operations = 1e5
	var best stopwatch
	for b.Loop() {
		best.time(func() { autodiff.Taylor(recurrence(operations), of(0.4), of(1.0), 10) })
	}
	b.ReportMetric(float64(best)*1e9/operations, "ns/recorded")
}
