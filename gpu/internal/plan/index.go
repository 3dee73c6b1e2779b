package plan

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A table is what a gather reads. Its view has the first row, stretched to the shape of the result.
type table struct {
	view
	rows, stride int
}

func (l *lowering) gather(t ir.Type, v, indices view) view {
	v = l.stored(v)
	row := array.Layout{Offset: v.Offset, Shape: v.Shape[1:], Strides: v.Strides[1:]}
	ones := slices.Repeat([]int{1}, len(row.Shape))
	out := l.fresh(t)
	gather := l.write(out, "", l.reshape(indices, slices.Concat(indices.Shape, ones)...))
	gather.kind, gather.reads = gathers, []*Slot{v.slot}
	gather.table = table{v.with(row.Broadcast(t.Shape)), v.Shape[0], v.Strides[0]}
	return out
}

// A sorting is indices in a stable ascending order.
type sorting struct {
	// keys has the indices, and order where each came from. Row i has those from starts[i] up to starts[i+1].
	keys, order, starts *Slot
	width               int // of a row
}

// scatter sorts the updates by row, and adds up each run of them in its order. Atomic
// additions would round differently in every run, and WGSL has none for floats.
func (l *lowering) scatter(t ir.Type, updates, indices view) view {
	s := l.sorted(indices, t.Shape[0])
	s.width = t.Size() / t.Shape[0]
	add := ir.OpAdd
	if t.DType == array.Bool {
		add = ir.OpOr
	}
	out := l.fresh(t)
	scatter := l.consume(out, scatters, shader.Function(add, t.DType), updates)
	scatter.sorting, scatter.reads = s, []*Slot{s.keys, s.order, s.starts}
	return out
}

// runLength is the most terms that a thread adds in one go. Where one row has so many
// from a multiple of it on, an earlier kernel adds those up, and so on for those sums.
const runLength = 256

// scattering returns the kernels of a scatter and of the tasks that compute its updates, each once.
func (l *lowering) scattering(tasks []*task, scatter *task) (kernels []*kernel) {
	s, d := scatter.sorting, scatter.out.dtype()
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t == scatter })
	begin := func(threads int) *kernel {
		k := l.begin(threads)
		k.let("width", s.width)
		k.line("let which = id / width;\nlet column = id %% width;\nvar total = %s(0);", shader.TypeName(d))
		k.reach = s.keys.Size * s.width
		k.cost = min(s.keys.Size*s.width/threads+1, runLength) * (costOf(tasks) + 2*memoryCost)
		return k
	}
	var sums []*Slot
	// add adds the j-th update, or on a higher level the sum of a run from there.
	add := func(k *kernel, level int) {
		var term string
		if level == 0 {
			k.line("let at = %s * width + column;", k.place(s.order, "j"))
			k.evaluate(tasks, "at", "")
			term = k.operand(scatter, scatter.operands[0], "at")
		} else {
			term = fmt.Sprintf("%s(j / %s * width + column)", k.load(sums[level-1]), k.word(span(level)))
		}
		k.line("total = %s(total, %s);\nj += %s;", scatter.function, term, k.word(span(level)))
	}
	for level := 1; span(level) <= s.keys.Size; level++ {
		sum := l.fresh(ir.Type{DType: d, Shape: []int{s.keys.Size / span(level), s.width}}).slot
		k := begin(sum.Size)
		k.line("var j = which * %s;\nlet end = j + %[1]s;", k.word(span(level)))
		k.line("if (%s != %s) { return; }", k.place(s.keys, "j"), k.place(s.keys, "end - 1u"))
		k.block("while (j < end)", func() { add(k, level-1) })
		k.line("%s(id, total);", k.store(sum))
		sums, kernels = append(sums, sum), append(kernels, k)
	}
	k := begin(scatter.out.slot.Size)
	k.line("var j = %s;\nlet end = %s;", k.place(s.starts, "which"), k.place(s.starts, "which + 1u"))
	k.block("while (j < end)", func() {
		for level := len(sums); level > 0; level-- {
			k.block(fmt.Sprintf("if ((j & (%s - 1u)) == 0u && end - j >= %[1]s)", k.word(span(level))), func() {
				add(k, level)
				k.line("continue;")
			})
		}
		add(k, 0)
	})
	k.line("%s(id, total);", k.store(scatter.out.slot))
	return append(kernels, k)
}

