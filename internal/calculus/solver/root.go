package solver

import (
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/calculus/method/roots"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Root returns an x at which f is 0.
func Root(f Function, guess ir.Value, settings Settings) ir.Value {
	m := pointModel("Root", f)
	return m.answer(settings.arguments(guess), func(args [][]float64) []answer {
		c := m.cursorAt(m.startWithin(args))
		problem := roots.Problem{
			F: c.value, Columns: c.columns,
			Jacobian: func(x []float64) (apply, transposed linear.Operator) {
				return c.jacobian(derive.Forward, x), c.jacobian(derive.Reverse, x)
			},
			Lo: args[argLo], Hi: args[argHi], Tolerance: settings.Tolerance, Progress: m.report,
		}
		x := problem.Solve(c.start)
		p := c.pathAt(x)
		return []answer{{numbers: x, near: func(n *nearby) ir.Value {
			return equation{form: &p.form, x: x, matrix: "Jacobian"}.near(n)
		}}}
	})[0]
}
