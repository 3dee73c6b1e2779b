package explain

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A spot is one element of a node.
type spot struct {
	node ir.Ref
	at   int
}

func isNaN(z complex128) bool     { return math.IsNaN(real(z)) || math.IsNaN(imag(z)) }
func notFinite(z complex128) bool { return isNaN(z) || cmplx.IsInf(z) }
func isZero(z complex128) bool    { return z == 0 }

// first returns the first element of v that is bad, or -1.
func first(v ir.Value, bad func(complex128) bool) int {
	if !v.Present() || !v.DType().Inexact() {
		return -1
	}
	return slices.IndexFunc(numbers(v), bad)
}

func element(v ir.Value, at int) complex128 {
	if v.Rank() > 0 {
		v = v.Block(at, nil)
	}
	return numbers(v)[0]
}

func (c *Call) number(s spot) complex128 { return element(c.Value(s.node), s.at) }

// operandSpot returns the element of its i-th operand that an elementwise node read.
func (c *Call) operandSpot(s spot, i int) spot {
	x := c.Operands(s.node)[i]
	return spot{x, array.Unbroadcast(s.at, c.Type(s.node).Shape, c.Type(x).Shape)}
}

// operandsAt returns what an elementwise node read for one of its elements.
func (c *Call) operandsAt(s spot) (x []complex128) {
	for i := range c.Operands(s.node) {
		x = append(x, c.number(c.operandSpot(s, i)))
	}
	return x
}

// reads says which elements of its i-th operand some elements of a node were computed from.
func (c *Call) reads(r ir.Ref, i int, some []int) []uint8 {
	in, shape := c.Instr(r), c.Type(c.Reads(r)[i]).Shape
	marks := array.New(ir.Type{DType: array.Bool, Shape: in.Type.Shape})
	for _, at := range some {
		marks.Data.([]uint8)[at] = 1
	}
	chosen, read := ir.FromArray(marks), ir.Truth(true)
	switch e := in.Op.Entry(); {
	case in.Op == ir.OpResult || in.Op == ir.OpMove:
	case c.elementwise(r) || e.Pointwise:
		read = chosen.SumTo(shape)
	case e.Moves || in.Op == ir.OpBlock:
		read = e.Transpose(c.use(r), i, chosen)
	case e.Uses != nil:
		read = e.Uses(c.use(r), i, chosen)
	case in.Params != nil && len(in.Params.Axes) > 0 && in.Type.Rank()+len(in.Params.Axes) == len(shape):
		read = chosen.Unreduce(in.Params.Axes)
	}
	return read.Broadcast(shape...).Array().Data.([]uint8)
}

func (c *Call) use(r ir.Ref) *ir.Use {
	return &ir.Use{Instr: c.Instr(r), X: c.values(c.Operands(r)), Y: c.Value(r)}
}

// source returns the earliest of the elements that s was computed from that is bad, and which operand it is of.
func (c *Call) source(s spot, bad func(complex128) bool) (found spot, operand int, ok bool) {
	for i, x := range c.Reads(s.node) {
		if !c.Type(x).DType.Inexact() || (ok && x >= found.node) {
			continue
		}
		if at := c.badElement(s, i, bad); at >= 0 {
			found, operand, ok = spot{x, at}, i, true
		}
	}
	return found, operand, ok
}

// badElement returns the first bad element of the i-th operand that counts towards s, or -1.
func (c *Call) badElement(s spot, i int, bad func(complex128) bool) int {
	in, x := c.Instr(s.node), c.Reads(s.node)[i]
	at := in.N*in.Type.Size() + s.at
	switch {
	case c.elementwise(s.node):
		if at = c.operandSpot(s, i).at; !c.counts(s, i) {
			return -1
		}
	case in.Op != ir.OpBlock:
		values := numbers(c.Value(x))
		if !slices.ContainsFunc(values, bad) {
			return -1
		}
		for at, isRead := range c.reads(s.node, i, []int{s.at}) {
			if isRead != 0 && bad(values[at]) {
				return at
			}
		}
		return -1
	}
	if !bad(c.number(spot{x, at})) {
		return -1
	}
	return at
}

// counts reports whether an elementwise node did not pass over its i-th operand.
func (c *Call) counts(s spot, i int) bool {
	counts := c.Nodes[s.node].Op.Entry().Counts
	if counts == nil {
		return true
	}
	var x []ir.Value
	for k, operand := range c.Operands(s.node) {
		x = append(x, c.Value(operand).Block(c.operandSpot(s, k).at, nil))
	}
	return counts(x, i).Number() != 0
}
