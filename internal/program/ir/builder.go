package ir

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

// A writer appends nodes to a program.
type writer struct {
	Program
	typeIDs  map[uint64]int32
	arrayIDs map[*array.Array]Ref
}

func (w *writer) typeID(t Type) int32 {
	if t.Rank() == 0 {
		return int32(t.DType)
	}
	key := hashInts(uint64(t.DType), t.Shape)
	if id, ok := w.typeIDs[key]; ok && w.types[id-int32(array.NumDTypes)].Equal(t) {
		return id
	}
	if w.typeIDs == nil {
		w.typeIDs = map[uint64]int32{}
	}
	id := int32(len(w.types)) + int32(array.NumDTypes)
	w.types, w.typeIDs[key] = append(w.types, t), id
	return id
}

// push adds a node whose operands have just been appended.
func (w *writer) push(n Node) Ref {
	if len(w.Nodes) == cap(w.Nodes) {
		w.grow()
	}
	n.end = int32(len(w.operands))
	w.Nodes = append(w.Nodes, n)
	return Ref(len(w.Nodes) - 1)
}

// grow doubles the room, which append stops doing for long slices.
func (w *writer) grow() {
	more := max(len(w.Nodes), 16)
	array.Reserve(2*more, nodeBytes)
	w.Nodes = slices.Grow(w.Nodes, more)
	w.growOperands(2 * more)
}

func (w *writer) growOperands(more int) {
	if len(w.operands)+more > math.MaxInt32/2 {
		panic(fault.New("a program of %d operations is too long to hold in memory", len(w.Nodes)))
	}
	array.Reserve(len(w.operands)+more, 4)
	w.operands = slices.Grow(w.operands, more)
}

func (w *writer) add(in *Instr, operands []Ref) Ref {
	n := Node{Op: in.Op, site: in.Site, typ: w.typeID(in.Type), attr: int64(in.N)}
	if in.Derived {
		n.flags |= flagDerived
	}
	if in.Params != nil {
		n.flags |= flagParams
		n.attr, w.params = int64(len(w.params)), append(w.params, in.Params)
	}
	if table[in.Op].Real != nil && !slices.ContainsFunc(operands, func(r Ref) bool { return !w.Nodes[r].Unboxed() }) {
		n.flags |= flagPlain
	}
	if len(w.operands)+len(operands) > cap(w.operands) {
		w.growOperands(len(operands) + len(w.operands)/2)
	}
	w.operands = append(w.operands, operands...)
	return w.push(n)
}

func (w *writer) input(t Type) Ref {
	r := w.add(&Instr{Op: OpInput, Type: t}, nil)
	w.Inputs = append(w.Inputs, r)
	return r
}

func (w *writer) constant(v Value) Ref {
	if v.boxed == nil {
		return w.push(Node{Op: OpConst, typ: int32(v.dtype), attr: int64(math.Float64bits(v.num))})
	}
	v = v.withNumbers()
	r, seen := w.arrayIDs[v.boxed]
	if !seen {
		if w.arrayIDs == nil {
			w.arrayIDs = map[*array.Array]Ref{}
		}
		r = w.push(Node{Op: OpConst, typ: w.typeID(v.boxed.Type), attr: int64(len(w.arrays))})
		if v.Remote() != nil {
			w.Nodes[r].flags |= flagRemote
		}
		w.arrays, w.arrayIDs[v.boxed] = append(w.arrays, v.boxed), r
	}
	return r
}

// A Builder makes a program out of operations on symbolic values. One goroutine uses it.
type Builder struct {
	writer
	// Origin marks the nodes whose Instr has no Mark.
	Origin Mark
	// Captured has the traced values that operations have used. Each became the next input.
	Captured []Value

	scope  scope
	inputs map[capture]Ref
}

// NewBuilder returns a builder with no nodes.
func NewBuilder() *Builder { return Extend(&Program{}) }

// Extend returns a builder that starts with the nodes and inputs of p.
func Extend(p *Program) *Builder {
	b := &Builder{}
	b.scope.builder = b
	b.Program = Program{
		Nodes: slices.Clip(p.Nodes), Inputs: slices.Clip(p.Inputs), operands: slices.Clip(p.operands),
		types: slices.Clip(p.types), params: slices.Clip(p.params), arrays: slices.Clip(p.arrays),
	}
	return b
}

// Value returns the value of a node.
func (b *Builder) Value(r Ref) Value { return Value{on: &b.scope, ref: r} }

// Input adds an input.
func (b *Builder) Input(t Type) Value { return b.Value(b.input(t)) }

// Lift returns the node of v. It adds a constant if v is concrete, and an input if it is traced.
func (b *Builder) Lift(v Value) Ref {
	if v.on == &b.scope {
		return v.ref
	}
	if v.symbolic() || !v.Present() {
		panic("ir: a value from elsewhere reached a builder")
	}
	v, tape := v.Resolve()
	if tape == nil {
		return b.constant(v)
	}
	key := capture{v.on, v.ref}
	if _, seen := b.inputs[key]; !seen {
		if b.inputs == nil {
			b.inputs = map[capture]Ref{}
		}
		b.inputs[key], b.Captured = b.input(v.Type()), append(b.Captured, v)
	}
	return b.inputs[key]
}

func (b *Builder) apply(in *Instr, x []Value) Value {
	var few [3]Ref
	operands := few[:0]
	for i := range x {
		operands = append(operands, b.Lift(x[i]))
	}
	if in.Mark == (Mark{}) {
		in.Mark = b.Origin
	}
	return b.Value(b.add(in, operands))
}

// Finish returns the program so far, with the given outputs.
func (b *Builder) Finish(outputs []Value) *Program {
	refs := make([]Ref, len(outputs))
	for i, v := range outputs {
		refs[i] = b.Lift(v)
	}
	p := b.Program
	p.Outputs = refs
	return &p
}
