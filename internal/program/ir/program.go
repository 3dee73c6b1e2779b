package ir

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
)

// A Type is a dtype and a shape.
type Type = array.Type

// A Ref is the position of a node in its program.
type Ref int32

// A Mark says where a node came from.
type Mark struct {
	Site    host.Site
	Derived bool // a derivative rule made it, for the operation at Site
}

// An Instr is an operation with all that it needs beside its operands.
type Instr struct {
	Op Op
	Mark
	// Type is the result's. An operation that cannot work it out, such as
	// Reshape, takes it from here.
	Type Type
	// An operation has N or Params or neither, as its entry says.
	N      int
	Params *Params
}

// Params are the parameters of an operation that has more than one number.
type Params struct {
	Axes, Start, Step []int
	Name              string
	Custom            *Custom
	From, To          Device

	// Results are the types of the results, where there are several.
	Results []Type
	// Bodies are the programs that the operation runs.
	Bodies []*Body
	// State is for the operation's own rules, and must be comparable. A derivative of a program that has one is
	// not cached, so it may hold the numbers of one call.
	State any
}

// A Node is the stored form of an Instr. It holds no pointer, since a loop in
// plain Go records millions.
type Node struct {
	Op    Op
	flags uint8
	site  host.Site
	typ   int32 // index into types; a scalar's is its dtype
	end   int32 // where its operands end
	attr  int64 // N, an index into params or arrays, or a constant's bits
}

const (
	flagDerived = 1 << iota
	flagParams  // attr is an index into params
	flagPlain   // elementwise, from unboxed numbers to an unboxed number
	flagVaried  // on a tape: some derivative is being taken through it
	flagRemote  // a constant, or a node on a tape, whose numbers are on a device
)

// Plain reports whether the node is elementwise with only unboxed operands and
// result, so that its kernel's Real function is all there is to it.
func (n *Node) Plain() bool { return n.flags&flagPlain != 0 }

// Varied reports whether, on the tape that recorded the node, some derivative was being taken through it.
func (n *Node) Varied() bool { return n.flags&flagVaried != 0 }

// Unboxed reports whether the node is a Float64 or Bool scalar that is not known
// to be on a device. Such a value is held as a float64 and not as an array.
func (n *Node) Unboxed() bool {
	return (n.typ == int32(array.Float64) || n.typ == int32(array.Bool)) && n.flags&flagRemote == 0
}

// Number returns the value of an unboxed constant.
func (n *Node) Number() float64 { return math.Float64frombits(uint64(n.attr)) }

// A Program is a list of nodes, each after its operands.
type Program struct {
	Nodes           []Node
	Inputs, Outputs []Ref

	operands []Ref
	types    []Type
	params   []*Params
	arrays   []*array.Array
}

// Operands returns the operands of a node. The caller must not change them.
func (p *Program) Operands(r Ref) []Ref {
	start := int32(0)
	if r > 0 {
		start = p.Nodes[r-1].end
	}
	return p.operands[start:p.Nodes[r].end]
}

// OperandCount returns how many operands all nodes have together.
func (p *Program) OperandCount() int { return len(p.operands) }

// Type returns the type of a node.
func (p *Program) Type(r Ref) Type {
	id := p.Nodes[r].typ
	if id < int32(array.NumDTypes) {
		return Type{DType: array.DType(id)}
	}
	return p.types[id-int32(array.NumDTypes)]
}

// Mark returns where a node came from.
func (p *Program) Mark(r Ref) Mark {
	return Mark{p.Nodes[r].site, p.Nodes[r].flags&flagDerived != 0}
}

// Instr returns the operation of a node.
func (p *Program) Instr(r Ref) Instr {
	n := &p.Nodes[r]
	in := Instr{Op: n.Op, Mark: p.Mark(r), Type: p.Type(r)}
	if n.flags&flagParams != 0 {
		in.Params = p.params[n.attr]
	} else if n.Op != OpConst {
		in.N = int(n.attr)
	}
	return in
}

// Const returns the value of a constant node.
func (p *Program) Const(r Ref) Value {
	n := &p.Nodes[r]
	if n.Unboxed() {
		return Value{num: n.Number(), dtype: array.DType(n.typ)}
	}
	return FromArray(p.arrays[n.attr])
}

// Has reports whether any node, of p or of a body within it, is the given operation.
func (p *Program) Has(op Op) bool {
	for i := range p.Nodes {
		if p.Nodes[i].Op == op {
			return true
		}
	}
	inBody := func(b *Body) bool { return b.Has(op) }
	return slices.ContainsFunc(p.params, func(q *Params) bool { return slices.ContainsFunc(q.Bodies, inBody) })
}

// Bytes estimates the memory of the program, without its constant arrays.
func (p *Program) Bytes() int {
	bytes := nodeBytes*cap(p.Nodes) + 4*(cap(p.operands)+len(p.Inputs)+len(p.Outputs)) + 64*len(p.types)
	for _, params := range p.params {
		bytes += 192 + 8*len(params.Start)
		for _, body := range params.Bodies {
			bytes += body.Bytes()
		}
	}
	return bytes
}

// ConstantBytes returns the memory of the program's constant arrays.
func (p *Program) ConstantBytes() (bytes int) {
	for _, a := range p.arrays {
		bytes += a.Size() * a.DType.Bytes()
	}
	return bytes
}

const nodeBytes = 24

// Pace polls for an interrupt now and then during a pass over nodes.
func Pace[T int | Ref](i T) {
	if i&0x3fff == 0x3fff {
		host.Poll()
	}
}
