package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
)

// Verify checks that every node, of p and of the bodies within it, comes after its operands and has
// the type that its shape rule gives.
func (p *Program) Verify() error {
	if err := fault.Catch(p.verify); err != nil {
		return err
	}
	return nil
}

// verifyResults checks what concerns tuples and bodies. The shape rule has been applied to in.
func (p *Program) verifyResults(r Ref, in *Instr) {
	for _, operand := range p.Operands(r) {
		in.require(p.HasResults(operand) == (in.Op == OpResult), "node %d cannot read node %d", r, operand)
	}
	if !p.HasResults(r) {
		return
	}
	stored := p.Types(p.Results(r))
	in.require(slices.EqualFunc(stored, in.Params.Results, Type.Equal),
		"node %d gives %v, not %v", r, stored, in.Params.Results)
	for _, body := range in.Params.Bodies {
		body.verify()
	}
}

func (p *Program) verify() {
	fault.Unless(!slices.ContainsFunc(p.Outputs, p.HasResults), "an output is a tuple")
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
		p.verifyResults(Ref(i), &in)
	}
}
