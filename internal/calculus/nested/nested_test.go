package nested

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

var scalar, vector = ir.Type{}, ir.Type{Shape: []int{2}}

// randomBody mixes a few of its inputs into each output, so that tangents take steps to spread, and some never do.
func randomBody(r *rand.Rand, inputs, outputs []ir.Type) *ir.Body {
	return ir.NewBody(ir.ProgramOf(inputs, func(x []ir.Value) (y []ir.Value) {
		operand := func(like ir.Type) ir.Value {
			v := x[r.IntN(len(x))]
			if v.Rank() > like.Rank() {
				v = v.Sum(0)
			}
			return v.Broadcast(like.Shape...)
		}
		for _, t := range outputs {
			v := ir.Apply(ir.OpSin, operand(t))
			if r.IntN(3) > 0 {
				v = v.Mul(ir.Apply(ir.OpCos, operand(t)))
			}
			y = append(y, v)
		}
		return y
	}))
}

// randomLoop returns a program of a loop, whose step may be a checkpoint or a choice, and inputs for it.
func randomLoop(r *rand.Rand) (*ir.Program, []ir.Value) {
	some := func(least int) (types []ir.Type) {
		for range least + r.IntN(3) {
			types = append(types, []ir.Type{scalar, vector}[r.IntN(2)])
		}
		return types
	}
	state, fixed, rows := some(1), some(0), some(0)
	inputs, outputs := slices.Concat(state, fixed, rows), slices.Concat(state, some(0))
	l := Loop{randomBody(r, inputs, outputs), 1 + r.IntN(11), len(state), len(fixed), r.IntN(2) == 0}
	var x, choices []ir.Value
	for i, t := range inputs {
		if i >= l.State+l.Fixed {
			t.Shape = slices.Concat([]int{l.Steps}, t.Shape)
		}
		x = append(x, irtest.Uniform(r, t, -1, 1))
	}
	switch first := l.Body; r.IntN(3) {
	case 0:
		l.Body = ir.NewBody(ir.ProgramOf(inputs, func(x []ir.Value) []ir.Value { return Checkpoint(first).ApplyAll(x...) }))
	case 1:
		bodies := []*ir.Body{first, randomBody(r, inputs, outputs)}
		choices = append(choices, irtest.Uniform(r, ir.Type{DType: array.Int64, Shape: []int{l.Steps}}, 0, 2))
		l.Body = ir.NewBody(ir.ProgramOf(append(inputs, ir.Type{DType: array.Int64}), func(x []ir.Value) []ir.Value {
			return Choose(x[len(inputs)], bodies, x[:len(inputs)])
		}))
	}
	return ir.ProgramOf(ir.TypesOf(x), func(x []ir.Value) []ir.Value { return l.apply(x, choices) }), x
}

// sweep returns the program of a derivative of p, with a seed for some inputs or outputs, and zeros for what is absent.
func sweep(p *ir.Program, mode derive.Mode, seeds []ir.Value, wanted []bool) *ir.Program {
	return ir.ProgramOf(p.Types(p.Inputs), func(x []ir.Value) []ir.Value {
		if mode == derive.Forward {
			_, dy := derive.Push(p, x, seeds)
			return orZeros(dy, p.Types(p.Outputs))
		}
		_, dx := derive.Pull(p, x, seeds, wanted)
		return orZeros(dx, p.Types(p.Inputs))
	})
}

func agree(t *testing.T, what string, nested, flat *ir.Program, x []ir.Value) {
	t.Helper()
	if err := nested.Verify(); err != nil {
		t.Fatalf("%s: %v in\n%s", what, err, nested)
	}
	want := flat.Apply(x)
	for i, got := range run.NewPlan(nested).Apply(x) {
		irtest.Close(t, fmt.Sprint(what, ", output ", i), got, want[i], 1e-11)
	}
}

