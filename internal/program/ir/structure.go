package ir

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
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

func (p *Params) hash() uint64 {
	h := hashInts(hashInts(hashInts(0, p.Axes), p.Start), p.Step)
	for _, body := range p.Bodies {
		h = mix(h, body.hash)
	}
	return h
}

func (p *Params) equal(q *Params) bool {
	return slices.Equal(p.Axes, q.Axes) && slices.Equal(p.Start, q.Start) && slices.Equal(p.Step, q.Step) &&
		p.Name == q.Name && p.Custom == q.Custom && p.From == q.From && p.To == q.To &&
		slices.EqualFunc(p.Results, q.Results, Type.Equal) && slices.Equal(p.Bodies, q.Bodies) && p.State == q.State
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

// hashConstants covers what Hash leaves out, but for the elements of arrays.
func (p *Program) hashConstants() (h uint64) {
	for i := range p.Nodes {
		if n := &p.Nodes[i]; n.Op == OpConst {
			h = mix(h, uint64(n.attr))
		}
	}
	return h
}

// sameConstants reports whether two programs of one structure have the same numbers. Large arrays must be the very same.
func (p *Program) sameConstants(q *Program) bool {
	sameNumber := func(a, b Node) bool { return a.attr == b.attr }
	sameArray := func(a, b *array.Array) bool {
		small := a.Size() <= shownElements && Value{boxed: a}.Remote() == nil && Value{boxed: b}.Remote() == nil
		return a == b || (small && fmt.Sprint(a.Data) == fmt.Sprint(b.Data))
	}
	return slices.EqualFunc(p.Nodes, q.Nodes, sameNumber) && slices.EqualFunc(p.arrays, q.arrays, sameArray)
}

// SameStructure reports whether p and q differ at most in the numbers of their constants.
func (p *Program) SameStructure(q *Program) bool {
	return sameNodes(p.Nodes, q.Nodes) &&
		slices.Equal(p.operands, q.operands) && slices.Equal(p.Inputs, q.Inputs) && slices.Equal(p.Outputs, q.Outputs) &&
		slices.EqualFunc(p.types, q.types, Type.Equal) && slices.EqualFunc(p.params, q.params, (*Params).equal)
}
