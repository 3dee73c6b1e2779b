package trace

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A tracer is copied as plain bits, so nothing knows when the last copy is gone.
// Its index is therefore never given out again: a stale tracer finds its own
// number or nothing, and never another's.

// An index is the payload of a tracer.
type index uint64

const indexBits = 45

// A span is a run of indexes that one trace owns. They stand for nodes of its tape that follow each other.
type span struct {
	first, size index
	firstNode   ir.Ref
	owner       atomic.Pointer[Trace] // nil once the trace has ended
}

func (s *span) has(i index) bool { return i-s.first < s.size }

func (s *span) node(i index) ir.Ref { return s.firstNode + ir.Ref(i-s.first) }

func (s *span) tracer(r ir.Ref) float64 { return tracerOf(s.first + index(r-s.firstNode)) }

// A trace's first span has smallestSpan indexes, and each further one as many as all before it.
const (
	smallestSpan = 64
	spansOfTrace = 26 // enough for any ir.Ref
)

// tracer returns the float64 that stands for a scalar node.
func (t *Trace) tracer(r ir.Ref) float64 {
	k := bits.Len32(uint32(r) / smallestSpan)
	s := t.spans[k].Load()
	if s == nil {
		s = t.open(k)
	}
	if s == nil {
		// Another goroutine has ended the trace since the node was recorded.
		return Float(t.tape.Result(r))
	}
	return s.tracer(r)
}

// open returns the trace's kth span, or nil if it is too late for one.
func (t *Trace) open(k int) *span {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.spans[k].Load() == nil && !t.settled {
		s := &span{size: smallestSpan}
		if k > 0 {
			s.size <<= k - 1
			s.firstNode = ir.Ref(s.size)
		}
		s.owner.Store(t)
		inUse.add(s)
		t.spans[k].Store(s)
	}
	return t.spans[k].Load()
}

// eachSpan visits the spans that the trace has opened.
func (t *Trace) eachSpan(visit func(*span)) {
	for k := range t.spans {
		if s := t.spans[k].Load(); s != nil {
			visit(s)
		}
	}
}

// A directory gives out indexes, and finds the spans of the traces in progress.
type directory struct {
	mu    sync.RWMutex
	next  index
	spans []*span // in the order of their indexes
	// recent spares most lookups the lock. An entry may be of any span, also one that has ended.
	recent [1 << 12]atomic.Pointer[span]
}

var inUse directory

func (d *directory) recentAt(i index) *atomic.Pointer[span] {
	return &d.recent[i/smallestSpan%index(len(d.recent))]
}

// add gives s its indexes.
func (d *directory) add(s *span) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.next+s.size > firstLogIndex {
		panic(fault.New("this kernel has traced all the %d values that it can tell apart", firstLogIndex).
			Advise("Restart the kernel."))
	}
	s.first = d.next
	d.next += s.size
	d.spans = append(d.spans, s)
	d.recentAt(s.first).Store(s)
}

func (d *directory) remove(s *span) {
	s.owner.Store(nil)
	d.mu.Lock()
	defer d.mu.Unlock()
	at, _ := slices.BinarySearchFunc(d.spans, s.first, (*span).compare)
	d.spans = slices.Delete(d.spans, at, at+1)
}

// compare is 0 if the span has i, and otherwise tells on which side of i it lies.
func (s *span) compare(i index) int {
	if s.has(i) {
		return 0
	}
	return cmp.Compare(s.first, i)
}

func (d *directory) find(i index) *span {
	recent := d.recentAt(i)
	if s := recent.Load(); s != nil && s.has(i) {
		return s
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	at, found := slices.BinarySearchFunc(d.spans, i, (*span).compare)
	if !found {
		return nil
	}
	recent.Store(d.spans[at])
	return d.spans[at]
}

// locate returns the trace in progress that a tagged x belongs to, or nil, and its node there.
func locate(x float64) (*Trace, ir.Ref) {
	if l, slot := logOf(x); l != nil {
		if r, ok := l.node(slot); ok {
			return l.trace, r
		}
		return nil, 0
	}
	i := indexOf(x)
	s := inUse.find(i)
	if s == nil {
		return nil, 0
	}
	return s.owner.Load(), s.node(i)
}

// running returns the trace in progress that a tagged x belongs to, or nil.
func running(x float64) *Trace {
	if l, _ := logOf(x); l != nil {
		return l.trace
	}
	t, _ := locate(x)
	return t
}
