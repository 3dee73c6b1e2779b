package render

import (
	"fmt"
	"testing"
	"time"

	"github.com/nabla-go/nabla/tensor"
)

// BenchmarkShowAgainstSum reports the best time to show 10^7 elements over the best time to sum them. It should be at most 5.
func BenchmarkShowAgainstSum(b *testing.B) {
	noise := tensor.Rand(1).Normal(10_000_000)
	for _, shape := range [][]int{{10_000_000}, {2500, 4000}, {5_000_000, 2}, {8, 1000, 1250}, {100_000, 10, 10}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			t, show, sum := noise.Reshape(shape...), time.Hour, time.Hour
			for b.Loop() {
				start := time.Now()
				Value(t)
				middle := time.Now()
				t.Sum()
				show, sum = min(show, middle.Sub(start)), min(sum, time.Since(middle))
			}
			b.ReportMetric(show.Seconds()*1000, "ms/show")
			b.ReportMetric(float64(show)/float64(sum), "show/sum")
		})
	}
}