// span returns how many updates a sum of some level has.
func span(level int) int { return 1 << (level * bits.TrailingZeros(runLength)) }

// place loads an element that is a place or a count, as an idx.
func (k *kernel) place(s *Slot, at string) string {
	return fmt.Sprintf("idx_from_%s(%s(%s))", shader.TypeName(s.DType), k.load(s), at)
}

func (k *kernel) setPlace(s *Slot, at, value string) {
	k.line("%s(%s, %s_from_idx(%s));", k.store(s), at, shader.TypeName(s.DType), value)
}

const (
	digitBits = 4
	// sortChunk is how many keys are counted together.
	sortChunk = 32
	// Up to fewKeys, each key is simply compared with all the others.
	fewKeys = 256
)

// sorted sorts by radix, from the lowest digit on, and needs no atomics: a key's new place is the number
// of keys with a lower digit, or with the same one in an earlier chunk, or before it in its own chunk.
func (l *lowering) sorted(indices view, rows int) (s sorting) {
	l.sorts = true
	count := indices.Size()
	places := func(n int) view {
		if max(count, rows) > math.MaxInt32 {
			return l.fresh(ir.Type{DType: array.Int64, Shape: []int{n}})
		}
		return l.fresh(ir.Type{DType: array.Uint32, Shape: []int{n}})
	}
	given := l.dense(l.reshape(indices, count)).slot
	begin := func(threads, shift int) (k *kernel, key func(at string) string) {
		k = l.begin(threads)
		k.let("rows count shift", rows, count, shift)
		k.cost = sortChunk * memoryCost
		return k, func(at string) string {
			if s.keys == nil {
				return fmt.Sprintf("row_below(%s(%s), rows)", k.load(given), at)
			}
			return k.place(s.keys, at)
		}
	}
	// move ends a kernel that has found the goal of its key.
	move := func(k *kernel) {
		keys, order, from := places(count), places(count), "id"
		if s.order != nil {
			from = k.place(s.order, "id")
		}
		k.setPlace(keys.slot, "goal", "key")
		k.setPlace(order.slot, "goal", from)
		s.keys, s.order = l.run(keys, k.end()).slot, order.slot
		// One task writes both. One with no steps, which waits for it, is the writer of the second.
		l.run(order).slot.writers[0].reads = []*Slot{s.keys}
	}

	if count <= fewKeys {
		k, key := begin(count, 0)
		k.line("let key = %s;\nvar goal = idx(0);", key("id"))
		k.line("for (var j = idx(0); j < count; j++) { goal += idx(%s < key + idx(j < id)); }", key("j"))
		move(k)
	}
	chunks := ceilDiv(count, sortChunk)
	digitOf := func(key string) string { return fmt.Sprintf("((%s >> shift) & %du)", key, 1<<digitBits-1) }
	for shift := 0; count > fewKeys && (shift == 0 || (rows-1)>>shift > 0); shift += digitBits {
		counts := places(chunks << digitBits)
		k, key := begin(counts.Size(), shift)
		k.line("let chunk = id >> %du;\nlet digit = id & %du;\nvar found = idx(0);", digitBits, 1<<digitBits-1)
		k.line("for (var j = chunk * %du; j < least(count, (chunk + 1u) * %[1]du); j++) { found += idx(%s == digit); }",
			sortChunk, digitOf(key("j")))
		k.setPlace(counts.slot, "digit * "+k.word(chunks)+" + chunk", "found")
		sums := l.cumSum(l.run(counts, k.end()), 0)

		k, key = begin(count, shift)
		k.line("let key = %s;\nlet digit = %s;\nvar goal = idx(0);", key("id"), digitOf("key"))
		k.line("let bin = digit * %s + id / %du;", k.word(chunks), sortChunk)
		k.line("if (bin > 0u) { goal = %s; }", k.place(sums.slot, "bin - 1u"))
		k.line("for (var j = id / %du * %[1]du; j < id; j++) { goal += idx(%s == digit); }", sortChunk, digitOf(key("j")))
		move(k)
	}

	starts := places(rows + 1)
	k, key := begin(rows+1, 0)
	k.line(`var low = idx(0);
var high = count;
while (low < high) {
let middle = low + (high - low) / 2u;
if (%s < id) { low = middle + 1u; } else { high = middle; }
}`, key("middle"))
	k.setPlace(starts.slot, "id", "low")
	s.starts = l.run(starts, k.end()).slot
	return s
}
