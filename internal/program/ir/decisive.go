package ir

import "github.com/nabla-go/nabla/internal/array"

// Decisive marks the nodes on whose last bit a branch, a rounding or a tie may turn, among those that count.
func (p *Program) Decisive(counts func(Ref) bool) []bool {
	decisive := make([]bool, len(p.Nodes))
	for r := Ref(len(p.Nodes) - 1); r >= 0; r-- {
		Pace(r)
		if decisive[r] || (jumps(p.Nodes[r].Op) || !p.Type(r).DType.Inexact()) && counts(r) {
			for _, x := range p.Operands(r) {
				decisive[x] = true
			}
		}
	}
	return decisive
}

// jumps reports whether an operation's value may leap, or leave its domain, on a change in the last bit of an operand.
func jumps(op Op) bool {
	switch op {
	case OpMod, OpRemainder, OpCopysign, OpCall:
		return true
	}
	return op.Entry().Flat && op != OpStopGrad
}

// VariedBranches returns the comparisons of two float64s, through one of which a derivative is
// being taken, that a guard or a select of float64s depends on. The tape must have ended.
func (t *Tape) VariedBranches() (comparisons []Ref) {
	for r := range Ref(len(t.Nodes)) {
		if op := t.Nodes[r].Op; op != OpGuard && (op != OpSelect || !t.Nodes[r].Unboxed()) {
			continue
		}
		c := t.Operands(r)[0]
		if !table[t.Nodes[c].Op].Compares || t.Mark(c).Derived {
			continue
		}
		a, b := t.Operands(c)[0], t.Operands(c)[1]
		if (t.Nodes[a].flags|t.Nodes[b].flags)&flagVaried != 0 && t.Type(a).DType == array.Float64 {
			comparisons = append(comparisons, c)
		}
	}
	return comparisons
}

// Replacing returns p with each chosen node computed by another rule.
func (p *Program) Replacing(chosen func(Ref) bool, rule func(u *Use) Value) *Program {
	b, values := NewBuilder(), make(Values, len(p.Nodes))
	for _, r := range p.Inputs {
		values[r] = b.Input(p.Type(r))
	}
	for r := range Ref(len(p.Nodes)) {
		Pace(r)
		u := Use{Instr: p.Instr(r), X: values.At(p.Operands(r))}
		b.Origin = u.Mark
		switch {
		case u.Op == OpInput:
		case u.Op == OpConst:
			values[r] = b.Value(b.Lift(p.Const(r)))
		case chosen(r):
			values[r] = rule(&u)
		default:
			values[r] = u.With(u.X...)
		}
	}
	return b.Finish(values.At(p.Outputs))
}
