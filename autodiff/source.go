package autodiff

import (
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/inspect/formula"
	"github.com/nabla-go/nabla/internal/inspect/gosource"
)

// LaTeX returns the outputs as a simplified formula, without dollar signs, and
// the conditions of the branches that were traced. It simplifies as algebra
// does, so x/x is 1. It panics on a program of more than 5000 nodes.
//
//	display.LaTeX(Trace(Grad(f), 2).LaTeX())
func (p *Program) LaTeX() string { return formula.Program((*transform.Program)(p).Named()) }

// Go returns the source of a function with the given name that computes the
// program, and needs only package math. A tensor is a slice in row-major order.
// If the traced call branched, the function's comment says that it holds only for
// that branch, and it panics on any other.
//
// It panics on Custom functions, on linear algebra beyond MatMul, and on float32 and complex numbers.
func (p *Program) Go(name string) string {
	return gosource.Function(name, (*transform.Program)(p).Named())
}