func TestNestedProgramsAgreeWithTheirInlinedForms(t *testing.T) {
	defer func(bytes, states int) { keptBytes, keptStates = bytes, states }(keptBytes, keptStates)
	keptBytes, keptStates = 0, 3 // so that short loops have two and three levels
	for seed := range 150 {
		r := irtest.Seeded(seed)
		p, x := randomLoop(r)
		flat, what := p.Inlined(), fmt.Sprint("seed ", seed)
		if flat.Has(opLoop) || flat.Has(opChoice) || flat.Has(opCheckpoint) {
			t.Fatalf("%s is not inlined:\n%s", what, flat)
		}
		agree(t, what, p, flat, x)
		checkSeries(t, what, p, flat, x, irtest.Tangents(r, x))
		for range 2 {
			mode, like := derive.Forward, x
			if r.IntN(2) == 0 {
				mode, like = derive.Reverse, flat.Apply(x)
			}
			seeds, wanted := irtest.Tangents(r, like), derive.All(len(x))
			if r.IntN(2) == 0 {
				seeds[r.IntN(len(seeds))], wanted[r.IntN(len(x))] = ir.Absent, false
			}
			p, flat = sweep(p, mode, seeds, wanted), sweep(flat, mode, seeds, wanted)
			what += []string{", forward", ", reverse"}[mode]
			agree(t, what, p, flat, x)
		}
		which := make([]bool, len(x))
		for i, v := range x {
			if which[i] = r.IntN(2) == 0; which[i] {
				x[i] = ir.Stack([]ir.Value{v, v.Neg(), v.Mul(v)})
			}
		}
		agree(t, what+", batched", derive.Batch(p, which, 3), derive.Batch(flat, which, 3), x)
	}
}

func checkSeries(t *testing.T, what string, nested, flat *ir.Program, x, v []ir.Value) {
	const order = 4
	along := func(p *ir.Program) []*ir.Series {
		values := p.Replay(x)
		return derive.Taylor{Program: p, Value: func(r ir.Ref) ir.Value { return values[r] }, Order: order}.Along(v)
	}
	want := along(flat)
	for i, got := range along(nested) {
		zeros := got.At(0).ZerosLike()
		irtest.Close(t, what+", series", ir.Plus(zeros, got.At(order)), ir.Plus(zeros, want[i].At(order)), 1e-11)
	}
}

// A rule that has only a JVP, as an implicit derivative has, may push tangents through a loop.
func TestTheTangentsOfALoopCanBeTransposed(t *testing.T) {
	for seed := range 20 {
		r := irtest.Seeded(seed)
		p, x := randomLoop(r)
		ct := irtest.Tangents(r, p.Apply(x))
		pushing := ir.NewBody(p)
		through := ir.ProgramOf(ir.TypesOf(x), func(x []ir.Value) []ir.Value {
			return ir.Instr{Op: opForwardOnly, Params: Checkpoint(pushing).Params}.ApplyAll(x...)
		})
		all := derive.All(len(x))
		agree(t, fmt.Sprint("seed ", seed), sweep(through, derive.Reverse, ct, all), sweep(p.Inlined(), derive.Reverse, ct, all), x)
	}
}

var opForwardOnly = ir.Declare(ir.Entry{Name: "forwardonly", Arity: -1, Several: &ir.Several{
	Shapes: func(in *ir.Instr, x []ir.Type) []ir.Type { return resultsOf(in.Params.Bodies[0], x) },
	Eval:   func(u *ir.Use) []ir.Value { return u.Params.Bodies[0].Apply(u.X) },
	JVP: func(u *ir.Use, dx []ir.Value) []ir.Value {
		_, dy := derive.Push(u.Params.Bodies[0].Program, u.X, dx)
		return dy
	},
}})

func scaling(factor float64) *ir.Program {
	body := ir.NewBody(ir.ProgramOf([]ir.Type{scalar}, func(x []ir.Value) []ir.Value {
		return []ir.Value{x[0].Mul(ir.Lit(factor))}
	}))
	return ir.ProgramOf([]ir.Type{scalar}, func(x []ir.Value) []ir.Value { return Loop{Body: body, Steps: 3, State: 1}.apply(x) })
}

func TestBodiesArePrintedHashedAndCompared(t *testing.T) {
	p := scaling(2)
	want := `program(x0 float64) {
	v0 float64 = loop(x0) steps=3 state=1 fixed=0 program(x0 float64) {
		v0 float64 = mul(x0, 2)
		return v0
	}
	return v0
}`
	if got := p.String(); strings.TrimSpace(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if same := scaling(2); !p.SameStructure(same) || p.Hash() != same.Hash() {
		t.Error("equal bodies make programs differ")
	}
	if other := scaling(3); p.SameStructure(other) || p.Hash() == other.Hash() {
		t.Error("a constant in a body makes no difference")
	}
}
