// Package cpu runs programs on the host.
package cpu

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/ir"
)

// A Plan is a program laid out for running. It is safe from many goroutines.
type Plan struct {
	Program *ir.Program
	steps   []step
	// start has the numbers of the scalar constants.
	start []float64
	// lastUse is, for each array, the node after which it is let go.
	lastUse map[ir.Ref]ir.Ref
}

// A step computes one node. One that is plain needs only the numbers of a, b and c.
type step struct {
	op            ir.Op
	plain         bool
	node, a, b, c ir.Ref
}

const stepBytes = 20

// NewPlan lays out p.
func NewPlan(p *ir.Program) *Plan {
	array.Reserve(len(p.Nodes), stepBytes+8)
	plan := &Plan{
		Program: p, steps: make([]step, 0, len(p.Nodes)-len(p.Inputs)),
		start: make([]float64, len(p.Nodes)), lastUse: map[ir.Ref]ir.Ref{},
	}
	for i := range p.Nodes {
		ir.Pace(i)
		n, r := &p.Nodes[i], ir.Ref(i)
		switch x := p.Operands(r); {
		case n.Op == ir.OpInput:
		case n.Op == ir.OpConst && n.Unboxed():
			plan.start[i] = n.Number()
		case n.Plain():
			plan.steps = append(plan.steps, step{n.Op, true, r, x[0], x[min(1, len(x)-1)], x[len(x)-1]})
		default:
			plan.steps = append(plan.steps, step{op: n.Op, node: r})
			for _, operand := range x {
				if !p.Nodes[operand].Unboxed() {
					plan.lastUse[operand] = r
				}
			}
		}
	}
	for _, r := range p.Outputs {
		delete(plan.lastUse, r)
	}
	return plan
}

// Bytes estimates the memory of the plan and its program.
func (plan *Plan) Bytes() int {
	return plan.Program.Bytes() + stepBytes*cap(plan.steps) + 8*len(plan.start) + 16*len(plan.lastUse)
}

// Apply returns the outputs for inputs of the right types. If one of them is
// traced or symbolic, the operations are recorded there.
func (plan *Plan) Apply(inputs []ir.Value) []ir.Value {
	if ir.AllConcrete(inputs) {
		if outputs, ok := backend.Placed(plan.Program, inputs); ok {
			return outputs
		}
		return plan.run(inputs)
	}
	return plan.Program.Replay(inputs).At(plan.Program.Outputs)
}

func (plan *Plan) run(inputs []ir.Value) []ir.Value {
	p, frame := plan.Program, ir.Frame{Numbers: slices.Clone(plan.start)}
	for i, r := range p.Inputs {
		frame.Set(r, inputs[i])
	}
	x := frame.Numbers
	var operands []ir.Value
	for i := range plan.steps {
		ir.Pace(i)
		switch s := &plan.steps[i]; {
		case !s.plain:
			operands = plan.general(&frame, s.node, operands[:0])
		case s.op == ir.OpMul:
			x[s.node] = x[s.a] * x[s.b]
		case s.op == ir.OpAdd:
			x[s.node] = x[s.a] + x[s.b]
		case s.op == ir.OpSub:
			x[s.node] = x[s.a] - x[s.b]
		case s.op == ir.OpNeg:
			x[s.node] = -x[s.a]
		default:
			x[s.node] = s.op.Entry().Real(x[s.a], x[s.b], x[s.c])
		}
	}
	outputs := make([]ir.Value, len(p.Outputs))
	for i, r := range p.Outputs {
		outputs[i] = frame.Get(p, r)
	}
	return outputs
}

// general computes any node. It returns its scratch space for the next.
func (plan *Plan) general(frame *ir.Frame, r ir.Ref, operands []ir.Value) []ir.Value {
	p := plan.Program
	if p.Nodes[r].Op == ir.OpConst {
		frame.Set(r, p.Const(r))
		return operands
	}
	for _, operand := range p.Operands(r) {
		operands = append(operands, frame.Get(p, operand))
	}
	in := p.Instr(r)
	frame.Set(r, ir.Evaluate(&in, operands))
	for _, operand := range p.Operands(r) {
		if !p.Nodes[operand].Unboxed() && plan.lastUse[operand] == r {
			frame.Drop(operand)
		}
	}
	return operands
}
