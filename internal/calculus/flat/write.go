package flat

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A cell is the place of one number.
type cell = int32

// The first cell is always 0, and the inputs follow it.
const zero, firstInput = cell(0), 1

// An operation computes one cell from up to three.
type operation struct {
	op          ir.Op
	to, a, b, c cell
}

type guard struct {
	cell cell
	want float64
}

// The code of a program. Its fixed operations depend on no moving input.
type code struct {
	cells         []float64
	fixed, moving []operation
	guards        []guard
	outputs       []cell
	movingInputs  int // how many cells they take
}

// A writer gives each element of each node a cell. Elements that are only moved keep theirs.
type writer struct {
	code
	p *ir.Program
	// scalars has the cell of each node that is unboxed, and tensors those of any other.
	scalars []cell
	tensors map[ir.Ref][]cell
	moves   []bool // for each cell
	all     []operation
}

// write returns the code of p, unless p has an operation with no scalar form or takes more cells than a budget.
func write(p *ir.Program, moving, budget int) (code, bool) {
	if p.Has(ir.OpResult) {
		return code{}, false // lowering would unroll a loop
	}
	p = p.Lowered()
	size, constants, ok := elementsOf(p)
	if !ok || size > budget {
		return code{}, false
	}
	w := writer{p: p, scalars: make([]cell, len(p.Nodes)), tensors: map[ir.Ref][]cell{}}
	w.cells = make([]float64, 0, size+1)
	w.moves = make([]bool, 0, size+1)
	w.all = make([]operation, 0, size-constants)
	w.newCell(0, false)
	for i, r := range p.Inputs {
		cells := make([]cell, p.Type(r).Size())
		for k := range cells {
			cells[k] = w.newCell(0, i < moving)
		}
		w.set(r, cells)
		if i < moving {
			w.movingInputs += len(w.of(r))
		}
	}
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		if w.scalar(r) || p.Nodes[r].Op == ir.OpInput {
			continue
		}
		cells, ok := w.node(r)
		if !ok {
			return code{}, false
		}
		w.set(r, cells)
	}
	for _, r := range p.Outputs {
		w.outputs = append(w.outputs, w.of(r)...)
	}
	w.keepNeeded()
	return w.code, true
}

// elementsOf returns about how many cells p takes, how many of those are scalar constants,
// and whether cells can hold its numbers.
func elementsOf(p *ir.Program) (size, constants int, ok bool) {
	for r := range ir.Ref(len(p.Nodes)) {
		if p.Nodes[r].Unboxed() {
			size++
			if p.Nodes[r].Op == ir.OpConst {
				constants++
			}
			continue
		}
		t := p.Type(r)
		if t.DType != array.Float64 && t.DType != array.Bool && (t.DType != array.Int64 || p.Nodes[r].Op != ir.OpConst) {
			return 0, 0, false
		}
		size += t.Size()
		if p.Nodes[r].Op == ir.OpMatMul {
			left := p.Type(p.Operands(r)[0])
			size += 2 * left.Size() * t.Shape[t.Rank()-1]
		}
	}
	return size, constants, !p.Placed()
}

// of returns the cells of a node.
func (w *writer) of(r ir.Ref) []cell {
	if w.p.Nodes[r].Unboxed() {
		return w.scalars[r : r+1 : r+1]
	}
	return w.tensors[r]
}

func (w *writer) set(r ir.Ref, cells []cell) {
	if w.p.Nodes[r].Unboxed() {
		w.scalars[r] = cells[0]
	} else {
		w.tensors[r] = cells
	}
}

func (w *writer) newCell(x float64, moves bool) cell {
	w.cells = append(w.cells, x)
	w.moves = append(w.moves, moves)
	return cell(len(w.cells) - 1)
}

func (w *writer) emit(op ir.Op, a, b, c cell) cell {
	// Derivatives of slices add up vectors that are nearly all padding.
	if op == ir.OpAdd && (a == zero || b == zero) {
		return a + b
	}
	// Only a constant has its number yet.
	if op == ir.OpPow && w.cells[b] == 2 {
		op, b, c = ir.OpMul, a, a
	}
	to := w.newCell(0, w.moves[a] || w.moves[b] || w.moves[c])
	w.all = append(w.all, operation{op, to, a, b, c})
	return to
}

// scalar writes a node if it is of the two kinds that plain Go is made of.
func (w *writer) scalar(r ir.Ref) (written bool) {
	switch n := &w.p.Nodes[r]; {
	case n.Plain():
		x := w.p.Operands(r)
		w.scalars[r] = w.emit(n.Op, w.scalars[x[0]], w.scalars[x[min(1, len(x)-1)]], w.scalars[x[len(x)-1]])
	case n.Op == ir.OpConst && n.Unboxed():
		w.scalars[r] = w.newCell(n.Number(), false)
	default:
		return false
	}
	return true
}

