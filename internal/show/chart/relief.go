package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A relief has so many facets along each side.
const facets = 36

// The eye is turned so far from the front of the box, and raised so far, in radians.
const (
	turn = 0.6
	tilt = 0.45
	// rise is the height of the box, whose other sides are 1.
	rise = 0.7
)

// A relief is the graph of a function of two numbers, in a box that is seen from a corner.
type relief struct {
	chart   *Chart
	x, y, z extent
	heights [facets + 1][facets + 1]float64 // by y and then x
	planes  []plane
}

// A plane touches a relief at a point, and has slopes there. All are in the coordinates of the box.
type plane struct{ u, v, w, byU, byV float64 }

// TangentPlane adds to a surface a piece of the plane that passes through a point with two slopes.
func (c *Chart) TangentPlane(x, y, z, byX, byY float64) {
	r := c.scene.(*relief)
	height := r.z.high - r.z.low
	r.planes = append(r.planes, plane{
		u: r.x.share(x), v: r.y.share(y), w: r.z.share(z),
		byU: byX * (r.x.high - r.x.low) / height,
		byV: byY * (r.y.high - r.y.low) / height,
	})
}

// paint lets the relief show through, and keeps a steep plane small enough to stay on the page.
func (p plane) paint(c draw.Canvas, at projection) {
	const widest, tallest = 0.2, 0.3
	reach := min(widest, tallest/(math.Abs(p.byU)+math.Abs(p.byV)))
	var corners []vg.Point
	for _, side := range [5][2]float64{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}, {-1, -1}} {
		du := reach * side[0]
		dv := reach * side[1]
		corners = append(corners, at(near(p.u+du), near(p.v+dv), near(p.w+du*p.byU+dv*p.byV)))
	}
	colour := colours[1]
	c.FillPolygon(faint(colour, 130), c.ClipPolygonXY(corners))
	c.StrokeLines(draw.LineStyle{Color: colour, Width: 1}, c.ClipLinesXY(corners)...)
	c.DrawGlyph(draw.GlyphStyle{Color: color.Black, Radius: 2.5, Shape: draw.CircleGlyph{}}, at(p.u, p.v, p.w))
}

// Surface returns the graph of f over a box. It has a hole where f is not finite.
func Surface(f func(x, y float64) float64, left, right, bottom, top float64) *Chart {
	r := &relief{x: extent{left, right}, y: extent{bottom, top}}
	heights := nothing
	for i := range r.heights {
		for j := range r.heights[i] {
			host.Poll()
			z := f(between(left, right, float64(j)/facets), between(bottom, top, float64(i)/facets))
			r.heights[i][j] = z
			if finite(z) {
				heights = heights.with(z)
			}
		}
	}
	var upward plot.Axis
	setRange(&upward, heights, false)
	r.z = rangeOf(&upward)

	c := newScene(r)
	r.chart = c
	c.height = 4.5 * vg.Inch
	c.X.Min = left
	c.X.Max = right
	c.Y.Min = bottom
	c.Y.Max = top
	c.X.Label.Text = "x"
	c.Y.Label.Text = "y"
	return c
}

// share is how far x is from low to high.
func (e extent) share(x float64) float64 { return (x/2 - e.low/2) / (e.high/2 - e.low/2) }

// A projection gives the place on the page of a point in the box, whose coordinates go from 0 to 1.
type projection func(u, v, w float64) vg.Point

func project(c draw.Canvas) projection {
	const labelsBeside, labelsBelow = 44, 26
	sin, cos := math.Sincos(turn)
	across := sin + cos
	tall := across*math.Sin(tilt) + rise*math.Cos(tilt)
	scale := min(float64(c.Size().X-2*labelsBeside)/across, float64(c.Size().Y-labelsBelow)/tall)
	return func(u, v, w float64) vg.Point {
		right := (u-0.5)*cos + (v-0.5)*sin
		away := (v-0.5)*cos - (u-0.5)*sin
		up := away*math.Sin(tilt) + (w-0.5)*rise*math.Cos(tilt)
		return c.Center().Add(vg.Point{X: vg.Length(scale * right), Y: vg.Length(scale*up) + labelsBelow/2})
	}
}

