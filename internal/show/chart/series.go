package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Series is a function's graph or some data.
type Series struct {
	Name string
	// Chosen means that the user gave the name, so even a lone series has a legend.
	Chosen      bool
	Lines, Dots bool
	draw.LineStyle

	curve
	resample func(geometric bool) curve // nil for data
	from, to float64

	mark mark
	// reach holds the points of the mark that the axes must show.
	reach []plotter.XYs
	// follows is the series whose colour this one takes, if any.
	follows *Series
}

// Heights returns the range of a function, but for its highest and lowest points.
func (s *Series) Heights() (low, high float64) { return s.usual.low, s.usual.high }

// extents returns what the axes must show of s.
func (s *Series) extents(p *plot.Plot) (x, y extent) {
	x = nothing
	y = nothing
	for i, piece := range slices.Concat(s.pieces, s.reach) {
		for _, at := range piece {
			if !shows(&p.X, at.X) || !shows(&p.Y, at.Y) {
				continue
			}
			if i < len(s.pieces) && !isLog(&p.Y) {
				at.Y = min(max(at.Y, s.low), s.high)
			}
			x = x.with(at.X)
			y = y.with(at.Y)
		}
	}
	return x, y
}

func place(c draw.Canvas, p *plot.Plot, at plotter.XY) vg.Point {
	return vg.Point{X: c.X(near(p.X.Norm(at.X))), Y: c.Y(near(p.Y.Norm(at.Y)))}
}

// Plot draws no more than the canvas can show, however many points there are.
func (s *Series) Plot(c draw.Canvas, p *plot.Plot) {
	if s.mark != nil {
		s.mark.plot(s, c, p)
	}
	runs, dots := s.onCanvas(c, p)
	for _, run := range runs {
		if len(run) == 1 && !s.Dots && c.Contains(run[0]) {
			c.DrawGlyph(s.dot(1.2), run[0])
		}
	}
	stroke(c, s.LineStyle, c.ClipLinesXY(runs...))

	radius := vg.Length(min(2.5, max(0.9, 40/math.Sqrt(float64(len(dots))))))
	if s.Lines {
		radius = min(radius, 1.8)
	}
	if len(dots) > mostDots {
		ink(c, slices.Collect(slices.Chunk(dots, 1)), s.Color, radius)
		return
	}
	for _, at := range dots {
		c.DrawGlyph(s.dot(radius), at)
	}
}

// onCanvas returns the unbroken runs of the line, and the dots that do not hide each other.
func (s *Series) onCanvas(c draw.Canvas, p *plot.Plot) (runs [][]vg.Point, dots []vg.Point) {
	dotted := map[[2]int]bool{}
	for _, piece := range s.pieces {
		broken := true
		for i, xy := range piece {
			ir.Pace(i)
			if !shows(&p.X, xy.X) || !shows(&p.Y, xy.Y) {
				broken = true
				continue
			}
			at := place(c, p, xy)
			cell := [2]int{int(at.X), int(at.Y)}
			if s.Dots && c.Contains(at) && !dotted[cell] {
				dotted[cell] = true
				dots = append(dots, at)
			}
			if !s.Lines {
				continue
			}
			if broken {
				runs = append(runs, nil)
				broken = false
			}
			runs[len(runs)-1] = thinned(runs[len(runs)-1], at)
		}
	}
	return runs, dots
}

// stroke draws lines that lie within the canvas.
func stroke(c draw.Canvas, style draw.LineStyle, lines [][]vg.Point) {
	if lengthOf(lines) > longestStroke || len(lines) > mostDots {
		ink(c, lines, style.Color, style.Width/2)
		return
	}
	for _, line := range lines {
		// Short strokes are much quicker to fill than one that crosses itself.
		for start := 0; start < len(line)-1; start += strokeLength {
			c.StrokeLines(style, line[start:min(start+strokeLength+1, len(line))])
		}
	}
}

const strokeLength = 700

// near brings in a place that is so far off the canvas that clipping would round badly.
func near(place float64) float64 { return min(max(place, -1e6), 1e6) }

// thinned appends a point, but of those in one thin column keeps only the first, the extremes and the last.
func thinned(run []vg.Point, at vg.Point) []vg.Point {
	n := len(run)
	if n < 4 || int(2*run[n-4].X) != int(2*at.X) || int(2*run[n-3].X) != int(2*at.X) || int(2*run[n-2].X) != int(2*at.X) || int(2*run[n-1].X) != int(2*at.X) {
		return append(run, at)
	}
	run[n-3].Y, run[n-2].Y = min(run[n-3].Y, run[n-2].Y, run[n-1].Y), max(run[n-3].Y, run[n-2].Y, run[n-1].Y)
	run[n-1] = at
	return run
}

func (s *Series) dot(radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: s.Color, Radius: radius, Shape: draw.CircleGlyph{}}
}

// Thumbnail draws the series in the legend.
func (s *Series) Thumbnail(c *draw.Canvas) {
	if s.mark != nil {
		s.mark.thumbnail(s, c)
	}
	y := c.Center().Y
	if s.Lines {
		c.StrokeLine2(s.LineStyle, c.Min.X, y, c.Max.X, y)
	}
	if s.Dots {
		c.DrawGlyph(s.dot(2.2), c.Center())
	}
}
