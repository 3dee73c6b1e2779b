package naming

import (
	"fmt"
	"strings"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// Function returns the name of an operation as package math or tensor spells it.
func Function(op ir.Op) string { return op.Entry().Go.Name }

// As returns another form of the program, with the same names for its inputs.
func (p *Program) As(other *ir.Program) *Program {
	if other == p.Program {
		return p
	}
	var inputs []Leaf
	for _, r := range p.Inputs {
		inputs = append(inputs, p.Leaf(r))
	}
	return Of(other, inputs)
}

// maker returns the node that has the operation behind r. A reader sees no tuple, but only its results.
func (p *Program) maker(r ir.Ref) ir.Ref {
	if p.Nodes[r].Op == ir.OpResult {
		return p.Operands(r)[0]
	}
	return r
}

// Operation returns the operation that gives a node.
func (p *Program) Operation(r ir.Ref) ir.Op { return p.Nodes[p.maker(r)].Op }

// Reads returns the operands of the operation that gives a node.
func (p *Program) Reads(r ir.Ref) []ir.Ref { return p.Operands(p.maker(r)) }

// maxOperands is how many operands of one operation are written out.
const maxOperands = 4

// Expression writes a node as Go would, with its operands as name gives them.
func (p *Program) Expression(r ir.Ref, name func(ir.Ref) string) string {
	in, operands := p.Instr(r), p.Reads(r)
	var x []string
	for _, operand := range operands[:min(len(operands), maxOperands)] {
		x = append(x, name(operand))
	}
	if len(operands) > maxOperands {
		x = append(x, "…")
	}
	switch operator := in.Op.Entry().Go.Operator; {
	case operator.IsOperator():
		return x[0] + " " + operator.String() + " " + x[1]
	case in.Op == ir.OpResult:
		return fmt.Sprintf("%s(%s)[%d]", strings.ToLower(Function(p.Operation(r))), strings.Join(x, ", "), in.N)
	case in.Op == ir.OpNeg:
		return "-" + x[0]
	case in.Op == ir.OpNot:
		return "!" + x[0]
	case in.Op == ir.OpBlock && in.Type.Rank() == 0:
		return x[0] + Index(p.Type(operands[0]).Shape, in.N)
	case in.Op == ir.OpBlock:
		return fmt.Sprintf("%s[%d]", x[0], in.N)
	case in.Op == ir.OpMatMul:
		for i := range x {
			x[i] += strings.Repeat("ᵀ", in.N>>i&1)
		}
	case in.Params != nil && in.Params.Axes != nil && (in.Type.Rank() > 0 || in.Op == ir.OpTranspose):
		x = append(x, strings.ReplaceAll(strings.Trim(fmt.Sprint(in.Params.Axes), "[]"), " ", ", "))
	}
	return strings.ToLower(Function(in.Op)) + "(" + strings.Join(x, ", ") + ")"
}

// A Namer gives distinct names to the nodes that a picture or a table shows.
type Namer struct {
	*Program
	names map[ir.Ref]string
}

// Distinct names some nodes, given in order. A variable that is assigned more
// than once gets subscripts, and a node with no variable is v1, v2 and so on.
func (p *Program) Distinct(nodes []ir.Ref) *Namer {
	n := &Namer{p, map[ir.Ref]string{}}
	uses, seen, temporaries := map[string]int{}, map[string]int{}, 0
	for _, r := range nodes {
		n.names[r] = Clip(p.Variable(r), 24)
		uses[n.names[r]]++
	}
	for _, r := range nodes {
		switch name := n.names[r]; {
		case name == "":
			for name == "" || uses[name] > 0 {
				temporaries++
				name = fmt.Sprint("v", temporaries)
			}
			n.names[r] = name
		case uses[name] > 1 && p.Nodes[r].Op != ir.OpInput && !p.IsElement(r):
			seen[name]++
			n.names[r] += strings.Map(func(digit rune) rune { return digit - '0' + '₀' }, fmt.Sprint(seen[name]))
		}
	}
	return n
}

// Name returns the name of a node, the number of a scalar constant, or "…" for a node that is not shown.
func (n *Namer) Name(r ir.Ref) string {
	switch name, shown := n.names[r]; {
	case shown:
		return name
	case n.Nodes[r].Op == ir.OpConst && n.Type(r).Rank() == 0:
		return n.Const(r).Array().Text(map[bool]string{true: "%.6g", false: "%v"}[n.Type(r).DType.Inexact()])
	case n.Nodes[r].Op == ir.OpInput || n.IsElement(r):
		return Clip(n.Variable(r), 24)
	}
	return "…"
}
