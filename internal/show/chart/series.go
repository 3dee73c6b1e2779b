package chart

import (
	"math"

	"gonum.org/v1/plot"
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
}

// Heights returns the range of a function, but for its highest and lowest points.
func (s *Series) Heights() (low, high float64) { return s.usual.low, s.usual.high }

// Plot draws no more than the canvas can show, however many points there are.
func (s *Series) Plot(c draw.Canvas, p *plot.Plot) {
	var runs [][]vg.Point
	var dots []vg.Point
	dotted := map[[2]int]bool{}
	for _, piece := range s.pieces {
		broken := true
		for i, xy := range piece {
			if ir.Pace(i); !shows(&p.X, xy.X) || !shows(&p.Y, xy.Y) {
				broken = true
				continue
			}
			at := vg.Point{X: c.X(near(p.X.Norm(xy.X))), Y: c.Y(near(p.Y.Norm(xy.Y)))}
			if cell := [2]int{int(at.X), int(at.Y)}; s.Dots && c.Contains(at) && !dotted[cell] {
				dotted[cell], dots = true, append(dots, at)
			}
			if s.Lines {
				if broken {
					runs, broken = append(runs, nil), false
				}
				runs[len(runs)-1] = thinned(runs[len(runs)-1], at)
			}
		}
	}
	for _, run := range runs {
		if len(run) == 1 && !s.Dots && c.Contains(run[0]) {
			c.DrawGlyph(s.dot(1.2), run[0])
		}
		// Short strokes are much quicker to fill than one that crosses itself.
		for start := 0; start < len(run)-1; start += strokeLength {
			c.StrokeLines(s.LineStyle, c.ClipLinesXY(run[start:min(start+strokeLength+1, len(run))])...)
		}
	}
	radius := vg.Length(min(2.5, max(0.9, 40/math.Sqrt(float64(len(dots))))))
	if s.Lines {
		radius = min(radius, 1.8)
	}
	for _, at := range dots {
		c.DrawGlyph(s.dot(radius), at)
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
	if y := c.Center().Y; s.Lines {
		c.StrokeLine2(s.LineStyle, c.Min.X, y, c.Max.X, y)
	}
	if s.Dots {
		c.DrawGlyph(s.dot(2.2), c.Center())
	}
}
