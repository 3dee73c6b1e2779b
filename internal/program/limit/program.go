package limit

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// maxElements is the size of the largest tensor that is followed, a series for each element.
const maxElements = 1000

// A Step is an operation whose result its operands' limits do not tell, as in 0/0 or Inf - Inf.
type Step struct {
	Op                  ir.Op
	Site                host.Site
	Left, Right, Result Series
}

// maxSteps is how many of the last steps are kept.
const maxSteps = 4

// An element is one number of a node. One that failed does no harm until it is used.
type element struct {
	Series
	failure *Failure
}

// A walk takes series through a program.
type walk struct {
	*algebra
	program *ir.Program
	nodes   [][]element
	steps   []Step
}

// run returns the series of the output for that of the input.
func (w *walk) run(input Series) Series {
	p := w.program
	array.Reserve(len(p.Nodes), 64)
	w.nodes = make([][]element, len(p.Nodes))
	w.nodes[p.Inputs[0]] = []element{{Series: input}}
	lastUse := p.LastUses(nil)
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		if p.Nodes[r].Op != ir.OpInput {
			w.nodes[r] = w.visit(r)
		}
		for _, x := range p.Operands(r) {
			if lastUse[x] == r {
				w.nodes[x] = nil
			}
		}
	}
	return w.nodes[p.Outputs[0]][0].get()
}

func (e element) get() Series {
	if e.failure != nil {
		panic(e.failure)
	}
	return e.Series
}

func (e element) isUndefined() bool { return e.failure != nil && e.failure.Kind == Undefined }

func attempt(compute func() Series) (e element) {
	e.failure = catch(func() { e.Series = compute() })
	return e
}

func (w *walk) visit(r ir.Ref) []element {
	in, operands := w.program.Instr(r), w.program.Operands(r)
	entry := in.Op.Entry()
	switch d := in.Type.DType; {
	case in.Type.Size() > maxElements:
		refuse("it uses a tensor of more than %d numbers", maxElements)
	case in.Op == ir.OpConst && d.Kind() != array.Complex:
		return constants(w.program.Const(r))
	case d != array.Float64 && d != array.Bool:
		refuse("it computes in %s", d)
	case in.Op == ir.OpGuard:
		if w.sign(w.nodes[operands[0]][0].get()) != float64(in.N) {
			panic(&Failure{Strayed, "its branches keep changing as the point comes nearer"})
		}
		return nil
	case in.Op == ir.OpStopGrad || (in.Op == ir.OpConvert && d == array.Float64):
		return w.nodes[operands[0]]
	case entry.Elementwise():
		return w.elementwise(in, operands)
	case in.Op == ir.OpMatMul:
		return w.product(in, operands)
	case d == array.Float64 && entry.Transpose != nil && (entry.Linear == ir.InFirst || entry.Linear == ir.InAll):
		return w.linear(in, operands)
	}
	refuse("nabla cannot follow %s beside a point", entry.Go.Name)
	return nil
}

func constants(v ir.Value) (elements []element) {
	for _, x := range v.As(array.Float64).Array().Float64s() {
		elements = append(elements, attempt(func() Series {
			if math.IsNaN(x) {
				undefined()
			}
			return number(x)
		}))
	}
	return elements
}

func (w *walk) elementwise(in ir.Instr, operands []ir.Ref) []element {
	x := make([]element, len(operands))
	results := make([]element, in.Type.Size())
	for at := range results {
		for i, operand := range operands {
			x[i] = w.nodes[operand][array.Unbroadcast(at, in.Type.Shape, w.program.Type(operand).Shape)]
		}
		results[at] = attempt(func() Series { return w.one(in, x) })
	}
	return results
}

// one performs an operation on one element of each operand.
func (w *walk) one(in ir.Instr, x []element) Series {
	entry := in.Op.Entry()
	switch {
	case in.Op == ir.OpSelect && w.sign(x[0].get()) != 0:
		return x[1].get()
	case in.Op == ir.OpSelect:
		return x[2].get()
	case entry.Tests() && slices.ContainsFunc(x, element.isUndefined):
		return number(entry.Real(math.NaN(), math.NaN(), 0))
	}
	operands := make([]Series, len(x))
	for i := range x {
		operands[i] = x[i].get()
	}
	y := w.apply(in.Op, operands...)
	if len(x) == 2 && isIndeterminate(in.Op, operands[0], operands[1], y) {
		w.steps = append(w.steps, Step{in.Op, in.Site, operands[0], operands[1], y})
		w.steps = w.steps[max(len(w.steps)-maxSteps, 0):]
	}
	return y
}

func isIndeterminate(op ir.Op, left, right, result Series) bool {
	if op != ir.OpAdd && op != ir.OpSub && op != ir.OpMul && op != ir.OpDiv && op != ir.OpPow {
		return false
	}
	a, b, y := left.Significant().size(), right.Significant().size(), result.Significant().size()
	_, isFixed := right.asConstant()
	switch {
	case a == nil || b == nil:
		return false
	case op == ir.OpMul:
		return a.Growth()*b.Growth() < 0
	case op == ir.OpDiv:
		return a.Growth()*b.Growth() > 0
	case op == ir.OpPow:
		return !isFixed && (a.Growth() == 0) != (b.Growth() == 0) || a.Growth() != 0 && b.Growth() < 0
	}
	return y == nil || y.Compare(*largerOf(a, b)) < 0
}

// linear performs an operation that only moves and adds elements, by seeing where each one goes.
func (w *walk) linear(in ir.Instr, operands []ir.Ref) []element {
	x := make([]ir.Value, len(operands))
	for i, operand := range operands {
		switch t := w.program.Type(operand); {
		case t.DType == array.Float64:
			x[i] = ir.Zeros(t)
		case w.program.Nodes[operand].Op == ir.OpConst:
			x[i] = w.program.Const(operand)
		default:
			refuse("nabla cannot follow %s beside a point", in.Op.Entry().Go.Name)
		}
	}
	results := make([]element, in.Type.Size())
	for i, operand := range operands {
		zeros := x[i]
		if zeros.DType() != array.Float64 {
			continue
		}
		for from, source := range w.nodes[operand] {
			unit := array.New(zeros.Type())
			unit.Data.([]float64)[from] = 1
			x[i] = ir.FromArray(unit)
			for to, weight := range in.Apply(x...).Array().Float64s() {
				if weight != 0 {
					results[to] = attempt(func() Series { return w.add(results[to].get(), source.get().scaled(weight)) })
				}
			}
		}
		x[i] = zeros
	}
	return results
}

// product multiplies stacks of matrices.
func (w *walk) product(in ir.Instr, operands []ir.Ref) []element {
	rows, columns := in.Type.Shape[in.Type.Rank()-2], in.Type.Shape[in.Type.Rank()-1]
	// places returns the positions of an operand's elements, after it has been transposed if it is to be.
	places := func(i int) []int64 {
		t := w.program.Type(operands[i])
		order := ir.Iota(t.Size()).Reshape(t.Shape...)
		if in.N>>i&1 != 0 {
			order = order.T()
		}
		return order.Array().Data.([]int64)
	}
	left, right := places(0), places(1)
	results := make([]element, in.Type.Size())
	for at := range results {
		inner := len(left) / (len(results) / columns)
		row, matrix := at/columns, at/columns/rows
		results[at] = attempt(func() (sum Series) {
			for k := range inner {
				a := w.nodes[operands[0]][left[row*inner+k]]
				b := w.nodes[operands[1]][right[(matrix*inner+k)*columns+at%columns]]
				sum = w.add(sum, w.mul(a.get(), b.get()))
			}
			return sum
		})
	}
	return results
}
