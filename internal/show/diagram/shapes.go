package diagram

import (
	"fmt"
	"html"
	"image/color"
	"math"
	"strconv"
	"strings"

	letters "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/show/picture"
)

// A shape can be written in two ways. gonum's own SVG would be several
// times as long, which matters where a drawing has many frames.
type shape interface {
	svg(b *strings.Builder)
	paint(p painter)
}

// SVG returns what has been drawn.
func (s *Sheet) SVG() string {
	var b strings.Builder
	w := s.window
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="%.0f %.0f %.0[1]f %.0[2]f" `,
		w.Width, w.Height, w.Left, w.Top)
	fmt.Fprintf(&b, `font-family="Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="%d" text-anchor="middle">`, fontSize)
	for _, shape := range s.shapes {
		shape.svg(&b)
	}
	return b.String() + "</svg>"
}

// Picture returns what has been drawn, on white.
func (s *Sheet) Picture() *picture.Picture {
	return picture.Record(pixels(s.window.Width), pixels(s.window.Height), func(c draw.Canvas) {
		for _, shape := range s.shapes {
			shape.paint(painter{c, s.window})
		}
	})
}

type painter struct {
	draw.Canvas
	window Window
}

func pixels(length float64) vg.Length { return vg.Length(length) * picture.Pixel }

// at gives the place of a point on the canvas, whose y runs upward.
func (p painter) at(x, y float64) vg.Point {
	return vg.Point{X: pixels(x - p.window.Left), Y: pixels(p.window.Top + p.window.Height - y)}
}

// colourOf reads a colour of the form #rrggbb.
func colourOf(hex string) color.Color {
	rgb, _ := strconv.ParseUint(strings.TrimPrefix(hex, "#"), 16, 32) // no colour is black
	return color.RGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 255}
}

type box struct {
	centre, size point
	radius       float64
	fill, border string
}

func (x box) svg(b *strings.Builder) {
	fmt.Fprintf(b, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%g" fill="%s" stroke="%s"/>`,
		x.centre.x-x.size.x/2, x.centre.y-x.size.y/2, x.size.x, x.size.y, x.radius, x.fill, x.border)
}

func (x box) paint(p painter) {
	var outline vg.Path
	for quarter, side := range []point{{1, -1}, {-1, -1}, {-1, 1}, {1, 1}} {
		corner := p.at(x.centre.x+side.x*(x.size.x/2-x.radius), x.centre.y+side.y*(x.size.y/2-x.radius))
		if quarter == 0 {
			outline.Move(corner.Add(vg.Point{X: pixels(x.radius)}))
		}
		outline.Arc(corner, pixels(x.radius), float64(quarter)*math.Pi/2, math.Pi/2)
	}
	outline.Close()
	p.SetColor(colourOf(x.fill))
	p.Fill(outline)
	p.SetLineStyle(draw.LineStyle{Color: colourOf(x.border), Width: pixels(1)})
	p.Stroke(outline)
}

type words struct {
	centre       point
	text, colour string
	bold         bool
	// haloed clears the lines behind the text.
	haloed bool
}

// baseline is how far below the middle of a line its letters stand.
const baseline = 4

func (w words) svg(b *strings.Builder) {
	fmt.Fprintf(b, `<text x="%.1f" y="%.1f" fill="%s"`, w.centre.x, w.centre.y+baseline, w.colour)
	if w.bold {
		b.WriteString(` font-weight="bold"`)
	}
	if w.haloed {
		b.WriteString(` stroke="#fff" stroke-width="4" paint-order="stroke"`)
	}
	b.WriteString(">" + html.EscapeString(w.text) + "</text>")
}

func (w words) paint(p painter) {
	if w.haloed {
		box{centre: w.centre, size: point{textWidth(w.text), fontSize - 2}, fill: white, border: white}.paint(p)
	}
	mono := font.Font{Typeface: "Liberation", Variant: "Mono"}
	if w.bold {
		mono.Weight = letters.WeightBold
	}
	face := font.DefaultCache.Lookup(mono, pixels(fontSize))
	start := p.at(w.centre.x, w.centre.y+baseline)
	start.X -= picture.Width(face, w.text) / 2
	p.SetColor(colourOf(w.colour))
	p.FillString(face, start, w.text)
}

type arrow struct {
	spline []point
	colour string
}

const headLength = 8

// head lies beyond the spline, which stops short of its box.
func (a arrow) head() [3]point {
	end := a.spline[len(a.spline)-1]
	before := a.spline[len(a.spline)-2]
	sin, cos := math.Sincos(math.Atan2(end.y-before.y, end.x-before.x))
	return [3]point{
		{end.x + headLength*cos, end.y + headLength*sin},
		{end.x - 3.5*sin, end.y + 3.5*cos},
		{end.x + 3.5*sin, end.y - 3.5*cos},
	}
}

func (a arrow) svg(b *strings.Builder) {
	fmt.Fprintf(b, `<path fill="none" stroke="%s" stroke-width="1.2" d="M%.1f %.1fC`, a.colour, a.spline[0].x, a.spline[0].y)
	for _, p := range a.spline[1:] {
		fmt.Fprintf(b, " %.1f %.1f", p.x, p.y)
	}
	fmt.Fprintf(b, `"/><path fill="%s" d="M`, a.colour)
	for _, p := range a.head() {
		fmt.Fprintf(b, " %.1f %.1f", p.x, p.y)
	}
	b.WriteString(`Z"/>`)
}

func (a arrow) paint(p painter) {
	place := func(points ...point) (placed []vg.Point) {
		for _, q := range points {
			placed = append(placed, p.at(q.x, q.y))
		}
		return placed
	}
	spline := place(a.spline...)
	var line vg.Path
	line.Move(spline[0])
	for rest := spline[1:]; len(rest) >= 3; rest = rest[3:] {
		line.CubeTo(rest[0], rest[1], rest[2])
	}
	p.SetLineStyle(draw.LineStyle{Color: colourOf(a.colour), Width: pixels(1.2)})
	p.Stroke(line)
	head := a.head()
	p.FillPolygon(colourOf(a.colour), place(head[:]...))
}
