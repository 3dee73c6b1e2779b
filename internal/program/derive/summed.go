package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// Summed is Batch with each output added up over the rows.
//
// A sum may be taken before a linear operation as well as after it. So where one leads to a matrix product, it is,
// and the product is done once and not for each row. That makes the Laplacian of a network nearly twice as fast.
func Summed(p *ir.Program, batched []bool, rows int) *ir.Program {
	if p.Has(ir.OpMatMul) {
		p = p.Lowered()
	}
	p = batchable(p)
	varies := Dependents(p, batched)
	wanted, early := sumsWanted(p, varies)
	sums := make(ir.Values, len(p.Nodes))
	b, _ := batchNodes(p, varies, rows, func(r ir.Ref, values func(ir.Ref) ir.Value) {
		switch {
		case !wanted[r]:
		case early[r]:
			x := make([]ir.Value, len(p.Operands(r)))
			for i, operand := range p.Operands(r) {
				x[i] = values(operand)
				if isTerm(p, r, operand, varies) {
					x[i] = sums[operand]
				}
			}
			sums[r] = p.Instr(r).Apply(x...)
		default:
			sums[r] = values(r).Broadcast(slices.Concat([]int{rows}, p.Type(r).Shape)...).Sum(0)
		}
	})
	return b.Finish(sums.At(p.Outputs)).Simplify()
}

// sumsWanted returns the nodes whose sums are needed, and those whose sums come from their operands'.
func sumsWanted(p *ir.Program, varies []bool) (wanted, early []bool) {
	wanted, early = make([]bool, len(p.Nodes)), make([]bool, len(p.Nodes))
	for r := range ir.Ref(len(p.Nodes)) {
		gains := p.Nodes[r].Op == ir.OpMatMul || slices.ContainsFunc(p.Operands(r), func(x ir.Ref) bool { return early[x] })
		early[r] = varies[r] && gains && commutesWithSum(p, r, varies)
	}
	for _, r := range p.Outputs {
		wanted[r] = true
	}
	for r := ir.Ref(len(p.Nodes) - 1); r >= 0; r-- {
		for _, x := range p.Operands(r) {
			wanted[x] = wanted[x] || (wanted[r] && early[r] && isTerm(p, r, x, varies))
		}
	}
	return wanted, early
}

// isTerm reports whether a linear operation is linear in an operand, and does not just hold that fixed.
func isTerm(p *ir.Program, r, operand ir.Ref, varies []bool) bool {
	return varies[operand] || (p.Nodes[r].Op.Entry().Linear == ir.InAll && p.Type(operand).DType.Inexact())
}

func commutesWithSum(p *ir.Program, r ir.Ref, varies []bool) bool {
	in, e := p.Instr(r), p.Nodes[r].Op.Entry()
	if e.Transpose == nil || in.MayFail() || !in.Type.DType.Inexact() {
		return false
	}
	var varying []int
	for i, x := range p.Operands(r) {
		if varies[x] && !p.Type(x).DType.Inexact() {
			return false
		}
		if varies[x] {
			varying = append(varying, i)
		}
	}
	switch e.Linear {
	case ir.InAll:
		return true
	case ir.InEach:
		return len(varying) == 1
	case ir.InFirst:
		return slices.Equal(varying, []int{0})
	}
	return false
}
