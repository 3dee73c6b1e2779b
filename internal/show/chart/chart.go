// Package chart makes gonum plots that need no further styling.
package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/show/picture"
)

// colours are Okabe and Ito's, which colour-blind readers can tell apart.
var colours = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
}

// A Chart is a plot that keeps its series, so that it can fit its axes and legend to them.
type Chart struct {
	*plot.Plot
	Series []*Series
	// bar is the colour bar of a backdrop, which also fixes the axes.
	bar *colourBar
	// scene fills a chart that has no axes.
	scene plot.Plotter

	width, height vg.Length
	// styled is false for a plot that the user made with gonum.
	styled bool
	// fromZero puts the foot of a linear vertical axis at 0.
	fromZero bool
	// fitted holds the ranges that Fit chose.
	fitted [2]extent
}

// New returns an empty chart.
func New() *Chart {
	p := plot.New()
	p.TextHandler = picture.NewLettering()
	for _, style := range []*text.Style{
		&p.Title.TextStyle, &p.Legend.TextStyle,
		&p.X.Label.TextStyle, &p.X.Tick.Label, &p.Y.Label.TextStyle, &p.Y.Tick.Label,
	} {
		style.Font.Variant = "Sans"
		style.Handler = p.TextHandler
	}
	p.Title.TextStyle.Font.Size = 13
	p.Title.Padding = 6
	p.Legend.Top = true
	p.Legend.Padding = 4
	p.Legend.TextStyle.Font.Size = 10
	p.Legend.ThumbnailWidth = 16
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Padding = 0
		axis.Label.Padding = 3
		axis.Color = color.Gray{Y: 0x66}
		axis.Tick.Marker = plot.TickerFunc(roundTicks)
		axis.Tick.Length = 4
		axis.Tick.Color = axis.Color
	}
	ruling := plotter.NewGrid()
	ruling.Vertical.Color = color.Gray{Y: 0xdd}
	ruling.Horizontal.Color = ruling.Vertical.Color
	c := Of(p)
	c.styled = true
	p.Add(ruling, margin{c})
	return c
}

// Function adds the graph of f, from so many intervals.
func (c *Chart) Function(name string, f func(float64) float64, from, to float64, intervals int) *Series {
	s := &Series{Name: name, Lines: true, resample: func(geometric bool) curve { return sample(f, from, to, intervals, geometric && from > 0) }, from: from, to: to}
	s.curve = s.resample(isLog(&c.X))
	return c.add(s)
}

// Data adds points, with a line through them, dots, or both. A point that is not finite leaves a gap.
func (c *Chart) Data(name string, xs, ys []float64, lines, dots bool) *Series {
	return c.add(&Series{Name: name, Lines: lines, Dots: dots, curve: through(pairs(xs, ys))})
}

func pairs(xs, ys []float64) plotter.XYs {
	points := make(plotter.XYs, len(xs))
	for i := range points {
		points[i] = plotter.XY{X: xs[i], Y: ys[i]}
	}
	return points
}

func through(points plotter.XYs) curve {
	return curve{pieces: []plotter.XYs{points}, low: math.Inf(-1), high: math.Inf(1)}
}

// last returns the latest series, or nil.
func (c *Chart) last() *Series {
	if len(c.Series) == 0 {
		return nil
	}
	return c.Series[len(c.Series)-1]
}

func (c *Chart) add(s *Series) *Series {
	taken := 0
	for _, earlier := range c.Series {
		if earlier.follows == nil {
			taken++
		}
	}
	if taken/len(colours)%2 == 1 {
		s.Dashes = []vg.Length{5, 3}
	}
	if c.bar != nil {
		taken++ // blue would not stand out
	}
	s.Color = colours[taken%len(colours)]
	if s.follows != nil {
		s.Color = s.follows.Color
	}
	s.Width = 1.5
	c.Series = append(c.Series, s)
	c.Add(s)
	c.Fit()
	return s
}

// Log makes an axis of c logarithmic. What is not positive becomes a gap.
func (c *Chart) Log(axis *plot.Axis) {
	axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(decadeTicks)
	// gonum makes room for a centred label at the mean of the ends, which squeezes a logarithmic axis.
	axis.Label.Position = draw.PosTop
	for _, s := range c.Series {
		if s.resample != nil && axis == &c.X {
			s.curve = s.resample(true)
		}
	}
	c.Fit()
}

// HasBackdrop reports whether c is a heatmap or has contours.
func (c *Chart) HasBackdrop() bool { return c.bar != nil }

func isLog(axis *plot.Axis) bool { return axis.Scale == plot.Normalizer(plot.LogScale{}) }

func shows(axis *plot.Axis, x float64) bool { return finite(x) && (x > 0 || !isLog(axis)) }

// An extent is the numbers from low to high. It is empty if low is the greater.
type extent struct{ low, high float64 }

var nothing = extent{math.Inf(1), math.Inf(-1)}

func (e extent) with(x float64) extent { return extent{min(e.low, x), max(e.high, x)} }

func (e extent) join(other extent) extent {
	return extent{min(e.low, other.low), max(e.high, other.high)}
}

func (e extent) isEmpty() bool { return !(e.low <= e.high) }

// Fit sets the axes to the series, and makes the legend.
func (c *Chart) Fit() {
	x := nothing
	y := nothing
	hasDots := false
	var blank []*Series
	for _, s := range c.Series {
		across, up := s.extents(c.Plot)
		if across.isEmpty() {
			blank = append(blank, s)
		}
		if s.resample != nil && shows(&c.X, s.from) {
			across = across.with(s.from).with(s.to)
		}
		x = x.join(across)
		y = y.join(up)
		_, isTangent := s.mark.(tangent)
		hasDots = hasDots || s.Dots && !isTangent
	}
	if c.bar == nil {
		setRange(&c.X, x, hasDots || c.fromZero)
		setRange(&c.Y, y, true)
		if c.fromZero && !isLog(&c.Y) && y.low >= 0 {
			c.Y.Min = 0
		}
		c.fitted = [2]extent{}
		if !y.isEmpty() {
			c.fitted = [2]extent{rangeOf(&c.X), rangeOf(&c.Y)}
		}
	}
	c.makeLegend(blank)
}

// setRange can leave room, which keeps lines off the border. It does not magnify rounding errors.
func setRange(axis *plot.Axis, e extent, roomy bool) {
	if e.isEmpty() {
		e = extent{1, 10}
	}
	if isLog(axis) {
		e = extent{math.Log(e.low), math.Log(e.high)}
	}
	room := e.high/25 - e.low/25
	if size := max(-e.low, e.high); room <= 1e-14*size || room < 1e-300 {
		if room = size / 20; room < 1e-300 {
			room = 1
		}
	} else if !roomy {
		room = 0
	}
	if axis.Min, axis.Max = e.low-room, e.high+room; isLog(axis) {
		axis.Min, axis.Max = max(math.Exp(axis.Min), math.SmallestNonzeroFloat64), min(math.Exp(axis.Max), 1e305)
	}
}

// Rule draws a dashed vertical line.
func (c *Chart) Rule(x float64) { c.Add(rule(x)) }

type rule float64

func (r rule) Plot(c draw.Canvas, p *plot.Plot) {
	x := c.X(p.X.Norm(float64(r)))
	c.StrokeLine2(draw.LineStyle{Color: color.Gray{Y: 0x55}, Width: 1, Dashes: []vg.Length{4, 3}}, x, c.Min.Y, x, c.Max.Y)
}
