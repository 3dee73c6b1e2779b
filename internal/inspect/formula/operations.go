package formula

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

func named(name string) form { return formFrom(ir.Named(name)) }

func formFrom(n ir.Notation) form { return form{n.Text, n.Style} }

func formOf(op ir.Op) form { return formFrom(op.Entry().Formula.Notation) }

// elementwise returns an operation in terms of sums, products and the functions that a reader knows.
func (a *algebra) elementwise(op ir.Op, x ...*expr) *expr {
	switch op {
	case ir.OpAdd:
		return a.add(x[0], x[1])
	case ir.OpSub:
		return a.sub(x[0], x[1])
	case ir.OpNeg:
		return a.sum(part{x[0], -1})
	case ir.OpMul:
		return a.mul(x[0], x[1])
	case ir.OpDiv:
		return a.product(part{x[0], 1}, part{x[1], -1})
	case ir.OpPow:
		return a.pow(x[0], x[1])
	}
	if rewrite := op.Entry().Formula.Rewrite; rewrite != nil {
		terms := make([]ir.Term, len(x))
		for i, e := range x {
			terms[i] = e
		}
		if term := rewrite(forRules{a}, terms); term != nil {
			return term.(*expr)
		}
	}
	return a.apply(formOf(op), x...)
}

// forRules is an algebra as the op table sees it.
type forRules struct{ *algebra }

func (a forRules) Of(op ir.Op, x ...ir.Term) ir.Term { return a.elementwise(op, exprsOf(x)...) }

func (a forRules) Write(n ir.Notation, x ...ir.Term) ir.Term {
	return a.apply(formFrom(n), exprsOf(x)...)
}

func (a forRules) Number(x float64) ir.Term { return a.number(x) }

func (a forRules) NumberOf(t ir.Term) (float64, bool) { return a.asNumber(t.(*expr)) }

func exprsOf(terms []ir.Term) []*expr {
	exprs := make([]*expr, len(terms))
	for i, t := range terms {
		exprs[i] = t.(*expr)
	}
	return exprs
}

func (a *algebra) pow(base, exponent *expr) *expr {
	if p, ok := a.asNumber(exponent); ok {
		return a.power(base, p)
	}
	return a.apply(formOf(ir.OpPow), base, exponent)
}

// convert is the identity, but for a cast that drops something or makes a number of a truth.
func (a *algebra) convert(x *expr, from, to array.DType) *expr {
	switch {
	case from == array.Bool:
		return a.apply(form{`\left[%s\right]`, template}, x)
	case to == array.Bool:
		return a.elementwise(ir.OpNotEqual, x, a.zero)
	case from.Kind() == array.Complex && to.Kind() != array.Complex:
		return a.convert(a.elementwise(ir.OpReal, x), from.RealPart(), to)
	case from.Inexact() && !to.Inexact():
		return a.elementwise(ir.OpTrunc, x)
	}
	return x
}

// opposites has the comparison that holds where another fails, with its operands swapped.
var opposites = map[ir.Op]ir.Op{ir.OpLess: ir.OpLessEqual, ir.OpLessEqual: ir.OpLess}

func (a *algebra) not(c *expr) *expr {
	for op, opposite := range opposites {
		if c.form == formOf(op) {
			return a.elementwise(opposite, c.parts[1].expr, c.parts[0].expr)
		}
	}
	switch c.form {
	case formOf(ir.OpEqual):
		return a.elementwise(ir.OpNotEqual, c.parts[0].expr, c.parts[1].expr)
	case formOf(ir.OpNotEqual):
		return a.elementwise(ir.OpEqual, c.parts[0].expr, c.parts[1].expr)
	}
	return a.elementwise(ir.OpNot, c)
}
