package interp_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	yaegi "github.com/traefik/yaegi/interp"
	"github.com/traefik/yaegi/stdlib"
)

// workloads each define work, in Go that raw yaegi runs correctly.
var workloads = [][2]string{
	{"integer-loop", `func work() int { s := 0; for i := 0; i < 1000000; i++ { s += i * i % 7 }; return s }`},
	{"float-loop", `func work() float64 { s := 0.0; for i := 0; i < 1000000; i++ { x := float64(i); s += x*x/(1+x) }; return s }`},
	{"math-calls", `func work() float64 { s := 0.0; for i := 0; i < 300000; i++ { s += math.Sin(float64(i)) }; return s }`},
	{"recursion", `func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }
		func work() int { return fib(25) }`},
	{"closure-calls", `func work() int {
			n := 0
			add := func(k int) { n += k }
			for i := 0; i < 300000; i++ { add(i) }
			return n
		}`},
	{"method-calls", `type P struct{ X, Y float64 }
		func (p *P) Move(d float64) { p.X += d; p.Y -= p.X * d }
		func work() float64 { p := &P{}; for i := 0; i < 300000; i++ { p.Move(0.001) }; return p.Y }`},
	{"sieve", `func work() int {
			composite, primes := make([]bool, 500000), 0
			for i := 2; i < len(composite); i++ {
				if composite[i] { continue }
				primes++
				for j := 2 * i; j < len(composite); j += i { composite[j] = true }
			}
			return primes
		}`},
	{"matrix-product", `func work() float64 {
			const n = 80
			a, c := make([][]float64, n), make([][]float64, n)
			for i := range a { a[i], c[i] = make([]float64, n), make([]float64, n); for j := range a[i] { a[i][j] = float64(i + j) } }
			for i := 0; i < n; i++ { for j := 0; j < n; j++ { for k := 0; k < n; k++ { c[i][j] += a[i][k] * a[k][j] } } }
			return c[n-1][n-1]
		}`},
	{"map-and-append", `func work() int {
			counts, seen := map[int]int{}, []int{}
			for i := 0; i < 200000; i++ { counts[i%1000] += i; seen = append(seen, i) }
			return counts[7] + len(seen)
		}`},
}

// BenchmarkAgainstRawYaegi reports nabla's best time over raw yaegi's, for the same source.
func BenchmarkAgainstRawYaegi(b *testing.B) {
	for _, w := range workloads {
		b.Run(w[0], func(b *testing.B) {
			n, raw := open(b), yaegi.New(yaegi.Options{})
			n.run(w[1])
			if err := raw.Use(yaegi.Exports{"math/math": stdlib.Symbols["math/math"]}); err != nil {
				b.Fatal(err)
			}
			eval := func(source string) string {
				v, err := raw.Eval(source)
				if err != nil {
					b.Fatal(err)
				}
				return fmt.Sprint(v)
			}
			eval(`import "math"`)
			eval(w[1])
			var ours, theirs []time.Duration
			for b.Loop() {
				var got, want string
				ours = append(ours, timed(func() { got = n.run("work()").result }))
				theirs = append(theirs, timed(func() { want = eval("work()") }))
				if !sameText(got, want, 0) {
					b.Fatalf("nabla gives %s, and yaegi %s", got, want)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Min(ours).Seconds()*1e3, "ms")
			b.ReportMetric(slices.Min(ours).Seconds()/slices.Min(theirs).Seconds(), "x-yaegi")
		})
	}
}

// BenchmarkLongNotebook reports the time of cell 2,000, with 500 live declarations,
// over that of cell 10. Each is the median of the nine like cells up to it.
func BenchmarkLongNotebook(b *testing.B) {
	cell := func(i int) string {
		return fmt.Sprintf(`type T%[1]d struct{ A, B float64 }
			func (t T%[1]d) Sum() float64 { return t.A + t.B }
			const c%[1]d = %[2]d
			func f%[1]d(x float64) float64 { return T%[1]d{x, c%[1]d}.Sum() * math.Sin(x) }
			v%[1]d := f%[1]d(2)
			v%[1]d`, i%100, i)
	}
	var early, late []time.Duration
	for b.Loop() {
		n := open(b)
		var times []time.Duration
		for i := range 2000 {
			times = append(times, timed(func() { n.run(cell(i)) }))
		}
		early, late = append(early, times[1:10]...), append(late, times[1991:]...)
		n.close()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(late).Seconds()*1e3, "ms")
	b.ReportMetric(median(late).Seconds()/median(early).Seconds(), "x-cell-10")
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
