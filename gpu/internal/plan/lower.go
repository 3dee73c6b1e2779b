package plan

import (
	"slices"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// planning is what is known of a slot while the plan is made.
type planning struct {
	source source
	bits   uint64
	// scratch means that a kernel has it to itself, and counts its bytes itself.
	scratch bool
	// writers all come before every reader.
	writers []*task
	// byOffset has the writers whose elements no later one overwrites.
	byOffset map[int]*task
	// read says that a kernel or the caller reads it from memory, and depth is its writers' least.
	read  bool
	depth int
}

type source uint8

const (
	inMemory source = iota
	// A scalar has the same number at every address: bits, or its argument.
	scalar
	// A counter has the address itself, as an Int64.
	counter
)

// A kind is what a task does with its operands.
type kind uint8

const (
	// applies is elementwise, by the function. With no function it copies.
	applies kind = iota
	// gathers takes the rows of a table that its operand names.
	gathers
	// folds reduces its operand's rows by the function, or parts of them.
	folds
	// scatters adds the rows of its operand where a sorting says.
	scatters
	// runs is steps that are written already.
	runs
)

// A task computes an array, or a part of one.
type task struct {
	kind     kind
	function string
	operands []operand
	out      view
	size     int

	table   table
	sorting sorting
	// rows are those that it folds, or of whose folds it has an element for each.
	rows rows

	// alone keeps it out of every other task's kernel. With unspread, only what it spreads stays out of its own.
	alone, unspread bool

	steps []*Step
	reads []*Slot

	// after is a task that must be done first, though this does not read its result.
	after *task
	// leastDepth, if set, has it run earlier than it need.
	leastDepth int
	scheduling
}

// An operand is a view, and the task that has just these elements as its result, if there is one.
type operand struct {
	view
	from *task
	// spread means that from has one element for each of its rows, which the view repeats along them.
	spread bool
}

// A value is a view, or a mosaic of views that is not yet laid out in memory.
// That waits for the transposes that follow, so that a kernel writes each piece where it ends up.
type value struct {
	view
	mosaic *mosaic
}

type mosaic struct {
	typ    ir.Type
	pieces []piece
}

type piece struct {
	start []int
	view
}

type lowering struct {
	*Target
	tasks   []*task
	slots   []*Slot
	sources map[string]string
	// sorts says that some indices are sorted.
	sorts bool
}

// lower returns the outputs of p, and leaves the tasks that compute them.
func (l *lowering) lower(p *ir.Program, scalars []bool) (outputs []Output) {
	array.Reserve(len(p.Nodes), 1024)
	values := make([]*value, len(p.Nodes))
	for i, r := range p.Inputs {
		v := l.fresh(p.Type(r))
		if v.slot.Argument = i; scalars[i] {
			v.slot.source = scalar
		}
		values[r] = &value{view: v}
	}
	for i := range p.Nodes {
		ir.Pace(i)
		r := ir.Ref(i)
		in := p.Instr(r)
		x := make([]*value, len(p.Operands(r)))
		for k, operand := range p.Operands(r) {
			x[k] = values[operand]
		}
		switch l.Require(in.Type); {
		case in.Op == ir.OpInput:
		case in.Type.Size() == 0:
			values[i] = &value{view: l.zeros(in.Type)}
		case in.Op == ir.OpConst:
			values[i] = &value{view: l.constant(p.Const(r))}
		default:
			values[i] = l.rearrange(&in, x)
		}
	}
	for _, r := range p.Outputs {
		v := l.laidOut(values[r])
		if v.slot.Size != v.Size() || v.slot.Data != nil || !isDense(v) {
			v = l.apply("", p.Type(r), v)
		}
		values[r].view = v
		outputs = append(outputs, Output{v.slot, p.Type(r)})
	}
	return outputs
}

func isDense(v view) bool {
	return v.slot.source == inMemory && v.Merged().Equal(array.Contiguous(v.Size()).Merged())
}

func (l *lowering) fresh(t ir.Type) view {
	l.Require(t)
	s := &Slot{DType: t.DType, Size: t.Size(), Argument: -1, planning: &planning{}}
	l.slots = append(l.slots, s)
	return view{s, array.Contiguous(t.Shape...)}
}

func (l *lowering) constant(c ir.Value) view {
	v := l.fresh(c.Type())
	if c.Rank() == 0 {
		v.slot.source, v.slot.bits = scalar, Bits(c)
	} else {
		v.slot.Data = c.Array()
	}
	return v
}

func (l *lowering) zeros(t ir.Type) view {
	v := l.constant(ir.Float(0).As(t.DType))
	return v.with(v.Broadcast(t.Shape))
}

// counting returns the Int64 vector 0, 1, …, n-1.
func (l *lowering) counting(n int) view {
	v := l.fresh(ir.Type{DType: array.Int64, Shape: []int{n}})
	v.slot.source = counter
	return v
}

// write adds the task that puts a function of some operands, which it broadcasts, in a view.
func (l *lowering) write(out view, function string, operands ...view) *task {
	t := &task{function: function, out: out.with(out.Merged()), size: out.Size()}
	if t.size == 0 {
		return t
	}
	for _, v := range operands {
		o := operandOf(v.with(v.Broadcast(out.Shape)))
		if o.from != nil && !o.spread && o.from.rows != (rows{}) {
			t.rows = o.from.rows
		}
		t.operands = append(t.operands, o)
	}
	if out.slot.byOffset == nil {
		out.slot.byOffset = map[int]*task{}
	}
	out.slot.byOffset[out.Offset], out.slot.writers, l.tasks = t, append(out.slot.writers, t), append(l.tasks, t)
	return t
}

func operandOf(v view) operand {
	o := operand{view: v.with(v.Merged())}
	writer := v.slot.byOffset[o.Offset]
	switch {
	case writer == nil:
	case writer.out.Equal(o.Layout):
		o.from = writer
	case writer.rows != rows{}:
		r := writer.rows
		if narrow, ok := writer.out.Reshaped([]int{r.Outer, 1, r.Inner}); ok && narrow.Broadcast([]int{r.Outer, r.N, r.Inner}).Merged().Equal(o.Layout) {
			o.from, o.spread = writer, true
		}
	}
	return o
}

// consume adds the task that makes all of out from the elements of v, which are more or fewer.
func (l *lowering) consume(out view, how kind, function string, v view) *task {
	t := &task{kind: how, function: function, operands: []operand{operandOf(v)}, out: out.with(out.Merged()), size: out.Size()}
	out.slot.writers, l.tasks = []*task{t}, append(l.tasks, t)
	return t
}

func (l *lowering) apply(function string, t ir.Type, operands ...view) view {
	out := l.fresh(t)
	l.write(out, function, operands...)
	return out
}

func typeOf(v view) ir.Type { return ir.Type{DType: v.dtype(), Shape: v.Shape} }

// dense returns the elements of v one after another in memory.
func (l *lowering) dense(v view) view {
	if isDense(v) {
		return v.with(array.Contiguous(v.Shape...))
	}
	return l.apply("", typeOf(v), v)
}

// stored returns v in memory, in any layout.
func (l *lowering) stored(v view) view {
	switch v.slot.source {
	case scalar:
		one := l.apply("", ir.Type{DType: v.dtype()}, v.with(array.Layout{}))
		return one.with(one.Broadcast(v.Shape))
	case counter:
		return l.dense(v)
	}
	return v
}

// overZeros returns an array of zeros, and the task that must come before any that writes to it.
func (l *lowering) overZeros(t ir.Type) (view, *task) {
	out := l.apply("", t, l.zeros(t))
	clear(out.slot.byOffset)
	return out, out.slot.writers[0]
}

func (l *lowering) laidOut(v *value) view {
	m := v.mosaic
	if m == nil || v.slot != nil {
		return v.view
	}
	covered := 0
	for _, p := range m.pieces {
		covered += p.Size()
	}
	var fill *task
	if covered < m.typ.Size() {
		v.view, fill = l.overZeros(m.typ)
	} else {
		v.view = l.fresh(m.typ)
	}
	for _, p := range m.pieces {
		l.write(v.with(v.Window(p.Shape, p.start, nil)), "", p.view).after = fill
	}
	return v.view
}

// rearrange lowers the operations that make or move a mosaic, and leaves the others to compute.
func (l *lowering) rearrange(in *ir.Instr, x []*value) *value {
	if m := x[0].mosaic; m != nil && (in.Op == ir.OpTranspose || in.Op == ir.OpReshape) {
		if moved := m.moved(in); moved != nil {
			return &value{mosaic: moved}
		}
	}
	views := make([]view, len(x))
	for i, v := range x {
		views[i] = l.laidOut(v)
	}
	if in.Op != ir.OpConcat && in.Op != ir.OpAssemble {
		return &value{view: l.compute(in, views)}
	}
	m := &mosaic{typ: in.Type}
	size := max(views[0].Size(), 1)
	stacked := in.Op == ir.OpAssemble && in.Type.Size()%size == 0
	if stacked {
		m.typ.Shape = slices.Concat([]int{in.Type.Size() / size}, views[0].Shape)
	} else if in.Op == ir.OpAssemble {
		m.typ.Shape = []int{in.Type.Size()}
	}
	for i, v := range views {
		start := make([]int, m.typ.Rank())
		switch {
		case in.Op == ir.OpConcat:
			start[in.Params.Axes[0]] = in.Params.Start[i]
		case stacked:
			start[0], v = in.Params.Start[i], v.with(v.Broadcast(slices.Concat([]int{1}, v.Shape)))
		default:
			start[0], v = in.Params.Start[i]*size, l.reshape(v, size)
		}
		if v.Size() > 0 {
			m.pieces = append(m.pieces, piece{start, v})
		}
	}
	if len(m.pieces) == 0 {
		return &value{view: l.zeros(in.Type)}
	}
	if m.typ.Equal(in.Type) {
		return &value{mosaic: m}
	}
	return l.rearrange(&ir.Instr{Op: ir.OpReshape, Type: in.Type}, []*value{{mosaic: m}})
}

// moved returns m transposed or reshaped, or nil if a piece would no longer be a box.
func (m *mosaic) moved(in *ir.Instr) *mosaic {
	moved := &mosaic{typ: in.Type}
	for _, p := range m.pieces {
		if in.Op == ir.OpTranspose {
			moved.pieces = append(moved.pieces, piece{array.Permute(p.start, in.Params.Axes), p.with(p.Axes(in.Params.Axes))})
			continue
		}
		start, extent, ok := array.Contiguous(m.typ.Shape...).Window(p.Shape, p.start, nil).Box(in.Type.Shape)
		if ok {
			p.Layout, ok = p.Reshaped(extent)
		}
		if !ok {
			return nil
		}
		moved.pieces = append(moved.pieces, piece{start, p.view})
	}
	return moved
}

func (l *lowering) reshape(v view, shape ...int) view {
	if reshaped, ok := v.Reshaped(shape); ok {
		return v.with(reshaped)
	}
	return l.dense(v).with(array.Contiguous(shape...))
}

func (l *lowering) compute(in *ir.Instr, x []view) view {
	v, shape := x[0], in.Type.Shape
	if v.Size() == 0 {
		return l.zeros(in.Type)
	}
	switch in.Op {
	case ir.OpReshape:
		return l.reshape(v, shape...)
	case ir.OpBroadcast:
		return v.with(v.Broadcast(shape))
	case ir.OpTranspose:
		return v.with(v.Axes(in.Params.Axes))
	case ir.OpSlice:
		return v.with(v.Window(shape, in.Params.Start, in.Params.Step))
	case ir.OpBlock:
		return l.block(v, in.N, shape)
	case ir.OpPad:
		out, fill := l.overZeros(in.Type)
		l.write(out.with(out.Window(v.Shape, in.Params.Start, in.Params.Step)), "", v).after = fill
		return out
	case ir.OpConvert:
		return l.apply(shader.Conversion(v.dtype(), in.Type.DType), in.Type, v)
	case ir.OpGather:
		return l.gather(in.Type, v, x[1])
	case ir.OpScatter:
		return l.scatter(in.Type, v, x[1])
	case ir.OpSum:
		return l.reduce(ir.OpAdd, v, in.Params.Axes)
	case ir.OpReduceMax, ir.OpArgMax:
		return l.extreme(in, ir.OpMax, v)
	case ir.OpReduceMin, ir.OpArgMin:
		return l.extreme(in, ir.OpMin, v)
	case ir.OpCumSum:
		return l.cumSum(v, in.Params.Axes[0])
	case ir.OpMatMul:
		return l.matMul(in, v, x[1])
	case opRoutine:
		return l.routine(in, v)
	}
	return l.elementwise(in.Op, in.Type, x...)
}

func (l *lowering) elementwise(op ir.Op, t ir.Type, x ...view) view {
	return l.apply(shader.Function(op, x[len(x)-1].dtype()), t, x...)
}

// block returns the i-th run of v's elements that is as long as the shape.
func (l *lowering) block(v view, i int, shape []int) view {
	size := array.Count(shape)
	if v.Size()%size != 0 {
		v = l.reshape(v, v.Size())
		return l.reshape(v.with(v.Window([]int{size}, []int{i * size}, nil)), shape...)
	}
	v = l.reshape(v, slices.Concat([]int{v.Size() / size}, shape)...)
	return v.with(array.Layout{Offset: v.Offset + i*v.Strides[0], Shape: shape, Strides: v.Strides[1:]})
}

// run adds the task that does some steps, which write out and slots of their own.
func (l *lowering) run(out view, steps ...*Step) view {
	t := &task{kind: runs, steps: steps, out: out}
	for _, step := range steps {
		t.reads = append(t.reads, slices.DeleteFunc(step.slots(), func(s *Slot) bool { return len(s.writers) == 0 })...)
	}
	out.slot.writers, l.tasks = []*task{t}, append(l.tasks, t)
	return out
}
