package solver

import (
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/calculus/method/minima"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Fitted is a least sum of squares.
type Fitted struct {
	X, Squares ir.Value
	// Inverse is that of JᵀJ, with zeros for the unknowns that their bounds fix.
	Inverse          ir.Value
	DegreesOfFreedom int
}

// Fit returns a local minimum of the sum of the squares of f. The names are those of the unknowns.
func Fit(f Function, start ir.Value, names func() []string, settings Settings) Fitted {
	m := pointModel("Fit", f)
	freedom, n := -1, start.Size()
	results := m.answer(settings.arguments(start), func(args [][]float64) []answer {
		c := m.finiteStart(args, "a residual is")
		varying := 0
		for i, lo := range args[argLo] {
			if lo != args[argHi][i] {
				varying++
			}
		}
		if m.results < varying {
			panic(fault.New("Fit: the data cannot fix %d parameters, since there are only %d residuals",
				varying, m.results).
				Advise("Return one residual for each measurement, and not the sum of their squares."))
		}
		fault.Unless(freedom < 0 || freedom == m.results-varying,
			"Fit: other parameters are fixed than when it was traced")
		freedom = m.results - varying

		fit := c.leastSquares(m.limits(args, settings), names)
		p := c.pathAt(fit.X)
		best := func(n *nearby) ir.Value { return stationary(p.slope(true), fit.X, args).near(n) }
		var inverse mat.Dense
		inverse.Mul(fit.Root, fit.Root.T())
		return []answer{
			{numbers: fit.X, near: best},
			{numbers: []float64{fit.Squares}, near: func(n *nearby) ir.Value {
				r := replay(p.program.Unchecked(), best(n), n.parameters)[0]
				return r.Mul(r).Sum(0).Reshape(1)
			}},
			{numbers: inverse.RawMatrix().Data, near: func(n *nearby) ir.Value {
				return inverseNear(p, fit.Root, best(n), n)
			}},
		}
	})
	return Fitted{results[0], results[1].Reshape(), results[2].Reshape(n, n), freedom}
}

func (c *cursor) leastSquares(limits minima.Limits, names func() []string) *minima.Fit {
	// A Jacobian that comes from differences, or from another solver, has fewer digits.
	resolution := 1e-13
	if c.path == nil || c.path.program.Has(ir.OpSolved) {
		resolution = 1e-8
	}
	fit, failure := minima.LeastSquares(minima.Residuals{
		Count: c.results, Value: c.value, Columns: c.columns, Resolution: resolution,
		Jacobian: func(x []float64) linear.Operator { return c.jacobian(derive.Forward, x) },
		Half: minima.Function{
			Value:  func(x []float64) float64 { c.pathAt(x); return floats.Dot(c.y, c.y) / 2 },
			Expand: func(x []float64) ([]float64, linear.Operator) { return c.expand(true, x) },
		},
	}, c.start, limits)
	if failure != nil {
		panic(fault.New("Fit: no best fit was found: %s at %s, where the sum of squares is %.9g",
			failure.Why, linear.Text(failure.X), 2*failure.Value).
			Advise("Plot the model over the data and start nearer to them, or keep the parameters in range with solve.Bounds."))
	}
	if fit.Root != nil {
		return fit
	}
	var tangled []string
	for _, i := range fit.Tangled[:min(len(fit.Tangled), 8)] {
		tangled = append(tangled, names()[i])
	}
	what := "the data cannot tell the value of " + tangled[0] + ": the residuals do not depend on it"
	if last := len(tangled) - 1; last > 0 {
		list := strings.Join(tangled[:last], ", ") + " and " + tangled[last]
		what = "the data cannot tell " + list + " apart: they can change together with no effect"
	}
	panic(fault.New("Fit: %s, at %s", what, linear.Text(fit.X)).
		Advise("Remove one parameter, or fix it with equal solve.Bounds. " +
			"If the model is sound, start nearer to the data."))
}

// inverseNear returns the inverse of JᵀJ at x. The root, which is right for the
// present numbers, makes it well conditioned.
func inverseNear(p *path, root *mat.Dense, x ir.Value, n *nearby) ir.Value {
	rows, columns := root.Dims()
	w := vector(root.RawMatrix().Data).Reshape(rows, columns)
	if !(linear.Largest(root.RawMatrix().Data) > 0) {
		return w.MatMul(w.T()).Reshape(rows * rows)
	}
	program := p.program.Unchecked()
	lengths := []int{program.Type(program.Outputs[0]).Size()}
	images := make([]ir.Value, columns)
	for k := range images {
		images[k] = products(program, derive.Forward, 1, []ir.Value{x, n.parameters}, w.T().Row(k), lengths)[0]
	}
	a := ir.Stack(images)
	return w.MatMul(ir.Solve("Fit", a.MatMul(a.T()), w.T())).Reshape(rows * rows)
}
