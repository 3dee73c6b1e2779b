package transform

import (
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// directions gives a range of vectors of a side, as leaves with a leading axis.
type directions func(start, count int) []ir.Value

// A survey computes something for each of many directions, as one batched program.
type survey struct {
	program  *ir.Program
	captured []ir.Value
	batched  []bool
}

// newSurvey takes what is computed for one direction of a side. All that does
// not depend on the direction is done here, once.
func newSurvey(s side, measure mapping) survey {
	b, v := ir.NewBuilder(), slices.Repeat([]ir.Value{ir.Absent}, len(s.types))
	b.Origin.Derived = true
	for i, t := range s.types {
		if s.counted(t) {
			v[i] = b.Input(t)
		}
	}
	own := len(b.Inputs)
	p := b.Finish(measure(v)).Simplify()
	return survey{p, b.Captured, append(derive.All(own), make([]bool, len(b.Captured))...)}
}

// each visits the results for n directions, a chunk of rows at a time.
func (s survey) each(n int, along directions, visit func(results []ir.Value)) {
	run.Chunks(s.program, s.batched, n, len(s.captured) == 0, s.inputs(along), visit)
}

func (s survey) inputs(along directions) func(start, count int) []ir.Value {
	return func(start, count int) []ir.Value {
		given := slices.DeleteFunc(along(start, count), func(v ir.Value) bool { return !v.Present() })
		return append(given, s.captured...)
	}
}

// sum adds up the results for n directions.
func (s survey) sum(n int, along directions) []ir.Value {
	sums := run.Sums(s.program, s.batched, n, len(s.captured) == 0, s.inputs(along))
	return withZeros(sums, s.program.Types(s.program.Outputs))
}

// curvatures returns the survey of the outputs' derivatives of an order along a direction.
func (p point) curvatures(order int) (survey, side) {
	in := side{typesOf(p.x), inexact}
	return newSurvey(in, func(v []ir.Value) []ir.Value { return p.directional(v, order) }), in
}

// Laplacian is autodiff.Laplacian's function.
func (c Func) Laplacian(at reflect.Value) reflect.Value {
	f, x := c.realAt(at)
	p := f.traceAt(f.apply, x)
	f.requireNumbers()
	s, in := p.curvatures(2)
	return f.out.Build(s.sum(in.size(), in.units))
}

// HessianDiagonal is autodiff.HessianDiagonal's function.
func (c Func) HessianDiagonal(at reflect.Value) reflect.Value {
	f, x := c.realAt(at)
	s, in := f.traceAt(f.scalar, x).curvatures(2)
	parts := []ir.Value{ir.Zeros(ir.Type{Shape: []int{0}})}
	s.each(in.size(), in.units, func(results []ir.Value) { parts = append(parts, results[0]) })
	all := ir.Concat(0, parts[min(1, in.size()):]...)
	return f.in.Build(placed(withZeros(in.split(all), in.types), devicesOf(x)))
}

// Divergence is autodiff.Divergence's function.
func (c Func) Divergence(at reflect.Value) float64 {
	f, x := c.realAt(at)
	p := f.traceAt(f.apply, x)
	in, out := side{typesOf(x), inexact}, side{typesOf(p.y), inexact}
	if in.size() != out.size() || slices.ContainsFunc(p.y, ir.Value.IsComplex) {
		panic(fault.New("%s: the function must return %d real numbers, one for each coordinate of x, but it returns %s", c.op, in.size(), f.result(p.y)))
	}
	s := newSurvey(in, func(v []ir.Value) []ir.Value {
		// Selecting the element keeps out the others, which may not be finite.
		return []ir.Value{ir.Select(in.join(v).Equal(ir.Lit(1)), out.join(p.push(v)), ir.Lit(0)).Sum(0)}
	})
	return trace.Float(s.sum(in.size(), in.units)[0].To(nil).As(array.Float64))
}
