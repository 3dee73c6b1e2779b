package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// Batch returns the program that does p for each of some rows at once. The
// batched inputs, and all outputs, get a leading axis. A guard must hold in every row.
func Batch(p *ir.Program, batched []bool, rows int) *ir.Program {
	p = batchable(p)
	b, values := batchNodes(p, Dependents(p, batched), rows, func(ir.Ref, func(ir.Ref) ir.Value) {})
	outputs := make([]ir.Value, len(p.Outputs))
	for i, r := range p.Outputs {
		outputs[i] = values(r).Broadcast(append([]int{rows}, p.Type(r).Shape...)...)
	}
	return b.Finish(outputs).Simplify()
}

func batchable(p *ir.Program) *ir.Program {
	return p.InlinedWhere(func(rules *ir.Several) bool { return rules.Batch == nil })
}

// batchNodes writes each node of p, with a leading axis if it varies, and calls after with it. values gives those written so far.
func batchNodes(
	p *ir.Program, varies []bool, rows int, after func(r ir.Ref, values func(ir.Ref) ir.Value),
) (b *ir.Builder, values func(ir.Ref) ir.Value) {
	b = ir.NewBuilder()
	moved := make([]ir.Ref, len(p.Nodes))
	values = func(r ir.Ref) ir.Value { return b.Value(moved[r]) }
	for _, r := range p.Inputs {
		t := p.Type(r)
		if varies[r] {
			t.Shape = append([]int{rows}, t.Shape...)
		}
		moved[r] = b.Input(t).Ref()
	}
	var u ir.Use
	var which []bool
	several := map[ir.Ref][]ir.Value{} // the results in each tuple
	for i := range p.Nodes {
		ir.Pace(i)
		r := ir.Ref(i)
		u.Instr, u.X, which = p.Instr(r), u.X[:0], which[:0]
		b.Origin = u.Mark
		for _, x := range p.Operands(r) {
			u.X, which = append(u.X, b.Value(moved[x])), append(which, varies[x])
		}
		switch {
		case u.Op == ir.OpInput:
		case u.Op == ir.OpConst:
			moved[r] = b.Lift(p.Const(r))
		case varies[r] && p.HasResults(r):
			several[r] = u.BatchedAll(which, rows)
		case varies[r] && u.Op == ir.OpResult:
			moved[r] = b.Lift(several[p.Operands(r)[0]][u.N])
		case varies[r]:
			moved[r] = b.Lift(u.Batched(which, rows))
		default:
			moved[r] = b.Lift(u.With(u.X...))
		}
		after(r, values)
	}
	return b, values
}

// Dependents reports for each node whether it depends on one of the marked inputs.
func Dependents(p *ir.Program, marked []bool) []bool {
	depends := make([]bool, len(p.Nodes))
	for i, is := range marked {
		depends[p.Inputs[i]] = is
	}
	for i := range p.Nodes {
		depends[i] = depends[i] || slices.ContainsFunc(p.Operands(ir.Ref(i)), func(x ir.Ref) bool { return depends[x] })
	}
	return depends
}

// WithOneGuard returns p with one guard in place of all. Each joins the others where it stood, so that
// the turns of a loop stay alike, and nothing of them has to be kept for the end.
func WithOneGuard(p *ir.Program) *ir.Program {
	if !p.Has(ir.OpGuard) {
		return p
	}
	all, last := ir.Absent, ir.Mark{}
	p = p.Replacing(nodesOf(p, ir.OpGuard), func(u *ir.Use) ir.Value {
		holds := passes(u.Instr, u.X[0])
		if all.Present() {
			holds = all.And(holds)
		}
		all, last = holds, u.Mark
		return u.X[0]
	})
	if !all.Present() { // they are all within bodies
		return p
	}
	b := ir.Extend(p)
	b.Value(all.Ref()).Require(true, last)
	guarded := b.Finish(nil)
	guarded.Outputs = p.Outputs
	return guarded
}

// passes returns whether the operand of a guard is as that wants it.
func passes(guard ir.Instr, operand ir.Value) ir.Value {
	if guard.N == 0 {
		return operand.Not()
	}
	return operand
}

// Condition returns the program that tells whether all guards of p hold, or nil if p has none.
func Condition(p *ir.Program) *ir.Program {
	if !p.Has(ir.OpGuard) {
		return nil
	}
	b, all := ir.Extend(p), ir.Truth(true)
	for i := range p.Nodes {
		if r := ir.Ref(i); p.Nodes[i].Op == ir.OpGuard {
			all = all.And(passes(p.Instr(r), b.Value(p.Operands(r)[0])))
		}
	}
	return b.Finish([]ir.Value{all}).Unchecked()
}
