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

// bareAttr is the node's attr, unless that holds the numbers of a constant.
func (n *Node) bareAttr() int64 {
	if n.Op == OpConst {
		return 0
	}
	return n.attr
}

func sameNodes(p, q []Node) bool {
	if len(p) != len(q) {
		return false
	}
	for i := range p {
		a, b := &p[i], &q[i]
		if a.Op != b.Op || (a.flags^b.flags)&^flagVaried != 0 || a.site != b.site || a.typ != b.typ || a.end != b.end || a.bareAttr() != b.bareAttr() {
			return false
		}
	}
	return true
}

// Structure returns a copy of p without the numbers of its constants.
func (p *Program) Structure() *Program {
	s := &Program{
		Nodes: slices.Clone(p.Nodes), Inputs: p.Inputs, Outputs: p.Outputs,
		operands: slices.Clone(p.operands), types: p.types, params: p.params,
	}
	for i := range s.Nodes {
		s.Nodes[i].attr = s.Nodes[i].bareAttr()
	}
	return s
}

// Hash returns a number that is the same for programs of the same structure.
func (p *Program) Hash() uint64 {
	// Sums that weigh each item by its place are far quicker than a mix for each.
	var sum, weighted uint64
	for _, r := range p.operands {
		sum += uint64(r)
		weighted += sum
	}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		sum += uint64(n.Op)<<56 ^ uint64(n.site)<<32 ^ uint64(n.bareAttr())
		weighted += sum
	}
	h := hashInts(hashInts(mix(sum, weighted), p.Inputs), p.Outputs)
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
	return sameNodes(p.Nodes, q.Nodes) &&
		slices.Equal(p.operands, q.operands) && slices.Equal(p.Inputs, q.Inputs) && slices.Equal(p.Outputs, q.Outputs) &&
		slices.EqualFunc(p.types, q.types, Type.Equal) && slices.EqualFunc(p.params, q.params, (*Params).equal)
}
