package fork

import (
	"cmp"
	"go/token"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// finishBlock runs the rest of the present way's block, and returns the next, or nil at a return.
// The vm does every step but the comparisons that fork, and the last.
func (c *call) finishBlock(w *way) *code.Block {
	steps := w.block.Steps
	c.frame.Thread().Poll()
	if w.taken {
		c.Spent -= stepsPerTaken * len(steps)
	} else {
		c.spend(len(steps))
	}
	for w.step < len(steps) {
		step := &steps[w.step]
		if w.step > 0 {
			c.runLines(steps[w.step-1].End, step.Line) // the twin of earlier arithmetic
		}
		w.step++
		c.do(w, step)
	}
	var edge *code.Edge
	switch last := steps[len(steps)-1].Instruction.(type) {
	case *code.Jump:
		edge = &last.Edge
	case *code.Branch:
		if edge = &last.Else; *variable[bool](c, outcomeOf(last)) {
			edge = &last.Then
		}
	default:
		return nil
	}
	for _, move := range edge.Moves {
		move.To.Move(c.address(move.To), c.address(move.From))
	}
	return edge.To
}

func outcomeOf(b *code.Branch) vm.Var {
	if b.Test != nil {
		return b.Test.Result
	}
	return b.Condition
}

func (c *call) do(w *way, step *code.Step) {
	at := func() trace.Site {
		c.frame.MoveTo(step.Line)
		return cmp.Or(step.Site, c.frame.Site())
	}
	switch i := step.Instruction.(type) {
	case *code.Jump, *code.Return:
	case *code.Branch:
		if i.Test != nil && !c.forksAt(w, i.Test, at) {
			*variable[bool](c, i.Test.Result) = c.compare(i.Test, at)
		}
	case *code.Binary:
		if !c.forksAt(w, i, at) {
			c.runLines(step.Line, step.End)
		}
	case *code.Call:
		if test, is := c.testOf(i, at); is {
			c.fork(w, test.Truth(), i.Results[0])
			return
		}
		c.calling = true
		c.runLines(step.Line, step.End)
		if c.calling = false; len(c.handed) > 0 {
			c.inherit(i.Results)
		}
	default:
		c.runLines(step.Line, step.End)
	}
}

func (c *call) runLines(first, end int) {
	if first < end {
		c.frame.RunLines(first, end)
		c.check()
	}
}

func (c *call) address(v vm.Var) unsafe.Pointer { return unsafe.Add(c.frame.Memory(), v.Offset) }

func variable[T any](c *call, v vm.Var) *T { return (*T)(c.address(v)) }

// varies reports whether a variable is a float64 that may differ from row to row, while there is room for another way.
func (c *call) varies(v vm.Var) bool {
	if v.Shape.Kind() != reflect.Float64 || len(c.views) >= mostWays {
		return false
	}
	x := *variable[float64](c, v)
	return trace.Is(x) && trace.Value(x).MayChange()
}

// forksAt forks if an instruction compares what varies, and reports whether it has.
func (c *call) forksAt(w *way, i *code.Binary, at func() trace.Site) bool {
	if !code.IsComparison(i.Op) || !c.varies(i.X) && !c.varies(i.Y) {
		return false
	}
	x, y := *variable[float64](c, i.X), *variable[float64](c, i.Y)
	if l := c.plan.graph.LoopOf[w.block.Index]; l != nil && (trace.Value(x).Varied() || trace.Value(y).Varied()) {
		c.loops[l].differentiates = true
	}
	c.fork(w, trace.Test(at(), i.Op, x, y).Truth(), i.Result)
	return true
}

const tensorPath = "github.com/nabla-go/nabla/tensor"

// testOf returns the condition of a call that gives a bool for what varies, if it is one that loops are known to ask.
func (c *call) testOf(i *code.Call, at func() trace.Site) (test trace.Condition, is bool) {
	if i.Compiled == nil || len(i.Args) == 0 {
		return test, false
	}
	switch pkgPath, name, _ := i.Compiled.Direct(); {
	case pkgPath == tensorPath && name == "(tensor.Tensor).Bool" && len(c.views) < mostWays:
		if v := variable[ir.Handle](c, i.Args[0]).Value(); v.Size() == 1 && v.MayChange() {
			at() // for a warning
			return trace.TestTruth(v.Reshape().As(array.Bool)), true
		}
	case pkgPath != "math" || !c.varies(i.Args[0]):
	case name == "math.IsNaN":
		return trace.TestNaN(at(), *variable[float64](c, i.Args[0])), true
	case name == "math.IsInf":
		return trace.TestInfinite(at(), *variable[float64](c, i.Args[0]), *variable[int](c, i.Args[1])), true
	}
	return test, false
}

// fork has the present way go on with a result that is true, and adds one where it is false.
// Which comes first does not depend on the numbers, so that the turns of a loop are alike.
func (c *call) fork(w *way, test ir.Value, result vm.Var) {
	holds := test.Number() != 0
	yes, no := w.when.arm(test, true), w.when.arm(test, false)
	other := &way{block: w.block, step: w.step, when: no, taken: w.taken && !holds}
	*variable[bool](c, result) = false
	c.suspend(other)
	c.ready = append(c.ready, other)
	c.ways++
	*variable[bool](c, result) = true
	w.when, w.taken = yes, w.taken && holds
}

// compare does the test of a branch that does not fork.
func (c *call) compare(i *code.Binary, at func() trace.Site) bool {
	x, y := rtype.At(i.X.Shape, c.address(i.X)), rtype.At(i.Y.Shape, c.address(i.Y))
	switch {
	case x.CanInt():
		return ordered(i.Op, x.Int(), y.Int())
	case x.CanUint():
		return ordered(i.Op, x.Uint(), y.Uint())
	case !x.CanFloat():
		return ordered(i.Op, x.String(), y.String())
	case trace.Is(x.Float()) || trace.Is(y.Float()):
		return trace.Compare(at(), i.Op, x.Float(), y.Float())
	}
	return ordered(i.Op, x.Float(), y.Float())
}

func ordered[T cmp.Ordered](op token.Token, x, y T) bool {
	switch op {
	case token.LSS:
		return x < y
	case token.LEQ:
		return x <= y
	case token.GTR:
		return x > y
	case token.GEQ:
		return x >= y
	}
	return (x == y) == (op == token.EQL)
}
