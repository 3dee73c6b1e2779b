package chart

import (
	"fmt"
	"image/color"
	"reflect"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/show/picture"
)

const (
	usualWidth  = 6 * vg.Inch
	usualHeight = 3.75 * vg.Inch
	border      = 8
	legendGap   = 8
	// legendShare is the most of a plot's width that a legend beside it may take. A wider one goes below.
	legendShare = 0.27
	maxEntries  = 14
	longestName = 72
)

// Of returns a chart that draws any gonum plot as it is.
func Of(p *plot.Plot) *Chart { return &Chart{Plot: p, width: usualWidth, height: usualHeight} }

// Picture records c as it is now.
func (c *Chart) Picture() *picture.Picture {
	return picture.Record(c.width, c.height+c.roomBelow(c.width), func(page draw.Canvas) {
		if c.BackgroundColor != nil {
			page.SetColor(c.BackgroundColor)
			page.Fill(page.Path())
		}
		c.draw(page)
	})
}

// Describe is what a console shows of c.
func (c *Chart) Describe() string {
	title := ""
	if c.Title.Text != "" {
		title = fmt.Sprintf(" %q", c.Title.Text)
	}
	if g, isGrid := c.scene.(*grid); isGrid {
		return fmt.Sprintf("grid%s of %d plots", title, len(g.charts))
	}
	return fmt.Sprintf("plot%s: x from %.4g to %.4g, y from %.4g to %.4g", title, c.X.Min, c.X.Max, c.Y.Min, c.Y.Max)
}

// legendSize is 0 if there is no legend, or if the user has placed it, in which case gonum draws it.
func (c *Chart) legendSize() vg.Point {
	l := &c.Legend
	if !c.styled || l.Left || !l.Top || l.XOffs != 0 || l.YOffs != 0 {
		return vg.Point{}
	}
	return l.Rectangle(draw.Canvas{}).Size()
}

// roomBelow is the height that the legend takes under a plot of some width.
func (c *Chart) roomBelow(width vg.Length) vg.Length {
	if size := c.legendSize(); size.X > legendShare*width {
		return size.Y + legendGap
	}
	return 0
}

// draw keeps the legend outside the axes. Each swatch stands before its name,
// so that the name cannot run into it in a browser whose font is wider.
func (c *Chart) draw(page draw.Canvas) {
	below := c.roomBelow(page.Size().X)
	page = draw.Crop(page, border, -border, border, -border)
	p := *c.Plot
	if c.scene != nil {
		p.X.Label.Text = ""
		p.Y.Label.Text = ""
	}
	size := c.legendSize()
	if size.Y == 0 {
		p.Draw(page)
		return
	}
	legend := p.Legend
	legend.Left = true
	p.Legend = emptied(p.Legend)
	strip := page
	if below > 0 {
		page.Min.Y += below
		strip.Max.Y = page.Min.Y - legendGap/2
		strip.Min.X = max(page.Min.X, min(p.DataCanvas(page).Min.X, page.Max.X-size.X))
	} else {
		page.Max.X -= size.X + legendGap
		strip.Min.X = page.Max.X + legendGap
		strip.Max.Y = p.DataCanvas(page).Max.Y
	}
	p.Draw(page)
	legend.Draw(strip)
}

func emptied(l plot.Legend) plot.Legend {
	return plot.Legend{
		TextStyle: l.TextStyle, Padding: l.Padding, Top: l.Top, Left: l.Left,
		XOffs: l.XOffs, YOffs: l.YOffs, YPosition: l.YPosition, ThumbnailWidth: l.ThumbnailWidth,
	}
}

// makeLegend leaves out a lone series, unless the user named it or it is blank.
func (c *Chart) makeLegend(blank []*Series) {
	c.Legend = emptied(c.Legend)
	named := slices.DeleteFunc(slices.Clone(c.Series), func(s *Series) bool {
		return s.Name == "" && !slices.Contains(blank, s)
	})
	for i, s := range named {
		name := naming.Clip(s.Name, longestName)
		switch {
		case i == maxEntries-1 && len(named) > maxEntries:
			c.Legend.Add(fmt.Sprintf("and %d more", len(named)-i))
			return
		case slices.Contains(blank, s):
			c.Legend.Add(name+" (nothing to draw)", s)
		case s.Chosen || len(named) > 1:
			c.Legend.Add(name, s)
		}
	}
}

// A margin keeps the data clear of the colour bar, and of a legend that gonum draws. Both stand to its right.
type margin struct{ *Chart }

