package fuse

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

type fuser struct {
	*ir.Program
	Schedule
	values   map[ir.Ref]value // of the boxed nodes, and of the cells that passes meet
	open     map[kind]*group
	groups   []*group
	earliest map[subject]*Node

	waiting  map[ir.Ref]*waiting
	flips    map[ir.Ref]int // how often each has been a right factor that is read transposed
	turned   map[ir.Ref]*source
	lastUses []ir.Ref
	readings []uint8 // of each node: none, one or more
}

// Plan lays out a program that runs on the host alone. What may fail keeps its order.
func Plan(p *ir.Program) *Schedule {
	f := &fuser{Program: p, values: map[ir.Ref]value{}, open: map[kind]*group{}, earliest: map[subject]*Node{}}
	f.waiting, f.flips, f.turned = map[ir.Ref]*waiting{}, map[ir.Ref]int{}, map[ir.Ref]*source{}
	f.Buffers = []Buffer{Cells: {Size: len(p.Nodes), given: true}}
	s := &f.Schedule
	s.Inputs = make([]Place, len(p.Inputs))
	for i, r := range p.Inputs {
		s.Inputs[i] = f.result(r)
	}
	for i := range p.Nodes {
		ir.Pace(i)
		f.add(ir.Ref(i))
	}
	for _, r := range p.Outputs {
		s.Outputs = append(s.Outputs, f.handedOver(r))
	}
	for i, g := range f.groups {
		ir.Pace(i << 6)
		if !idle(g.Pass) {
			g.finish()
		}
	}
	s.Steps = slices.DeleteFunc(s.Steps, func(step Step) bool {
		pass, is := step.Work.(*array.Pass)
		return is && idle(pass)
	})
	s.planMemory()
	return &Schedule{s.Steps, s.Buffers, s.Inputs, s.Outputs}
}

func idle(p *array.Pass) bool { return len(p.Stores)+len(p.Folds) == 0 }

// result returns the place of a node that is computed elsewhere.
func (f *fuser) result(r ir.Ref) Place {
	if f.Nodes[r].Unboxed() {
		return Place{Cells, int(r)}
	}
	return f.given(r).place
}

func (f *fuser) add(r ir.Ref) {
	n, x := &f.Nodes[r], f.Operands(r)
	switch {
	case n.Op == ir.OpInput || (n.Op == ir.OpConst && n.Unboxed()):
	case n.Op == ir.OpConst:
		b := f.given(r).place.Buffer
		f.Buffers[b].Constant = f.Const(r).Array().Data
	case n.Plain() || (n.Unboxed() && f.Nodes[x[0]].Unboxed() && passesOn(n.Op, f.Type(r).DType)):
		for _, operand := range x {
			f.awaitCell(operand)
		}
		s := f.scalars()
		s.Nodes = append(s.Nodes, r)
	default:
		if in := f.Instr(r); in.Type.Size() == 0 || slices.ContainsFunc(x, f.isEmpty) || !f.fused(r, &in, x) {
			f.leaveToTable(r, &in, x)
		}
	}
}

func (f *fuser) leaveToTable(r ir.Ref, in *ir.Instr, x []ir.Ref) {
	node := &Node{Ref: r, Operands: make([]Place, len(x))}
	node.Fills = in.Op.Entry().Fill != nil && in.Type.Size() > 0 && !slices.ContainsFunc(x, f.isEmpty)
	for i, operand := range x {
		if node.Fills {
			node.Operands[i] = f.lent(operand)
		} else {
			node.Operands[i] = f.handedOver(operand)
		}
	}
	if node.Fills {
		to := f.newSource(in.Type.DType, in.Type.Size())
		f.values[r], node.Result = all(to), to.place
		f.shareMemo(node, in.Op, x[0])
	} else {
		node.Result = f.result(r)
	}
	f.Steps = append(f.Steps, Step{Work: node})
}

// A subject is an operation and its first operand.
type subject struct {
	op    ir.Op
	first ir.Ref
}

