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
	p     *ir.Program
	nodes [][]cell
	moves []bool // for each cell
	all   []operation
	room  []cell // from which the nodes' lists are cut
}

// write returns the code of p, unless p has an operation with no scalar form or takes more cells than a budget.
func write(p *ir.Program, moving, budget int) (code, bool) {
	if p.Has(ir.OpResult) {
		return code{}, false // lowering would unroll a loop
	}
	p = p.Lowered()
	size, ok := elementsOf(p)
	if !ok || size > budget {
		return code{}, false
	}
	w := writer{p: p, nodes: make([][]cell, len(p.Nodes)), room: make([]cell, size)}
	w.cells = make([]float64, 0, size+1)
	w.moves = make([]bool, 0, size+1)
	w.all = make([]operation, 0, size)
	w.newCell(0, false)
	for i, r := range p.Inputs {
		w.nodes[r] = w.list(p.Type(r).Size())
		for k := range w.nodes[r] {
			w.nodes[r][k] = w.newCell(0, i < moving)
		}
		if i < moving {
			w.movingInputs += len(w.nodes[r])
		}
	}
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		if p.Nodes[r].Op == ir.OpInput {
			continue
		}
		if w.nodes[r], ok = w.node(r); !ok {
			return code{}, false
		}
	}
	for _, r := range p.Outputs {
		w.outputs = append(w.outputs, w.nodes[r]...)
	}
	w.keepNeeded()
	return w.code, true
}

// elementsOf returns about how many cells p takes, and whether cells can hold its numbers.
func elementsOf(p *ir.Program) (size int, ok bool) {
	for r := range ir.Ref(len(p.Nodes)) {
		if p.Nodes[r].Unboxed() {
			size++
			continue
		}
		t := p.Type(r)
		if t.DType != array.Float64 && t.DType != array.Bool && (t.DType != array.Int64 || p.Nodes[r].Op != ir.OpConst) {
			return 0, false
		}
		size += t.Size()
		if p.Nodes[r].Op == ir.OpMatMul {
			left := p.Type(p.Operands(r)[0])
			size += 2 * left.Size() * t.Shape[t.Rank()-1]
		}
	}
	return size, !p.Placed()
}

func (w *writer) list(n int) []cell {
	if n > len(w.room) {
		return make([]cell, n)
	}
	cut := w.room[:n:n]
	w.room = w.room[n:]
	return cut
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
	to := w.newCell(0, w.moves[a] || w.moves[b] || w.moves[c])
	w.all = append(w.all, operation{op, to, a, b, c})
	return to
}

func (w *writer) node(r ir.Ref) (cells []cell, ok bool) {
	x := w.p.Operands(r)
	// Plain Go is made of these two.
	if n := &w.p.Nodes[r]; n.Plain() {
		cells = w.list(1)
		cells[0] = w.emit(n.Op, w.nodes[x[0]][0], w.nodes[x[min(1, len(x)-1)]][0], w.nodes[x[len(x)-1]][0])
		return cells, true
	} else if n.Op == ir.OpConst {
		return w.constant(r), true
	}
	in := w.p.Instr(r)
	size := in.Type.Size()
	switch in.Op {
	case ir.OpGuard:
		w.guards = append(w.guards, guard{w.nodes[x[0]][0], float64(in.N)})
		return w.nodes[x[0]], true
	case ir.OpReshape, ir.OpStopGrad:
		return w.nodes[x[0]], true
	case ir.OpBlock:
		return w.nodes[x[0]][in.N*size : (in.N+1)*size], true
	case ir.OpAssemble:
		cells = w.list(size)
		for i, part := range x {
			copy(cells[in.Params.Start[i]*len(w.nodes[part]):], w.nodes[part])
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
			return w.nodes[x[0]], true
		}
		return w.each(ir.OpNotEqual, w.nodes[x[0]], make([]cell, size), w.nodes[x[0]]), true
	}
	if in.Op.Entry().Real == nil {
		return nil, false
	}
	operand := func(i int) []cell { return w.stretched(x[min(i, len(x)-1)], in.Type.Shape) }
	return w.each(in.Op, operand(0), operand(1), operand(2)), true
}

func (w *writer) constant(r ir.Ref) []cell {
	if n := &w.p.Nodes[r]; n.Unboxed() {
		return append(w.list(1)[:0], w.newCell(n.Number(), false))
	}
	numbers := w.p.Const(r).Array().Float64s()
	cells := w.list(len(numbers))
	for i, x := range numbers {
		cells[i] = w.newCell(x, false)
	}
	return cells
}

func (w *writer) each(op ir.Op, a, b, c []cell) []cell {
	cells := w.list(len(a))
	for i := range cells {
		cells[i] = w.emit(op, a[i], b[i], c[i])
	}
	return cells
}

// stretched returns the cells of a node, broadcast to a shape.
func (w *writer) stretched(r ir.Ref, shape []int) []cell {
	switch cells, size := w.nodes[r], array.Count(shape); len(cells) {
	case size:
		return cells
	case 1:
		return slices.Repeat(cells, size)
	}
	return cellsIn(w.places(r).Broadcast(shape...))
}

// places returns a tensor like a node, whose numbers name its cells.
func (w *writer) places(r ir.Ref) ir.Value {
	numbers := make([]float64, len(w.nodes[r]))
	for i, c := range w.nodes[r] {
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
	sums := w.list(in.Type.Size())
	into := ir.Iota(len(sums)).Reshape(in.Type.Shape...).Unreduce(in.Params.Axes).Broadcast(w.p.Type(x).Shape...)
	for i, k := range cellsIn(into) {
		sums[k] = w.emit(ir.OpAdd, sums[k], w.nodes[x][i], zero)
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
	cells, width := w.list(in.Type.Size()), in.Type.Shape[1]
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
