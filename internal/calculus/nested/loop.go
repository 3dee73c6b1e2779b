package nested

import (
	"fmt"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Loop runs a body for some steps, at least one.
//
// Its operands are the state, then what is fixed, and then stacks that have a row for each
// step. The body takes the state, what is fixed and one row of each stack. It gives the next
// state, and then rows of its own. The loop's results are the last state, and those rows stacked.
type Loop struct {
	Body *ir.Body
	// State and Fixed count operands.
	Steps, State, Fixed int
	// Backward has it go from the last row to the first.
	Backward bool
}

var opLoop ir.Op

func init() {
	opLoop = ir.Declare(ir.Entry{
		Name: "loop", Arity: -1, Fails: fails,
		Parameters: func(in *ir.Instr) string { return loopOf(in).String() },
		Several: &ir.Several{
			Shapes: func(in *ir.Instr, x []ir.Type) []ir.Type { return loopOf(in).shapes(x) },
			Eval: func(u *ir.Use) []ir.Value {
				l := loopOf(&u.Instr)
				if l.Rolls(u.X) {
					return l.runRolled(u.X)
				}
				return l.run(u.X, Plan(l.Body, l.Steps).Apply)
			},
			Lower: func(u *ir.Use) []ir.Value {
				l := loopOf(&u.Instr)
				return l.run(u.X, l.Body.Apply)
			},
			JVP: func(u *ir.Use, dx []ir.Value) []ir.Value { return loopOf(&u.Instr).push(u.X, dx) },
			VJP: func(u *ir.Use, ct []ir.Value, wanted []bool) []ir.Value {
				return loopOf(&u.Instr).pull(u.X, ct, masksOf(u), wanted)
			},
			Batch: func(u *ir.Use, which []bool, rows int) []ir.Value { return loopOf(&u.Instr).batch(u.X, which, rows) },
		},
	})
}

// Instr returns the loop as an operation.
func (l Loop) Instr() ir.Instr {
	numbers := []int{l.Steps, l.State, l.Fixed, 0}
	if l.Backward {
		numbers[3] = 1
	}
	return ir.Instr{Op: opLoop, Params: &ir.Params{Start: numbers, Bodies: []*ir.Body{l.Body}}}
}

func loopOf(in *ir.Instr) Loop {
	numbers := in.Params.Start
	return Loop{in.Params.Bodies[0], numbers[0], numbers[1], numbers[2], numbers[3] == 1}
}

func (l Loop) apply(x ...[]ir.Value) []ir.Value { return l.Instr().ApplyAll(slices.Concat(x...)...) }

func (l Loop) String() string {
	text := fmt.Sprintf("steps=%d state=%d fixed=%d", l.Steps, l.State, l.Fixed)
	if l.Backward {
		text += " backward"
	}
	return text
}

// parts divides a list that has an item for each operand.
func parts[T any](l Loop, x []T) (state, fixed, stacks []T) {
	end := l.State + l.Fixed
	return x[:l.State:l.State], x[l.State:end:end], x[end:]
}

func (l Loop) shapes(x []ir.Type) []ir.Type {
	x = slices.Clone(x)
	state, _, stacks := parts(l, x)
	for i, t := range stacks {
		fault.Unless(t.Rank() > 0 && t.Shape[0] == l.Steps, "loop: %v does not have %d rows", t, l.Steps)
		stacks[i].Shape = t.Shape[1:]
	}
	results := resultsOf(l.Body, x)
	fault.Unless(slices.EqualFunc(state, results[:l.State], ir.Type.Equal),
		"loop: the state %v becomes %v", state, results[:l.State])
	for i := l.State; i < len(results); i++ {
		results[i].Shape = slices.Concat([]int{l.Steps}, results[i].Shape)
	}
	return results
}

// run takes the steps with a function that does the body.
func (l Loop) run(x []ir.Value, step func([]ir.Value) []ir.Value) []ir.Value {
	inputs := slices.Clone(x)
	state, _, rows := parts(l, inputs)
	_, _, stacks := parts(l, x)
	made := make([]Stack, len(l.Body.Outputs)-l.State)
	for i := range l.Steps {
		if l.Backward {
			i = l.Steps - 1 - i
		}
		for k, stack := range stacks {
			rows[k] = Row(stack, i)
		}
		outputs := step(inputs)
		copy(state, outputs)
		for k := range made {
			made[k].Set(i, l.Steps, outputs[l.State+k])
		}
		host.Poll()
	}
	for k := range made {
		state = append(state, made[k].First(l.Steps))
	}
	return state
}

func (l Loop) batch(x []ir.Value, which []bool, rows int) []ir.Value {
	x, which = slices.Clone(x), slices.Clone(which)
	for i, v := range x {
		switch {
		case i < l.State && !which[i]:
			x[i] = v.Broadcast(slices.Concat([]int{rows}, v.Shape())...)
			which[i] = true
		case i >= l.State+l.Fixed && which[i]:
			x[i] = v.MoveAxis(0, 1)
		}
	}
	l.Body = batched(l.Body, which, rows)
	results := l.apply(x)
	for i := l.State; i < len(results); i++ {
		results[i] = results[i].MoveAxis(0, 1)
	}
	return results
}

// Row is the row of a stack. Of plain numbers on the host it is a view, which checks nothing.
func Row(stack ir.Value, i int) ir.Value {
	if !onHost(stack) {
		return stack.Row(i)
	}
	return ir.FromArray(stack.Array().Block(i, stack.Shape()[1:]))
}

func onHost(v ir.Value) bool { return ir.AllConcrete([]ir.Value{v}) && v.Remote() == nil }

// A Stack collects rows of one type, in any order. Plain numbers on the host go straight to their places.
type Stack struct {
	whole *array.Array
	// others has the rows that are traced or on a device, once there is one.
	others []ir.Value
}

// Set gives the stack row i of n.
func (s *Stack) Set(i, n int, row ir.Value) {
	if onHost(row) {
		if s.whole == nil {
			s.whole = array.New(row.Type().WithShape(slices.Concat([]int{n}, row.Shape())...))
		}
		s.whole.SetBlock(i, row.Array())
		return
	}
	if s.others == nil {
		array.Reserve(n, 32)
		s.others = absent(n)
	}
	s.others[i] = row
}

// First returns the first n rows, once it has them all.
func (s *Stack) First(n int) ir.Value {
	if s.others == nil {
		return ir.FromArray(s.whole).SliceAxis(0, 0, n, 1)
	}
	for i, row := range s.others[:n] {
		if !row.Present() {
			s.others[i] = Row(ir.FromArray(s.whole), i)
		}
	}
	return ir.Stack(s.others[:n])
}
