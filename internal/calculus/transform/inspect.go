package transform

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/inspect/verify"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Explain is autodiff.Explain.
func (c Func) Explain(at reflect.Value) explain.Explanation {
	f, x := c.differentiableAt(at)
	var tape *ir.Tape
	names := f.inputNames(func() { tape = f.inspect(numbersOf(x)) })
	f.requireCoordinates()
	if len(tape.Nodes) > explain.MaxNodes {
		panic(fault.New("Explain: the call records %d operations, and the limit is %d", len(tape.Nodes), explain.MaxNodes).
			Advise("Explain a part of it, or the same function on less data."))
	}
	return explain.NewCall(tape, names).Explain(leafNames(f.out, "f"))
}

// inspect traces a call, as single operations, for a verdict on its numbers.
func (f *function) inspect(x []ir.Value) *ir.Tape {
	tape := trace.Record(trace.ToDifferentiate, x, f.apply)
	numbersOf(tape.Sources())
	return inlined(tape)
}

// numbersOf returns the numbers of some values, for a verdict that no guard
// describes. A trace that they are on then stands for no other call.
func numbersOf(values []ir.Value) []ir.Value {
	for _, v := range values {
		if _, tape := v.Resolve(); tape != nil {
			tape.Note(ir.Diverted)
		}
	}
	return concrete(values)
}

func hasNumbers(t ir.Type) bool { return inexact(t) && t.Size() > 0 }

func (f *function) requireCoordinates() {
	fault.Unless(slices.ContainsFunc(f.in.Leaves, hasNumbers), "%s: x holds no number to differentiate by", f.op)
	fault.Unless(slices.ContainsFunc(f.out.Leaves, hasNumbers), "%s: the result, of type %s, holds no real or complex number", f.op, f.out.Type())
}

// Check is autodiff.Check, or with a gradient CheckGrad.
func (c Func) Check(at reflect.Value, gradient *Func) verify.Report {
	f, x := c.differentiableAt(at)
	p, apply := verify.Problem{X: numbersOf(x)}, f.apply
	if gradient != nil {
		apply = f.scalar
		p.Given = func(x []ir.Value) []ir.Value {
			return numbersOf(f.in.Match(c.op, "grad(x)", f.in.Pass(gradient.callee(false), x), "x"))
		}
	}
	p.XNames = f.inputNames(func() { p.Y = numbersOf(apply(p.X)) })
	f.requireCoordinates()
	p.YNames = leafNames(f.out, "f")
	p.F = nearby(f, f.out)
	p.Trace = func(x []ir.Value) (tape *ir.Tape) {
		Attempt(func() { tape = f.inspect(x) })
		return tape
	}
	if p.Given == nil {
		p.Tape = f.inspect(p.X)
	} else if failure := Attempt(func() { p.Tape = f.inspect(p.X) }); failure != nil {
		line, _, _ := strings.Cut(fmt.Sprint(failure), "\n")
		p.Untraced = naming.Clip(line, 200)
	}
	return verify.Run(p)
}

// nearby returns f on numbers. It gives nil where f panics or gives a result of other shapes, as it may outside its domain.
func nearby(f *function, like *tree.Tree) mapping {
	return func(x []ir.Value) (y []ir.Value) {
		if Attempt(func() { y = numbersOf(f.apply(x)) }) != nil || !slices.EqualFunc(f.out.Leaves, like.Leaves, ir.Type.Equal) {
			return nil
		}
		return y
	}
}

// Attempt returns what run panics with. An interrupt still ends the cell.
func Attempt(run func()) (failure any) {
	defer func() {
		if failure = recover(); failure != nil {
			host.Poll()
		}
	}()
	run()
	return nil
}
