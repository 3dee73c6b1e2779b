// Package flat runs a program many times on vectors of numbers, as a solver must.
//
// A program of scalars and small tensors becomes a list of scalar operations on one slice
// of cells, and then a run allocates nothing. Any other is left to package run.
package flat

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Func is a program whose inputs and outputs are Float64. One goroutine uses it.
type Func struct {
	// In has the numbers of each input. The caller writes them.
	In [][]float64
	// Failure is why the last run failed, if it can say.
	Failure *fault.Error

	program *ir.Program
	plan    *run.Plan // or else
	code
	schedule schedule  // of the moving operations
	lo, hi   []float64 // the cells of Enclose
}

// perNode is how many scalar operations cost about as much as one on tensors.
const perNode = 48

// Compile prepares p. Its first inputs are moving, and the others change less often.
func Compile(p *ir.Program, moving int) *Func {
	f := compile(p, moving, perNode*len(p.Nodes))
	f.schedule = sorted(f.moving, len(f.cells))
	return f
}

// CompileToEnclose is Compile that goes to greater lengths so that Enclose may work.
// An operation's last bit does not depend on what else the program has.
func CompileToEnclose(p *ir.Program, moving int) *Func {
	f := compile(p, moving, max(perNode*len(p.Nodes), 1<<20))
	f.schedule = inOrder(f.moving)
	return f
}

func compile(p *ir.Program, moving, budget int) *Func {
	f := &Func{program: p}
	var ok bool
	if f.code, ok = write(p, moving, budget); !ok {
		f.plan = run.NewHotPlan(p)
		f.cells = make([]float64, firstInput+inputSize(p))
	}
	at := firstInput
	for _, r := range p.Inputs {
		end := at + p.Type(r).Size()
		f.In = append(f.In, f.cells[at:end:end])
		at = end
	}
	return f
}

func inputSize(p *ir.Program) (size int) {
	for _, r := range p.Inputs {
		size += p.Type(r).Size()
	}
	return size
}

// Results returns how many elements the outputs have together.
func (f *Func) Results() (size int) {
	for _, r := range f.program.Outputs {
		size += f.program.Type(r).Size()
	}
	return size
}

// Fix sets the inputs that are not moving, which are the last. An argument may be longer than its input.
func (f *Func) Fix(inputs ...[]float64) {
	for i, numbers := range inputs {
		copy(f.In[len(f.In)-len(inputs)+i], numbers)
	}
	execute(f.fixed, f.cells)
	f.lo, f.hi = f.lo[:0], f.hi[:0]
}

// Run writes the outputs to dst, one after another, and reports whether all guards hold
// and no operation fails. Fix comes first.
func (f *Func) Run(dst []float64) (holds bool) {
	if f.plan != nil {
		f.Failure = fault.Catch(func() { f.runPlan(dst) })
		return f.Failure == nil
	}
	if len(f.moving) < leastSorted {
		execute(f.moving, f.cells)
	} else {
		f.schedule.run(f.cells)
	}
	for i, cell := range f.outputs {
		dst[i] = f.cells[cell]
	}
	for _, g := range f.guards {
		if f.cells[g.cell] != g.want {
			return false
		}
	}
	return true
}

func (f *Func) runPlan(dst []float64) {
	inputs := make([]ir.Value, len(f.In))
	for i, numbers := range f.In {
		inputs[i] = ir.FromArray(&array.Array{Type: f.program.Type(f.program.Inputs[i]), Data: slices.Clone(numbers)})
	}
	for _, v := range f.plan.Apply(inputs) {
		dst = dst[copy(dst, v.Array().Float64s()):]
	}
}

func execute(operations []operation, x []float64) {
	for i := range operations {
		switch o := &operations[i]; o.op {
		case ir.OpMul:
			x[o.to] = x[o.a] * x[o.b]
		case ir.OpAdd:
			x[o.to] = x[o.a] + x[o.b]
		case ir.OpSub:
			x[o.to] = x[o.a] - x[o.b]
		case ir.OpDiv:
			x[o.to] = x[o.a] / x[o.b]
		case ir.OpNeg:
			x[o.to] = -x[o.a]
		default:
			x[o.to] = o.op.Entry().Real(x[o.a], x[o.b], x[o.c])
		}
	}
}
