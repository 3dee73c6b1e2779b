package derive

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Gathered returns p, which was traced at some inputs, as a program for one
// device and inputs of the given types. It has no transfers. With narrow, what p
// computed on the host in float64, as plain Go must, is in float32.
func Gathered(p *ir.Program, traced []ir.Value, inputs []ir.Type, narrow bool) *ir.Program {
	p = p.Inlined()
	b, values, onDevice := ir.NewBuilder(), make(ir.Values, len(p.Nodes)), make([]bool, len(p.Nodes))
	for i, r := range p.Inputs {
		values[r], onDevice[r] = b.Input(inputs[i]), traced[i].Device() != nil
	}
	// dtype returns the dtype in which the operation at user takes or gives the node r.
	dtype := func(user, r ir.Ref) array.DType {
		if d := p.Type(r).DType; d != array.Float64 || !narrow || onDevice[user] {
			return d
		}
		return array.Float32
	}
	var x []ir.Value
	for i := range p.Nodes {
		ir.Pace(i)
		r := ir.Ref(i)
		in, operands := p.Instr(r), p.Operands(r)
		for _, operand := range operands {
			onDevice[r] = onDevice[r] || onDevice[operand]
		}
		switch b.Origin = in.Mark; in.Op {
		case ir.OpInput:
		case ir.OpConst:
			values[r], onDevice[r] = p.Const(r), p.Const(r).Device() != nil
		case ir.OpMove:
			values[r], onDevice[r] = values[operands[0]], in.Params.To != nil
		case ir.OpResult:
			values[r] = in.Apply(values[operands[0]])
		case ir.OpConvert:
			values[r] = values[operands[0]].As(dtype(r, r))
		default:
			x = x[:0]
			for k, operand := range operands {
				v := values[operand]
				if p.Nodes[operand].Op == ir.OpConst && v.DType() != dtype(r, operand) {
					v = narrowConstant(v, in.Op, k)
				}
				x = append(x, b.Value(b.Lift(v.As(dtype(r, operand)))))
			}
			values[r] = in.Apply(x...)
		}
	}
	outputs := make([]ir.Value, len(p.Outputs))
	for i, r := range p.Outputs {
		outputs[i] = values[r].As(dtype(r, r))
	}
	return b.Finish(outputs).Simplify()
}

// narrowConstant returns an operand in float32. A bound is rounded so that every
// float32 is on the side of it that it was on.
func narrowConstant(v ir.Value, op ir.Op, position int) ir.Value {
	wide, out := v.Array().Float64s(), array.New(ir.Type{DType: array.Float32, Shape: v.Shape()})
	for i, x := range wide {
		y := float32(x)
		switch up := (op == ir.OpLess) == (position == 1); {
		case float64(y) == x || math.IsNaN(x):
		case op == ir.OpEqual || op == ir.OpNotEqual:
			y = float32(math.NaN())
		case op == ir.OpLess || op == ir.OpLessEqual:
			if (float64(y) < x) == up {
				y = math.Nextafter32(y, float32(math.Copysign(math.Inf(1), x-float64(y))))
			}
		case y == 0 || (math.IsInf(float64(y), 0) && !op.Entry().Chooses): // in a choice, infinity can stand in
			panic(fault.New("the function uses the number %g, which is out of the range of float32", x).
				Advise("On a device, plain Go computes in the dtype of the rows. Rescale the function, or give it float64 rows."))
		}
		out.Data.([]float32)[i] = y
	}
	return ir.FromArray(out)
}

// Without returns p without the checks of one kind, each of which passes its operand on.
func Without(p *ir.Program, check ir.Op) *ir.Program {
	return p.Replacing(nodesOf(p, check), func(u *ir.Use) ir.Value { return u.X[0] }).Simplify()
}

// nodesOf returns the test of whether a node of p is some operation.
func nodesOf(p *ir.Program, op ir.Op) func(ir.Ref) bool {
	return func(r ir.Ref) bool { return p.Nodes[r].Op == op }
}
