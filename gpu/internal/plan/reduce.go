package plan

import (
	"slices"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// fanIn is how many elements one thread combines. Each pass of a reduction
// leaves that many times fewer, so that rounding errors grow as in a tree.
const fanIn = 32

// reduce combines the elements along some axes, which are not empty, by an elementwise operation.
func (l *lowering) reduce(op ir.Op, v view, axes []int) view {
	kept := v.axes(slices.DeleteFunc(ir.Axes(len(v.shape)), func(axis int) bool { return slices.Contains(axes, axis) }))
	along := v.axes(axes)
	if along.size() == 1 {
		return v.with(kept)
	}
	if v.slot.source != inMemory {
		return l.reduce(op, l.stored(v), axes)
	}
	n, results := along.size(), kept.size()
	parts := ceilDiv(n, fanIn)
	// Neighbouring threads read neighbouring elements.
	shape, partAxis, result, part := slices.Concat(kept.shape, []int{parts}), len(kept.shape), "id / parts", "id % parts"
	if innermost(kept) < innermost(along) {
		shape, partAxis, result, part = slices.Concat([]int{parts}, kept.shape), 0, "id % results", "id / results"
	}
	out, k := l.fresh(ir.Type{DType: v.dtype(), Shape: shape}), l.begin(results*parts)
	k.let("n parts results", n, parts, results)
	k.line("let result = %s;\nlet part = %s;", result, part)
	k.line("let first = %s;", k.address("result", kept))
	k.line("var total = %s(first + %s);", k.load(v.slot), k.distance("part", along))
	k.line("for (var j = part + parts; j < n; j += parts) {")
	k.line("total = %s(total, %s(first + %s));\n}", shader.Function(op, v.dtype()), k.load(v.slot), k.distance("j", along))
	k.line("%s(id, total);", k.store(out.slot))
	k.cost = min(n, fanIn) * memoryCost
	return l.reduce(op, l.run(out, k.end()), []int{partAxis})
}

// innermost returns the distance between elements that follow each other.
func innermost(l layout) int {
	if l = l.merged(); len(l.strides) > 0 {
		stride := l.strides[len(l.strides)-1]
		return max(stride, -stride)
	}
	return 1 << 62
}

// extreme does ReduceMax, ArgMax and their opposites.
func (l *lowering) extreme(in *ir.Instr, op ir.Op, v view) view {
	best := l.reduce(op, v, in.Params.Axes)
	if in.Op == ir.OpReduceMax || in.Op == ir.OpReduceMin {
		return best
	}
	axis, truths := in.Params.Axes[0], ir.Type{DType: array.Bool, Shape: v.shape}
	// A NaN wins, so there is none unless best is one.
	found := l.elementwise(ir.OpOr, truths,
		l.elementwise(ir.OpEqual, truths, v, l.reshape(best, slices.Insert(slices.Clone(best.shape), axis, 1)...)),
		l.elementwise(ir.OpIsNaN, truths, v))
	places := l.reshape(l.counting(v.shape[axis]), slices.Concat(v.shape[axis:axis+1], slices.Repeat([]int{1}, len(v.shape)-axis-1))...)
	where := l.elementwise(ir.OpSelect, ir.Type{DType: array.Int64, Shape: v.shape}, found, places, l.constant(ir.Int(v.shape[axis])))
	return l.reduce(ir.OpMin, where, in.Params.Axes)
}

// cumSum adds up blocks, takes the running sums of those, and then goes through each block from there.
func (l *lowering) cumSum(v view, axis int) view {
	v = l.dense(v)
	outer, n, inner := array.Count(v.shape[:axis]), v.shape[axis], array.Count(v.shape[axis+1:])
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
