package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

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

// Inlined returns p with each operation that has several results written out by its Lower
// rule, if it has one, and so on for those that this brings in. A loop is unrolled.
// It is for whatever must see single operations. It returns p itself if there is none to inline.
func (p *Program) Inlined() *Program { return p.InlinedWhere(func(*Several) bool { return true }) }

// InlinedWhere is Inlined for the operations whose rules pass a test.
func (p *Program) InlinedWhere(test func(*Several) bool) *Program {
	chosen := func(n Node) bool {
		rules := table[n.Op].Several
		return rules != nil && rules.Lower != nil && test(rules)
	}
	for slices.ContainsFunc(p.Nodes, chosen) {
		p = p.inline(chosen)
	}
	return p
}

func (p *Program) inline(chosen func(Node) bool) *Program {
	b, values := NewBuilder(), make(Values, len(p.Nodes))
	for _, r := range p.Inputs {
		values[r] = b.Input(p.Type(r))
	}
	results := map[Ref][]Value{}
	for r := range Ref(len(p.Nodes)) {
		Pace(r)
		operands := p.Operands(r)
		u := Use{Instr: p.Instr(r), X: values.At(operands)}
		b.Origin = u.Mark
		switch {
		case u.Op == OpInput:
		case u.Op == OpConst:
			values[r] = b.Value(b.Lift(p.Const(r)))
		case u.Op == OpResult && chosen(p.Nodes[operands[0]]):
			values[r] = b.Value(b.Lift(results[operands[0]][u.N]))
		case chosen(p.Nodes[r]):
			p.showSteering(r, u.X)
			results[r] = table[u.Op].Several.Lower(&u)
		default:
			values[r] = u.With(u.X...)
		}
	}
	return b.Finish(values.At(p.Outputs)).Simplify()
}

// steers reports whether an operand may say which operations a Lower rule applies, as an index may.
func steers(v Value) bool { return v.DType().Kind() == array.Integer }

// showSteering puts the numbers of a node's constant operands that steer in their places in x.
func (p *Program) showSteering(r Ref, x []Value) {
	for i, operand := range p.Operands(r) {
		if p.Nodes[operand].Op == OpConst && steers(x[i]) && p.Const(operand).Remote() == nil {
			x[i] = p.Const(operand)
		}
	}
}
