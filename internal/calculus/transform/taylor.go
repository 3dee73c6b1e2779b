package transform

import (
	"math"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

func requireOrder(op string, order int) int {
	if order < 0 || order > derive.MaxOrder {
		panic(fault.New("%s: the order must be from 0 to %d, not %d", op, derive.MaxOrder, order))
	}
	return order
}

func (p point) taylor(order int, twoSided bool) derive.Taylor {
	return derive.Taylor{Program: p.program, Value: p.tape.Result, Order: order, TwoSided: twoSided}
}

// coefficient returns the k-th of each series, with zeros for what is absent.
func coefficient(series []*ir.Series, k int) []ir.Value {
	values := make([]ir.Value, len(series))
	for i, s := range series {
		if values[i] = s.At(k); !values[i].Present() {
			values[i] = s.At(0).ZerosLike()
		}
	}
	return values
}

// coefficients returns those of f(x + t·v), each as one value.
func (f *function) coefficients(x, v []ir.Value, order int) []ir.Value {
	return f.traceAt(f.asArray, x).coefficients(v, order)
}

func (p point) coefficients(v []ir.Value, order int) []ir.Value {
	coeffs, remarks := p.ray(v, order, true)
	tell(remarks)
	return coeffs
}

// ray returns the coefficients of the one output. With judge, those that are only rounding are NaN.
func (p point) ray(v []ir.Value, order int, judge bool) ([]ir.Value, []derive.Remark) {
	array.Reserve(order+1, p.y[0].Size()*p.y[0].DType().Bytes())
	if derive.HidesDivisor(p.program) {
		p = p.inlined()
	}
	series, remarks := p.taylor(order, false).Ray(v, judge)
	coeffs := make([]ir.Value, order+1)
	for k := range coeffs {
		coeffs[k] = coefficient(series, k)[0]
	}
	return coeffs, remarks
}

// Taylor is autodiff.Taylor.
func (c Func) Taylor(at, along reflect.Value, order int) Series {
	requireOrder(c.op, order)
	f, x := c.differentiableAt(at)
	v := f.tangent(along, x)
	if trace.Inside() {
		return Series{Coeffs: ir.Stack(f.coefficients(x, v, order))}
	}
	var p point
	seen := c.host.Observe(false, func() { p = f.traceAt(f.asArray, x) })
	coeffs := ir.Stack(p.coefficients(v, order))
	if coeffs.Traced() {
		return Series{Coeffs: coeffs}
	}
	return Series{Coeffs: coeffs, Origin: Origin{Subject: f.subject(x, v, seen), Longer: p.longer(v, coeffs)}}
}

// TaylorBatch is autodiff.TaylorBatch.
func (c Func) TaylorBatch(xs, vs ir.Value, order int) Series {
	requireOrder(c.op, order)
	if ir.RequireOneDevice(c.op, xs, vs); xs.Device() != vs.Device() {
		device := ir.Meet(c.op, xs.Device(), vs.Device())
		xs, vs = xs.To(device), vs.To(device)
	}
	switch {
	case vs.IsComplex() && !xs.IsComplex():
		panic(fault.New("%s: vs is %s, but xs is %s", c.op, vs.DType(), xs.DType()))
	case xs.Rank() > 0 && slices.Equal(xs.Shape()[1:], vs.Shape()):
		vs = vs.Broadcast(xs.Shape()...)
	case vs.Rank() > 0 && slices.Equal(vs.Shape()[1:], xs.Shape()):
		xs = xs.Broadcast(vs.Shape()...)
	case !slices.Equal(xs.Shape(), vs.Shape()):
		panic(fault.New("%s: xs has shape %v, but vs has shape %v", c.op, xs.Shape(), vs.Shape()).
			Advise("Give a row of each for every series, or a single point or direction for all."))
	}
	rows := func(v ir.Value) ([]group, bool) {
		return rowsOf(c.op, c.argument(), reflect.ValueOf(v.Handle()))
	}
	points, narrow := rows(xs)
	directions, _ := rows(vs)
	g, n := points[0], len(points[0].leaves)
	requireDifferentiable(c.op, g.in)
	for i, v := range directions[0].leaves {
		g.leaves = append(g.leaves, v.As(g.leaves[i].DType()))
	}
	b := batcher{Func: c, of: func(in *tree.Tree) mapping {
		f := &function{Func: c, in: in}
		return func(x []ir.Value) []ir.Value { return f.coefficients(x[:n], x[n:], order) }
	}}
	return Series{Coeffs: narrowed(b.stack(g), narrow)}
}

// stride returns the length of a direction along which the coefficient of an
// order is about as large as the derivative, and so does not underflow, and the
// factor from the one to the other. It is a power of two, and rounds nothing.
func stride(order int) (length, factor float64) {
	length, factor = math.Exp2(max(math.Round(math.Log2(float64(order)/math.E)), 0)), 1
	for k := 1; k <= order; k++ {
		factor *= float64(k) / length
	}
	return length, factor
}

// derivatives returns those of an order, from series along a direction whose length is from stride.
func derivatives(series []*ir.Series, order int) []ir.Value {
	_, factor := stride(order)
	values := coefficient(series, order)
	for i, v := range values {
		if inexact(v.Type()) && factor != 1 {
			values[i] = v.Mul(ir.Lit(factor))
		}
	}
	return values
}

// stretched returns a direction at the length that stride gives.
func stretched(v []ir.Value, order int) []ir.Value {
	length, _ := stride(order)
	return scaled(v, length)
}

func scaled(v []ir.Value, factor float64) []ir.Value {
	v = slices.Clone(v)
	for i := range v {
		if v[i].Present() && factor != 1 {
			v[i] = v[i].Mul(ir.Lit(factor))
		}
	}
	return v
}

// directional returns the outputs' derivatives of an order along v. At a kink they agree with nested JVPs.
func (p point) directional(v []ir.Value, order int) []ir.Value {
	return derivatives(p.pastKinks(order).taylor(order, true).Along(stretched(v, order)), order)
}

// maxPartialTerms bounds the coefficients of the nested series of Partial. The work is about their square.
const maxPartialTerms = 1 << 16

// requireFewTerms leaves out the first orders, which cost little where f is linear. The limit on nests covers those.
func requireFewTerms(op string, orders []int) {
	terms := 1.0
	for _, order := range orders {
		if requireOrder(op, order) > 1 {
			terms *= float64(order + 1)
		}
	}
	if terms > maxPartialTerms {
		panic(fault.New("%s: these orders need a series of %.3g terms, and the limit is %d", op, terms, maxPartialTerms).
			Advise("Taylor gives a derivative of high order along one direction at little cost."))
	}
}

// Partial takes one series for each coordinate, each of the one before.
func (c Func) Partial(at reflect.Value, orders []int) reflect.Value {
	f, x := c.realAt(at)
	in := side{f.in.Leaves, inexact}
	if len(orders) != in.size() {
		panic(fault.New("%s: x has %d coordinates, but there are %d orders", c.op, in.size(), len(orders)).
			Advise("Give one order for each coordinate, with 0 for those to leave alone."))
	}
	requireFewTerms(c.op, orders)
	g := f.apply
	for i, order := range orders {
		if order > 0 {
			inner := g
			g = func(x []ir.Value) []ir.Value { return traceAt(inner, x).directional(in.unit(i), order) }
		}
	}
	y := g(x)
	f.requireNumbers()
	return f.out.Build(y)
}
