package display

import (
	"fmt"
	"math"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// Tangent adds a dot at (x, y), and what touches the figure's function there, by its exact derivative.
// On a [Surface] that is the tangent plane, and on a [Contour] the tangent of the level line.
// Among curves, it is the tangent at x of the one that passes nearest to y.
//
//	display.Plot(0, 3, math.Sin).Tangent(1, math.Sin(1))
func (f *Figure) Tangent(x, y float64) *Figure {
	x = trace.Number(x)
	y = trace.Number(y)
	switch {
	case f.height != nil:
		f.touchHeight(x, y)
	case len(f.functions) > 0:
		f.touchCurve(x, y)
	default:
		panic(fault.New("Tangent: the figure has no function").Advise("Draw one with Plot, Curves, Contour or Surface."))
	}
	return f
}

func (f *Figure) touchCurve(x, y float64) {
	nearest := f.functions[0]
	least := math.Inf(1)
	for _, curve := range f.functions {
		if distance := math.Abs(trace.Number(curve(x)) - y); distance < least {
			nearest = curve
			least = distance
		}
	}
	value, slope := autodiff.ValueAndGrad(nearest)(x)
	fault.Unless(isFinite(value) && !math.IsNaN(slope), "Tangent: at %v the function is %v, and its slope is %v", x, value, slope)
	name := fmt.Sprintf("slope %.4g at %.4g", slope, x)
	if math.IsInf(slope, 0) {
		f.chart.Tangent(name, x, value, 0, 1)
	} else {
		f.chart.Tangent(name, x, value, 1, slope)
	}
}

func (f *Figure) touchHeight(x, y float64) {
	value, gradient := autodiff.ValueAndGrad(f.height)([]float64{x, y})
	fault.Unless(isFinite(value) && isFinite(gradient[0]) && isFinite(gradient[1]),
		"Tangent: at (%v, %v) the function is %v, and its gradient is %v", x, y, value, gradient)
	if f.chart.IsScene() {
		f.chart.TangentPlane(x, y, value, gradient[0], gradient[1])
		return
	}
	fault.Unless(gradient[0] != 0 || gradient[1] != 0, "Tangent: at (%v, %v) the gradient is 0, so no level line has a direction", x, y)
	f.chart.Tangent("tangent", x, y, -gradient[1], gradient[0])
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