func (w *writer) node(r ir.Ref) (cells []cell, ok bool) {
	x := w.p.Operands(r)
	if w.p.Nodes[r].Op == ir.OpConst {
		return w.constant(r), true
	}
	in := w.p.Instr(r)
	size := in.Type.Size()
	switch in.Op {
	case ir.OpGuard:
		w.guards = append(w.guards, guard{w.of(x[0])[0], float64(in.N)})
		return w.of(x[0]), true
	case ir.OpReshape, ir.OpStopGrad:
		return w.of(x[0]), true
	case ir.OpBlock:
		return w.of(x[0])[in.N*size : (in.N+1)*size], true
	case ir.OpAssemble:
		cells = make([]cell, size)
		for i, part := range x {
			copy(cells[in.Params.Start[i]*len(w.of(part)):], w.of(part))
		}
		return cells, true
	case ir.OpBroadcast:
		return w.stretched(x[0], in.Type.Shape), true
	case ir.OpSlice, ir.OpPad, ir.OpConcat, ir.OpTranspose, ir.OpGather:
		return w.moved(in, x), true
	case ir.OpSum:
		return w.sum(in, x[0]), w.p.Type(x[0]).DType == array.Float64
	case ir.OpMatMul:
		return w.product(in, x[0], x[1]), in.Type.Rank() == 2
	case ir.OpConvert:
		if in.Type.DType != array.Bool {
			return w.of(x[0]), true
		}
		return w.each(ir.OpNotEqual, w.of(x[0]), make([]cell, size), w.of(x[0])), true
	}
	if in.Op.Entry().Real == nil {
		return nil, false
	}
	operand := func(i int) []cell { return w.stretched(x[min(i, len(x)-1)], in.Type.Shape) }
	return w.each(in.Op, operand(0), operand(1), operand(2)), true
}

func (w *writer) constant(r ir.Ref) []cell {
	numbers := w.p.Const(r).Array().Float64s()
	cells := make([]cell, len(numbers))
	for i, x := range numbers {
		cells[i] = w.newCell(x, false)
	}
	return cells
}

func (w *writer) each(op ir.Op, a, b, c []cell) []cell {
	cells := make([]cell, len(a))
	for i := range cells {
		cells[i] = w.emit(op, a[i], b[i], c[i])
	}
	return cells
}

// stretched returns the cells of a node, broadcast to a shape.
func (w *writer) stretched(r ir.Ref, shape []int) []cell {
	switch cells, size := w.of(r), array.Count(shape); len(cells) {
	case size:
		return cells
	case 1:
		return slices.Repeat(cells, size)
	}
	return cellsIn(w.places(r).Broadcast(shape...))
}

// places returns a tensor like a node, whose numbers name its cells.
func (w *writer) places(r ir.Ref) ir.Value {
	numbers := make([]float64, len(w.of(r)))
	for i, c := range w.of(r) {
		numbers[i] = float64(c)
	}
	return ir.FromArray(&array.Array{Type: ir.Type{Shape: w.p.Type(r).Shape}, Data: numbers})
}

func cellsIn(places ir.Value) []cell {
	cells := make([]cell, places.Size())
	for i, x := range places.Array().Float64s() {
		cells[i] = cell(x)
	}
	return cells
}

// moved has an operation that only moves elements show where it puts them.
func (w *writer) moved(in ir.Instr, x []ir.Ref) []cell {
	operands := make([]ir.Value, len(x))
	for i, r := range x {
		if in.Op == ir.OpGather && i > 0 {
			operands[i] = w.p.Const(r)
		} else {
			operands[i] = w.places(r)
		}
	}
	in.Type.DType = array.Float64
	return cellsIn(ir.Evaluate(&in, operands))
}

func (w *writer) sum(in ir.Instr, x ir.Ref) []cell {
	sums := make([]cell, in.Type.Size())
	into := ir.Iota(len(sums)).Reshape(in.Type.Shape...).Unreduce(in.Params.Axes).Broadcast(w.p.Type(x).Shape...)
	for i, k := range cellsIn(into) {
		sums[k] = w.emit(ir.OpAdd, sums[k], w.of(x)[i], zero)
	}
	return sums
}

func (w *writer) product(in ir.Instr, left, right ir.Ref) []cell {
	if in.Type.Rank() != 2 || in.Type.Size() == 0 {
		return nil
	}
	a, b := w.places(left), w.places(right)
	flipA, flipB := in.Flips()
	if flipA {
		a = a.T()
	}
	if !flipB {
		b = b.T()
	}
	rows, columns, inner := cellsIn(a), cellsIn(b), a.Shape()[1]
	cells, width := make([]cell, in.Type.Size()), in.Type.Shape[1]
	for i := range cells {
		for k := range inner {
			term := w.emit(ir.OpMul, rows[i/width*inner+k], columns[i%width*inner+k], zero)
			cells[i] = w.emit(ir.OpAdd, cells[i], term, zero)
		}
	}
	return cells
}

// keepNeeded sorts the operations that an output or a guard needs into fixed and moving ones.
func (w *writer) keepNeeded() {
	needed := make([]bool, len(w.cells))
	for _, c := range w.outputs {
		needed[c] = true
	}
	for _, g := range w.guards {
		needed[g.cell] = true
	}
	for _, o := range slices.Backward(w.all) {
		if needed[o.to] {
			needed[o.a], needed[o.b], needed[o.c] = true, true, true
		}
	}
	w.moving = w.all[:0]
	for _, o := range w.all {
		switch {
		case !needed[o.to]:
		case w.moves[o.to]:
			w.moving = append(w.moving, o)
		default:
			w.fixed = append(w.fixed, o)
		}
	}
}
