package solver

import (
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/calculus/method/minima"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Minimize returns a local minimum of f, which has one result.
func Minimize(f Function, start ir.Value, settings Settings) ir.Value {
	m := pointModel("Minimize", f)
	return m.answer(settings.arguments(start), func(args [][]float64) []answer {
		c := m.finiteStart(args, "f is")
		x, failure := minima.Minimize(minima.Function{
			Value:  func(x []float64) float64 { c.pathAt(x); return c.y[0] },
			Expand: func(x []float64) ([]float64, linear.Operator) { return c.expand(false, x) },
		}, c.start, m.limits(args, settings))
		if failure != nil {
			panic(fault.New("Minimize: no minimum was found: %s at x = %s, where f is %.9g",
				failure.Why, linear.Text(failure.X), failure.Value).
				Advise("f may have no minimum, or a kink, noise or the edge of its domain there. " +
					"Try solve.Bounds, another start, or a smooth f."))
		}
		p := c.pathAt(x)
		return []answer{{numbers: x, near: func(n *nearby) ir.Value { return stationary(p.slope(false), x, args).near(n) }}}
	})[0]
}

// finiteStart returns a cursor at the start. The subject names f in an error.
func (m *model) finiteStart(args [][]float64, subject string) *cursor {
	c := m.cursorAt(m.startWithin(args))
	for i, y := range c.y {
		if !linear.Finite(c.y[i : i+1]) {
			panic(fault.New("%s: %s %v at the start, %s", m.op, subject, y, linear.Text(c.start)).
				Advise("Start where the function has a finite value, and look for NaN in the data."))
		}
	}
	return c
}

func (s *session) limits(args [][]float64, settings Settings) minima.Limits {
	return minima.Limits{Lo: args[argLo], Hi: args[argHi], Tolerance: settings.Tolerance, Progress: s.report}
}
