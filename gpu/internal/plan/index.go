package plan

import (
	"math/bits"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

func (l *lowering) gather(t ir.Type, v, indices view) view {
	v, indices = l.stored(v), l.stored(indices)
	out, k, row := l.fresh(t), l.begin(t.Size()), layout{v.offset, v.shape[1:], v.strides[1:]}
	k.let("rows width stride", v.shape[0], row.size(), v.strides[0])
	k.line("let which = id / width;\nlet within = id %% width;")
	k.line("let row = row_below(%s(%s), rows);", k.load(indices.slot), k.address("which", indices.layout))
	k.line("%s(id, %s(row * stride + %s));", k.store(out.slot), k.load(v.slot), k.address("within", row))
	return l.run(out, k.end())
}

// scatter sorts the updates by row, and adds up each run of them as a tree.
// Atomic additions would round differently in every run, and WGSL has none for floats.
func (l *lowering) scatter(t ir.Type, updates, indices view) view {
	count, rows := indices.size(), t.Shape[0]
	width := t.Size() / rows
	keys, order := l.sorted(indices, rows)
	sums := l.gather(ir.Type{DType: t.DType, Shape: []int{count, width}}, l.reshape(updates, count, width), order)
	add := shader.Function(ir.OpAdd, t.DType)
	if t.DType == array.Bool {
		add = shader.Function(ir.OpOr, t.DType)
	}
	begin := func(threads int) *kernel {
		k := l.begin(threads)
		k.let("rows count width", rows, count, width)
		k.cost = (bits.Len(uint(count)) + 2) * memoryCost
		return k
	}
	var steps []*Step
	for stride := 1; stride < count; stride *= fanIn {
		// A thread that adds is at a multiple of fanIn strides in its run, and reads only places that are not.
		k := begin(count * width)
		k.let("stride", stride)
		k.line("let j = id / width;\nlet key = row_below(%s(j), rows);", k.load(keys.slot))
		k.search(keys.slot, "idx(0)", "j", "key")
		k.line(`if ((j - low) %% stride != 0u || (j - low) / stride %% %du != 0u) { return; }
var total = %[2]s(id);
var other = j + stride;
for (var n = 1u; n < %[1]du && other < count && row_below(%[3]s(other), rows) == key; n++) {
total = %[4]s(total, %[2]s(other * width + id %% width));
other += stride;
}
%[5]s(id, total);`, fanIn, k.load(sums.slot), k.load(keys.slot), add, k.store(sums.slot))
		steps = append(steps, k.end())
	}
	out, k := l.fresh(t), begin(t.Size())
	k.line("let key = id / width;")
	k.search(keys.slot, "idx(0)", "count", "key")
	k.line(`var total = %s(0);
if (low < count && row_below(%s(low), rows) == key) { total = %s(low * width + id %% width); }
%s(id, total);`, shader.TypeName(t.DType), k.load(keys.slot), k.load(sums.slot), k.store(out.slot))
	return l.run(out, append(steps, k.end())...)
}

// search makes low the first place from one up to another whose key is not below a bound.
func (k *kernel) search(keys *Slot, from, to, bound string) {
	k.line(`var low = %s;
var high = %s;
while (low < high) {
let middle = low + (high - low) / 2u;
if (row_below(%s(middle), rows) < %s) { low = middle + 1u; } else { high = middle; }
}`, from, to, k.load(keys), bound)
}

// sorted returns indices in a stable ascending order, and where each came from.
// It merges runs of doubling length: each element counts those of the other run that go before it.
func (l *lowering) sorted(indices view, rows int) (keys, order view) {
	count := indices.size()
	t := ir.Type{DType: array.Int64, Shape: []int{count}}
	keys, order = l.dense(l.reshape(indices, count)), l.dense(l.counting(count))
	for length := 1; length < count; length *= 2 {
		merged, moved, k := l.fresh(t), l.fresh(t), l.begin(count)
		k.let("rows count length", rows, count, length)
		k.line(`let run = id / length;
let start = least((run ^ 1u) * length, count);
let bound = row_below(%s(id), rows) + (run & 1u);`, k.load(keys.slot))
		k.search(keys.slot, "start", "start + least(length, count - start)", "bound")
		k.line("let goal = id - (run & 1u) * length + (low - start);")
		k.line("%s(goal, %s(id));\n%s(goal, %s(id));", k.store(merged.slot), k.load(keys.slot), k.store(moved.slot), k.load(order.slot))
		k.cost = bits.Len(uint(length)) * memoryCost
		keys, order = l.run(merged, k.end()), moved
		// One task writes both. One with no steps, which waits for it, is the writer of the second.
		moved.slot.writers = []*task{{steps: []*Step{}, out: moved, reads: []*Slot{merged.slot}}}
		l.tasks = append(l.tasks, moved.slot.writers[0])
	}
	return keys, order
}
