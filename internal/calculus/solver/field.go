package solver

import (
	"math"

	"github.com/nabla-go/nabla/internal/calculus/flat"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A field is what is integrated over a smooth stretch, with what has been made of it so far. Its program gives
// one vector. The first inputs are those that derivatives are taken in, and the rest are held.
type field struct {
	program *ir.Program
	varied  int
	jets    map[int]*field
	funcs   map[fieldUse]*flat.Func
}

type fieldUse uint8

// jet returns the field of the Taylor coefficients up to an order.
func (f *field) jet(order int) *field {
	if f.jets[order] == nil {
		if f.jets == nil {
			f.jets = map[int]*field{}
		}
		moves := append(derive.All(f.varied), make([]bool, len(f.program.Inputs)-f.varied)...)
		f.jets[order] = &field{program: derive.Jet(f.program, moves, order), varied: f.varied}
	}
	return f.jets[order]
}

// compiled returns a function that is made of the field's program once.
func (f *field) compiled(use fieldUse, make func(p *ir.Program) *flat.Func) *flat.Func {
	if f.funcs[use] == nil {
		if f.funcs == nil {
			f.funcs = map[fieldUse]*flat.Func{}
		}
		f.funcs[use] = make(f.program)
	}
	return f.funcs[use]
}

// reordered returns p with its inputs in another order, so that the moving ones may come first.
func reordered(p *ir.Program, order ...int) *ir.Program {
	q := *p
	q.Inputs = nil
	for _, i := range order {
		q.Inputs = append(q.Inputs, p.Inputs[i])
	}
	return &q
}

// runOrNaN runs a function, which has no value where it fails.
func runOrNaN(f *flat.Func, dst []float64) {
	if !f.Run(dst) {
		fill(dst, math.NaN())
	}
}

// A layout says how the argument or value of a jet is made of blocks, one for each coefficient.
type layout struct{ copies int }

// apart splits a vector, each of whose blocks has a head of some length and then a tail, into all heads and all tails.
func (l layout) apart(x []float64, head int) (heads, tails []float64) {
	size := len(x) / l.copies
	for k := range l.copies {
		heads = append(heads, x[k*size:k*size+head]...)
		tails = append(tails, x[k*size+head:(k+1)*size]...)
	}
	return heads, tails
}

// together undoes apart.
func (l layout) together(heads, tails []float64) (x []float64) {
	head, tail := len(heads)/l.copies, len(tails)/l.copies
	for k := range l.copies {
		x = append(x, heads[k*head:(k+1)*head]...)
		x = append(x, tails[k*tail:(k+1)*tail]...)
	}
	return x
}
