package transform

import (
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// maxPaths is how many programs one batch is split into. The rows that are left run one by one.
const maxPaths = 64

// A batcher applies a function to rows, and stacks the results.
type batcher struct {
	Func
	// of returns the function, for rows of one structure.
	of func(in *tree.Tree) mapping
	// direct is the user's function, if of only calls that and takes its result as one value.
	direct reflect.Value
	paths  int
	// parts has the pieces so far of each result, and places says which row of the batch each of their rows is.
	parts  [][]ir.Value
	places []int
}

// Batch is autodiff.Batch's function.
func (c Func) Batch(rows any) ir.Value {
	groups, narrow := rowsOf(c.op, c.argument(), reflect.ValueOf(rows))
	b := batcher{Func: c, direct: c.value, of: func(in *tree.Tree) mapping {
		return (&function{Func: c, in: in}).asArray
	}}
	return narrowed(b.run(groups)[0], narrow)
}

func narrowed(v ir.Value, narrow bool) ir.Value {
	if narrow && v.DType() == array.Float64 {
		return v.As(array.Float32)
	}
	return v
}

// array is apply, with the result as one value.
func (f *function) array(x []ir.Value) ir.Value {
	y := f.apply(x)
	return asOne(f.op, f.out, y)
}

// asOne returns the leaves y of a result as one value.
func asOne(op string, result *tree.Tree, y []ir.Value) ir.Value {
	switch len(y) {
	case 0:
		return tree.Literal(op, result.Build(nil).Interface())
	case 1:
		return y[0].Reshape(result.Shape(everything)...)
	default:
		return join(y).Reshape(result.Shape(everything)...)
	}
}

// asArray is array as a mapping.
func (f *function) asArray(x []ir.Value) []ir.Value { return []ir.Value{f.array(x)} }

func (b *batcher) run(groups []group) []ir.Value {
	if len(groups) == 0 {
		return []ir.Value{ir.Zeros(ir.Type{Shape: []int{0}})}
	}
	if device := ir.DeviceOf(groups[0].leaves); device != nil {
		return []ir.Value{b.runOn(device, groups)}
	}
	if len(groups[0].places) == 0 {
		return b.empty(groups[0])
	}
	for _, g := range groups {
		b.split(g)
	}
	results := make([]ir.Value, len(b.parts))
	for i, parts := range b.parts {
		results[i] = ir.Concat(0, tree.Promoted(parts)...)
	}
	if !slices.IsSorted(b.places) {
		order := indices(ir.Inverse(b.places))
		for i, v := range results {
			results[i] = v.Gather(order)
		}
	}
	return results
}

// empty learns the types of the results from a row of numbers that few functions object to.
func (b *batcher) empty(g group) (results []ir.Value) {
	random, row := rand.New(rand.NewPCG(1, 1)), make([]ir.Value, len(g.leaves))
	for i, v := range g.leaves {
		numbers := array.New(ir.Type{Shape: v.Shape()[1:]})
		for k := range numbers.Size() {
			numbers.Data.([]float64)[k] = (1 + random.Float64()) / 2
		}
		row[i] = ir.FromArray(numbers).As(v.DType())
	}
	tape := b.trace(g, row, 0)
	for _, r := range tape.Outputs {
		t := tape.Type(r)
		results = append(results, ir.Zeros(t.WithShape(append([]int{0}, t.Shape...)...)))
	}
	return results
}

// trace returns nil if it has some patience, and the function takes more scalar operations than that.
func (b *batcher) trace(g group, row []ir.Value, patience int) (tape *ir.Tape) {
	f := b.of(g.in)
	gaveUp := func() bool { return false }
	b.pure(true, func() {
		defer func() {
			if gaveUp() {
				_ = recover() // an interrupt shows again at the next poll
			}
		}()
		tape = trace.Record(trace.ToRun, row, func(x []ir.Value) []ir.Value {
			if len(x) > 0 {
				trace.WatchComparisons(x[0])
			}
			if len(x) > 0 && patience > 0 {
				gaveUp = trace.MayGiveUp(x[0], patience)
			}
			return f(x)
		})
	})
	return tape
}

// patience returns how many scalar operations are worth unrolling for some rows, or 0 for any number.
// Unrolling one costs about as much as its derivative does in machine code for 500 rows.
func (g group) patience() int {
	const manyRows, mostOperations = 500, 1 << 21
	switch {
	case trace.Inside() || !ir.AllConcrete(g.leaves):
		return 0
	case len(g.places) < manyRows:
		return 2 * longLoop
	}
	return mostOperations
}

func (b *batcher) pure(selects bool, run func()) {
	if effect := b.host.Observe(selects, run).Effect(); effect != "" {
		panic(fault.New("%s: the function has a side effect: it %s", b.op, effect).
			Advise("All rows are computed at once, so it may only return its result. Call it in a loop instead."))
	}
}

// split traces a row, runs all rows that take its path, and goes on with the others.
func (b *batcher) split(g group) {
	for ; len(g.places) > 0 && b.paths < maxPaths; b.paths++ {
		tape := b.trace(g, g.firstRow(), g.patience())
		if tape == nil {
			b.eachRow(g, func(run func()) { run() }) // a loop that is observed stays in the interpreter
			return
		}
		p, ties := withTies(tape)
		p = faithful(p.Simplify())
		captured := tape.Sources()[len(g.leaves):]
		// A custom rule holds only for the path of one row.
		ruled := p.Has(ir.OpCall) && slices.ContainsFunc(slices.Concat(g.leaves, captured), trace.MayDifferentiate)
		if tape.Lapses() != 0 || ruled || !p.Repeatable() {
			break
		}
		takers, known := g.takers(p, captured)
		if !known {
			break
		}
		if !slices.Contains(takers, 0) {
			// Rounding has put the traced row off its own path.
			b.oneByOne(g.take([]int{0}))
			g = g.without([]int{0})
			for i := range takers {
				takers[i]--
			}
		}
		b.together(p, ties, g.take(takers), captured)
		g = g.without(takers)
	}
	b.oneByOne(g)
}

// firstRow returns the row to trace. Its numbers are enough, unless a tie in it would deserve a warning.
func (g group) firstRow() []ir.Value {
	if slices.ContainsFunc(g.leaves, ir.Value.Varied) {
		return rowAt(g.leaves, 0)
	}
	return rowAt(concrete(g.leaves), 0)
}

// takers returns the rows for which the guards of p hold, unless finding out could make a row fail.
func (g group) takers(p *ir.Program, captured []ir.Value) (rows []int, known bool) {
	condition := derive.Condition(p)
	if condition == nil {
		return ir.Axes(len(g.places)), true
	}
	firstGuard := slices.IndexFunc(p.Nodes, func(n ir.Node) bool { return n.Op == ir.OpGuard })
	if condition.Has(ir.OpCall) && slices.ContainsFunc(p.Nodes[firstGuard:], func(n ir.Node) bool { return n.Op == ir.OpCall }) {
		return nil, false
	}
	g.leaves = concrete(g.leaves)
	failure := fault.Catch(func() {
		for i, holds := range g.apply(condition, concrete(captured))[0].Array().Data.([]uint8) {
			if holds != 0 {
				rows = append(rows, i)
			}
		}
	})
	return rows, failure == nil
}

func (g group) apply(p *ir.Program, captured []ir.Value) []ir.Value {
	isConcrete := ir.AllConcrete(g.leaves) && ir.AllConcrete(captured)
	batched := append(derive.All(len(g.leaves)), make([]bool, len(captured))...)
	return run.Rows(p, batched, len(g.places), isConcrete, func(start, count int) []ir.Value {
		inputs := slices.Concat(g.leaves, captured)
		for i, v := range g.leaves {
			inputs[i] = v.SliceAxis(0, start, count, 1)
		}
		return inputs
	})
}

// together runs p on all rows. If that fails they run one by one, so that the row at fault tells its own error.
func (b *batcher) together(p *ir.Program, ties []host.Site, g group, captured []ir.Value) {
	if len(g.places) == 0 {
		return
	}
	var y []ir.Value
	if failure := fault.Catch(func() { y = g.apply(p, captured) }); failure != nil {
		b.oneByOne(g)
		return
	}
	b.add(b.warnOfTies(y, ties), g.places)
}

func (b *batcher) oneByOne(g group) {
	b.eachRow(g, func(run func()) { b.pure(false, run) })
}

// eachRow calls the function on each row, within a call of watch.
func (b *batcher) eachRow(g group, watch func(run func())) {
	if len(g.places) == 0 {
		return
	}
	f, rows := b.of(g.in), make([][]ir.Value, len(g.places))
	watch(func() {
		for i := range rows {
			rows[i] = f(rowAt(g.leaves, i))
			first := rows[0][0]
			b.requireShape(g.places[i], rows[i][0].Shape(), g.places[0], first.Shape())
			b.host.Poll()
			if i == 0 {
				array.Reserve(array.Count([]int{len(rows), len(rows[0]), first.Size()}), 2*first.DType().Bytes())
			}
		}
	})
	results, column := make([]ir.Value, len(rows[0])), make([]ir.Value, len(rows))
	for k := range results {
		for i, row := range rows {
			column[i] = row[k]
		}
		results[k] = ir.Stack(tree.Promoted(column))
	}
	b.add(results, g.places)
}

// add takes the results of some rows. They all have one shape.
func (b *batcher) add(results []ir.Value, places []int) {
	if b.parts == nil {
		b.parts = make([][]ir.Value, len(results))
	}
	for i, v := range results {
		b.parts[i] = append(b.parts[i], v)
	}
	b.places = append(b.places, places...)
	b.requireShape(places[0], results[0].Shape()[1:], b.places[0], b.parts[0][0].Shape()[1:])
}

func (b *batcher) requireShape(row int, shape []int, other int, want []int) {
	if !slices.Equal(shape, want) {
		panic(fault.New("%s: row %d gives shape %v, but row %d gives shape %v", b.op, row, shape, other, want).
			Advise("The results are stacked, so they must be alike. In place of a Filter, use Where, which keeps the shape."))
	}
}

func rowAt(leaves []ir.Value, i int) []ir.Value {
	row := make([]ir.Value, len(leaves))
	for k, v := range leaves {
		row[k] = v.Row(i)
	}
	return row
}

// take returns some rows, given in ascending order.
func (g group) take(rows []int) group {
	if len(rows) == len(g.places) {
		return g
	}
	taken, at := group{g.in, make([]ir.Value, len(g.leaves)), array.Permute(g.places, rows)}, indices(rows)
	for i, v := range g.leaves {
		taken.leaves[i] = v.Gather(at)
	}
	return taken
}

// without returns all but some rows, given in ascending order.
func (g group) without(rows []int) group {
	var rest []int
	for i := range g.places {
		if len(rows) > 0 && rows[0] == i {
			rows = rows[1:]
		} else {
			rest = append(rest, i)
		}
	}
	return g.take(rest)
}

func indices(rows []int) ir.Value {
	a := array.New(ir.Type{DType: array.Int64, Shape: []int{len(rows)}})
	for i, row := range rows {
		a.Data.([]int64)[i] = int64(row)
	}
	return ir.FromArray(a)
}
