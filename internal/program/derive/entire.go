package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A regularity is what is known of a node as a function of a complex t. Each kind is also all those after it.
type regularity uint8

const (
	unmoved regularity = iota
	zeroFree
	entire
	unknown
)

// IsEntire reports whether the form of the program shows that its series converge everywhere, along its first inputs.
func (t Taylor) IsEntire(inputs int) bool {
	p := t.Program
	kinds := make([]regularity, len(p.Nodes))
	for _, r := range p.Inputs[:inputs] {
		kinds[r] = entire
	}
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		worst := unmoved
		for _, x := range p.Operands(r) {
			worst = max(worst, kinds[x])
		}
		switch {
		case p.Nodes[r].Op == ir.OpInput:
		case p.Nodes[r].Op.Entry().Flat || !p.Type(r).DType.Inexact():
			kinds[r] = unmoved
		case worst == unmoved || worst == unknown:
			kinds[r] = worst
		default:
			kinds[r] = t.regularityOf(r, worst, kinds)
		}
	}
	return !slices.ContainsFunc(p.Outputs, func(r ir.Ref) bool { return kinds[r] == unknown })
}

// regularityOf is for a node whose operands are entire at worst.
func (t Taylor) regularityOf(r ir.Ref, worst regularity, kinds []regularity) regularity {
	op, x := t.Program.Nodes[r].Op, t.Program.Operands(r)
	switch e := op.Entry(); {
	case op == ir.OpExp || op == ir.OpExp2:
		return zeroFree
	case op == ir.OpDiv && kinds[x[1]] == entire:
		return unknown
	case op == ir.OpMul || op == ir.OpDiv || op == ir.OpNeg:
		return worst
	case op == ir.OpPow && kinds[x[0]] <= zeroFree:
		return zeroFree
	case op == ir.OpPow && kinds[x[1]] == unmoved:
		power := t.Value(x[1]).Concrete()
		if ir.Uniform(power.Equal(ir.Apply(ir.OpAbs, ir.Apply(ir.OpFloor, power.Real())).As(power.DType())), true) {
			return entire
		}
	case e.Entire || e.Chooses || (e.Transpose != nil && !e.Factorises):
		return entire
	case op == ir.OpAbs && !t.Value(x[0]).IsComplex():
		return entire
	case worst == zeroFree && (op == ir.OpSqrt || op == ir.OpLog):
		return entire
	}
	return unknown
}
