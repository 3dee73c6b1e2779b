package chart

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	canvas "gonum.org/v1/plot/vg/draw"
)

// A backdrop is a picture that spans a box of the plane.
type backdrop struct {
	picture                  image.Image
	left, right, bottom, top float64
}

// Plot draws the part that the axes show, with sharp pixels.
func (b backdrop) Plot(c canvas.Canvas, p *plot.Plot) {
	size := c.Size()
	pixels := image.NewRGBA(image.Rect(0, 0, max(1, int(2*size.X)), max(1, int(2*size.Y))))
	x := func(x float64) int { return int(math.Round(near(p.X.Norm(x)) * float64(pixels.Rect.Dx()))) }
	y := func(y float64) int { return int(math.Round((1 - near(p.Y.Norm(y))) * float64(pixels.Rect.Dy()))) }
	draw.NearestNeighbor.Scale(pixels, image.Rect(x(b.left), y(b.top), x(b.right), y(b.bottom)), b.picture, b.picture.Bounds(), draw.Src, nil)
	c.DrawImage(c.Rectangle, pixels)
}

// barRoom is the width of a colour bar with its labels.
const barRoom = 58

// A colourBar has ticks from 0 at its foot to 1 at its top.
type colourBar struct {
	picture image.Image
	ticks   []plot.Tick
}

func (b *colourBar) Plot(c canvas.Canvas, p *plot.Plot) {
	box := vg.Rectangle{Min: vg.Point{X: c.Max.X + 8, Y: c.Min.Y}, Max: vg.Point{X: c.Max.X + 18, Y: c.Max.Y}}
	pixels := image.NewRGBA(image.Rect(0, 0, 20, max(1, int(2*c.Size().Y))))
	draw.NearestNeighbor.Scale(pixels, pixels.Rect, b.picture, b.picture.Bounds(), draw.Src, nil)
	c.DrawImage(box, pixels)
	c.SetLineStyle(canvas.LineStyle{Color: color.Gray{Y: 0x66}, Width: 0.5})
	c.Stroke(box.Path())
	style := p.Y.Tick.Label
	style.XAlign, style.YAlign = canvas.XLeft, canvas.YCenter
	for _, tick := range b.ticks {
		c.FillText(style, vg.Point{X: box.Max.X + 3, Y: c.Y(tick.Value)}, tick.Label)
	}
}

func (c *Chart) setBackdrop(b backdrop, bar *colourBar) {
	c.bar = bar
	c.Add(b, bar)
	c.X.Min, c.X.Max, c.Y.Min, c.Y.Max = b.left, b.right, min(b.bottom, b.top), max(b.bottom, b.top)
}

// Heatmap fills c with a matrix, whose first row is at the top.
func (c *Chart) Heatmap(data []float64, rows, columns int) {
	const side = 300
	stats := NoStats()
	m := Pool(&stats, data, rows, columns, side)
	scale := ScaleOf(m)
	bar := &colourBar{picture: scale.Bar(), ticks: []plot.Tick{{Value: 0.5, Label: label(scale.Low, 4)}}}
	if scale.Low < scale.High {
		bar.ticks = roundTicks(scale.Low, scale.High)
		for i, tick := range bar.ticks {
			bar.ticks[i].Value = (tick.Value/2 - scale.Low/2) / (scale.High/2 - scale.Low/2)
		}
	}
	c.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	c.X.Tick.Marker, c.Y.Tick.Marker = plot.TickerFunc(wholeTicks), plot.TickerFunc(wholeTicks)
	c.setBackdrop(backdrop{m.Image(scale, max(1, side/m.Columns), max(1, side/m.Rows)), -0.5, float64(columns) - 0.5, float64(rows) - 0.5, -0.5}, bar)
	if stats.NaNs > 0 {
		c.Legend.Add("NaN", patch{NaNColour})
	}
	if stats.Infs > 0 {
		c.Legend.Add("Inf", patch{InfColour})
	}
}

// A patch is a colour in the legend.
type patch struct{ color.Color }

func (p patch) Thumbnail(c *canvas.Canvas) {
	c.SetColor(p.Color)
	c.Fill(c.Path())
}
