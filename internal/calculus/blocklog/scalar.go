package blocklog

import (
	"fmt"
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A translator writes a program of scalars as machine code. A Bool is an integer there.
type translator struct {
	*mir.Func
	program *ir.Program
	nodes   []*mir.Value
	// input loads one where it is first needed, so that it holds no register until then.
	input func(r ir.Ref) *mir.Value
}

func (t *translator) node(r ir.Ref) *mir.Value {
	if t.nodes[r] == nil {
		t.nodes[r] = t.compute(r)
	}
	return t.nodes[r]
}

func (t *translator) compute(r ir.Ref) *mir.Value {
	n := &t.program.Nodes[r]
	isBool := t.program.Type(r).DType == array.Bool
	switch {
	case !n.Unboxed():
		panic(fmt.Errorf("the derivative of a block has a %v of %v", n.Op, t.program.Type(r)))
	case n.Op == ir.OpInput:
		return t.input(r)
	case n.Op == ir.OpConst && isBool:
		return t.Int(int(n.Number()))
	case n.Op == ir.OpConst:
		return t.Float(n.Number())
	}
	var x [3]*mir.Value
	for i, operand := range t.program.Operands(r) {
		x[i] = t.node(operand)
	}
	switch y := t.inline(n.Op, x); {
	case y != nil:
		return y
	case n.Op == ir.OpConvert:
		return t.as(x[0], isBool)
	case n.Op.Entry().Real == nil:
		panic(fmt.Errorf("the derivative of a block has a %v, which has no kernel", n.Op))
	}
	for i := range x {
		if x[i] == nil {
			x[i] = t.Float(0)
		}
		x[i] = t.as(x[i], false)
	}
	return t.as(t.CallPure(n.Op.Entry().Real, mir.Float, x[:]...), isBool)
}

func (t *translator) as(x *mir.Value, isBool bool) *mir.Value {
	switch {
	case isBool && x.Kind() == mir.Float:
		return t.Bool(mir.Is(x, mir.Equal, t.Float(0)).Not())
	case !isBool && x.Kind() == mir.Int:
		return t.Convert(x, mir.Float)
	}
	return x
}

var (
	binaryOps = map[ir.Op]mir.Op{
		ir.OpAdd: mir.Add, ir.OpSub: mir.Sub, ir.OpMul: mir.Mul, ir.OpDiv: mir.Div, ir.OpMin: mir.Min, ir.OpMax: mir.Max,
	}
	unaryOps  = map[ir.Op]mir.Op{ir.OpNeg: mir.Neg, ir.OpAbs: mir.Abs, ir.OpSqrt: mir.Sqrt}
	relations = map[ir.Op]mir.Relation{ir.OpLess: mir.Less, ir.OpLessEqual: mir.AtMost, ir.OpEqual: mir.Equal}
)

// inline returns what an operation's kernel would, without a call, or nil.
func (t *translator) inline(op ir.Op, x [3]*mir.Value) *mir.Value {
	if relation, ok := relations[op]; ok {
		return t.Bool(mir.Is(x[0], relation, x[1]))
	}
	switch op {
	case ir.OpStopGrad:
		return x[0]
	case ir.OpSelect:
		return t.Select(t.NonZero(x[0]), x[1], x[2])
	case ir.OpNotEqual:
		return t.Bool(mir.Is(x[0], mir.Equal, x[1]).Not())
	}
	if x[0].Kind() == mir.Int {
		return t.logic(op, x[0], x[1])
	}
	if machineOp, ok := binaryOps[op]; ok {
		return t.Binary(machineOp, x[0], x[1])
	}
	if machineOp, ok := unaryOps[op]; ok {
		return t.Unary(machineOp, x[0])
	}
	return t.piecewise(op, x[0], x[1])
}

func (t *translator) logic(op ir.Op, x, y *mir.Value) *mir.Value {
	switch op {
	case ir.OpAnd:
		return t.Binary(mir.And, x, y)
	case ir.OpOr:
		return t.Binary(mir.Or, x, y)
	case ir.OpNot:
		return t.Bool(t.NonZero(x).Not())
	}
	return nil
}

// piecewise has the operations that the commonest rules choose with.
func (t *translator) piecewise(op ir.Op, x, y *mir.Value) *mir.Value {
	zero := t.Float(0)
	ordered := func(x, y *mir.Value, less, equal, greater float64) *mir.Value {
		tied := t.Select(mir.Is(x, mir.Unordered, y), t.Float(math.NaN()), t.Float(equal))
		return t.Select(mir.Is(x, mir.Less, y), t.Float(less), t.Select(mir.Is(y, mir.Less, x), t.Float(greater), tied))
	}
	switch op {
	case ir.OpIsNaN:
		return t.Bool(mir.Is(x, mir.Unordered, x))
	case ir.OpTaint:
		return t.Select(mir.Is(y, mir.Unordered, y), y, x)
	case ir.OpAbsorbs:
		return t.Bool(mir.Is(t.Binary(mir.Add, t.Unary(mir.Abs, x), t.Unary(mir.Abs, y)), mir.AtMost, zero))
	case ir.OpShare:
		return ordered(x, y, 0, 0.5, 1)
	case ir.OpSign:
		return ordered(x, zero, -1, 0, 1)
	}
	return nil
}
