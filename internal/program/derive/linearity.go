package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A dependence says how a node depends on some inputs.
type dependence uint8

const (
	fixed dependence = iota
	zero             // fixed, and so also linear
	linear
)

// Nonlinearity says how the outputs of p fail to be linear in the marked
// inputs, as in "takes sin of it", or is "" if they are linear.
func Nonlinearity(p *ir.Program, marked []bool) string {
	p = p.Inlined()
	kinds, depends := make([]dependence, len(p.Nodes)), Dependents(p, marked)
	for i := range p.Nodes {
		r, e := ir.Ref(i), p.Nodes[i].Op.Entry()
		switch in := p.Instr(r); {
		case in.Op == ir.OpConst && p.Const(r).Equal(ir.Float(0).As(in.Type.DType)).All().Number() != 0:
			kinds[r] = zero
		case in.Op == ir.OpMul && slices.ContainsFunc(p.Operands(r), func(x ir.Ref) bool { return kinds[x] == zero }) && !depends[r]:
			kinds[r] = zero
		case !depends[r]:
		case in.Op == ir.OpInput:
			kinds[r] = linear
		case e.Transpose == nil || !in.Type.DType.Inexact():
			return "applies " + e.Name + " to it"
		default:
			if why := misuse(p, r, kinds); why != "" {
				return why
			}
			kinds[r] = linear
		}
	}
	if slices.ContainsFunc(p.Outputs, func(r ir.Ref) bool { return kinds[r] == fixed && p.Type(r).DType.Inexact() }) {
		return "gives a result that does not depend on it and is not zero"
	}
	return ""
}

// misuse looks at the operands of a linear operation.
func misuse(p *ir.Program, r ir.Ref, kinds []dependence) string {
	e, count := p.Nodes[r].Op.Entry(), 0
	for i, x := range p.Operands(r) {
		switch {
		case e.Linear == ir.InAll:
			if kinds[x] == fixed && p.Type(x).DType.Inexact() {
				return "combines it by " + e.Name + " with a term that does not depend on it"
			}
		case e.Linear == ir.InPairs:
			if other := kinds[p.Operands(r)[i^1]]; kinds[x] == other && other != zero {
				return "applies " + e.Name + " to it in a way that is not linear"
			}
		case kinds[x] != linear:
		case count > 0 || (e.Linear == ir.InFirst && i > 0) || (e.Linear == ir.InRest && i == 0):
			return "applies " + e.Name + " to it in a way that is not linear"
		default:
			count++
		}
	}
	return ""
}
