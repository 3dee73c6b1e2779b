package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/nabla-go/nabla/internal/base/host"
)

// Intervals is about how many pixels wide a plot is.
const Intervals = 600

// A curve is a function's graph, in unbroken pieces.
type curve struct {
	pieces    []plotter.XYs
	low, high float64 // the heights worth showing
	// usual is the range of all but the highest and lowest points.
	usual extent
}

// finite leaves room for the arithmetic of drawing.
func finite(y float64) bool { return math.Abs(y) <= 1e300 }

// sample spaces its points evenly, or with geometric in one ratio.
func sample(f func(float64) float64, from, to float64, intervals int, geometric bool) curve {
	points := make(plotter.XYs, intervals+1)
	var heights []float64
	for i := range points {
		host.Poll()
		t := float64(i) / float64(intervals)
		x := from*(1-t) + to*t
		if geometric {
			x = math.Pow(from, 1-t) * math.Pow(to, t)
		}
		if points[i] = (plotter.XY{X: x, Y: f(x)}); finite(points[i].Y) {
			heights = append(heights, points[i].Y)
		}
	}
	if len(heights) == 0 {
		return curve{low: math.Inf(1), high: math.Inf(-1)}
	}
	slices.Sort(heights)
	tail := len(heights) / 20
	usualLow, usualHigh := heights[tail], heights[len(heights)-1-tail]
	spread := usualHigh - usualLow

	c := curve{low: heights[0], high: heights[len(heights)-1], usual: extent{usualLow, usualHigh}}
	broken, hasPole := true, false
	for i, point := range points {
		if !finite(point.Y) {
			broken, hasPole = true, hasPole || math.IsInf(point.Y, 0)
			continue
		}
		if !broken {
			if step := math.Abs(point.Y - points[i-1].Y); step > spread/20 && step > 1e-12*math.Abs(point.Y) {
				left := stepUpClose(f, points[i-1], point)
				broken, hasPole = left > step/2, hasPole || left > 100*step
			}
		}
		if broken {
			c.pieces, broken = append(c.pieces, nil), false
		}
		last := &c.pieces[len(c.pieces)-1]
		*last = append(*last, point)
	}
	if hasPole && spread > 0 {
		c.low, c.high = max(c.low, usualLow-spread/2), min(c.high, usualHigh+spread/2)
	}
	return c
}

// stepUpClose halves the interval from a to b again and again, keeping the
// steeper half, and returns the step that is left: none on a slope, all of it
// at a jump, and far more at a pole.
func stepUpClose(f func(float64) float64, a, b plotter.XY) float64 {
	const halvings = 20
	for range halvings {
		host.Poll()
		middle := plotter.XY{X: a.X/2 + b.X/2}
		if middle.Y = f(middle.X); !finite(middle.Y) {
			return math.Inf(1)
		}
		keepFirst := math.Abs(middle.Y-a.Y) > math.Abs(b.Y-middle.Y)
		if a.Y*b.Y > 0 && math.Abs(middle.Y) > max(math.Abs(a.Y), math.Abs(b.Y)) {
			keepFirst = !keepFirst // a pole like that of 1/x² is nearer the higher end
		}
		if keepFirst {
			b = middle
		} else {
			a = middle
		}
	}
	return math.Abs(b.Y - a.Y)
}
