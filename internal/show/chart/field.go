package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/base/host"
)

const arrowsAcross, arrowsUp = 18, 12

type arrow struct {
	at, along plotter.XY
	length    float64
}

// A field's arrows are sorted by length.
type field []arrow

// Field draws the vectors that f gives, over what the axes show.
func (c *Chart) Field(f func(x, y float64) (dx, dy float64)) {
	var arrows field
	for i := range arrowsAcross * arrowsUp {
		host.Poll()
		a := arrow{at: plotter.XY{
			X: between(c.X.Min, c.X.Max, (float64(i%arrowsAcross)+0.5)/arrowsAcross),
			Y: between(c.Y.Min, c.Y.Max, (float64(i/arrowsAcross)+0.5)/arrowsUp),
		}}
		a.along.X, a.along.Y = f(a.at.X, a.at.Y)
		if a.length = math.Hypot(a.along.X, a.along.Y); a.length > 0 && finite(a.length) {
			arrows = append(arrows, a)
		}
	}
	slices.SortFunc(arrows, func(a, b arrow) int { return cmp.Compare(a.length, b.length) })
	c.Add(arrows)
}

// Plot draws lengths by their square root, so that short arrows still show a direction.
func (f field) Plot(c draw.Canvas, p *plot.Plot) {
	ink, size := color.RGBA{50, 55, 70, 255}, c.Size()
	longest := 0.8 * float64(min(size.X/arrowsAcross, size.Y/arrowsUp))
	for _, a := range f {
		if !shows(&p.X, a.at.X) || !shows(&p.Y, a.at.Y) || !c.Contains(place(c, p, a.at)) {
			continue
		}
		down := math.Copysign(1, p.Y.Norm(p.Y.Max)-0.5)
		sin, cos := math.Sincos(math.Atan2(down*a.along.Y/(p.Y.Max-p.Y.Min)*float64(size.Y), a.along.X/(p.X.Max-p.X.Min)*float64(size.X)))
		half := longest / 2 * max(0.5, min(1, math.Sqrt(a.length/f[len(f)*9/10].length)))
		at := func(along, across float64) vg.Point {
			return place(c, p, a.at).Add(vg.Point{X: vg.Length(along*cos - across*sin), Y: vg.Length(along*sin + across*cos)})
		}
		c.StrokeLines(draw.LineStyle{Color: ink, Width: 0.7}, []vg.Point{at(-half, 0), at(half-2, 0)})
		c.FillPolygon(ink, []vg.Point{at(half, 0), at(half-3.5, 1.6), at(half-3.5, -1.6)})
	}
}
