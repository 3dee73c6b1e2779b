package display

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/nabla-go/nabla/internal/fault"
)

// lineColours are Okabe and Ito's, which colour-blind readers can tell apart.
var lineColours = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
}

// Plot draws each function between from and to. A line has a gap where its
// function jumps, has a pole, or is NaN. The legend numbers the functions in order.
//
// The result is shown as a picture. Before that, it can be given a title, other
// axes or more data, as any gonum plot can:
//
//	p := display.Plot(-3, 3, math.Tanh, Grad(math.Tanh))
//	p.Title.Text = "tanh and its derivative"
//	p
func Plot(from, to float64, fs ...func(float64) float64) *plot.Plot {
	if width := to - from; !(width > 0) || math.IsInf(width, 0) {
		panic(fault.New("display.Plot: cannot draw from %v to %v", from, to).Advise("Give two finite numbers, the smaller first."))
	}
	p := newPlot()
	low, high := math.Inf(1), math.Inf(-1)
	var drawn plotter.XYs
	for i, f := range fs {
		if f == nil {
			panic(fault.New("display.Plot: function %d is nil", i+1))
		}
		c := sample(f, from, to)
		style := plotter.DefaultLineStyle
		style.Color, style.Width = lineColours[i%len(lineColours)], vg.Points(1.5)
		for _, piece := range c.pieces {
			p.Add(&plotter.Line{XYs: piece, LineStyle: style})
			drawn = append(drawn, piece...)
		}
		switch name := fmt.Sprint("f", i+1); {
		case len(c.pieces) == 0:
			p.Legend.Add(name+" (no finite value)", &plotter.Line{LineStyle: style})
		case len(fs) > 1:
			p.Legend.Add(name, &plotter.Line{LineStyle: style})
		}
		low, high = min(low, c.low), max(high, c.high)
	}
	p.X.Min, p.X.Max = from, to
	if low <= high {
		p.Y.Min, p.Y.Max = withRoom(low, high)
	}
	placeLegend(p, drawn)
	return p
}

// placeLegend chooses the corner that is farthest from the points.
func placeLegend(p *plot.Plot, points plotter.XYs) {
	best := -1.0
	for _, corner := range []plotter.XY{{X: 1, Y: 1}, {X: 0, Y: 1}, {X: 1, Y: 0}, {X: 0, Y: 0}} {
		nearest := 1.0
		for _, at := range points {
			nearest = min(nearest, max(math.Abs(p.X.Norm(at.X)-corner.X), math.Abs(p.Y.Norm(at.Y)-corner.Y)))
		}
		if nearest > best {
			best, p.Legend.Left, p.Legend.Top = nearest, corner.X == 0, corner.Y == 1
		}
	}
}

// withRoom keeps lines off the border, and does not magnify rounding errors.
func withRoom(low, high float64) (from, to float64) {
	room := high/20 - low/20
	if size := max(-low, high); room <= 1e-13*size {
		room = size / 20
	}
	return low - room, high + room
}

func newPlot() *plot.Plot {
	p := plot.New()
	for _, f := range []*font.Font{
		&p.Title.TextStyle.Font, &p.Legend.TextStyle.Font,
		&p.X.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Label.TextStyle.Font, &p.Y.Tick.Label.Font,
	} {
		f.Variant = "Sans"
	}
	p.Legend.Top, p.Legend.Padding = true, vg.Points(3)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xdd}, color.Gray{Y: 0xdd}
	p.Add(grid)
	return p
}
