package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/calculus/nested"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// longestRedone is the most operations that are written out to be rid of a NaN.
const longestRedone = 1 << 18

// carefully takes a derivative at the point. A recorded loop trades whole arrays with the rest of the program,
// so there an absent derivative is 0, and 0·Inf is NaN. If there is a NaN, single operations may know better.
func (p point) carefully(derivative func(point) []ir.Value) []ir.Value {
	result := derivative(p)
	if !blocklog.HasLoop(p.program) || !slices.ContainsFunc(result, hasNaN) {
		return result
	}
	if lengthWrittenOut(p.program) > longestRedone {
		return result
	}
	return derivative(pointOf(inlined(p.tape), p.x))
}

// lengthWrittenOut counts the operations of a program with its steps, checkpoints and recorded loops written out.
func lengthWrittenOut(p *ir.Program) float64 { return nested.Length(p) + float64(blocklog.Length(p)) }

func hasNaN(v ir.Value) bool {
	return inexact(v.Type()) && v.Concrete().IsNaN().Not().All().Number() == 0
}
