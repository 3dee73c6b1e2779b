package interp_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// differentiated each define f and its argument x, and how many calls take some milliseconds.
var differentiated = [][2]string{
	{"one-line", `func f(x float64) float64 { return x * math.Sin(x) }
		x, calls := 2.0, 5000`},
	{"rosenbrock-100", `func f(x []float64) (s float64) {
			for i := range len(x) - 1 { a, b := x[i+1]-x[i]*x[i], 1-x[i]; s += 100*a*a + b*b }
			return s
		}
		x, calls := tensor.Linspace(0, 1, 100).Float64s(), 100`},
	{"pendulum-1000-steps", `func f(p []float64) float64 {
			q, w := p[0], p[1]
			for range 1000 { w -= 0.01 * (math.Sin(q) + 0.1*p[2]*w); q += 0.01 * w }
			return q*q + w*w
		}
		x, calls := []float64{1, 0.5, 0.2}, 10`},
	{"branches-and-stores", `func f(x []float64) float64 {
			y := make([]float64, len(x))
			for i, v := range x { if v > 0.5 { y[i] = v * v } else { y[i] = math.Exp(v) } }
			for i := 1; i < len(y); i++ { y[i] += y[i-1] / 2 }
			return y[len(y)-1]
		}
		x, calls := tensor.Linspace(0, 1, 1000).Float64s(), 10`},
	{"tensors-10", `func f(x tensor.Tensor) tensor.Tensor { return (tensor.Tanh(x) * x).Sum() }
		x, calls := tensor.Linspace(0, 1, 10), 1000`},
	{"tensors-100k", `func f(x tensor.Tensor) tensor.Tensor { return (tensor.Tanh(x) * x).Sum() }
		x, calls := tensor.Linspace(0, 1, 100000), 10`},
}

// BenchmarkUncompiledGrad reports the best time of Grad(f) over that of f, in a cell.
func BenchmarkUncompiledGrad(b *testing.B) {
	for _, d := range differentiated {
		b.Run(d[0], func(b *testing.B) {
			n := open(b)
			n.run(d[1])
			n.run(`g := Grad(f)
				func plain() { for range 5 * calls { f(x) } }
				func gradient() { for range calls { g(x) } }`)
			var plain, gradient []time.Duration
			for b.Loop() {
				plain = append(plain, timed(func() { n.run("plain()") })/5)
				gradient = append(gradient, timed(func() { n.run("gradient()") }))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Min(gradient).Seconds()*1e3, "ms")
			b.ReportMetric(slices.Min(gradient).Seconds()/slices.Min(plain).Seconds(), "x-plain")
		})
	}
}

// BenchmarkSmallCalls reports the best time of one call that does little beside crossing into the library and back.
func BenchmarkSmallCalls(b *testing.B) {
	const calls = 500
	for _, c := range [][3]string{
		{"grad-of-one-line", differentiated[0][1], "Grad(f)"},
		{"compiled-grad-of-100", differentiated[1][1], "Compile(Grad(f))"},
	} {
		b.Run(c[0], func(b *testing.B) {
			n := open(b)
			n.run(c[1])
			n.run(fmt.Sprintf("g := %s\nfunc repeat(n int) { for range n { g(x) } }", c[2]))
			var times, idle []time.Duration
			for b.Loop() {
				times = append(times, timed(func() { n.run(fmt.Sprintf("repeat(%d)", calls)) }))
				idle = append(idle, timed(func() { n.run("repeat(0)") }))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((slices.Min(times)-slices.Min(idle)).Seconds()*1e6/calls, "µs/call")
		})
	}
}
