package transform

import (
	"reflect"
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Program is the underlying type of autodiff.Program.
type Program struct {
	program *ir.Program
	plan    func() *run.Plan
	names   []naming.Leaf // of the inputs
}

func newProgram(p *ir.Program, names []naming.Leaf) *Program {
	p = p.Simplify()
	return &Program{p, sync.OnceValue(func() *run.Plan { return run.NewPlan(p) }), names}
}

// IR returns the nodes. The zero Program has none.
func (p *Program) IR() *ir.Program {
	if p == nil || p.program == nil {
		return &ir.Program{}
	}
	return p.program
}

// Trace is autodiff.Trace.
func (c Func) Trace(at reflect.Value) *Program {
	f, x := c.functionAt(at)
	var names []naming.Leaf
	tape := trace.Record(trace.ToKeep, concrete(x), func(inputs []ir.Value) (y []ir.Value) {
		names = f.inputNames(func() { y = f.apply(inputs) })
		for _, v := range inputs {
			if _, tape := v.Resolve(); tape.Lapses()&ir.Diverted != 0 {
				v.Pin(ir.Mark{}) // nothing says which other inputs take this path
			}
		}
		return y
	})
	if len(tape.Sources()) > len(x) {
		panic(fault.New("Trace: the function captures a value that is being traced").Advise("Make that value part of x."))
	}
	if !ir.AllConcrete(x) {
		// The path, and so the program, was chosen by the numbers of x.
		guards := tape.Recorded()
		guards.Outputs = nil
		guards.Simplify().Replay(x)
	}
	return newProgram(tape.Recorded(), names)
}

// Run is autodiff.Program's.
func (p *Program) Run(inputs []ir.Value) []ir.Value {
	fault.Unless(p != nil && p.program != nil, "Run: the program does not come from Trace")
	fault.Unless(len(inputs) == len(p.program.Inputs), "Run: the program takes %d inputs, not %d", len(p.program.Inputs), len(inputs))
	for i, v := range inputs {
		want := p.program.Type(p.program.Inputs[i])
		if !slices.Equal(v.Shape(), want.Shape) || (v.DType() != want.DType && v.DType().Kind() >= want.DType.Kind()) {
			panic(fault.New("Run: input %d is %v, but the program was traced with %v", i, v.Type(), want))
		}
		inputs[i] = v.As(want.DType)
	}
	if slices.ContainsFunc(inputs, ir.Value.Varied) {
		return replayed(p.plan().Program, inputs)
	}
	return p.plan().Apply(inputs)
}

// Derivative returns the program from p's inputs and seeds to derivatives, and
// where among its inputs and outputs each of those is. A nil list makes all active.
func (p *Program) Derivative(op string, mode derive.Mode, inputs, outputs []bool) (d *Program, seedAt, resultAt []int) {
	q := p.IR()
	l := derive.Of(q, mode, activity(op, "inputs", inputs, len(q.Inputs)), activity(op, "outputs", outputs, len(q.Outputs)))
	b := ir.Extend(q)
	values := make([]ir.Value, 0, len(l.Program.Inputs))
	for _, r := range l.Residuals {
		values = append(values, b.Value(r))
	}
	for _, r := range l.Program.Inputs[len(l.Residuals):] {
		values = append(values, b.Input(l.Program.Type(r)))
	}
	return newProgram(b.Finish(l.Program.Replay(values).At(l.Program.Outputs)), p.names), positions(l.Seeded, len(q.Inputs)), positions(l.Present, 0)
}

func activity(op, what string, active []bool, n int) []bool {
	if active == nil {
		return derive.All(n)
	}
	fault.Unless(len(active) == n, "%s: the program has %d %s, but the list of active ones has length %d", op, n, what, len(active))
	return active
}

// positions numbers what is present from first on, and gives -1 for the rest.
func positions(present []bool, first int) []int {
	at := make([]int, len(present))
	for i, is := range present {
		if at[i] = -1; is {
			at[i] = first
			first++
		}
	}
	return at
}
