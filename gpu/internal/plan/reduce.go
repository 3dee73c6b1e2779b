package plan

import (
	"cmp"
	"slices"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// fanIn is how many elements one thread combines. Each pass of a reduction
// leaves that many times fewer, so that rounding errors grow as in a tree.
const fanIn = 32

// reduce combines the elements along some sorted axes, which are not empty, by an elementwise operation.
func (l *lowering) reduce(op ir.Op, v view, axes []int) view {
	// The axes are taken in the order in which they lie in memory, so that neighbouring threads read neighbours.
	order := ir.Axes(len(v.Shape))
	if !v.Repeats() {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distanceOf(v.Strides[b]), distanceOf(v.Strides[a])) })
	}
	var left, kept []int
	for place, axis := range order {
		if slices.Contains(axes, axis) {
			left = append(left, place)
		} else {
			kept = append(kept, axis)
		}
	}
	v = v.with(v.Axes(order))
	for len(left) > 0 {
		var lanes array.Lanes
		var shape []int
		lanes, shape, left = array.LastRun(v.Shape, left)
		v = l.reshape(l.fold(op, v, rows(lanes)), shape...)
	}
	back := ir.Axes(len(kept))
	slices.SortFunc(back, func(a, b int) int { return kept[a] - kept[b] })
	return v.with(v.Axes(back))
}

func distanceOf(stride int) int { return max(stride, -stride) }

// fold reduces the rows of v. Long ones are reduced in parts, and then those.
func (l *lowering) fold(op ir.Op, v view, r rows) view {
	if r.N == 1 {
		return v
	}
	parts := r.team().parts
	out := l.fresh(ir.Type{DType: v.dtype(), Shape: []int{r.Outer, parts, r.Inner}})
	t := l.consume(out, folds, shader.Function(op, v.dtype()), v)
	t.rows = r
	if parts == 1 {
		out.slot.byOffset = map[int]*task{0: t}
	}
	return l.fold(op, out, rows{r.Outer, parts, r.Inner})
}

// extreme does ReduceMax, ArgMax and their opposites.
func (l *lowering) extreme(in *ir.Instr, op ir.Op, v view) view {
	best := l.reduce(op, v, in.Params.Axes)
	if in.Op == ir.OpReduceMax || in.Op == ir.OpReduceMin {
		return best
	}
	axis, truths := in.Params.Axes[0], ir.Type{DType: array.Bool, Shape: v.Shape}
	// A NaN wins, so there is none unless best is one.
	found := l.elementwise(ir.OpOr, truths,
		l.elementwise(ir.OpEqual, truths, v, l.reshape(best, slices.Insert(slices.Clone(best.Shape), axis, 1)...)),
		l.elementwise(ir.OpIsNaN, truths, v))
	places := l.reshape(l.counting(v.Shape[axis]), slices.Concat(v.Shape[axis:axis+1], slices.Repeat([]int{1}, len(v.Shape)-axis-1))...)
	where := l.elementwise(ir.OpSelect, ir.Type{DType: array.Int64, Shape: v.Shape}, found, places, l.constant(ir.Int(v.Shape[axis])))
	return l.reduce(ir.OpMin, where, in.Params.Axes)
}

// cumSum adds up blocks, takes the running sums of those, and then goes through each block from there.
func (l *lowering) cumSum(v view, axis int) view {
	v = l.dense(v)
	outer, n, inner := array.Count(v.Shape[:axis]), v.Shape[axis], array.Count(v.Shape[axis+1:])
	blocks, add := ceilDiv(n, fanIn), shader.Function(ir.OpAdd, v.dtype())
	begin := func() *kernel {
		k := l.begin(outer * blocks * inner)
		k.let("n blocks inner", n, blocks, inner)
		k.line(`let block = id / inner %% blocks;
let length = least(n - block * %du, %[1]du);
var at = (id / inner / blocks * n + block * %[1]du) * inner + id %% inner;
var total = %s(at);`, fanIn, k.load(v.slot))
		k.cost = 2 * fanIn * memoryCost
		return k
	}
	out, k := l.fresh(typeOf(v)), begin()
	if blocks > 1 {
		totals, first := l.fresh(ir.Type{DType: v.dtype(), Shape: []int{outer, blocks, inner}}), begin()
		first.line("for (var j = 1u; j < length; j++) { at += inner; total = %s(total, %s(at)); }", add, first.load(v.slot))
		first.line("%s(id, total);", first.store(totals.slot))
		before := l.cumSum(l.run(totals, first.end()), 1)
		k.line("if (block > 0u) { total = %s(%s(id - inner), total); }", add, k.load(before.slot))
	}
	k.line(`%s(at, total);
for (var j = 1u; j < length; j++) { at += inner; total = %s(total, %s(at)); %[1]s(at, total); }`, k.store(out.slot), add, k.load(v.slot))
	return l.run(out, k.end())
}
