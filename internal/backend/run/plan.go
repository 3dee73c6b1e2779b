// Package run runs programs where their values are: on the CPU, on a device, or
// on the tape or builder that is recording them. It alone chooses among those.
package run

import (
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/backend/cpu"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Plan is a program that is laid out when it is first run. It is safe from many goroutines.
type Plan struct {
	Program  *ir.Program
	often    bool
	placed   bool // a device has a part in it, whatever the inputs
	onCPU    atomic.Pointer[cpu.Executable]
	shortcut atomic.Pointer[shortcut]
}

// NewPlan returns the plan of a program that may be run just once.
func NewPlan(p *ir.Program) *Plan { return &Plan{Program: p, placed: p.Placed()} }

// NewHotPlan returns a plan that is to be run often, and is worth more machine code.
func NewHotPlan(p *ir.Program) *Plan { return &Plan{Program: p, placed: p.Placed(), often: true} }

// Apply returns the outputs for inputs of the right types. If one of them is
// traced or symbolic, the operations are recorded there.
func (plan *Plan) Apply(inputs []ir.Value) []ir.Value {
	switch {
	case !ir.AllConcrete(inputs):
		return plan.Program.Record(inputs, runExactly)
	case plan.needsDevice(inputs):
		return plan.applyOnDevices(inputs)
	}
	return plan.executable().Apply(inputs)
}

func (plan *Plan) applyOnDevices(inputs []ir.Value) []ir.Value {
	if outputs, ok := plan.shortcut.Load().run(inputs); ok {
		return outputs
	}
	outputs, again := route(plan.Program, inputs)
	if plan.often && again != nil {
		plan.shortcut.Store(again)
	}
	return outputs
}

// runExactly runs a program that has no inputs, if that gives the bits of its operations done one by one.
func runExactly(p *ir.Program) (outputs []ir.Value, ok bool) {
	if p.Placed() {
		outputs, _ = route(p, nil) // a device promises no bits
		return outputs, true
	}
	e := cpu.Compile(p, false)
	if e.Approximates() {
		return nil, false
	}
	return e.Apply(nil), true
}

// Approximates reports whether the plan, on these concrete inputs, may differ in
// its last bits from the program's operations done one by one.
func (plan *Plan) Approximates(inputs []ir.Value) bool {
	return cpu.MayApproximate(plan.Program) && !plan.needsDevice(inputs) && plan.executable().Approximates()
}

// SharesNothing reports whether, for inputs on the CPU, the outputs are in memory that the run itself has made.
func (plan *Plan) SharesNothing() bool { return !plan.placed && plan.executable().MakesOutputs() }

func (plan *Plan) needsDevice(inputs []ir.Value) bool {
	if plan.placed {
		return true
	}
	for i := range inputs {
		if inputs[i].Remote() != nil {
			return true
		}
	}
	return false
}

// executable takes no lock, since an interrupt may end it. Goroutines that race only repeat the work.
func (plan *Plan) executable() *cpu.Executable {
	if plan.onCPU.Load() == nil {
		plan.onCPU.CompareAndSwap(nil, cpu.Compile(plan.Program, plan.often))
	}
	return plan.onCPU.Load()
}

// Linear applies a derivative, and returns a value, or Absent, for each output or input.
// It ignores the seeds that are not Seeded. The plan lasts as long as the derivative does.
func Linear(l *derive.Linear, residuals, seeds []ir.Value) []ir.Value {
	if l.Kept.Load() == nil {
		l.Kept.CompareAndSwap(nil, NewPlan(l.Program))
	}
	plan := l.Kept.Load().(*Plan)
	return l.Spread(plan.Apply(l.Inputs(residuals, seeds)))
}
