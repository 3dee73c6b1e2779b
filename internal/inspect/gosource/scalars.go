package gosource

import (
	"fmt"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// helpers are func literals for what package math lacks. One that is used is declared in the function.
var helpers = func() map[string]string {
	literals := map[string]string{}
	for op := range ir.NumOps {
		if e := op.Entry(); e.Go.Helper != "" {
			literals[e.Name] = e.Go.Helper
		}
	}
	for _, d := range []array.DType{array.Float64, array.Int64, array.Int32, array.Uint32, array.Bool} {
		literals[chooser(d)] = fmt.Sprintf("func(c bool, a, b %v) %[1]v {\nif c {\nreturn a\n}\nreturn b\n}", d)
	}
	return literals
}()

func chooser(d array.DType) string {
	if d == array.Float64 {
		return "where"
	}
	return "where" + strings.ToUpper(d.String()[:1]) + d.String()[1:]
}

func literal(v ir.Value) code {
	c := code{text: v.Array().Text("%v"), precedence: token.HighestPrec, number: &v}
	if v.DType() == array.Float64 {
		switch x := v.Number(); {
		case math.IsNaN(x):
			c.text = "math.NaN()"
		case math.IsInf(x, 0):
			c.text = fmt.Sprintf("math.Inf(%.0f)", math.Copysign(1, x))
		case x == 0 && math.Signbit(x):
			c.text = "math.Copysign(0, -1)"
		case x == math.Pi:
			c.text = "math.Pi"
		default:
			c.text = strconv.FormatFloat(x, 'g', -1, 64)
		}
	}
	if c.text[0] == '-' {
		c.precedence = token.UnaryPrec
	}
	return c
}

func (c code) atLeast(precedence int) string {
	if c.precedence < precedence {
		return "(" + c.text + ")"
	}
	return c.text
}

func unary(operator string, x code) code {
	return code{text: operator + x.atLeast(token.HighestPrec), precedence: token.UnaryPrec}
}

// binary keeps the order of evaluation, and so the rounding.
func binary(x code, operator token.Token, y code) code {
	if operator == token.ADD && y.precedence == token.UnaryPrec {
		operator, y = token.SUB, operand(strings.TrimPrefix(y.text, "-"))
	}
	p := operator.Precedence()
	return code{text: x.atLeast(p) + " " + operator.String() + " " + y.atLeast(p+1), precedence: p}
}

func (w *writer) call(format string, x ...code) code {
	var args []any
	for _, c := range x {
		args = append(args, c.text)
	}
	if strings.Contains(format, "%") {
		return operand(fmt.Sprintf(format, args...))
	}
	if helpers[format] != "" {
		w.helpers[format] = true
	}
	return operand(format + "(" + strings.TrimSuffix(fmt.Sprintf(strings.Repeat("%s, ", len(x)), args...), ", ") + ")")
}

// pointwise writes one element of an elementwise node.
func (w *writer) pointwise(r ir.Ref, x []code) code {
	in, operands := w.Instr(r), w.Operands(r)
	if !slices.ContainsFunc(x, func(c code) bool { return c.number == nil }) {
		var numbers []ir.Value
		for _, c := range x {
			numbers = append(numbers, *c.number)
		}
		return literal(in.Apply(numbers...))
	}
	from, zero, one := w.Type(operands[len(operands)-1]).DType, operand("0"), operand("1")
	e := in.Op.Entry()
	operator, infix := e.Go.Operator, e.Go.Operator.IsOperator()
	switch {
	case in.Op == ir.OpSelect:
		return w.call(chooser(from), x...)
	case in.Op == ir.OpConvert && from == array.Bool:
		return w.call(chooser(in.Type.DType), x[0], one, zero)
	case in.Op == ir.OpConvert && in.Type.DType == array.Bool:
		return binary(x[0], token.NEQ, zero)
	case in.Op == ir.OpConvert && (from != array.Float64 && in.Type.DType != array.Int32 && in.Type.DType != array.Uint32 || in.Type.DType == array.Int64):
		return w.call(in.Type.DType.String(), x...)
	case in.Op == ir.OpNeg:
		return unary("-", x[0])
	case in.Op == ir.OpNot && from == array.Bool:
		return unary("!", x[0])
	case in.Op == ir.OpNot:
		return binary(x[0], token.EQL, zero)
	case from != array.Bool && (in.Op == ir.OpAnd || in.Op == ir.OpOr):
		return binary(binary(x[0], token.NEQ, zero), operator, binary(x[1], token.NEQ, zero))
	case from == array.Bool && (in.Op == ir.OpMax || in.Op == ir.OpMin):
		return binary(x[0], map[ir.Op]token.Token{ir.OpMax: token.LOR, ir.OpMin: token.LAND}[in.Op], x[1])
	case infix && (from == array.Bool) == (operator == token.LAND || operator == token.LOR), in.Op == ir.OpEqual, in.Op == ir.OpNotEqual:
		return binary(x[0], operator, x[1])
	case from.Kind() == array.Integer && in.Op == ir.OpMod:
		return binary(x[0], token.REM, x[1])
	case from.Kind() == array.Integer && (in.Op == ir.OpMax || in.Op == ir.OpMin || in.Op == ir.OpClamp):
	case from != array.Float64 || infix || in.Op == ir.OpConvert:
		w.refuse(r, from)
	case in.Op == ir.OpRsqrt:
		return binary(one, token.QUO, w.call("math.Sqrt", x...))
	case in.Op == ir.OpOneMinusSquare:
		return binary(binary(one, token.SUB, x[0]), token.MUL, binary(one, token.ADD, x[0]))
	case in.Op == ir.OpPowTerm && x[0].number != nil && x[0].number.Number() != 0:
		if x[2].text == "1" {
			return binary(x[0], token.MUL, x[1])
		}
		return binary(x[0], token.MUL, w.call("math.Pow", x[1:]...))
	case helpers[in.Op.String()] != "":
		return w.call(in.Op.String(), x...)
	}
	if e.Go.Call != "" {
		return w.call(e.Go.Call, x...)
	}
	if e.Whole > 0 {
		x = slices.Clone(x)
		x[e.Whole-1] = w.call("int", x[e.Whole-1])
	}
	return w.call("math."+e.Go.Name, x...)
}
