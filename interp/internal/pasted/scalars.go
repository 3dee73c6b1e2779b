package pasted

import (
	"encoding/binary"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"strconv"
)

// mostBits keeps the arithmetic on constants well within what Go allows.
const mostBits = 256

// evaluate returns the value of an expression that is made of literals alone, or an unknown one.
func (e *encoder) evaluate(x ast.Expr) constant.Value {
	switch x := x.(type) {
	case *ast.BasicLit:
		if x.Kind == token.STRING || len(x.Value) < mostBits/4 {
			return constant.MakeFromLiteral(x.Value, x.Kind, 0)
		}
	case *ast.Ident:
		if x.Name != "nil" && e.isPredeclared(x) {
			return constant.MakeBool(x.Name == "true")
		}
	case *ast.ParenExpr:
		return e.evaluate(x.X)
	case *ast.UnaryExpr:
		if operand := e.evaluate(x.X); isNumber(operand) && (x.Op == token.ADD || x.Op == token.SUB) {
			return constant.UnaryOp(x.Op, operand, 0)
		}
	case *ast.BinaryExpr:
		return arithmetic(e.evaluate(x.X), x.Op, e.evaluate(x.Y))
	}
	return constant.MakeUnknown()
}

func isNumber(v constant.Value) bool { return v.Kind() >= constant.Int }

// arithmetic leaves a quotient of integers to the checker, which may warn of it.
func arithmetic(x constant.Value, op token.Token, y constant.Value) constant.Value {
	if !isNumber(x) || !isNumber(y) {
		return constant.MakeUnknown()
	}
	integers := x.Kind() == constant.Int && y.Kind() == constant.Int
	switch {
	case integers && constant.BitLen(x)+constant.BitLen(y) > mostBits:
	case op == token.ADD, op == token.SUB, op == token.MUL, op == token.QUO && !integers && constant.Sign(y) != 0:
		return constant.BinaryOp(x, op, y)
	}
	return constant.MakeUnknown()
}

var sizes = types.SizesFor("gc", "amd64") // as on every system that nabla runs on

func (e *encoder) scalar(x ast.Expr, t *types.Basic) bool {
	if t.Info()&(types.IsConstType) == 0 {
		return false
	}
	bits := 8 * int(sizes.Sizeof(t))
	if t.Info()&types.IsFloat != 0 {
		if number, ok := plainFloat(x, bits); ok {
			return e.float(number)
		}
	}
	switch v := e.evaluate(x); {
	case v.Kind() == constant.Bool && t.Info()&types.IsBoolean != 0:
		e.data = append(e.data, 0)
		if constant.BoolVal(v) {
			e.data[len(e.data)-1] = 1
		}
		return true
	case v.Kind() == constant.String && t.Info()&types.IsString != 0:
		e.count(len(constant.StringVal(v)))
		e.data = append(e.data, constant.StringVal(v)...)
		return true
	case !isNumber(v):
		return false
	case t.Info()&types.IsInteger != 0:
		return e.integer(constant.ToInt(v), bits, t.Info()&types.IsUnsigned != 0)
	case t.Info()&types.IsFloat != 0:
		return e.rounded(v, bits)
	case t.Info()&types.IsComplex != 0:
		return e.rounded(constant.Real(v), bits/2) && e.rounded(constant.Imag(v), bits/2)
	}
	return false
}

// plainFloat reads a number such as -1.5 without the exact fraction that a constant is.
func plainFloat(x ast.Expr, bits int) (float64, bool) {
	sign := 1.0
	if negated, ok := x.(*ast.UnaryExpr); ok && negated.Op == token.SUB {
		sign = -1
		x = negated.X
	}
	literal, ok := x.(*ast.BasicLit)
	if !ok || literal.Kind != token.FLOAT {
		return 0, false
	}
	number, err := strconv.ParseFloat(literal.Value, bits)
	return sign * number, err == nil
}

func (e *encoder) integer(v constant.Value, bits int, unsigned bool) bool {
	if v.Kind() != constant.Int {
		return false
	}
	if unsigned {
		n, exact := constant.Uint64Val(v)
		e.data = binary.AppendUvarint(e.data, n)
		return exact && n>>bits == 0
	}
	n, exact := constant.Int64Val(v)
	e.data = binary.AppendVarint(e.data, n)
	excess := n >> (bits - 1)
	return exact && (excess == 0 || excess == -1)
}

func (e *encoder) rounded(v constant.Value, bits int) bool {
	v = constant.ToFloat(v)
	if v.Kind() == constant.Unknown {
		return false
	}
	if bits == 32 {
		narrow, _ := constant.Float32Val(v)
		return e.float(float64(narrow))
	}
	wide, _ := constant.Float64Val(v)
	return e.float(wide)
}

func (e *encoder) float(x float64) bool {
	if x == 0 {
		x = 0 // a constant is never −0
	}
	e.data = binary.LittleEndian.AppendUint64(e.data, math.Float64bits(x))
	return !math.IsInf(x, 0)
}
