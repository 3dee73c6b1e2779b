package display

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/tensor"
)

func BenchmarkLargePlots(b *testing.B) {
	xs, ys := tensor.Rand(1).Normal(1_000_000), tensor.Rand(2).Normal(1_000_000)
	for name, figure := range map[string]func() *Figure{
		"noise":    func() *Figure { return Lines(nil, ys) },
		"curve":    func() *Figure { return Plot(0, 7, math.Sin) },
		"scatter":  func() *Figure { return Scatter(xs, ys) },
		"scribble": func() *Figure { return Lines(xs.Float64s()[:100_000], ys.Float64s()[:100_000]) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				render.Value(figure())
			}
		})
	}
}
