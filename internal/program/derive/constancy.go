package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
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
		if p.Nodes[i].Op == ir.OpMatMul {
			c.zeros = append(c.zeros, withZeroLines(p, ir.Ref(i))...)
		}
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

// withZeroLines returns the constant factors of a product of matrices that may have a row or column of zeros.
// Each line is given up at its first other number, so dense data costs next to nothing.
func withZeroLines(p *ir.Program, r ir.Ref) (factors []ir.Ref) {
	for i, x := range p.Operands(r) {
		if p.Nodes[x].Op != ir.OpConst || p.Mark(r).Derived {
			continue
		}
		v := p.Const(x)
		if v.Device() != nil || v.DType().Kind() != array.Real {
			factors = append(factors, x)
			continue
		}
		shape := v.Shape()
		inner := innerAxis(p.Instr(r), i)
		length, stride := shape[inner], array.Count(shape[inner+1:])
		var found bool
		switch numbers := v.Array().Data.(type) {
		case []float64:
			found = hasZeroLine(numbers, length, stride)
		case []float32:
			found = hasZeroLine(numbers, length, stride)
		}
		if found {
			factors = append(factors, x)
		}
	}
	return factors
}

// innerAxis returns the axis of a factor along which a product of matrices adds.
func innerAxis(in ir.Instr, factor int) int { return in.Type.Rank() - 1 - (factor ^ in.N>>factor&1) }

func hasZeroLine[T float32 | float64](numbers []T, length, stride int) bool {
	for block := 0; block < len(numbers); block += length * stride {
		for start := block; start < block+stride; start++ {
			k := 0
			for k < length && numbers[start+k*stride] == 0 {
				k++
			}
			if k == length {
				return true
			}
		}
	}
	return false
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
