package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// constancy says where in a program a constant factor may be 0, and so may make a product constant.
// It is part of a derivative's key in the cache, so that a program with no such factor pays nothing.
type constancy struct {
	// zeros are the constants that hold a zero and are factors, and varied the inputs that an outer derivative varies.
	zeros, varied []ir.Ref
}

func constancyOf(p *ir.Program) (c constancy) {
	for _, r := range p.Inputs {
		if p.Nodes[r].Varied() {
			c.varied = append(c.varied, r)
		}
	}
	var seen map[ir.Ref]bool // an array is looked through once
	for i := range p.Nodes {
		for _, x := range factorsOf(p, ir.Ref(i)) {
			switch n := &p.Nodes[x]; {
			case n.Op != ir.OpConst:
			case n.Unboxed():
				if n.Number() == 0 {
					c.zeros = append(c.zeros, x)
				}
			case !seen[x]:
				if seen == nil {
					seen = map[ir.Ref]bool{}
				}
				seen[x] = true
				if mayHoldZero(p.Const(x)) {
					c.zeros = append(c.zeros, x)
				}
			}
		}
	}
	slices.Sort(c.zeros)
	return c
}

func (c constancy) equal(d constancy) bool {
	return slices.Equal(c.zeros, d.zeros) && slices.Equal(c.varied, d.varied)
}

// factorsOf returns the operands whose being 0 makes a node 0, if the user's code made it.
func factorsOf(p *ir.Program, r ir.Ref) []ir.Ref {
	switch op := p.Nodes[r].Op; {
	case op != ir.OpMul && op != ir.OpDiv, p.Mark(r).Derived:
		return nil
	case op == ir.OpDiv:
		return p.Operands(r)[:1]
	}
	return p.Operands(r)
}

func mayHoldZero(v ir.Value) bool {
	if v.Device() != nil {
		return true
	}
	switch numbers := v.Array().Data.(type) {
	case []float64:
		return slices.Contains(numbers, 0)
	case []float32:
		return slices.Contains(numbers, 0)
	}
	return v.IsComplex() && slices.Contains(v.Array().Complex128s(), 0)
}
