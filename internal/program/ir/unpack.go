package ir

import "slices"

// Unpacked returns p, simplified, without the stacking and taking apart that a
// slice goes through on its way into and out of a function. It is for people to read.
func (p *Program) Unpacked() *Program {
	if !p.Has(OpAssemble) {
		return p
	}
	b, values := NewBuilder(), make(Values, len(p.Nodes))
	for _, r := range p.Inputs {
		values[r] = b.Input(p.Type(r))
	}
	for r := range Ref(len(p.Nodes)) {
		Pace(r)
		in, x := p.Instr(r), values.At(p.Operands(r))
		switch in.Op {
		case OpInput:
		case OpConst:
			values[r] = b.Value(b.Lift(p.Const(r)))
		default:
			if values[r] = b.shortcut(&in, x); !values[r].Present() {
				values[r] = in.Apply(x...)
			}
		}
	}
	return b.Finish(values.At(p.Outputs)).Simplify()
}

// shortcut returns the block that a stack was made of, the whole that it was taken from, or Absent.
func (b *Builder) shortcut(in *Instr, x []Value) Value {
	from := b.Instr(x[0].ref)
	switch {
	case in.Op == OpBlock && from.Op == OpAssemble:
		parts := b.Operands(x[0].ref)
		if at, found := slices.BinarySearch(from.Params.Start, in.N); found && b.Type(parts[at]).Equal(in.Type) {
			return b.Value(parts[at])
		}
	case in.Op == OpAssemble && from.Op == OpBlock:
		whole := b.Operands(x[0].ref)[0]
		for i, part := range x {
			if block := b.Instr(part.ref); block.Op != OpBlock || block.N != in.Params.Start[i] || b.Operands(part.ref)[0] != whole {
				return Absent
			}
		}
		if b.Type(whole).Equal(in.Type) && len(x)*from.Type.Size() == in.Type.Size() {
			return b.Value(whole)
		}
	}
	return Absent
}
