package ir

import "slices"

// Lowered returns p with each operation that has a Lower rule written out in
// simpler ones, for a back end that has no kernel for those.
func (p *Program) Lowered() *Program {
	if !slices.ContainsFunc(p.Nodes, func(n Node) bool { return table[n.Op].Lower != nil }) {
		return p
	}
	b, values := NewBuilder(), make(Values, len(p.Nodes))
	for _, r := range p.Inputs {
		values[r] = b.Input(p.Type(r))
	}
	var u Use
	for i := range p.Nodes {
		Pace(i)
		r := Ref(i)
		u.Instr, u.X = p.Instr(r), values.AppendAt(u.X[:0], p.Operands(r))
		switch b.Origin = u.Mark; {
		case u.Op == OpInput:
		case u.Op == OpConst:
			values[i] = b.Value(b.Lift(p.Const(r)))
		case table[u.Op].Lower != nil:
			values[i] = table[u.Op].Lower(&u)
		default:
			values[i] = u.With(u.X...)
		}
	}
	return b.Finish(values.At(p.Outputs)).Simplify()
}
