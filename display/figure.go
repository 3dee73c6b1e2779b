package display

import (
	"fmt"

	"gonum.org/v1/plot"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/show/chart"
)

// maxSeries is how many series one call can draw.
const maxSeries = 100

// A Figure is a gonum plot, with methods that change it and return it. All else
// about it is styled as any gonum plot is. Its own methods set the axes' ranges
// and the legend afresh, so call those first.
//
//	p := display.Plot(0, 5, math.Exp).LogY()
//	p.Y.Max = 100
//	p
type Figure struct {
	*plot.Plot
	chart *chart.Chart // render.ChartOf looks for it here
	// functions are those of its curves, and height that of its contours or surface.
	functions []func(float64) float64
	height    func([]float64) float64
}

func newFigure() *Figure { return figureOf(chart.New()) }

func figureOf(c *chart.Chart) *Figure {
	return &Figure{Plot: c.Plot, chart: c}
}

// axes returns the chart, for an operation that needs it to have a pair of axes.
func (f *Figure) axes(op string) *chart.Chart {
	if f.chart.IsScene() {
		panic(fault.New("%s: a grid or a surface has no plane axes", op).
			Advise("Change the figures of a grid before it is made. Contour draws a surface on a plane."))
	}
	return f.chart
}

// Titled sets the title.
func (f *Figure) Titled(title string) *Figure {
	f.Title.Text = title
	return f
}

// Labeled names the axes.
func (f *Figure) Labeled(x, y string) *Figure {
	f.X.Label.Text, f.Y.Label.Text = x, y
	return f
}

// Named names the series in the legend, in the order in which they were added. One named "" is left out.
func (f *Figure) Named(names ...string) *Figure {
	f.axes("Named")
	fault.Unless(len(names) <= len(f.chart.Series), "Named: there are %d names for %d series", len(names), len(f.chart.Series))
	for i, name := range names {
		f.chart.Series[i].Name, f.chart.Series[i].Chosen = name, true
	}
	f.chart.Fit()
	return f
}

// LogX makes the horizontal axis logarithmic. A point that is not positive there leaves a gap.
func (f *Figure) LogX() *Figure { return f.log("LogX", &f.X) }

// LogY is [Figure.LogX] for the vertical axis.
func (f *Figure) LogY() *Figure { return f.log("LogY", &f.Y) }

func (f *Figure) log(op string, axis *plot.Axis) *Figure {
	if f.axes(op).HasBackdrop() {
		panic(fault.New("%s: contours and heatmaps have linear axes", op).Advise("Take the logarithm in the function, or of the data."))
	}
	f.chart.Log(axis)
	return f
}

// Lines adds series, as the function [Lines] draws them.
func (f *Figure) Lines(xs any, ys ...any) *Figure { return f.data("Lines", xs, ys, true) }

// Scatter adds series, as the function [Scatter] draws them.
func (f *Figure) Scatter(xs any, ys ...any) *Figure { return f.data("Scatter", xs, ys, false) }

func (f *Figure) data(op string, xs any, ys []any, lines bool) *Figure {
	if len(ys) == 0 {
		panic(fault.New("%s: there is no series to draw", op).Advise("For one series against its indices, write %s(nil, ys).", op))
	}
	for i, name := range argumentNames(1, len(ys), "y") {
		data, shape := numbers(op, ys[i])
		fault.Unless(len(shape) == 1 || len(shape) == 2 && shape[1] <= maxSeries,
			"%s: series %d has shape %v, and is neither a vector nor a matrix of up to %d columns", op, i+1, shape, maxSeries)
		at := positions(op, xs, shape[0], fmt.Sprint("series ", i+1))
		if len(shape) == 1 || shape[1] == 1 {
			f.axes(op).Data(name, at, data, lines, !lines)
			continue
		}
		for j := range shape[1] {
			f.axes(op).Data(fmt.Sprintf("%s[:, %d]", name, j), at, column(data, j, shape[1]), lines, !lines)
		}
	}
	return f
}

func column(matrix []float64, j, columns int) (elements []float64) {
	for ; j < len(matrix); j += columns {
		elements = append(elements, matrix[j])
	}
	return elements
}

// Path adds a line with a dot at each of its points, such as those that a descent
// visited. The points are the rows of a matrix with two columns, or a slice of pairs.
func (f *Figure) Path(points any) *Figure {
	data, shape := numbers("Path", points)
	fault.Unless(len(shape) == 2 && shape[1] == 2, "Path: the points have shape %v, and are not pairs", shape)
	f.axes("Path").Data(argumentNames(0, 1, "path")[0], column(data, 0, 2), column(data, 1, 2), true, true)
	return f
}

// Field adds arrows for a function from a point to a vector, such as a gradient,
// over what the axes show. Their lengths go as the square root of the vectors'.
func (f *Figure) Field(arrow func([]float64) []float64) *Figure {
	fault.Unless(arrow != nil, "Field: the function is nil")
	f.axes("Field").Field(func(x, y float64) (dx, dy float64) {
		v := arrow([]float64{x, y})
		fault.Unless(len(v) == 2, "Field: the function gives %d numbers, not 2", len(v))
		return trace.Number(v[0]), trace.Number(v[1])
	})
	return f
}
