package blocklog

import (
	"maps"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A segment is a stretch of a log that is one operation on the tape. It ends
// where the log imports something that the tape may have computed from it.
type segment struct {
	log  *Log
	runs []run
	// It has the slots from first up to end.
	first, end int
	// The operands are its imports, and then a vector from each earlier segment whose slots it reads.
	// The results are its exports, and then a vector for each later segment that reads its slots.
	operands, results []transfer
	suppliers         []supply
	// outputs are the results on the new tape, once they are there.
	outputs []ir.Value
	// program is kept for the other rows of a Jacobian, once one has needed single operations.
	program atomic.Pointer[ir.Program]
}

type supply struct {
	from   *segment
	result int
}

// Exported reports whether the tape has any of the log's values.
func (l *Log) Exported() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.exports) > 0
}

// Splice ends a tape whose logs have ended, and returns a tape that is the same but for having
// operations in place of the inputs that the logs exported. With expand, those are single ones.
func Splice(tape *ir.Tape, logs []*Log, expand bool) *ir.Tape {
	awaited := map[ir.Ref]supply{}
	for _, l := range logs {
		for _, s := range l.segments() {
			for i, result := range s.results {
				if result.node >= 0 {
					awaited[result.node] = supply{s, i}
				}
			}
		}
	}
	return tape.Rebuild(func(r ir.Ref) bool { return awaited[r].from != nil }, func(r ir.Ref, earlier ir.Values) ir.Value {
		return awaited[r].value(earlier, expand)
	})
}

func (s supply) value(earlier ir.Values, expand bool) ir.Value {
	if s.from.outputs == nil {
		s.from.record(earlier, expand)
	}
	return s.from.outputs[s.result]
}

func (s *segment) record(earlier ir.Values, expand bool) {
	var x []ir.Value
	for _, imported := range s.operands[:len(s.operands)-len(s.suppliers)] {
		x = append(x, earlier[imported.node])
	}
	for _, supplier := range s.suppliers {
		x = append(x, supplier.value(earlier, expand))
	}
	if expand {
		s.outputs = s.expand(x)
		return
	}
	s.outputs = (&operation{segment: s}).instr(typesOf(s.results)).RecordAll(x, gatherAll(s.log.values, s.results, true))
}

// lastSlot returns the highest slot of an export, which has one that is not plain.
func (t *transfer) lastSlot() int {
	if t.slots != nil {
		return int(slices.Max(t.slots))
	}
	return t.first
}

// segments cuts a log that has ended, as seldom as the order of the tape allows.
func (l *Log) segments() (segments []*segment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// An export belongs to the segment of its last slot. If it has earlier ones too, those are read as any other.
	bySlot := slices.Clone(l.exports)
	slices.SortStableFunc(bySlot, func(a, b transfer) int { return a.lastSlot() - b.lastSlot() })
	// The earliest node among the exports from each one on. A segment must be recorded before that.
	due := make([]ir.Ref, len(bySlot))
	for i, export := range slices.Backward(bySlot) {
		due[i] = export.node
		if i+1 < len(due) {
			due[i] = min(due[i], due[i+1])
		}
	}
	imports := l.imports
	rest := l.runs
	for first := 0; len(bySlot) > 0; {
		horizon := MaxSlots
		if late := slices.IndexFunc(imports, func(t transfer) bool { return t.node >= due[0] }); late >= 0 {
			horizon = imports[late].first
		}
		count := sort.Search(len(bySlot), func(i int) bool { return bySlot[i].lastSlot() >= horizon })
		s := &segment{log: l, first: first, results: slices.Clip(bySlot[:count])}
		s.runs, rest, s.end = cut(rest, bySlot[count-1].lastSlot()+1)
		taken := sort.Search(len(imports), func(i int) bool { return imports[i].first >= s.end })
		s.operands = slices.Clip(imports[:taken])
		if taken > 0 {
			s.end = max(s.end, imports[taken-1].first+imports[taken-1].typ.Size())
		}
		s.findSuppliers(segments)
		segments = append(segments, s)
		bySlot, due, imports, first = bySlot[count:], due[count:], imports[taken:], s.end
	}
	return segments
}

// cut splits some runs after the entry that has the last of so many slots, and returns where that entry's slots end.
// It reads no entry beyond, which a goroutine that has outlived the trace may be writing.
func cut(runs []run, slots int) (before, after []run, end int) {
	count := sort.Search(len(runs), func(i int) bool { return runs[i].first >= slots })
	if count == 0 || count < len(runs) && runs[count-1].end <= slots {
		return runs[:count], runs[count:], slots
	}
	last := runs[count-1]
	head := run{first: last.first, end: last.first}
	for e := range last.all {
		head.entries = last.entries[:len(head.entries)+e.size]
		if head.end = e.end(); head.end >= slots {
			break
		}
	}
	before = append(slices.Clip(runs[:count-1]), head)
	runs[count-1] = run{last.entries[len(head.entries):], head.end, last.end}
	return before, runs[count-1:], head.end
}

// findSuppliers has the earlier segments give s the slots of theirs that it reads.
func (s *segment) findSuppliers(earlier []*segment) {
	if s.first == 0 {
		return
	}
	needed := map[int32]bool{}
	for _, r := range s.runs {
		for e := range r.all {
			for i, traced := range e.traced {
				if traced && e.slot(i) < s.first {
					needed[int32(e.slot(i))] = true
				}
			}
		}
	}
	for _, export := range s.results {
		for _, slot := range export.slots {
			if slot != Plain && int(slot) < s.first {
				needed[slot] = true
			}
		}
	}
	for slots := slices.Sorted(maps.Keys(needed)); len(slots) > 0; {
		from := earlier[sort.Search(len(earlier), func(i int) bool { return earlier[i].end > int(slots[0]) })]
		count, _ := slices.BinarySearch(slots, int32(from.end))
		vector := transfer{node: -1, typ: ir.Type{Shape: []int{count}}, slots: slots[:count]}
		s.suppliers = append(s.suppliers, supply{from, len(from.results)})
		s.operands = append(s.operands, vector)
		from.results = append(from.results, vector)
		slots = slots[count:]
	}
}

func typesOf(transfers []transfer) []ir.Type {
	types := make([]ir.Type, len(transfers))
	for i, t := range transfers {
		types[i] = t.typ
	}
	return types
}