// Plot paints the walls, and then the facets from the far corner to the near one.
func (r *relief) Plot(c draw.Canvas, _ *plot.Plot) {
	at := project(c)
	r.walls(c, at)
	for i := facets - 1; i >= 0; i-- {
		for j := range facets {
			r.facet(c, at, i, j)
		}
	}
	for _, p := range r.planes {
		p.paint(c, at)
	}
}

func (r *relief) facet(c draw.Canvas, at projection, i, j int) {
	var outline vg.Path
	mean := 0.0
	for k, corner := range [4][2]int{{i, j}, {i, j + 1}, {i + 1, j + 1}, {i + 1, j}} {
		z := r.heights[corner[0]][corner[1]]
		if !finite(z) {
			return
		}
		w := r.z.share(z)
		mean += w / 4
		point := at(float64(corner[1])/facets, float64(corner[0])/facets, w)
		if k == 0 {
			outline.Move(point)
		} else {
			outline.Line(point)
		}
	}
	outline.Close()
	fill := blend(sequential, min(max(mean, 0), 1))
	c.SetColor(fill)
	c.Fill(outline)
	c.SetLineStyle(draw.LineStyle{Color: blend([]color.RGBA{fill, {A: 255}}, 0.3), Width: 0.4})
	c.Stroke(outline)
}

// walls rules the floor and the two far walls, and labels the near edges.
func (r *relief) walls(c draw.Canvas, at projection) {
	ruling := draw.LineStyle{Color: color.Gray{Y: 0xdd}, Width: 0.5}
	write := func(style draw.TextStyle, point, offset vg.Point, align draw.XAlignment, text string) {
		style.XAlign = align
		style.YAlign = draw.YCenter
		style.Rotation = 0
		c.FillText(style, point.Add(offset), text)
	}
	small := r.chart.X.Tick.Label
	for _, tick := range sparseTicks(r.x) {
		u := r.x.share(tick.Value)
		c.StrokeLines(ruling, []vg.Point{at(u, 0, 0), at(u, 1, 0), at(u, 1, 1)})
		write(small, at(u, 0, 0), vg.Point{X: -6, Y: -9}, draw.XCenter, tick.Label)
	}
	for _, tick := range sparseTicks(r.y) {
		v := r.y.share(tick.Value)
		c.StrokeLines(ruling, []vg.Point{at(1, v, 0), at(0, v, 0), at(0, v, 1)})
		write(small, at(1, v, 0), vg.Point{X: 6, Y: -5}, draw.XLeft, tick.Label)
	}
	for _, tick := range sparseTicks(r.z) {
		w := r.z.share(tick.Value)
		c.StrokeLines(ruling, []vg.Point{at(0, 0, w), at(0, 1, w), at(1, 1, w)})
		write(small, at(0, 0, w), vg.Point{X: -5, Y: 2}, draw.XRight, tick.Label)
	}
	edge := draw.LineStyle{Color: color.Gray{Y: 0x66}, Width: 0.5}
	c.StrokeLines(edge, []vg.Point{at(0, 0, 1), at(0, 0, 0), at(1, 0, 0), at(1, 1, 0)})
	write(r.chart.X.Label.TextStyle, at(0.5, 0, 0), vg.Point{X: -12, Y: -24}, draw.XRight, r.chart.X.Label.Text)
	write(r.chart.Y.Label.TextStyle, at(1, 0.5, 0), vg.Point{X: 28, Y: -18}, draw.XLeft, r.chart.Y.Label.Text)
}

func sparseTicks(e extent) []plot.Tick { return multiples(e.low, e.high, roundStep(e.high/6-e.low/6)) }
