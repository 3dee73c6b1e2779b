package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Settings are what every solver is told.
type Settings struct {
	Tolerance float64
	// Lo and Hi are the bounds of the solvers that take them, as vectors.
	Lo, Hi ir.Value
}

// The arguments of Root, Minimize and Fit.
const argStart, argLo, argHi = 0, 1, 2

func (s Settings) arguments(start ir.Value) []ir.Value {
	return []ir.Value{start.StopGrad(), s.Lo, s.Hi}
}

// startWithin returns the start, moved inside the bounds.
func (s *session) startWithin(args [][]float64) []float64 {
	start := slices.Clone(args[argStart])
	if !linear.Finite(start) {
		panic(fault.New("%s: the start, %s, is not finite", s.op, linear.Text(start)))
	}
	for i, x := range start {
		lo, hi := args[argLo][i], args[argHi][i]
		if !(lo <= hi) || math.IsInf(lo, 1) || math.IsInf(hi, -1) {
			panic(fault.New("%s: the bounds of unknown %d, %v and %v, leave it no value", s.op, i, lo, hi).
				Advise("Give the lower bound first."))
		}
		start[i] = min(max(x, lo), hi)
	}
	return start
}

// An equation holds at x, but in the unknowns that a bound holds instead.
type equation struct {
	*form
	x []float64
	// held has argLo or argHi for such an unknown, and 0 for a free one.
	held []int
	// matrix is what the equation's Jacobian is called.
	matrix string
}

// stationary returns the equation that says that a gradient is 0 at x, within the bounds.
func stationary(gradient *form, x []float64, args [][]float64) equation {
	e := equation{form: gradient, x: x, held: make([]int, len(x)), matrix: "Hessian"}
	for i := range x {
		switch x[i] {
		case args[argLo][i]:
			e.held[i] = argLo
		case args[argHi][i]:
			e.held[i] = argHi
		}
	}
	if !slices.ContainsFunc(e.held, func(bound int) bool { return bound != 0 }) {
		return e
	}
	// A bound that is only touched, with no slope against it, holds nothing.
	slopes := make([]float64, len(x))
	gradient.evaluate(x, slopes)
	for i, slope := range slopes {
		switch {
		case args[argLo][i] == args[argHi][i] && slope < 0:
			e.held[i] = argHi
		case args[argLo][i] != args[argHi][i] && slope == 0:
			e.held[i] = 0
		}
	}
	return e
}

// near returns the root as the parameters and bounds move.
func (e equation) near(n *nearby) ir.Value {
	x, free := vector(e.x), ir.Truth(true)
	if slices.ContainsFunc(e.held, func(bound int) bool { return bound != 0 }) {
		held := make([]float64, len(e.held))
		for i, bound := range e.held {
			held[i] = float64(bound)
		}
		is := func(bound int) ir.Value { return vector(held).Equal(ir.Float(float64(bound))) }
		x, free = ir.Select(is(argLo), n.args[argLo], ir.Select(is(argHi), n.args[argHi], x)), is(0)
	}
	inverse, p := e.inverse(), e.program.Unchecked()
	for range n.order {
		// What is left of the residual is rounding, and must not move x from where the solution was made.
		residual := replay(p, x, n.parameters)[0]
		change := ir.Select(free, residual.Sub(residual.StopGrad()), ir.Lit(0))
		x = x.Sub(ir.Solved(inverse, change))
	}
	return x
}

// jacobian returns the product with the Jacobian or its transpose, in which a held
// unknown has a row and column of the identity.
func (e equation) jacobian(mode derive.Mode, x []float64) linear.Operator {
	apply, free := e.product(mode, x), make([]float64, len(x))
	return func(v, dst []float64) {
		copy(free, v)
		for i, bound := range e.held {
			if bound != 0 {
				free[i] = 0
			}
		}
		apply(free, dst)
		for i, bound := range e.held {
			if bound != 0 {
				dst[i] = v[i]
			}
		}
	}
}

// inverse returns that of the Jacobian, if it is sure to have one.
func (e equation) inverse() *inverse {
	n := len(e.x)
	m := &inverse{n: n, copies: 1, solvers: new([2]func([]float64) bool), equation: &e}
	// Near a multiple root the Jacobian is small but not 0. There it changes by about itself
	// within the distance that the root is unsure by, in the direction that the inverse stretches most.
	weak := linear.Irregular(n)
	for i, bound := range e.held {
		if bound != 0 {
			weak[i] = 0
		}
	}
	if linear.Largest(weak) == 0 {
		return m
	}
	weak = m.Eval(weak)
	residual := make([]float64, n)
	e.evaluate(e.x, residual)
	for i, bound := range e.held {
		if bound != 0 {
			residual[i] = 0
		}
	}
	unsure := linear.Largest(m.Eval(residual)) / linear.Largest(weak)
	reach := math.Inf(1)
	for i, x := range e.x {
		if x != 0 {
			reach = min(reach, 3e-8*math.Abs(x/weak[i]))
		}
	}
	if !math.IsInf(reach, 1) {
		unsure = max(unsure, reach)
	}
	there := floats.AddScaledTo(make([]float64, n), e.x, unsure, weak)
	image := make([]float64, n)
	e.jacobian(derive.Forward, there)(weak, image)
	back := m.Eval(image)
	if floats.Sub(back, weak); linear.Largest(back) > 0.1*linear.Largest(weak) || e.cancels(weak) {
		panic(e.singular())
	}
	return m
}

// cancels reports whether the Jacobian takes a vector to what is only rounding, beside what its terms would give.
func (e equation) cancels(v []float64) bool {
	n := len(v)
	apply := e.jacobian(derive.Forward, e.x)
	image, mixed := make([]float64, n), make([]float64, n)
	apply(v, image)
	apply(floats.MulTo(make([]float64, n), v, linear.Irregular(n + 1)[1:]), mixed)
	return linear.Largest(image) < 1e-14*linear.Largest(mixed)
}

func (e equation) singular() *fault.Error {
	return fault.New("%s: the answer, %s, has no derivative: the %s there is singular or not finite",
		e.op, linear.Text(e.x), e.matrix).
		Advise("It is a multiple one, or one of many side by side, or lies at a cusp. " +
			"Take the derivative at other numbers, or remove an unknown that is not fixed.")
}

// An inverse is an ir.Smooth: the product with that of an equation's Jacobian, for each of some vectors in a row.
type inverse struct {
	*equation
	n, copies int
	solvers   *[2]func([]float64) bool // by mode
}

// Results is ir.Smooth's.
func (m *inverse) Results() int { return m.n * m.copies }

// Eval is ir.Smooth's.
func (m *inverse) Eval(x []float64) []float64 { return m.solve(derive.Forward, x) }

// Pull is ir.Smooth's.
func (m *inverse) Pull(_, w []float64) []float64 { return m.solve(derive.Reverse, w) }

// Jet is ir.Smooth's.
func (m *inverse) Jet(order int) ir.Smooth {
	jet := *m
	jet.copies *= order + 1
	return &jet
}

func (m *inverse) solve(mode derive.Mode, b []float64) []float64 {
	b = slices.Clone(b)
	for one := range slices.Chunk(b, m.n) {
		if size := linear.Largest(one); size == 0 {
			continue
		} else if !(size <= math.MaxFloat64) {
			fill(one, math.NaN())
			continue
		}
		if m.solvers[mode] == nil {
			m.solvers[mode] = linear.Probe(m.n, m.jacobian(mode, m.x)).Solver()
		}
		if !m.solvers[mode](one) {
			panic(m.singular())
		}
	}
	return b
}
