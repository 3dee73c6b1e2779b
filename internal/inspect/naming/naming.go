// Package naming calls the nodes of a program what the user's code calls them.
package naming

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Leaf is the name of an input or output, such as "x" or "model.W".
type Leaf struct {
	Name string
	// Elements name the numbers of a vector that Pack hands out as parameters.
	Elements []string
}

// Element names the i-th number of a leaf of some shape.
func (l Leaf) Element(shape []int, i int) string {
	if i < len(l.Elements) {
		return l.Elements[i]
	}
	return l.Name + Index(shape, i)
}

// Index gives the i-th index of a shape as "[1, 0]", and "" for a scalar.
func Index(shape []int, i int) string {
	if len(shape) == 0 {
		return ""
	}
	indices := make([]string, len(shape))
	for axis := len(shape) - 1; axis >= 0; axis-- {
		indices[axis], i = strconv.Itoa(i%shape[axis]), i/shape[axis]
	}
	return "[" + strings.Join(indices, ", ") + "]"
}

// A Program is a program with the names of its nodes.
type Program struct {
	*ir.Program
	leaves map[ir.Ref]Leaf
	// inner marks the first steps of a call, such as Mean, that takes several.
	inner []bool
}

// Of names p. Inputs that have no name given are the seeds of a derivative.
func Of(p *ir.Program, inputs []Leaf) *Program {
	n := &Program{Program: p, leaves: map[ir.Ref]Leaf{}, inner: make([]bool, len(p.Nodes))}
	for i, r := range p.Inputs {
		switch {
		case i < len(inputs):
			n.leaves[r] = inputs[i]
		case len(p.Inputs) == len(inputs)+1:
			n.leaves[r] = Leaf{Name: "seed"}
		default:
			n.leaves[r] = Leaf{Name: fmt.Sprint("seed", i-len(inputs))}
		}
	}
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		for _, x := range p.Operands(r) {
			op := p.Nodes[r].Op
			n.inner[x] = n.inner[x] || p.Mark(x) == p.Mark(r) && p.Nodes[x].Op != op && op != ir.OpGuard
		}
	}
	return n
}

// Leaf returns the name of an input.
func (p *Program) Leaf(r ir.Ref) Leaf { return p.leaves[r] }

// IsElement reports whether a node is one number taken out of an input.
func (p *Program) IsElement(r ir.Ref) bool {
	return p.Nodes[r].Op == ir.OpBlock && p.Type(r).Rank() == 0 && p.Nodes[p.Operands(r)[0]].Op == ir.OpInput
}

// Variable returns the input that a node is, or the variable that it was assigned to, or "".
func (p *Program) Variable(r ir.Ref) string {
	switch {
	case p.Nodes[r].Op == ir.OpInput:
		return p.leaves[r].Name
	case p.IsElement(r):
		input := p.Operands(r)[0]
		return p.leaves[input].Element(p.Type(input).Shape, p.Instr(r).N)
	case p.inner[r] || p.Mark(r).Derived || p.Nodes[r].Op == ir.OpBlock && p.Type(r).Rank() == 0:
		return ""
	}
	return Source(p.Mark(r).Site).Variable
}

// Source returns what the user wrote at a site, as far as that is known.
func Source(at host.Site) host.Source {
	if at == 0 {
		return host.Source{}
	}
	return host.Current().Source(at)
}

// Position gives a site as "In[3]:2:7", or "" if it is unknown.
func Position(at host.Site) string {
	if at == 0 {
		return ""
	}
	return host.Current().Describe(at)
}

// Number writes x to some significant digits, and a whole number in full.
func Number(x float64, digits int) string {
	if x == math.Trunc(x) && math.Abs(x) < math.Pow10(digits+2) {
		return strconv.FormatFloat(x+0, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', digits, 64)
}

// Clip shortens text to some characters.
func Clip(text string, length int) string {
	count := 0
	for at := range text {
		if count++; count > length {
			return text[:at] + "…"
		}
	}
	return text
}
