package flat

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// The turns of a loop over data or equations do not depend on each other. So their operations can be
// sorted into batches of one kind, which need no choice for each, and may use the kind's vector code.

// A batch is operations of one kind of which none reads another's result, or else any that follow each other.
type batch struct {
	operations []operation
	alike      bool
}

// A schedule is code in batches.
type schedule struct {
	batches []batch
	room    []float64 // for the operands and results of vector code
}

const (
	leastBatch = 8
	// Fewer operations than this would have to run very often to pay for being sorted.
	leastSorted = 192
	// They are sorted a window at a time, so that their cells stay in the cache.
	window = 2048
)

// inOrder returns the schedule that keeps the order of some operations, and the last bits of their results.
func inOrder(operations []operation) schedule { return schedule{batches: []batch{{operations, false}}} }

// sorted sorts operations on some number of cells, and returns their schedule.
func sorted(operations []operation, cells int) schedule {
	if len(operations) < leastSorted {
		return inOrder(operations)
	}
	var s schedule
	size := min(len(operations), window)
	w := sorter{depths: make([]uint16, cells), groupOf: make([]uint16, size), unsorted: make([]operation, 0, size)}
	for part := range slices.Chunk(operations, window) {
		start, mixed := 0, 0 // where the next group begins, and the small ones before it
		for _, end := range w.sort(part) {
			if end-start >= leastBatch {
				s.add(part[mixed:start], false)
				s.add(part[start:end], true)
				mixed = end
			}
			start = end
		}
		s.add(part[mixed:], false)
	}
	return s
}

func (s *schedule) add(operations []operation, alike bool) {
	if len(operations) > 0 {
		s.batches = append(s.batches, batch{operations, alike})
	}
}

// A sorter groups operations by their kind, and by the length of the longest chain in the window that leads to them.
type sorter struct {
	depths   []uint16 // by cell
	groupOf  []uint16 // by operation
	unsorted []operation
	// groups are in the order of their first operations, and atDepth has the latest of each depth.
	groups  []group
	atDepth []int
}

type group struct {
	op ir.Op
	// earlier is another of the same depth, or -1.
	earlier int
	// place first counts its operations, and then says where the next one goes.
	place int
}

// sort sorts a window, and returns where each group ends.
func (w *sorter) sort(part []operation) (ends []int) {
	w.groups, w.atDepth = w.groups[:0], w.atDepth[:0]
	for i := range part {
		o := &part[i]
		depth := int(max(w.depths[o.a], w.depths[o.b], w.depths[o.c]))
		w.depths[o.to] = uint16(depth + 1)
		if depth == len(w.atDepth) {
			w.atDepth = append(w.atDepth, -1)
		}
		g := w.atDepth[depth]
		for g >= 0 && w.groups[g].op != o.op {
			g = w.groups[g].earlier
		}
		if g < 0 {
			g = len(w.groups)
			w.groups = append(w.groups, group{op: o.op, earlier: w.atDepth[depth]})
			w.atDepth[depth] = g
		}
		w.groups[g].place++
		w.groupOf[i] = uint16(g)
	}
	ends, end := make([]int, 0, len(w.groups)), 0
	for _, g := range w.atDepth {
		for ; g >= 0; g = w.groups[g].earlier {
			count := w.groups[g].place
			w.groups[g].place = end
			end += count
			ends = append(ends, end)
		}
	}
	w.unsorted = append(w.unsorted[:0], part...)
	for i, o := range w.unsorted {
		g := &w.groups[w.groupOf[i]]
		part[g.place] = o
		g.place++
		w.depths[o.to] = 0
	}
	return ends
}

// run does the operations on some cells.
func (s *schedule) run(x []float64) {
	for _, b := range s.batches {
		if b.alike {
			s.runAlike(b.operations, x)
		} else {
			execute(b.operations, x)
		}
	}
}

func (s *schedule) runAlike(operations []operation, x []float64) {
	switch operations[0].op {
	case ir.OpMul:
		for i := range operations {
			o := &operations[i]
			x[o.to] = x[o.a] * x[o.b]
		}
	case ir.OpAdd:
		for i := range operations {
			o := &operations[i]
			x[o.to] = x[o.a] + x[o.b]
		}
	case ir.OpSub:
		for i := range operations {
			o := &operations[i]
			x[o.to] = x[o.a] - x[o.b]
		}
	case ir.OpDiv, ir.OpNeg:
		execute(operations, x)
	default:
		s.runVectors(operations, x)
	}
}

func (s *schedule) runVectors(operations []operation, x []float64) {
	n, e := len(operations), operations[0].op.Entry()
	if len(s.room) < 4*n {
		s.room = make([]float64, 4*n)
	}
	a, b, c, y := s.room[:n], s.room[n:][:n], s.room[2*n:][:n], s.room[3*n:][:n]
	if e.Arity == 1 {
		for i := range operations {
			a[i] = x[operations[i].a]
		}
		b, c = a, a
	} else {
		for i := range operations {
			o := &operations[i]
			a[i], b[i], c[i] = x[o.a], x[o.b], x[o.c]
		}
	}
	e.Apply(y, a, b, c)
	for i := range operations {
		x[operations[i].to] = y[i]
	}
}
