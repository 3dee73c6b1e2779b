// Package cpu runs programs on the host.
package cpu

import (
	"slices"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Plan is a program that is laid out when it is first run. It is safe from many goroutines.
type Plan struct {
	Program *ir.Program
	often   bool
	ready   atomic.Pointer[layout]
}

// NewPlan returns the plan of a program that may be run just once.
func NewPlan(p *ir.Program) *Plan { return &Plan{Program: p} }

// NewHotPlan returns a plan that is to be run often, and is worth more machine code.
func NewHotPlan(p *ir.Program) *Plan { return &Plan{Program: p, often: true} }

// Approximates reports whether the plan, on these concrete inputs, may differ in
// its last bits from the program's operations done one by one.
func (plan *Plan) Approximates(inputs []ir.Value) bool {
	suspect := func(n ir.Node) bool {
		f := n.Op.Entry().Vector
		return n.Op == ir.OpMatMul || (n.Plain() && f != nil && f.Heavy)
	}
	return slices.ContainsFunc(plan.Program.Nodes, suspect) &&
		!plan.Program.Placed() && ir.DeviceOf(inputs) == nil && plan.layout().approximates
}

// SharesNothing reports whether, for inputs on the CPU, the outputs are in memory that the run itself has made.
func (plan *Plan) SharesNothing() bool { return !plan.Program.Placed() && plan.layout().MakesOutputs() }

// Bytes estimates the memory of the plan, once it is laid out, and its program.
func (plan *Plan) Bytes() int {
	return plan.Program.Bytes() + (operationBytes+8)*len(plan.Program.Nodes)
}

// Apply returns the outputs for inputs of the right types. If one of them is
// traced or symbolic, the operations are recorded there.
func (plan *Plan) Apply(inputs []ir.Value) []ir.Value {
	if !ir.AllConcrete(inputs) {
		return plan.Program.Replay(inputs).At(plan.Program.Outputs)
	}
	if outputs, ok := backend.Placed(plan.Program, inputs); ok {
		return outputs
	}
	return plan.layout().run(inputs)
}

// layout takes no lock, since an interrupt may end it. Goroutines that race only repeat the work.
func (plan *Plan) layout() *layout {
	if plan.ready.Load() == nil {
		plan.ready.CompareAndSwap(nil, newLayout(plan.Program, plan.often))
	}
	return plan.ready.Load()
}
