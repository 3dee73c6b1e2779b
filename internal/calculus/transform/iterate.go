package transform

import (
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/nested"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An iteration takes the steps of Iterate or Scan.
//
// It runs a stretch of steps on plain numbers, by the program of each one's path, and then records the
// whole stretch as one loop. Where a step cannot be a program, it calls it as a for loop would.
type iteration struct {
	Func
	steps, done int
	// rows is nil for Iterate.
	rows *feed

	shape *tree.Tree
	state []ir.Value
	// made has the stacks of what the steps so far gave beside their states.
	made []ir.Value

	routes []*route // the last used first
	paths  []*path
	// plain means that all further steps are called.
	plain bool
	// failing is set while a step is being traced, and stays so if that panics.
	failing bool
}

// Iterate is autodiff.Iterate.
func (c Func) Iterate(start reflect.Value, n int) reflect.Value {
	fault.Unless(n >= 0, "%s: the number of steps is %d", c.op, n)
	it := &iteration{Func: c, steps: n}
	it.run(start)
	return it.shape.Build(it.state)
}

// Scan is autodiff.Scan.
func (c Func) Scan(start reflect.Value, rows any) (last reflect.Value, stacked ir.Value) {
	it := &iteration{Func: c, rows: feedOf(c.op, c.value.Type().In(1), reflect.ValueOf(rows))}
	it.steps = it.rows.count
	it.run(start)
	if it.steps == 0 {
		stacked = it.empty()
	} else {
		stacked = ir.Concat(0, tree.Promoted(it.made)...)
	}
	return it.shape.Build(it.state), narrowed(stacked, it.rows.narrow)
}

func (it *iteration) run(start reflect.Value) {
	it.shape, it.state = tree.Flatten(it.op, "start", start)
	it.plain = it.rows != nil && it.rows.uneven
	for it.done < it.steps {
		if !it.plain {
			it.stretch()
		}
		if it.plain {
			it.callSteps(it.steps)
		} else if it.done < it.steps {
			it.callSteps(it.done + 1)
		}
	}
}

// call calls the step on the leaves of a state and then those of a row. It returns the
// structure of the next state, and its leaves, followed by one value for Scan's other result.
func (it *iteration) call(shape, row *tree.Tree, x []ir.Value) (*tree.Tree, []ir.Value) {
	const name = "the step's result"
	step := it.callee(false)
	if row == nil {
		return shape.Apply(step, name, x)
	}
	var made ir.Value
	step.Caller = tree.CallerFunc(func(state reflect.Value) reflect.Value {
		withState := it.callee(false)
		withState.Caller = tree.CallerFunc(func(row reflect.Value) reflect.Value {
			results := it.Call(state, row)
			other, y := tree.Flatten(it.op, "the step's second result", results[1])
			made = asOne(it.op, other, y)
			return results[0]
		})
		return row.Pass(withState, x[len(shape.Leaves):])
	})
	next, leaves := shape.Apply(step, name, x)
	return next, append(leaves, made)
}

// pure calls run, and refuses a step that does more than return its results.
func (it *iteration) pure(selects bool, run func()) {
	if effect := it.host.Observe(selects, run).Effect(); effect != "" {
		panic(fault.New("%s: the step has a side effect: it %s", it.op, effect).
			Advise("It is not called for every step, so it may only return its results. " +
				"Keep that in the state, or use a for loop."))
	}
}

// callSteps takes the steps before end as a for loop would.
func (it *iteration) callSteps(end int) {
	var made []ir.Value
	it.pure(false, func() {
		for ; it.done < end; it.done++ {
			row, leaves := it.rows.at(it.done)
			it.shape, it.state = it.call(it.shape, row, slices.Concat(it.state, leaves))
			if row != nil {
				last := len(it.state) - 1
				made = append(made, it.state[last])
				it.state = it.state[:last]
				it.requireShape(made[len(made)-1], made[0].Shape())
			}
			host.Poll()
		}
	})
	if made != nil {
		it.made = append(it.made, ir.Stack(tree.Promoted(made)))
	}
}

// requireShape checks the second result of the present step against those before it.
func (it *iteration) requireShape(y ir.Value, want []int) {
	if it.made != nil {
		want = it.made[0].Shape()[1:]
	}
	fault.Unless(slices.Equal(y.Shape(), want),
		"%s: row %d gives shape %v, but row 0 gives shape %v", it.op, it.done, y.Shape(), want)
}

// stretch takes steps for as long as they are programs of one signature, and records them as a loop.
func (it *iteration) stretch() {
	first, start := it.done, it.state
	stacks := it.rows.from(first)
	numbers := concrete(stacks)
	defer it.divertOnFailure(slices.Concat(start, stacks))()

	var taken itinerary
	var made nested.Stack
	x := slices.Concat(concrete(start), numbers)
	for ; it.done < it.steps; it.done++ {
		for k, stack := range numbers {
			x[len(start)+k] = nested.Row(stack, it.done-first)
		}
		r, y := it.take(x)
		if r == nil || !taken.admits(r.path) {
			break
		}
		if it.rows != nil {
			if taken.steps == 0 {
				it.requireShape(y[len(start)], y[len(start)].Shape())
			}
			made.Set(it.done-first, it.steps-first, y[len(start)])
		}
		if taken.steps == 0 && it.finishOnDevice(r, stacks) {
			return
		}
		taken.add(r.path)
		it.shape = r.to
		copy(x, y[:len(start)])
		host.Poll()
	}
	if taken.steps == 0 {
		return
	}

	y := slices.Clone(x[:len(start)])
	if it.rows != nil {
		y = append(y, made.First(taken.steps))
	}
	for i, stack := range stacks {
		stacks[i] = stack.SliceAxis(0, 0, taken.steps, 1)
	}
	y = taken.record(start, stacks, y)
	it.state, it.made = y[:len(start)], append(it.made, y[len(start):]...)
}

// finishOnDevice takes all steps that are left at once, if they must all go by one route and a device can roll them up.
func (it *iteration) finishOnDevice(r *route, stacks []ir.Value) bool {
	if ir.DeviceOf(slices.Concat(it.state, stacks)) == nil || r.to != r.from || it.rows != nil && it.rows.seats != nil {
		return false
	}
	rest := itinerary{steps: it.steps - it.done, paths: []*path{r.path}}
	loop, operands := rest.loop(it.state, stacks)
	if !loop.Rolls(operands) {
		return false
	}
	y := loop.Instr().ApplyAll(operands...)
	it.state, it.made, it.done = y[:loop.State], append(it.made, y[loop.State:]...), it.steps
	return true
}

// divertOnFailure returns what to defer. If a step has panicked, which its caller may recover from,
// the numbers of these values have decided something that no guard describes.
func (it *iteration) divertOnFailure(values []ir.Value) func() {
	return func() {
		if !it.failing {
			return
		}
		for _, p := range it.paths {
			values = append(values, p.captured...)
		}
		for _, v := range values {
			if _, tape := v.Resolve(); tape != nil {
				tape.Note(ir.Diverted)
			}
		}
	}
}

// empty learns the type of Scan's second result as Batch does.
func (it *iteration) empty() ir.Value {
	b := batcher{Func: it.Func, of: func(row *tree.Tree) mapping {
		return func(x []ir.Value) []ir.Value {
			_, y := it.call(it.shape, row, slices.Concat(concrete(it.state), x))
			return y[len(y)-1:]
		}
	}}
	return b.run(it.rows.groups)[0]
}
