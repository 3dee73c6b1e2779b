package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/nested"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A path is the program of a step that takes certain branches.
type path struct {
	// traced takes the state, the row and the sources: the values that the step captured.
	traced  *ir.Body
	sources []ir.Value
	// body is the same, and takes the sources as they are bundled in captured.
	body     *ir.Body
	captured []ir.Value
	numbers  []ir.Value // of what it captured
}

// A route is a path, for a state and a row of certain structures. Those hold the ints and bools.
type route struct {
	from, row, to *tree.Tree
	*path
}

// take does the present step on the numbers x. It returns no route if the step has to be called instead.
func (it *iteration) take(x []ir.Value) (*route, []ir.Value) {
	row := it.rows.shapeAt(it.done)
	for i, r := range it.routes {
		if r.from != it.shape || r.row != row {
			continue
		}
		// Whatever fails here, a guard or an operation, is left to a new trace, which knows the line.
		if y, ok := r.run(x); ok {
			copy(it.routes[1:], it.routes[:i])
			it.routes[0] = r
			return r, y
		}
	}
	it.failing = true
	r, y := it.traceStep(row, x)
	it.failing = false
	if r != nil {
		it.routes = slices.Insert(it.routes[:min(len(it.routes), maxPaths-1)], 0, r)
	}
	return r, y
}

func (p *path) run(x []ir.Value) (y []ir.Value, ok bool) {
	inputs := append(slices.Clip(x), p.numbers...)
	ok = fault.Catch(func() { y = nested.Plan(p.body, 1).Apply(inputs) }) == nil
	return y, ok
}

func (it *iteration) traceStep(row *tree.Tree, x []ir.Value) (*route, []ir.Value) {
	if len(x) == 0 || it.shape.Opaque || (row != nil && row.Opaque) {
		it.plain = true
		return nil, nil
	}
	var to *tree.Tree
	tape, spoiled := trace.Attempt(trace.ToKeep, x, func(x []ir.Value) (y []ir.Value) {
		trace.Detach(it.op, x[0])
		it.pure(true, func() { to, y = it.call(it.shape, row, x) })
		return y
	})
	// A custom rule holds only for the path that it was traced on.
	if spoiled != nil || tape.Lapses() != 0 || tape.Has(ir.OpCall) {
		it.plain = true
		return nil, nil
	}
	p, arrays := closed(tape)
	fresh := &path{traced: ir.NewBody(p), sources: slices.Concat(tape.Sources()[len(x):], arrays)}
	r := &route{it.shape, row, it.known(to), it.pathLike(fresh)}
	if r.path == nil || !slices.EqualFunc(to.Leaves, it.shape.Leaves, ir.Type.Equal) {
		return nil, nil
	}
	// The derivative will compute this step again by its plan, and must meet the same numbers.
	if y, ok := r.run(x); ok {
		return r, y
	}
	it.plain = true
	return nil, nil
}

// known returns the structure that routes have for one like this, so that they can be compared by pointer.
func (it *iteration) known(shape *tree.Tree) *tree.Tree {
	if shape.Opaque {
		return shape
	}
	if shape.Equal(it.shape) {
		return it.shape
	}
	for _, r := range it.routes {
		if shape.Equal(r.from) {
			return r.from
		}
	}
	return shape
}

// pathLike returns the known path that is like a fresh one, or else adds that. It is nil once there are too many.
func (it *iteration) pathLike(fresh *path) *path {
	for _, p := range it.paths {
		if p.traced == fresh.traced && slices.EqualFunc(p.sources, fresh.sources, ir.Value.Identical) {
			return p
		}
	}
	if len(it.paths) == maxPaths {
		it.plain = true
		return nil
	}
	fresh.body, fresh.captured = bundled(fresh.traced, fresh.sources)
	fresh.numbers = concrete(fresh.captured)
	it.paths = append(it.paths, fresh)
	return fresh
}

// An itinerary is the paths that some steps took.
type itinerary struct {
	steps int
	paths []*path
	// choices has each step's place among the paths, once there are two.
	choices []int64
}

// admits reports whether a path gives the same types as the others.
func (t *itinerary) admits(p *path) bool {
	if t.steps == 0 || p == t.paths[0] {
		return true
	}
	first := t.paths[0].body
	return slices.EqualFunc(first.Types(first.Outputs), p.body.Types(p.body.Outputs), ir.Type.Equal)
}

func (t *itinerary) add(p *path) {
	at := slices.Index(t.paths, p)
	if at < 0 {
		at, t.paths = len(t.paths), append(t.paths, p)
	}
	if at > 0 && t.choices == nil {
		t.choices = make([]int64, t.steps)
	}
	if t.choices != nil {
		t.choices = append(t.choices, int64(at))
	}
	t.steps++
}

// record puts the steps on the tapes of what they read, as one loop whose results are y.
func (t *itinerary) record(state, stacks, y []ir.Value) []ir.Value {
	isTraced := func(p *path) bool { return !ir.AllConcrete(p.captured) }
	if ir.AllConcrete(state) && ir.AllConcrete(stacks) && !slices.ContainsFunc(t.paths, isTraced) {
		return y
	}
	loop, operands := t.loop(state, stacks)
	return loop.Instr().RecordAll(operands, y)
}

// loop returns the steps as one loop, and its operands.
func (t *itinerary) loop(state, stacks []ir.Value) (nested.Loop, []ir.Value) {
	var fixed []ir.Value
	places := map[ir.Identity]int{}
	for _, p := range t.paths {
		for _, v := range p.captured {
			if _, seen := places[v.Identity()]; !seen {
				places[v.Identity()] = len(fixed)
				fixed = append(fixed, v)
			}
		}
	}
	operands := slices.Concat(state, fixed, stacks)

	// Every path becomes a body that takes the same inputs, in the order of a loop's.
	firstRow := len(state) + len(fixed)
	types := typesOf(operands)
	for i := firstRow; i < len(types); i++ {
		types[i].Shape = types[i].Shape[1:]
	}
	bodies := make([]*ir.Body, len(t.paths))
	for i, p := range t.paths {
		bodies[i] = ir.NewBody(ir.ProgramOf(types, func(x []ir.Value) []ir.Value {
			inputs := slices.Concat(x[:len(state)], x[firstRow:])
			for _, v := range p.captured {
				inputs = append(inputs, x[len(state)+places[v.Identity()]])
			}
			return p.body.Apply(inputs)
		}))
	}
	loop := nested.Loop{Body: bodies[0], Steps: t.steps, State: len(state), Fixed: len(fixed)}
	if t.choices != nil {
		choices := &array.Array{Type: ir.Type{DType: array.Int64, Shape: []int{t.steps}}, Data: t.choices}
		operands = append(operands, ir.FromArray(choices))
		loop.Body = ir.NewBody(ir.ProgramOf(append(types, ir.Type{DType: array.Int64}), func(x []ir.Value) []ir.Value {
			return nested.Choose(x[len(types)], bodies, x[:len(types)])
		}))
	}
	return loop, operands
}
