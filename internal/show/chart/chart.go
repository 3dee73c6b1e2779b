// Package chart makes gonum plots that need no further styling.
package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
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
}

// New returns an empty chart.
func New() *Chart {
	p := plot.New()
	for _, f := range []*font.Font{
		&p.Title.TextStyle.Font, &p.Legend.TextStyle.Font,
		&p.X.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Label.TextStyle.Font, &p.Y.Tick.Label.Font,
	} {
		f.Variant = "Sans"
	}
	p.Title.TextStyle.Font.Size, p.Title.Padding = 13, 6
	p.Legend.Top, p.Legend.Padding, p.Legend.TextStyle.Font.Size, p.Legend.ThumbnailWidth = true, 4, 10, 16
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Tick.Marker, axis.Padding, axis.Tick.Length, axis.Label.Padding = plot.TickerFunc(roundTicks), 0, 4, 3
		axis.Color, axis.Tick.Color = color.Gray{Y: 0x66}, color.Gray{Y: 0x66}
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xdd}, color.Gray{Y: 0xdd}
	c := &Chart{Plot: p}
	p.Add(grid, margin{c})
	return c
}

// A margin keeps the data clear of the legend and the colour bar, which stand to its right.
type margin struct{ *Chart }

func (margin) Plot(draw.Canvas, *plot.Plot) {}

func (m margin) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	var width vg.Length
	if legend := p.Legend.Rectangle(draw.Canvas{}).Size(); legend.Y > 0 && !p.Legend.Left {
		width = min(legend.X+10, 170)
	}
	if m.bar != nil {
		width += barRoom
	}
	return []plot.GlyphBox{{X: 1, Y: 0.5, Rectangle: vg.Rectangle{Max: vg.Point{X: width}}}}
}

// Function adds the graph of f, from so many intervals.
func (c *Chart) Function(name string, f func(float64) float64, from, to float64, intervals int) *Series {
	s := &Series{Name: name, Lines: true, resample: func(geometric bool) curve { return sample(f, from, to, intervals, geometric && from > 0) }, from: from, to: to}
	s.curve = s.resample(isLog(&c.X))
	return c.add(s)
}

// Data adds points, with a line through them, dots, or both. A point that is not finite leaves a gap.
func (c *Chart) Data(name string, xs, ys []float64, lines, dots bool) *Series {
	s := &Series{Name: name, Lines: lines, Dots: dots, curve: curve{low: math.Inf(-1), high: math.Inf(1)}}
	points := make(plotter.XYs, len(xs))
	for i := range points {
		points[i] = plotter.XY{X: xs[i], Y: ys[i]}
	}
	s.pieces = []plotter.XYs{points}
	return c.add(s)
}

func (c *Chart) add(s *Series) *Series {
	s.Color, s.Width = colours[len(c.Series)%len(colours)], 1.5
	if c.bar != nil {
		s.Color = colours[(len(c.Series)+1)%len(colours)] // blue would not stand out
	}
	if len(c.Series)/len(colours)%2 == 1 {
		s.Dashes = []vg.Length{5, 3}
	}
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

// Fit sets the axes to the series, and makes the legend.
func (c *Chart) Fit() {
	x, y, functionsOnly := nothing, nothing, true
	var blank []*Series
	for _, s := range c.Series {
		shown := false
		for _, piece := range s.pieces {
			for _, at := range piece {
				if shows(&c.X, at.X) && shows(&c.Y, at.Y) {
					if shown, x = true, x.with(at.X); !isLog(&c.Y) {
						at.Y = min(max(at.Y, s.low), s.high)
					}
					y = y.with(at.Y)
				}
			}
		}
		if s.resample != nil && shows(&c.X, s.from) {
			x = x.with(s.from).with(s.to)
		}
		if functionsOnly = functionsOnly && !s.Dots; !shown {
			blank = append(blank, s)
		}
	}
	if c.bar == nil {
		setRange(&c.X, x, !functionsOnly)
		setRange(&c.Y, y, true)
	}
	c.makeLegend(blank)
}

func (c *Chart) makeLegend(blank []*Series) {
	old := c.Legend
	c.Legend = plot.Legend{
		TextStyle: old.TextStyle, Padding: old.Padding, Top: old.Top, Left: old.Left,
		XOffs: old.XOffs, YOffs: old.YOffs, YPosition: old.YPosition, ThumbnailWidth: old.ThumbnailWidth,
	}
	for _, s := range c.Series {
		if slices.Contains(blank, s) {
			c.Legend.Add(s.Name+" (nothing to draw)", s)
		} else if s.Name != "" && (s.Chosen || len(c.Series) > 1) {
			c.Legend.Add(s.Name, s)
		}
	}
}

// setRange can leave room, which keeps lines off the border. It does not magnify rounding errors.
func setRange(axis *plot.Axis, e extent, roomy bool) {
	if !(e.low <= e.high) {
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
