package transform

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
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

// inspectWhole is inspect that leaves each long loop one operation.
func (f *function) inspectWhole(x []ir.Value) *ir.Tape {
	tape := trace.RecordLoops(x, f.apply)
	numbersOf(tape.Sources())
	return tape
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

// Check is autodiff.Check.
func (c Func) Check(at reflect.Value) verify.Report {
	f, x := c.differentiableAt(at)
	return f.check(verify.Problem{X: numbersOf(x)}, f.apply)
}

// CheckGrad is autodiff.CheckGrad.
func (c Func) CheckGrad(gradient Func, at reflect.Value) verify.Report {
	f, x := c.differentiableAt(at)
	given := func(x []ir.Value) [][]ir.Value {
		got := f.in.Pass(gradient.callee(false), x)
		return [][]ir.Value{f.in.Match(c.op, "grad(x)", got, "x")}
	}
	return f.check(verify.Problem{X: numbersOf(x), Given: given, GivenName: "gradient"}, f.scalar)
}

// CheckJacobian is autodiff.CheckJacobian.
func (c Func) CheckJacobian(jacobian Func, at reflect.Value) verify.Report {
	f, x := c.realAt(at)
	var out *tree.Tree
	apply := func(x []ir.Value) []ir.Value {
		y := f.apply(x)
		out = f.out
		fault.Unless(!slices.ContainsFunc(y, ir.Value.IsComplex), "%s: the function must return real numbers", c.op)
		return y
	}
	given := func(x []ir.Value) (rows [][]ir.Value) {
		got := tree.Literal(c.op, f.in.Pass(jacobian.callee(false), x).Interface())
		matrix := f.jacobianMatrix(got, out)
		for i := range matrix.Shape()[0] {
			rows = append(rows, side{f.in.Leaves, inexact}.split(matrix.Row(i)))
		}
		return rows
	}
	return f.check(verify.Problem{X: numbersOf(x), Given: given, GivenName: "Jacobian"}, apply)
}

// jacobianMatrix returns a Jacobian that the user gave as a matrix. It may also have the shape that Jacobian gives.
func (f *function) jacobianMatrix(given ir.Value, out *tree.Tree) ir.Value {
	full := slices.Concat(out.Shape(inexact), f.in.Shape(inexact))
	flat := []int{array.Count(out.Shape(inexact)), array.Count(f.in.Shape(inexact))}
	if given.IsComplex() || !slices.Equal(given.Shape(), full) && !slices.Equal(given.Shape(), flat) {
		panic(fault.New("%s: the given Jacobian is %v, but it must be real, and have shape %v", f.op, given.Type(), full).
			Advise("It has a row for each result, and a column for each number of x."))
	}
	return given.As(array.Float64).Reshape(flat...)
}

// check completes a problem, and runs it. The first call of f goes through apply, which may check its result.
func (f *function) check(p verify.Problem, apply mapping) verify.Report {
	p.XNames = f.inputNames(func() { p.Y = numbersOf(apply(p.X)) })
	f.requireCoordinates()
	p.YNames = leafNames(f.out, "f")
	p.F = nearby(f, f.out)
	record := f.inspect
	p.Trace = func(x []ir.Value) (tape *ir.Tape) {
		Attempt(func() { tape = record(x) })
		return tape
	}
	recordFirst := func() {
		p.Tape = f.inspectWhole(p.X)
		program := p.Tape.Recorded()
		p.Length = lengthWrittenOut(program)
		switch {
		case p.Length > verify.Longest:
			record = f.inspectWhole
		case blocklog.HasLoop(program):
			p.Tape = f.inspect(p.X)
		default:
			p.Tape = inlined(p.Tape)
		}
	}
	if given := p.Given; given != nil {
		p.TraceGiven = func() *ir.Tape { return traceGiven(given, p.X) }
		p.Given = func(x []ir.Value) [][]ir.Value {
			rows := given(x)
			for i, row := range rows {
				rows[i] = numbersOf(row)
			}
			return rows
		}
	}
	if p.Given == nil {
		recordFirst()
	} else if failure := Attempt(recordFirst); failure != nil {
		p.Tape = nil
		line, _, _ := strings.Cut(fmt.Sprint(failure), "\n")
		p.Untraced = naming.Clip(line, 200)
	}
	return verify.Run(p)
}

// traceGiven records a derivative of the user's, or returns nil.
func traceGiven(given func([]ir.Value) [][]ir.Value, x []ir.Value) (tape *ir.Tape) {
	Attempt(func() {
		tape = inlined(trace.Record(trace.ToKeep, x, func(x []ir.Value) (leaves []ir.Value) {
			for _, row := range given(x) {
				leaves = append(leaves, withZeros(row, typesOf(x))...)
			}
			return leaves
		}))
	})
	return tape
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
