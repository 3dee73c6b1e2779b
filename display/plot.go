package display

import (
	"fmt"
	"math"
	"strings"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/show/chart"
	"github.com/nabla-go/nabla/tensor"
)

// Plot draws each function between from and to. A line has a gap where its
// function jumps, has a pole, or is NaN. The legend names the functions as the call does.
//
//	display.Plot(-3, 3, math.Tanh, Grad(math.Tanh)).Titled("tanh and its derivative")
func Plot(from, to float64, fs ...func(float64) float64) *Figure {
	f := newFigure()
	f.X.Min = from
	f.X.Max = to
	f.curves("display.Plot", from, to, fs)
	return f
}

// Lines draws a line through each series of ys, with a gap at each NaN or
// infinity. A series is a slice of numbers or a tensor, and a matrix is a series
// for each column. If xs is nil, the points are at 0, 1, 2 and so on.
//
//	display.Lines(nil, losses).LogY()
func Lines(xs any, ys ...any) *Figure { return newFigure().Lines(xs, ys...) }

// Scatter is [Lines] with a dot for each point, and no line.
func Scatter(xs any, ys ...any) *Figure { return newFigure().Scatter(xs, ys...) }

// Contour draws the level lines of a function of two numbers, over a box. Where f is NaN or infinite, it leaves a blank.
//
//	display.Contour(-2, 2, -1, 3, f).Field(Grad(f)).Path(visited)
func Contour(left, right, bottom, top float64, f func([]float64) float64) *Figure {
	requireInterval("display.Contour", left, right)
	requireInterval("display.Contour", bottom, top)
	fault.Unless(f != nil, "display.Contour: the function is nil")
	figure := newFigure()
	figure.chart.Contour(func(x, y float64) float64 { return trace.Number(f([]float64{x, y})) }, left, right, bottom, top)
	figure.height = f
	return figure
}

// Heatmap draws a matrix in colours, with its first row at the top. The matrix
// is a tensor, a slice of slices or a gonum matrix.
func Heatmap(matrix any) *Figure {
	data, shape := numbers("display.Heatmap", matrix)
	fault.Unless(len(shape) == 2 && len(data) > 0, "display.Heatmap: shape %v is not that of a matrix with elements", shape)
	f := newFigure()
	f.chart.Heatmap(data, shape[0], shape[1])
	return f
}

// Surface draws the graph of a function of two numbers over a box, in perspective. Where f is NaN or infinite, it has a hole.
//
//	display.Surface(-2, 2, -2, 2, func(p []float64) float64 { return p[0]*p[0] - p[1]*p[1] })
func Surface(left, right, bottom, top float64, f func([]float64) float64) *Figure {
	requireInterval("display.Surface", left, right)
	requireInterval("display.Surface", bottom, top)
	fault.Unless(f != nil, "display.Surface: the function is nil")
	height := func(x, y float64) float64 { return trace.Number(f([]float64{x, y})) }
	figure := figureOf(chart.Surface(height, left, right, bottom, top))
	figure.height = f
	return figure
}

// Histogram counts the elements of a slice or tensor in bins of a round width. The legend counts those that are not finite.
func Histogram(values any) *Figure {
	data, _ := numbers("display.Histogram", values)
	f := newFigure()
	f.chart.Histogram(argumentNames(0, 1, "values")[0], data)
	return f
}

// Grid draws figures as one figure, so many to a row.
//
//	display.Grid(2, display.Plot(-3, 3, f), display.Plot(-3, 3, Grad(f)))
func Grid(columns int, figures ...*Figure) *Figure {
	const maxFigures = 64
	fault.Unless(columns >= 1, "display.Grid: there cannot be %d columns", columns)
	fault.Unless(len(figures) >= 1 && len(figures) <= maxFigures,
		"display.Grid: there can be from 1 to %d figures, not %d", maxFigures, len(figures))
	charts := make([]*chart.Chart, len(figures))
	for i, figure := range figures {
		c := render.ChartOf(figure)
		fault.Unless(c != nil, "display.Grid: figure %d is nil", i+1)
		charts[i] = c.Copy()
	}
	return figureOf(chart.Grid(columns, charts))
}

// vector returns the elements of a number, a vector, or a matrix of one column or row.
func vector(op, name string, v any) []float64 {
	data, shape := numbers(op, v)
	isThin := len(shape) == 2 && (shape[0] == 1 || shape[1] == 1)
	fault.Unless(len(shape) <= 1 || isThin, "%s: %s has shape %v, and is not a vector", op, name, shape)
	return data
}

func requireInterval(op string, from, to float64) {
	if !(from < to) || max(math.Abs(from), math.Abs(to)) > 1e300 {
		panic(fault.New("%s: cannot draw from %v to %v", op, from, to).Advise("Give two finite numbers, the smaller first."))
	}
}

// numbers returns the elements and shape of whatever tensor.Of takes.
func numbers(op string, v any) (data []float64, shape []int) {
	var t tensor.Tensor
	if err := fault.Catch(func() { t = tensor.Of(v) }); err != nil {
		panic(fault.New("%s: %v", op, err).Advise("Give a slice of numbers, a tensor or a gonum matrix."))
	}
	if t.DType() == tensor.Complex128 || t.DType() == tensor.Complex64 {
		panic(fault.New("%s: the numbers are complex", op).Advise("Draw their tensor.Real, Imag or Abs."))
	}
	return ir.Handle(t).Value().Peek().Float64s(), t.Shape()
}

// argumentNames returns the text of the last arguments of the cell's call, where that is short, and else a numbered name.
func argumentNames(first, count int, prefix string) []string {
	const longest = 24
	written := naming.Source(host.Current().Site()).Arguments
	names := make([]string, count)
	for i := range names {
		if names[i] = fmt.Sprint(prefix, i+1); len(written) == first+count && len(written[first+i]) <= longest && !strings.Contains(written[first+i], "{") {
			names[i] = written[first+i]
		}
	}
	return names
}
