package display

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/show/chart"
)

// Curves adds functions, as [Plot] draws them.
//
//	display.Scatter(xs, ys).Curves(0, 10, model)
func (f *Figure) Curves(from, to float64, fs ...func(float64) float64) *Figure {
	return f.curves("Curves", from, to, fs)
}

func (f *Figure) curves(op string, from, to float64, fs []func(float64) float64) *Figure {
	requireInterval(op, from, to)
	for i, name := range argumentNames(2, len(fs), "f") {
		fault.Unless(fs[i] != nil, "%s: function %d is nil", op, i+1)
		f.axes(op).Function(name, func(x float64) float64 { return trace.Number(fs[i](x)) }, from, to, chart.Intervals)
		f.functions = append(f.functions, fs[i])
	}
	return f
}

// ErrorBars adds a dot at each point, on a bar that reaches its error above and below it.
// The errors are one for each point, or one number for all.
//
//	display.Plot(0, 10, model).ErrorBars(xs, ys, 0.2)
func (f *Figure) ErrorBars(xs, ys, errors any) *Figure {
	const op = "ErrorBars"
	heights := vector(op, "ys", ys)
	reaches := alongside(op, "errors", errors, len(heights))
	for i, e := range reaches {
		if e < 0 {
			panic(fault.New("%s: error %d is %v", op, i, e).Advise("An error is a distance, and is not negative."))
		}
	}
	f.axes(op).ErrorBars(argumentNames(0, 3, "y")[1], positions(op, xs, len(heights), "ys"), heights, reaches)
	return f
}

// Band shades what lies between lo and hi at each of xs, in the colour of the last series.
// Each of lo and hi has a number for each x, or is one number for all.
//
//	display.Lines(xs, mean).Band(xs, mean-spread, mean+spread)
func (f *Figure) Band(xs, lo, hi any) *Figure {
	const op = "Band"
	var at []float64
	if xs != nil {
		at = vector(op, "xs", xs)
	} else {
		at = positions(op, nil, max(len(vector(op, "lo", lo)), len(vector(op, "hi", hi))), "")
	}
	f.axes(op).Band(at, alongside(op, "lo", lo, len(at)), alongside(op, "hi", hi, len(at)))
	return f
}

// positions returns xs, or for nil 0, 1, 2 and so on.
func positions(op string, xs any, count int, other string) []float64 {
	if xs != nil {
		at := vector(op, "xs", xs)
		fault.Unless(len(at) == count, "%s: xs has %d points, but %s has %d", op, len(at), other, count)
		return at
	}
	at := make([]float64, count)
	for i := range at {
		at[i] = float64(i)
	}
	return at
}

// alongside returns a number for each of so many points.
func alongside(op, name string, v any, count int) []float64 {
	data := vector(op, name, v)
	if _, shape := numbers(op, v); len(shape) == 0 {
		return slices.Repeat(data, count)
	}
	fault.Unless(len(data) == count, "%s: there are %d points, but %s has %d", op, count, name, len(data))
	return data
}
