package cpu

import (
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/fuse"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An Executable is a program that is ready to run, from many goroutines at once.
type Executable struct {
	program *ir.Program
	*fuse.Schedule
	parts        [][]part // of each step of scalars
	code         *simd.Run
	approximates bool
	frames       sync.Pool
}

const (
	// maxLowered is the most operands that a program may have for its sums of products to be written out.
	maxLowered = 1 << 22
	// maxCompiledPasses is how many passes get machine code before they have shown that they are worth it.
	maxCompiledPasses = 256
)

// Compile lays out a program that has nothing on a device. If it is to be run often, it gets machine code at once.
func Compile(p *ir.Program, often bool) *Executable {
	if p.OperandCount() <= maxLowered {
		p = p.Lowered()
	}
	e := &Executable{program: p, Schedule: fuse.Plan(p)}
	var compiler *scalarCompiler
	if often && native.Current() != native.Portable {
		compiler = newScalarCompiler(p)
	}
	e.parts = make([][]part, len(e.Steps))
	for i, step := range e.Steps {
		switch work := step.Work.(type) {
		case *fuse.Scalars:
			e.parts[i], work.Nodes = compiler.divide(operationsOf(p, work.Nodes)), nil
		case *fuse.Product:
			e.approximates = e.approximates || slices.ContainsFunc(work.Terms, sumsInOwnOrder)
		case *array.Pass:
			if often && len(e.Steps) <= maxCompiledPasses {
				work.Compile()
			}
		}
	}
	e.code = compiler.compile()
	e.approximates = e.approximates || (e.code != nil && compiler.approximates)
	return e
}

// sumsInOwnOrder reports whether a product is with a vector, and so summed in the order that suits where its factors lie.
func sumsInOwnOrder(term fuse.Term) bool {
	a, b := term.Factors[0], term.Factors[1]
	return (!a.View.IsStraight() || !b.View.IsStraight()) && array.Thin(a, b)
}

// Approximates reports whether results may differ in their last bits from those of the operations done one by one.
func (e *Executable) Approximates() bool { return e.approximates }

// MayApproximate is false if Approximates would be. It lays nothing out.
func MayApproximate(p *ir.Program) bool {
	return slices.ContainsFunc(p.Nodes, func(n ir.Node) bool {
		f := n.Op.Entry().Vector
		return n.Op == ir.OpMatMul || (n.Plain() && f != nil && f.Heavy)
	})
}

// A frame is the memory of one run.
type frame struct {
	cells   []float64
	buffers []any
	loans   []*array.Loan
}

func (e *Executable) newFrame() *frame {
	p := e.program
	array.Reserve(len(p.Nodes), 8)
	f := &frame{make([]float64, len(p.Nodes)), make([]any, len(e.Buffers)), make([]*array.Loan, len(e.Buffers))}
	for i := range p.Nodes {
		if n := &p.Nodes[i]; n.Op == ir.OpConst && n.Unboxed() {
			f.cells[i] = n.Number()
		}
	}
	f.buffers[fuse.Cells] = f.cells
	return f
}

func (f *frame) get(at fuse.Place, t ir.Type) ir.Value {
	if tuple, is := ir.AsTuple(f.buffers[at.Buffer]); is {
		return tuple
	}
	switch {
	case at.Buffer != fuse.Cells:
		return ir.FromArray(array.Window(t, f.buffers[at.Buffer], at.At))
	case t.DType == array.Bool:
		return ir.Truth(f.cells[at.At] != 0)
	}
	return ir.Float(f.cells[at.At])
}

func (f *frame) set(at fuse.Place, v ir.Value) {
	if at.Buffer == fuse.Cells {
		f.cells[at.At] = v.Number()
	} else {
		f.buffers[at.Buffer] = v.Array().Data
	}
}

func (f *frame) make(b int, buffer *fuse.Buffer) {
	t := ir.Type{DType: buffer.DType, Shape: []int{buffer.Size}}
	switch old := buffer.Inherits; {
	case old != fuse.Cells:
		f.buffers[b] = f.buffers[old]
		f.loans[b], f.loans[old] = f.loans[old], nil
	case buffer.Escapes:
		f.buffers[b] = array.Blank(t).Data
	default:
		f.loans[b] = array.Borrow(t.DType, buffer.Size)
		f.buffers[b] = f.loans[b].Data
	}
	if buffer.Zeroed {
		array.Clear(t.DType, f.buffers[b], buffer.Size)
	}
}

func (f *frame) free(b int) {
	if f.loans[b] != nil {
		f.loans[b].Return()
	}
	f.buffers[b], f.loans[b] = nil, nil
}

// Apply is Run on concrete values of the right types. It panics if a guard or an operation fails.
func (e *Executable) Apply(inputs []ir.Value) []ir.Value {
	f, _ := e.frames.Get().(*frame)
	if f == nil {
		f = e.newFrame()
	}
	for b := range e.Buffers {
		if data := e.Buffers[b].Constant; data != nil {
			f.buffers[b] = data
		}
	}
	for i, at := range e.Inputs {
		f.set(at, inputs[i])
	}
	for i := range e.Steps {
		step := &e.Steps[i]
		for _, b := range step.Make {
			f.make(b, &e.Buffers[b])
		}
		e.do(i, f)
		for _, b := range step.Free {
			f.free(b)
		}
		if i%16 == 15 {
			host.Poll()
		}
	}
	outputs := make([]ir.Value, len(e.Outputs))
	for i, at := range e.Outputs {
		outputs[i] = f.get(at, e.program.Type(e.program.Outputs[i]))
	}
	clear(f.buffers[fuse.Cells+1:])
	e.frames.Put(f)
	return outputs
}

func (e *Executable) do(step int, f *frame) {
	switch work := e.Steps[step].Work.(type) {
	case *array.Pass:
		work.Run(f.buffers)
	case *fuse.Scalars:
		for _, pick := range work.Picks {
			move(f.cells, f.buffers[pick.Buffer].([]float64), pick.Moves)
		}
		e.runParts(e.parts[step], f.cells)
	case *fuse.Assembly:
		move(f.buffers[work.Buffer].([]float64), f.cells, work.Moves)
	case *fuse.Product:
		array.AddUpProducts(f.buffers[work.To], work.Adds, len(work.Terms), func(i int) (a, b array.Factor) {
			term := &work.Terms[i]
			a, b = term.Factors[0], term.Factors[1]
			a.Data, b.Data = f.buffers[term.From[0]], f.buffers[term.From[1]]
			return a, b
		})
	case *fuse.Node:
		in, operands := e.program.Instr(work.Ref), make([]ir.Value, len(work.Operands))
		for i, r := range e.program.Operands(work.Ref) {
			operands[i] = f.get(work.Operands[i], e.program.Type(r))
		}
		if work.Fills {
			u := &ir.Use{Instr: in, X: operands}
			if work.Memo != fuse.Cells {
				u.Memo = &f.buffers[work.Memo]
			}
			in.Op.Entry().Fill(u, f.get(work.Result, in.Type).Array())
		} else {
			f.set(work.Result, ir.Evaluate(&in, operands))
		}
	}
}

// move loads several elements before it stores any, so that a load need not wait
// to learn where the last store goes. No move may read what another writes.
func move(to, from []float64, moves []fuse.Move) {
	for ; len(moves) >= 6; moves = moves[6:] {
		i, j, k, l, m, n := moves[0].To, moves[1].To, moves[2].To, moves[3].To, moves[4].To, moves[5].To
		to[i], to[j], to[k], to[l], to[m], to[n] = from[moves[0].From], from[moves[1].From], from[moves[2].From],
			from[moves[3].From], from[moves[4].From], from[moves[5].From]
	}
	for _, m := range moves {
		to[m.To] = from[m.From]
	}
}
