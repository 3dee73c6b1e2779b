package transform

import (
	"reflect"
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A customCall is one call of a function that has a rule of its own. On a
// tape it is one operation, whose result is the leaves of y, joined.
type customCall struct {
	function
	made *custom // tells the results of Custom apart
	mode derive.Mode
	x, y []ir.Value // as numbers
	// rule gives the program from x, y and the seeds to what the user's rule returns.
	rule func() *ir.Program
	// untraceable, if set, is why the rule was given x and y as plain numbers. It then serves for a first derivative at x only.
	untraceable error
}

// A custom is a function with a rule of its own.
type custom struct {
	Func
	mode derive.Mode
	rule Func
}

// Custom is autodiff.Custom or CustomVJP, by the mode of the rule.
func (c Func) Custom(mode derive.Mode, rule Func) func(x reflect.Value) reflect.Value {
	return (&custom{c, mode, rule}).call
}

func (c *custom) call(at reflect.Value) reflect.Value {
	if !trace.Live() {
		return c.invoke(at)
	}
	f, x := c.functionAt(at)
	if device := ir.DeviceOf(x); device != nil && !ir.AllConcrete(x) {
		panic(fault.New("%s: a function with a rule of its own cannot be traced on %s", c.op, device.Name()).
			Advise("Move its tensors to the CPU with To(tensor.Device{})."))
	}
	k := &customCall{function: *f, made: c, mode: c.mode, x: concrete(x)}
	seen := k.evaluate(x)
	if ir.AllConcrete(x) {
		return k.out.Build(k.y)
	}
	k.rule = sync.OnceValue(func() *ir.Program { return k.traceRule(c.rule) })
	// The rule is traced now, while what it captures is as f saw it. Only calls
	// within a rule wait until they are differentiated, or a rule that calls
	// its own function would never end.
	if slices.ContainsFunc(x, trace.MayDifferentiate) {
		k.rule()
	}
	first, done := k.pack(k.y), false
	operation := &ir.Custom{
		JVP:        k.jvp,
		Origin:     k,
		Same:       k.same,
		Repeatable: func() bool { return !k.out.Opaque && seen.Effect() == "" && seen.Unchanged() },
		Eval: func(x []ir.Value) ir.Value {
			if !done {
				done = true
				return first
			}
			return k.again(x)
		},
	}
	y := ir.Instr{Op: ir.OpCall, Type: first.Type(), Params: &ir.Params{Custom: operation}}.Apply(x...)
	return k.out.Build(k.unpack(y))
}

// same reports whether another call is of the same function, with the same constants in its argument.
func (k *customCall) same(origin any) bool {
	other, is := origin.(*customCall)
	return is && other.made == k.made && !k.in.Opaque && k.in.Equal(other.in)
}

// evaluate calls f on the numbers of x.
func (k *customCall) evaluate(x []ir.Value) (seen host.Observation) {
	lengths := map[*ir.Tape]int{}
	for _, v := range x {
		if _, tape := v.Resolve(); tape != nil {
			lengths[tape] = tape.Len()
		}
	}
	if run := func() { k.y = k.apply(k.x) }; slices.ContainsFunc(x, ir.Value.MayChange) {
		seen = k.host.Observe(false, run)
	} else {
		run()
		seen = host.Unseen{}
	}
	for _, v := range k.y {
		if v.Traced() {
			trace.Refuse(v, k.captures("function"))
		}
	}
	for tape, length := range lengths {
		if tape.Len() != length { // f may have branched on a captured value
			tape.Note(ir.Diverted)
		}
	}
	return seen
}

func (k *customCall) captures(what string) error {
	return fault.New("%s: the %s captures a value that is being traced, whose derivative the rule cannot give", k.op, what).
		Advise("Make that value part of x.")
}

// again calls f on other numbers.
func (k *customCall) again(x []ir.Value) ir.Value {
	f := k.function
	y := f.apply(x)
	fault.Unless(f.out.Equal(k.out), "%s: the function gives a result of another structure than when it was traced", k.op)
	return k.pack(y)
}

func (k *customCall) pack(y []ir.Value) ir.Value {
	if len(y) == 1 {
		return y[0]
	}
	all := join(y)
	for _, v := range y {
		if v.DType() == array.Int64 && ir.AllConcrete(y) && v.As(all.DType()).As(array.Int64).Equal(v).All().Number() == 0 {
			panic(fault.New("%s: beside floats, the function cannot return integers as large as those in %s", k.op, v.Array().Text("%v")))
		}
	}
	return all
}

func (k *customCall) unpack(y ir.Value) []ir.Value {
	if len(k.y) == 1 {
		return []ir.Value{y}
	}
	return split(y, k.out.Leaves)
}

// sides returns the structures of the rule's seed and of its result, and what they are called.
func (k *customCall) sides() (seed, result *tree.Tree, seedName, resultLike string) {
	if k.mode == derive.Forward {
		return k.in, k.out, "v", "y"
	}
	return k.out, k.in, "ct", "x"
}

func (k *customCall) traceRule(rule Func) *ir.Program {
	seed, result, seedName, resultLike := k.sides()
	inputs, given := slices.Concat(k.x, k.y), len(k.x)+len(k.y)
	marked := make([]bool, given)
	for _, t := range seed.Leaves {
		inputs, marked = append(inputs, filled(t, 1)), append(marked, inexact(t))
	}
	body := func(at, seeds []ir.Value) []ir.Value {
		got := rule.invoke(k.in.Build(at[:len(k.x)]), k.out.Build(at[len(k.x):]), seed.Build(seeds))
		return withZeros(result.Match(k.op, "the rule's result", got, resultLike), result.Leaves)
	}
	var tape *ir.Tape
	tape, k.untraceable = trace.Attempt(trace.ToRun, inputs, func(v []ir.Value) []ir.Value { return body(v[:given], v[given:]) })
	if k.untraceable != nil {
		tape = trace.Record(trace.ToRun, inputs, func(v []ir.Value) []ir.Value { return body(inputs[:given], v[given:]) })
	}
	if captured := tape.Sources()[len(inputs):]; len(captured) > 0 {
		trace.Refuse(captured[0], k.captures("rule"))
	}
	fault.Unless(tape.Lapses()&ir.Diverted == 0, "%s: the rule goes on after an operation has failed", k.op)
	p := tape.Recorded().Simplify()
	if why := derive.Nonlinearity(p, marked); why != "" {
		panic(fault.New("%s: the rule is not linear in %s: it %s", k.op, seedName, why).
			Advise("A derivative only scales, moves and adds up the elements of %s.", seedName))
	}
	return p
}

// jvp is the rule, or its transpose. Being linear, the rule is its own
// derivative in the seeds, and as that it leaves absent tangents absent.
func (k *customCall) jvp(u *ir.Use, dx []ir.Value) ir.Value {
	p, y := k.rule(), k.unpack(u.Y)
	given := len(u.X) + len(y)
	inputs := slices.Concat(u.X, y)
	for _, r := range p.Inputs[given:] {
		inputs = append(inputs, filled(p.Type(r), 0))
	}
	values := p.Replay(inputs)
	var dy []ir.Value
	if k.mode == derive.Forward {
		seeds := append(slices.Repeat([]ir.Value{ir.Absent}, given), dx...)
		l := derive.Of(p, derive.Forward, derive.Given(seeds), derive.All(len(y)))
		dy = run.Linear(l, values.At(l.Residuals), seeds)
	} else {
		l := derive.Of(p, derive.Reverse, append(make([]bool, given), derive.All(len(y))...), derive.Given(dx))
		dy = run.Linear(l, values.At(l.Residuals), dx)[given:]
	}
	if !slices.ContainsFunc(dy, ir.Value.Present) {
		if k.untraceable != nil {
			k.onlyHere(u).Equal(ir.Lit(1)).Require(true, ir.Mark{}) // at another x the rule may not give 0
		}
		return ir.Absent
	}
	if k.untraceable != nil {
		return k.pack(withZeros(dy, k.out.Leaves)).Mul(k.onlyHere(u))
	}
	return k.pack(withZeros(dy, k.out.Leaves))
}

// onlyHere returns a 1 that fails if it is computed at another x, or is differentiated.
func (k *customCall) onlyHere(u *ir.Use) ir.Value {
	one := ir.Float(1).As(u.Type.DType)
	return ir.Instr{Op: ir.OpCall, Type: one.Type(), Params: &ir.Params{Custom: &ir.Custom{
		Repeatable: func() bool { return false },
		JVP:        func(*ir.Use, []ir.Value) ir.Value { panic(k.untraceable) },
		Eval: func(x []ir.Value) ir.Value {
			for i, v := range x {
				if v.Equal(k.x[i]).Or(v.IsNaN().And(k.x[i].IsNaN())).All().Number() == 0 {
					panic(k.untraceable)
				}
			}
			return one
		},
	}}}.Apply(u.X...)
}
