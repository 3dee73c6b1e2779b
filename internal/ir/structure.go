package ir

import (
	"math/bits"
	"slices"
)

func mix(h, x uint64) uint64 {
	hi, lo := bits.Mul64(h^0x9e3779b97f4a7c15, x^0xd1b54a32d192ed03)
	return hi ^ lo
}

func hashInts[T int | Ref](h uint64, xs []T) uint64 {
	for _, x := range xs {
		h = mix(h, uint64(x))
	}
	return mix(h, uint64(len(xs)))
}

func (p *Params) hash() uint64 { return hashInts(hashInts(hashInts(0, p.Axes), p.Start), p.Step) }

func (p *Params) equal(q *Params) bool {
	return slices.Equal(p.Axes, q.Axes) && slices.Equal(p.Start, q.Start) && slices.Equal(p.Step, q.Step) &&
		p.Name == q.Name && p.Custom == q.Custom && p.From == q.From && p.To == q.To
}

// bare returns the node without the numbers of a constant.
func (n Node) bare() Node {
	if n.Op == OpConst {
		n.attr = 0
	}
	n.flags &^= flagVaried
	return n
}

// Structure returns a copy of p without the numbers of its constants.
func (p *Program) Structure() *Program {
	s := &Program{
		Nodes: make([]Node, len(p.Nodes)), Inputs: p.Inputs, Outputs: p.Outputs,
		operands: slices.Clone(p.operands), types: p.types, params: p.params,
	}
	for i, n := range p.Nodes {
		s.Nodes[i] = n.bare()
	}
	return s
}

// Hash returns a number that is the same for programs of the same structure.
func (p *Program) Hash() uint64 {
	h := hashInts(hashInts(hashInts(0, p.operands), p.Inputs), p.Outputs)
	for _, n := range p.Nodes {
		h = mix(h, uint64(n.Op)^uint64(n.site)<<8^uint64(n.bare().attr)<<32)
	}
	for _, t := range p.types {
		h = hashInts(h+uint64(t.DType), t.Shape)
	}
	for _, params := range p.params {
		h = mix(h, params.hash())
	}
	return h
}

// SameStructure reports whether p and q differ at most in the numbers of their constants.
func (p *Program) SameStructure(q *Program) bool {
	return slices.EqualFunc(p.Nodes, q.Nodes, func(a, b Node) bool { return a.bare() == b.bare() }) &&
		slices.Equal(p.operands, q.operands) && slices.Equal(p.Inputs, q.Inputs) && slices.Equal(p.Outputs, q.Outputs) &&
		slices.EqualFunc(p.types, q.types, Type.Equal) && slices.EqualFunc(p.params, q.params, (*Params).equal)
}
