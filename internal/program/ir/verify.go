package ir

import "github.com/nabla-go/nabla/internal/base/fault"

// Verify checks that every node comes after its operands and has the type that its shape rule gives.
func (p *Program) Verify() error {
	if err := fault.Catch(p.verify); err != nil {
		return err
	}
	return nil
}

func (p *Program) verify() {
	for i := range p.Nodes {
		in := p.Instr(Ref(i))
		if in.Op == OpInput || in.Op == OpConst {
			continue
		}
		var types []Type
		for _, operand := range p.Operands(Ref(i)) {
			in.require(int(operand) < i, "node %d reads the later node %d", i, operand)
			types = append(types, p.Type(operand))
		}
		want := table[in.Op].resultType(&in, types)
		in.require(want.Equal(in.Type), "node %d is %v, not %v", i, in.Type, want)
	}
}