func (margin) Plot(draw.Canvas, *plot.Plot) {}

func (m margin) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	var width vg.Length
	if legend := p.Legend.Rectangle(draw.Canvas{}).Size(); legend.Y > 0 && !p.Legend.Left {
		width = min(legend.X+10, 170)
	}
	if m.bar != nil {
		width += m.bar.width(p)
	}
	return []plot.GlyphBox{{X: 1, Y: 0.5, Rectangle: vg.Rectangle{Max: vg.Point{X: width}}}}
}

// newScene returns a chart that has no axes of its own, and that one plotter fills.
func newScene(scene plot.Plotter) *Chart {
	c := New()
	c.scene = scene
	c.HideAxes()
	c.X.Color = color.Transparent
	c.Y.Color = color.Transparent
	c.Add(scene)
	return c
}

// IsScene reports whether c is a grid or a surface, to which no series can be added.
func (c *Chart) IsScene() bool { return c.scene != nil }

// IsSteady reports whether c draws the same whenever it is drawn, which a plotter of the user's may not.
func (c *Chart) IsSteady() bool {
	ours := reflect.TypeFor[Chart]().PkgPath()
	for _, added := range reflect.ValueOf(c.Plot).Elem().FieldByName("plotters").Seq2() {
		kind := reflect.Indirect(added.Elem()).Type()
		if kind.PkgPath() != ours && kind != reflect.TypeFor[plotter.Grid]() {
			return false
		}
	}
	return !c.IsScene()
}

// Copy returns c as it is now. Series and titles that come later do not show in it.
func (c *Chart) Copy() *Chart {
	still := *c
	p := *c.Plot
	still.Plot = &p
	return &still
}

// A grid is charts in rows.
type grid struct {
	charts     []*Chart
	columns    int
	rowHeights []vg.Length
}

// Grid returns one chart of several, so many to a row.
func Grid(columns int, charts []*Chart) *Chart {
	const pageWidth, leastWidth = 8.75 * vg.Inch, 2 * vg.Inch
	g := &grid{charts: charts, columns: min(columns, len(charts))}
	cellWidth := min(usualWidth, max(leastWidth, pageWidth/vg.Length(g.columns)))
	c := newScene(g)
	c.width = cellWidth * vg.Length(g.columns)
	c.height = 2 * border
	for row := range slices.Chunk(charts, g.columns) {
		var height vg.Length
		for _, cell := range row {
			inProportion := cell.height * cellWidth / cell.width
			height = max(height, inProportion+0.4*vg.Inch+cell.roomBelow(cellWidth))
		}
		g.rowHeights = append(g.rowHeights, height)
		c.height += height
	}
	return c
}

func (g *grid) Plot(page draw.Canvas, _ *plot.Plot) {
	var wanted vg.Length
	for _, height := range g.rowHeights {
		wanted += height
	}
	width := page.Size().X / vg.Length(g.columns)
	top := page.Max.Y
	for i, height := range g.rowHeights {
		height *= page.Size().Y / wanted
		for j, c := range g.charts[i*g.columns : min((i+1)*g.columns, len(g.charts))] {
			cell := page
			cell.Min = vg.Point{X: page.Min.X + vg.Length(j)*width, Y: top - height}
			cell.Max = vg.Point{X: cell.Min.X + width, Y: top}
			c.draw(cell)
		}
		top -= height
	}
}

// ShareAxes widens each axis to hold all the charts, as the frames of an animation need.
// It leaves alone an axis whose range the user set.
func ShareAxes(charts []*Chart) {
	for axis := range 2 {
		all := map[bool]extent{false: nothing, true: nothing} // by whether the axis is logarithmic
		for _, c := range charts {
			if a := c.fittedAxis(axis); a != nil {
				all[isLog(a)] = all[isLog(a)].with(a.Min).with(a.Max)
			}
		}
		for _, c := range charts {
			if a := c.fittedAxis(axis); a != nil {
				a.Min = all[isLog(a)].low
				a.Max = all[isLog(a)].high
			}
		}
	}
}

func rangeOf(axis *plot.Axis) extent { return extent{axis.Min, axis.Max} }

// fittedAxis returns axis 0 or 1 if its range is still the one that Fit chose for some data.
func (c *Chart) fittedAxis(i int) *plot.Axis {
	axis := [2]*plot.Axis{&c.X, &c.Y}[i]
	if rangeOf(axis) != c.fitted[i] {
		return nil
	}
	return axis
}
