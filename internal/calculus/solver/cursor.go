package solver

import (
	"slices"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/program/derive"
)

// A cursor gives a method the values and derivatives of a model. It remembers
// the last point, so that a function with effects is called once for each.
type cursor struct {
	*model
	start []float64
	x, y  []float64
	path  *path // nil where f fails, or cannot be traced
}

func (m *model) cursorAt(start []float64) *cursor {
	c := &cursor{model: m, start: start, x: slices.Clone(start)}
	if m.called {
		c.y = make([]float64, m.results)
		c.path = m.at(start, c.y)
		return c
	}
	if c.path, c.y = m.find(start, nil); c.path == nil {
		c.y = m.plain(start)
	}
	c.y = slices.Clone(c.y)
	return c
}

func (c *cursor) pathAt(x []float64) *path {
	if !slices.Equal(x, c.x) {
		copy(c.x, x)
		c.path = c.try(x, c.y)
	}
	return c.path
}

func (c *cursor) value(x, dst []float64) {
	c.pathAt(x)
	copy(dst, c.y)
}

// jacobian returns the product with the Jacobian at x, or in reverse with its transpose.
func (c *cursor) jacobian(mode derive.Mode, x []float64) linear.Operator {
	x = slices.Clone(x)
	rough := func(v, dst []float64) {
		apply := differences(c.value, x, c.start, firstStep)
		if mode == derive.Reverse {
			apply = transposed(apply)
		}
		apply(v, dst)
	}
	if p := c.pathAt(x); p != nil {
		return orElse(p.product(mode, x), rough)
	}
	return rough
}

// columns returns the Jacobian at x, a column after another, or nil if it must be had from products.
func (c *cursor) columns(x []float64) []float64 {
	if p := c.pathAt(x); p != nil {
		return p.columns(x)
	}
	return nil
}

// gradient writes that of f, or of half the sum of its squares.
func (c *cursor) gradient(squares bool, x, dst []float64) {
	if p := c.pathAt(x); p != nil && p.slope(squares).evaluate(x, dst) && linear.Finite(dst) {
		return
	}
	seed := []float64{1}
	if squares {
		seed = slices.Clone(c.y)
	}
	transposed(differences(c.value, x, c.start, firstStep))(seed, dst)
}

// expand returns that gradient, and the product with its Jacobian.
func (c *cursor) expand(squares bool, x []float64) ([]float64, linear.Operator) {
	p, gradient := c.pathAt(x), make([]float64, len(x))
	c.gradient(squares, x, gradient)
	hessian := differences(func(x, dst []float64) { c.gradient(squares, x, dst) }, x, c.start, secondStep)
	if p != nil {
		hessian = orElse(p.slope(squares).product(derive.Forward, x), hessian)
	}
	return gradient, hessian
}
