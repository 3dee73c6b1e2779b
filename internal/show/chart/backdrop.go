package chart

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	canvas "gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/show/picture"
)

// A backdrop is a picture that spans a box of the plane.
type backdrop struct {
	picture                  image.Image
	left, right, bottom, top float64
}

// Plot draws the part that the axes show, with sharp pixels.
func (b backdrop) Plot(c canvas.Canvas, p *plot.Plot) {
	span := c.Size()
	size := image.Rect(0, 0, max(1, int(2*span.X)), max(1, int(2*span.Y)))
	x := func(x float64) int { return int(math.Round(near(p.X.Norm(x)) * float64(size.Dx()))) }
	y := func(y float64) int { return int(math.Round((1 - near(p.Y.Norm(y))) * float64(size.Dy()))) }
	stretch(c, c.Rectangle, size, image.Rect(x(b.left), y(b.top), x(b.right), y(b.bottom)), b.picture)
}

// stretch fills a box with an image of some size, part of which m covers.
func stretch(c canvas.Canvas, box vg.Rectangle, size, part image.Rectangle, m image.Image) {
	picture.DrawLater(c, box, func() image.Image {
		pixels := image.NewRGBA(size)
		draw.NearestNeighbor.Scale(pixels, part, picture.Copy(m), m.Bounds(), draw.Src, nil)
		return pixels
	})
}

// A colourBar has ticks from 0 at its foot to 1 at its top.
type colourBar struct {
	picture image.Image
	ticks   []plot.Tick
}

// width is that of the bar with its labels.
func (b *colourBar) width(p *plot.Plot) vg.Length {
	var widest vg.Length
	for _, tick := range b.ticks {
		widest = max(widest, p.Y.Tick.Label.Width(tick.Label))
	}
	// Room for four digits keeps the frames of an animation in one place.
	return 24 + max(widest, 28)
}

func (b *colourBar) Plot(c canvas.Canvas, p *plot.Plot) {
	box := vg.Rectangle{Min: vg.Point{X: c.Max.X + 8, Y: c.Min.Y}, Max: vg.Point{X: c.Max.X + 18, Y: c.Max.Y}}
	size := image.Rect(0, 0, 20, max(1, int(2*c.Size().Y)))
	stretch(c, box, size, size, b.picture)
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
	bar := &colourBar{picture: scale.Bar(), ticks: scale.ticks()}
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

// ticks go from 0 at the foot of the scale to 1 at its top.
func (s Scale) ticks() []plot.Tick {
	if s.High/2-s.Low/2 <= max(1e-13*max(-s.Low, s.High), 1e-300) {
		ends := s.ends() // round numbers so close together would have one label
		return []plot.Tick{{Value: 1, Label: ends[0]}, {Value: 0.5, Label: ends[1]}, {Value: 0, Label: ends[2]}}
	}
	ticks := roundTicks(s.Low, s.High)
	for i, tick := range ticks {
		ticks[i].Value = extent{s.Low, s.High}.share(tick.Value)
	}
	return ticks
}

// A patch is a colour in the legend.
type patch struct{ color.Color }

func (p patch) Thumbnail(c *canvas.Canvas) {
	c.SetColor(p.Color)
	c.Fill(c.Path())
}