// shareMemo gives the nodes of one subject a memo, once there are two.
func (f *fuser) shareMemo(node *Node, op ir.Op, first ir.Ref) {
	if !op.Entry().Remembers {
		return
	}
	earliest := f.earliest[subject{op, first}]
	if earliest == nil {
		f.earliest[subject{op, first}] = node
		return
	}
	if earliest.Memo == Cells {
		earliest.Memo = len(f.Buffers)
		f.Buffers = append(f.Buffers, Buffer{given: true})
	}
	node.Memo = earliest.Memo
}

// passesOn reports whether an operation on an unboxed number gives that number.
func passesOn(op ir.Op, to array.DType) bool {
	return op == ir.OpGuard || op == ir.OpStopGrad || (op == ir.OpConvert && to == array.Float64)
}

func (f *fuser) isEmpty(r ir.Ref) bool { return f.Type(r).Size() == 0 }

func (f *fuser) scalars() *Scalars {
	if len(f.Steps) > 0 {
		if s, is := f.Steps[len(f.Steps)-1].Work.(*Scalars); is {
			return s
		}
	}
	s := &Scalars{}
	f.Steps = append(f.Steps, Step{Work: s})
	return s
}

// fitsLane reports whether a pass can compute values of a dtype.
func fitsLane(d array.DType) bool { return d.Kind() == array.Real || d == array.Bool }

// fused schedules an operation, unless it is to be left to the op table.
func (f *fuser) fused(r ir.Ref, in *ir.Instr, x []ir.Ref) bool {
	from, unboxed := f.Type(x[len(x)-1]).DType, f.Nodes[r].Unboxed()
	if !fitsLane(in.Type.DType) || (!fitsLane(from) && (in.Op != ir.OpConvert || from.Kind() == array.Complex)) {
		return false
	}
	if f.takesOver(r, in, x) {
		return true
	}
	switch in.Op {
	case ir.OpReshape, ir.OpStopGrad, ir.OpBroadcast, ir.OpTranspose, ir.OpSlice, ir.OpBlock:
		if !unboxed {
			f.values[r] = f.viewOf(in, x[0])
		} else if from == array.Float64 {
			f.pick(r, f.viewOf(in, x[0]))
		}
		return !unboxed || from == array.Float64
	case ir.OpSum:
		return f.reduce(r, in, x[0], array.Adding)
	case ir.OpReduceMax:
		return f.reduce(r, in, x[0], array.Greatest)
	case ir.OpReduceMin:
		return f.reduce(r, in, x[0], array.Least)
	}
	switch {
	case unboxed:
		return false
	case in.Op == ir.OpConcat || in.Op == ir.OpAssemble || in.Op == ir.OpPad:
		f.join(r, in, x)
	case in.Op == ir.OpMatMul:
		f.multiply(r, in, x)
	case in.Op == ir.OpConvert:
		return f.convert(r, in.Type, x[0])
	case in.Op.Entry().Real != nil:
		f.elementwise(r, in, x)
	default:
		return false
	}
	return true
}

func (f *fuser) pick(r ir.Ref, v value) {
	if v.stored && v.place.Buffer == Cells {
		// Picks come before the arithmetic of their step, which may be what fills this cell.
		f.await(v.source)
		f.Steps = append(f.Steps, Step{Work: &Scalars{}})
	}
	at := f.inMemory(v)
	s := f.scalars()
	if n := len(s.Picks); n == 0 || s.Picks[n-1].Buffer != at.Buffer {
		s.Picks = append(s.Picks, Pick{Buffer: at.Buffer})
	}
	last := &s.Picks[len(s.Picks)-1]
	last.Moves = append(last.Moves, Move{int(r), at.View.Offset})
}

// KernelOf returns the real kernel of an elementwise node.
func KernelOf(p *ir.Program, r ir.Ref) *array.Kernel {
	k, x := &p.Nodes[r].Op.Entry().Kernel, p.Operands(r)
	if last := x[len(x)-1]; k.Fixed != nil && p.Nodes[last].Op == ir.OpConst && p.Type(last).Size() == 1 {
		return k.For(p.Const(last).Array().Float64s()[0])
	}
	return k
}

