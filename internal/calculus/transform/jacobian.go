package transform

import (
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Derivatives returns all derivatives of an order: Y's shape, then X's that many times.
func (c Func) Derivatives(at reflect.Value, order int) ir.Value {
	f, x := c.realAt(at)
	g := func(x []ir.Value) []ir.Value { return []ir.Value{f.traceLoopsAt(f.apply, x).jacobian()} }
	for range order - 1 {
		g = jacobian(g)
	}
	matrix := g(x)[0]
	f.requireNumbers()
	shape := slices.Concat(f.out.Shape(everything), slices.Repeat(f.in.Shape(inexact), order))
	return matrix.Reshape(shape...)
}

// jacobian returns the mapping to one matrix, with a row for each element of
// f's results, and a column for each element of the inputs that has a derivative.
func jacobian(f mapping) mapping {
	return func(x []ir.Value) []ir.Value { return []ir.Value{traceAround(f, x).jacobian()} }
}

// jacobian releases the point.
func (p point) jacobian() ir.Value {
	defer p.release()
	return p.carefully(func(p point) []ir.Value { return []ir.Value{p.matrix()} })[0]
}

// matrix returns the Jacobian, by the mode that takes fewer sweeps.
func (p point) matrix() ir.Value {
	in, out := side{typesOf(p.x), inexact}, side{typesOf(p.y), everything}
	// The second derivative of a long loop is swept as the tangent of an adjoint.
	wantsAdjoint := in.size() == out.size() && blocklog.HasLoop(p.program) && !ir.AllConcrete(p.x)
	if in.size() <= out.size() && !wantsAdjoint || slices.ContainsFunc(p.y, ir.Value.IsComplex) {
		return p.sweeps(derive.Forward, in, out)
	}
	return p.sweeps(derive.Reverse, out, in)
}

// sweeps returns the Jacobian, from the derivatives along each unit vector of one side.
func (p point) sweeps(mode derive.Mode, from, to side) ir.Value {
	l, residuals := p.linear(mode, derive.All(len(p.x)))
	n, seeded := from.size(), devicesOf(p.x)
	if mode == derive.Reverse {
		seeded = devicesOf(p.y)
	}
	if n > 1 && from.plain() && to.plain() && ir.DeviceOf(p.x) == nil {
		if derivatives, ok := l.Sparse(residuals); ok {
			return scattered(derivatives, l.Present, mode, n, to)
		}
	}
	results := slices.Repeat([]ir.Value{ir.Absent}, len(to.types))
	switch {
	case n == 1: // a scalar program stays one
		units := placed(from.units(0, 1), seeded)
		for i, v := range units {
			if v.Present() {
				units[i] = v.Row(0)
			}
		}
		results = run.Linear(l, residuals, units)
	case n > 1:
		batched := append(make([]bool, len(residuals)), derive.All(len(l.Program.Inputs)-len(residuals))...)
		results = l.Spread(run.Rows(l.Program, batched, n, ir.AllConcrete(residuals), func(start, count int) []ir.Value {
			return l.Inputs(residuals, placed(from.units(start, count), seeded))
		}))
	}
	var parts []ir.Value
	for i, t := range to.types {
		if !to.counted(t) {
			continue
		}
		if !results[i].Present() {
			results[i] = filled(t.WithShape(n, t.Size()), 0)
		}
		parts = append(parts, results[i].Reshape(n, t.Size()))
	}
	matrix := join(parts, n)
	if !inexact(matrix.Type()) {
		matrix = matrix.As(array.Float64)
	}
	if mode == derive.Forward {
		matrix = matrix.T()
	}
	for _, v := range p.x {
		if v.Device() != nil && v.DType() == matrix.DType() {
			return matrix.To(v.Device())
		}
	}
	return matrix
}

// plain reports whether the side has only float64s.
func (s side) plain() bool {
	return !slices.ContainsFunc(s.types, func(t ir.Type) bool { return t.DType != array.Float64 })
}

// scattered puts the terms of the derivatives that are present among the zeros of a Jacobian.
func scattered(derivatives [][]derive.Terms, present []bool, mode derive.Mode, seeds int, to side) ir.Value {
	shape, perElement, perSeed := []int{to.size(), seeds}, seeds, 1
	if mode == derive.Reverse {
		shape, perElement, perSeed = []int{seeds, to.size()}, 1, to.size()
	}
	var at []int
	var parts []ir.Value
	first := 0
	for i, t := range to.types {
		if present[i] {
			for element, terms := range derivatives[0] {
				for _, term := range terms {
					at, parts = append(at, (first+element)*perElement+term.Seed*perSeed), append(parts, term.Value)
				}
			}
			derivatives = derivatives[1:]
		}
		first += t.Size()
	}
	if len(parts) == 0 {
		return filled(ir.Type{Shape: shape}, 0)
	}
	return ir.Assemble(shape, at, parts)
}
