package formula

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

func named(name string) form { return form{`\operatorname{` + name + "}", function} }

var forms = map[ir.Op]form{
	ir.OpSin: {`\sin`, function}, ir.OpCos: {`\cos`, function}, ir.OpTan: {`\tan`, function},
	ir.OpAsin: {`\arcsin`, function}, ir.OpAcos: {`\arccos`, function}, ir.OpAtan: {`\arctan`, function},
	ir.OpSinh: {`\sinh`, function}, ir.OpCosh: {`\cosh`, function}, ir.OpTanh: {`\tanh`, function},
	ir.OpLog: {`\ln`, function}, ir.OpLog2: {`\log_{2}`, function}, ir.OpLog10: {`\log_{10}`, function},
	ir.OpMax: {`\max`, function}, ir.OpMathMax: {`\max`, function}, ir.OpMin: {`\min`, function}, ir.OpMathMin: {`\min`, function},
	ir.OpSigmoid: {`\sigma`, function}, ir.OpGamma: {`\Gamma`, function}, ir.OpSign: named("sgn"),
	ir.OpReal: named("Re"), ir.OpImag: named("Im"), ir.OpDet: {`\det`, function}, ir.OpRegularDet: {`\det`, function},
	ir.OpExp: {`e^{%s}`, template}, ir.OpExp2: {`2^{%s}`, template}, ir.OpCbrt: {`\sqrt[3]{%s}`, template},
	ir.OpAbs: {`\left|%s\right|`, template}, ir.OpConj: {`\overline{%s}`, template},
	ir.OpFloor: {`\left\lfloor %s\right\rfloor`, template}, ir.OpCeil: {`\left\lceil %s\right\rceil`, template},
	ir.OpLess: {`%s < %s`, relation}, ir.OpLessEqual: {`%s \le %s`, relation},
	ir.OpEqual: {`%s = %s`, relation}, ir.OpNotEqual: {`%s \ne %s`, relation},
	ir.OpAnd: {`%s \land %s`, infix}, ir.OpOr: {`%s \lor %s`, infix}, ir.OpNot: {`\lnot %s`, infix},
	ir.OpSelect: {`\begin{cases} %[2]s & %[1]s \\ %[3]s & \text{otherwise} \end{cases}`, relation},
}

func formOf(op ir.Op) form {
	if f, ok := forms[op]; ok {
		return f
	}
	return named(op.String())
}

// elementwise returns an operation in terms of sums, products and the functions that a reader knows.
func (a *algebra) elementwise(op ir.Op, x ...*expr) *expr {
	of := func(op ir.Op, x ...*expr) *expr { return a.apply(formOf(op), x...) }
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
	case ir.OpFMA:
		return a.add(a.mul(x[0], x[1]), x[2])
	case ir.OpSumProducts:
		var terms []part
		for pair := range slices.Chunk(x, 2) {
			terms = append(terms, part{a.mul(pair[0], pair[1]), 1})
		}
		return a.sum(terms...)
	case ir.OpLdexp:
		return a.mul(x[0], a.pow(a.number(2), x[1]))
	case ir.OpPow:
		return a.pow(x[0], x[1])
	case ir.OpPowTerm:
		return a.mul(x[0], a.pow(x[1], x[2]))
	case ir.OpPowLog:
		if k, ok := a.asNumber(x[2]); ok && k < 0 {
			return a.zero
		}
		return a.mul(a.pow(x[0], x[1]), a.pow(of(ir.OpLog, x[0]), x[2]))
	case ir.OpSqrt:
		return a.power(x[0], 0.5)
	case ir.OpRsqrt:
		return a.power(x[0], -0.5)
	case ir.OpHypot:
		return a.power(a.add(a.power(x[0], 2), a.power(x[1], 2)), 0.5)
	case ir.OpOneMinusSquare:
		return a.sub(a.one, a.power(x[0], 2))
	case ir.OpSech2:
		return a.power(a.apply(named("sech"), x...), 2)
	case ir.OpExpm1:
		return a.sub(of(ir.OpExp, x...), a.one)
	case ir.OpLog1p:
		return of(ir.OpLog, a.add(a.one, x[0]))
	case ir.OpSoftplus:
		return of(ir.OpLog, a.add(a.one, of(ir.OpExp, x...)))
	case ir.OpLgamma:
		return of(ir.OpLog, of(ir.OpAbs, of(ir.OpGamma, x...)))
	case ir.OpPolygamma:
		if n, ok := a.asNumber(x[1]); ok && n == 0 {
			return a.apply(form{`\psi`, function}, x[0])
		} else if ok {
			return a.sum(part{a.apply(form{`\psi_{` + decimal(n, 6) + "}", function}, x[0]), 1 / math.Gamma(n+1)})
		}
	case ir.OpShare:
		return a.sum(part{a.one, 0.5}, part{of(ir.OpSign, a.sub(x[0], x[1])), 0.5})
	case ir.OpTaint, ir.OpStopGrad, ir.OpCheckIndex:
		return x[0]
	case ir.OpSelect:
		if c, ok := a.asNumber(x[0]); ok {
			return x[2-int(c)]
		} else if x[1] == x[2] {
			return x[1]
		}
	}
	return of(op, x...)
}

func (a *algebra) pow(base, exponent *expr) *expr {
	if p, ok := a.asNumber(exponent); ok {
		return a.power(base, p)
	}
	return a.apply(form{`%s^{%s}`, power}, base, exponent)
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
		if c.form == forms[op] {
			return a.elementwise(opposite, c.parts[1].expr, c.parts[0].expr)
		}
	}
	switch c.form {
	case forms[ir.OpEqual]:
		return a.elementwise(ir.OpNotEqual, c.parts[0].expr, c.parts[1].expr)
	case forms[ir.OpNotEqual]:
		return a.elementwise(ir.OpEqual, c.parts[0].expr, c.parts[1].expr)
	}
	return a.elementwise(ir.OpNot, c)
}
