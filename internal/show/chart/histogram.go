package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	fewestBins = 5
	mostBins   = 100
)

// Histogram adds a bar for each bin of the values. The legend counts those that no bin can hold.
func (c *Chart) Histogram(name string, values []float64) {
	sorted := slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !finite(x) })
	slices.Sort(sorted)
	edges, counts := bins(sorted)
	s := &Series{Name: name, mark: bars{edges, counts}}
	if left := len(values) - len(sorted); left > 0 {
		s.Name = fmt.Sprintf("%s, without %d that are NaN or infinite", name, left)
		s.Chosen = true
	}
	for i, count := range counts {
		// The point at a half lifts a bar of one above the foot of a logarithmic axis.
		s.reach = append(s.reach, plotter.XYs{{X: edges[i], Y: count}, {X: edges[i+1], Y: count}, {X: edges[i], Y: 0.5}})
	}
	c.fromZero = true
	c.Y.Label.Text = "count"
	c.Y.Tick.Marker = plot.TickerFunc(wholeTicks)
	c.add(s)
}

// bins chooses a round width near that of Freedman and Diaconis. A bin holds its lower edge, and the last both.
func bins(sorted []float64) (edges, counts []float64) {
	n := len(sorted)
	if n == 0 {
		return nil, nil
	}
	low := sorted[0]
	high := sorted[n-1]
	width := 2 * (sorted[n*3/4] - sorted[n/4]) / math.Cbrt(float64(n))
	width = min(max(0.75*width, (high-low)/mostBins), (high-low)/fewestBins)
	// Narrower bins than this would have edges that round to one number.
	width = roundStep(max(width, 1e-13*max(-low, high), 1e-300))
	shift := 0.0
	if !slices.ContainsFunc(sorted, func(x float64) bool { return x != math.Trunc(x) }) {
		// Whole numbers stand in the middle of their bins, which each hold as many of them.
		width = max(width, 1)
		shift = 0.5
	} else if low == high {
		width = roundStep(max(math.Abs(low)/10, 1e-300))
	}
	edge := func(i float64) float64 {
		exact, _ := strconv.ParseFloat(label(i*width, 15), 64) // so that 0.3 falls in the bin that starts at 0.3
		return exact - shift
	}
	first := math.Floor((low + shift) / width)
	if edge(first+1) <= low {
		first++
	} else if edge(first) > low {
		first--
	}
	edges = []float64{edge(first)}
	for rest := sorted; len(rest) > 0; {
		upper := edge(first + float64(len(edges)))
		count, _ := slices.BinarySearch(rest, upper)
		if upper == high {
			count = len(rest)
		}
		edges = append(edges, upper)
		counts = append(counts, float64(count))
		rest = rest[count:]
	}
	return edges, counts
}

type bars struct{ edges, counts []float64 }

const barOpacity = 190

func (b bars) plot(s *Series, c draw.Canvas, p *plot.Plot) {
	for i, count := range b.counts {
		if count == 0 || !shows(&p.X, b.edges[i]) {
			continue
		}
		left := place(c, p, plotter.XY{X: b.edges[i], Y: count})
		right := place(c, p, plotter.XY{X: b.edges[i+1], Y: count})
		corners := []vg.Point{{X: left.X, Y: c.Min.Y}, left, right, {X: right.X, Y: c.Min.Y}}
		c.FillPolygon(faint(s.Color, barOpacity), c.ClipPolygonXY(corners))
		c.StrokeLines(draw.LineStyle{Color: color.White, Width: 0.5}, c.ClipLinesXY(corners)...)
	}
}

func (bars) thumbnail(s *Series, c *draw.Canvas) { patch{faint(s.Color, barOpacity)}.Thumbnail(c) }
