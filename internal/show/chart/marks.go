package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A mark is what a series draws besides its line and its dots.
type mark interface {
	plot(s *Series, c draw.Canvas, p *plot.Plot)
	thumbnail(s *Series, c *draw.Canvas)
}

// spans go from low to high at each x.
type spans struct{ low, high plotter.XYs }

// each calls visit with the ends of every span, or with false for one that cannot be drawn.
// A span that reaches 0 on a logarithmic axis runs off the plot.
func (s spans) each(c draw.Canvas, p *plot.Plot, visit func(low, high vg.Point, drawable bool)) {
	for i, low := range s.low {
		ir.Pace(i)
		high := s.high[i]
		if !shows(&p.X, low.X) || !shows(&p.Y, high.Y) || !finite(low.Y) {
			visit(vg.Point{}, vg.Point{}, false)
			continue
		}
		if !shows(&p.Y, low.Y) {
			low.Y = math.SmallestNonzeroFloat64
		}
		visit(place(c, p, low), place(c, p, high), true)
	}
}

func faint(c color.Color, opacity uint8) color.Color {
	solid := color.NRGBAModel.Convert(c).(color.NRGBA)
	solid.A = opacity
	return solid
}

// ErrorBars adds a dot for each point, on a bar that reaches so far up and down.
// If the last series has the same points, the bars belong to it, and take its colour.
func (c *Chart) ErrorBars(name string, xs, ys, errors []float64) {
	points := pairs(xs, ys)
	bars := errorBars{spans{slices.Clone(points), slices.Clone(points)}}
	for i, e := range errors {
		bars.low[i].Y -= e
		bars.high[i].Y += e
	}
	s := &Series{Name: name, Dots: true, curve: through(points), mark: bars, reach: []plotter.XYs{bars.low, bars.high}}
	if last := c.last(); last != nil && len(last.pieces) == 1 && slices.Equal(last.pieces[0], points) {
		s.Name = ""
		s.follows = last
	}
	c.add(s)
}

type errorBars struct{ spans }

const capWidth = 2.5

func (e errorBars) plot(s *Series, c draw.Canvas, p *plot.Plot) {
	var lines [][]vg.Point
	e.each(c, p, func(low, high vg.Point, drawable bool) {
		if drawable {
			lines = append(lines, c.ClipLinesXY(whisker(low, high)...)...)
		}
	})
	stroke(c, draw.LineStyle{Color: s.Color, Width: 0.9}, lines)
}

func whisker(low, high vg.Point) [][]vg.Point {
	half := vg.Point{X: capWidth}
	return [][]vg.Point{{low, high}, {low.Sub(half), low.Add(half)}, {high.Sub(half), high.Add(half)}}
}

func (errorBars) thumbnail(s *Series, c *draw.Canvas) {
	half := vg.Point{Y: 4.5}
	c.StrokeLines(draw.LineStyle{Color: s.Color, Width: 0.9}, whisker(c.Center().Sub(half), c.Center().Add(half))...)
}

// Band shades what lies between two lines, in the colour of the last series. It has no name.
func (c *Chart) Band(xs, low, high []float64) {
	b := band{spans{pairs(xs, low), pairs(xs, high)}}
	c.add(&Series{mark: b, reach: []plotter.XYs{b.low, b.high}, follows: c.last()})
}

type band struct{ spans }

const bandOpacity = 56

func (b band) plot(s *Series, c draw.Canvas, p *plot.Plot) {
	var below, above []vg.Point
	fill := func() {
		slices.Reverse(above)
		c.FillPolygon(faint(s.Color, bandOpacity), c.ClipPolygonXY(slices.Concat(below, above)))
		below = nil
		above = nil
	}
	b.each(c, p, func(low, high vg.Point, drawable bool) {
		switch {
		case drawable:
			below = thinned(below, low)
			above = thinned(above, high)
		case below != nil:
			fill()
		}
	})
	if below != nil {
		fill()
	}
}

func (band) thumbnail(s *Series, c *draw.Canvas) { patch{faint(s.Color, bandOpacity)}.Thumbnail(c) }

// Tangent adds a dot at a point, and the straight line through it in a direction. The axes stay as they are.
func (c *Chart) Tangent(name string, x, y, dx, dy float64) {
	at := plotter.XY{X: x, Y: y}
	line := tangent{at, plotter.XY{X: dx, Y: dy}}
	c.add(&Series{Name: name, Chosen: true, Dots: true, curve: through(plotter.XYs{at}), mark: line})
}

type tangent struct{ at, along plotter.XY }

// plot follows the axis that the line crosses faster, in small steps, since a logarithmic axis bends it.
func (t tangent) plot(s *Series, c draw.Canvas, p *plot.Plot) {
	const steps = 200
	steep := math.Abs(t.along.Y)/(p.Y.Max-p.Y.Min) > math.Abs(t.along.X)/(p.X.Max-p.X.Min)
	points := make(plotter.XYs, steps+1)
	for i := range points {
		share := float64(i) / steps
		if steep {
			y := alongAxis(&p.Y, share)
			points[i] = plotter.XY{X: t.at.X + (y-t.at.Y)*t.along.X/t.along.Y, Y: y}
		} else {
			x := alongAxis(&p.X, share)
			points[i] = plotter.XY{X: x, Y: t.at.Y + (x-t.at.X)*t.along.Y/t.along.X}
		}
	}
	line := Series{Lines: true, LineStyle: draw.LineStyle{Color: s.Color, Width: 1.2}, curve: through(points)}
	line.Plot(c, p)
}

func alongAxis(axis *plot.Axis, share float64) float64 {
	if isLog(axis) {
		return math.Exp(between(math.Log(axis.Min), math.Log(axis.Max), share))
	}
	return between(axis.Min, axis.Max, share)
}

func (tangent) thumbnail(s *Series, c *draw.Canvas) {
	c.StrokeLine2(draw.LineStyle{Color: s.Color, Width: 1.2}, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
}