func (f *fuser) elementwise(r ir.Ref, in *ir.Instr, x []ir.Ref) {
	operands := make([]value, len(x))
	for i, operand := range x {
		operands[i] = f.stretched(operand, in.Type.Shape)
	}
	k := kind{f.laneFor(f.Type(x[len(x)-1]).DType, operands...), in.Type.Size()}
	f.values[r] = f.compute(k, in.Type.DType, KernelOf(f.Program, r), operands...)
}

// convert leaves it to a load to change the dtype.
func (f *fuser) convert(r ir.Ref, t ir.Type, x ir.Ref) bool {
	from := f.Type(x).DType
	switch {
	case t.DType != array.Bool:
		f.values[r] = f.compute(kind{t.DType, t.Size()}, t.DType, array.Identity, f.valueOf(x))
	case from.Kind() == array.Real:
		f.values[r] = f.compute(kind{from, t.Size()}, t.DType, array.NonZero, f.valueOf(x))
	default:
		return false
	}
	return true
}

// reduce folds a run of neighbouring axes at a time, as array.Sum does.
func (f *fuser) reduce(r ir.Ref, in *ir.Instr, x ir.Ref, by array.Reducer) bool {
	d, shape, axes := in.Type.DType, f.Type(x).Shape, in.Params.Axes
	if len(axes) == 0 || (d == array.Bool && by == array.Adding) {
		return false
	}
	v := f.valueOf(x)
	// Truth values are folded as the numbers that they are in a pass, so a mask need not be stored for it.
	lane, unboxed := f.laneFor(d, v), f.Nodes[r].Unboxed()
	for len(axes) > 0 {
		var lanes array.Lanes
		lanes, shape, axes = array.LastRun(shape, axes)
		to := cell(r)
		switch last := len(axes) == 0 && unboxed && lane == array.Float64; {
		case !last && lanes.N == 1:
			continue
		case !last:
			to = f.newSource(lane, lanes.Outer*lanes.Inner)
		}
		f.fold(kind{lane, v.size}, by, lanes, v, to)
		v = all(to)
	}
	switch {
	case unboxed && lane != array.Float64:
		to := cell(r)
		f.fold(kind{array.Float64, 1}, by, array.Lanes{Outer: 1, N: 1, Inner: 1}, v, to)
		v = all(to)
	case !unboxed && lane != d:
		v = f.compute(kind{lane, v.size}, d, array.Identity, v)
	}
	f.values[r] = v
	return true
}

// join has each operand of a Concat, Assemble or Pad written straight to its place.
func (f *fuser) join(r ir.Ref, in *ir.Instr, x []ir.Ref) {
	to, strides, covered := f.newSource(in.Type.DType, in.Type.Size()), array.Strides(in.Type.Shape), 0
	f.values[r] = all(to)
	if in.Op == ir.OpAssemble && f.Nodes[x[0]].Unboxed() && in.Type.DType == array.Float64 {
		moves := make([]Move, len(x))
		for i, operand := range x {
			f.awaitCell(operand)
			moves[i] = Move{in.Params.Start[i], int(operand)}
		}
		f.Steps = append(f.Steps, Step{Work: &Assembly{to.place.Buffer, moves}})
		f.Buffers[to.place.Buffer].Zeroed = len(x) < to.size
		return
	}
	for i, operand := range x {
		ir.Pace(i)
		t := f.Type(operand)
		var view array.View
		switch in.Op {
		case ir.OpAssemble:
			view = array.Straight(in.Params.Start[i]*t.Size(), t.Size())
		case ir.OpConcat:
			view = array.NewView(in.Params.Start[i]*strides[in.Params.Axes[0]], t.Shape, strides)
		default:
			view = array.Contiguous(in.Type.Shape...).Window(t.Shape, in.Params.Start, in.Params.Step).View()
		}
		f.write(f.valueOf(operand), to, view)
		covered += t.Size()
	}
	f.Buffers[to.place.Buffer].Zeroed = covered < to.size
}
