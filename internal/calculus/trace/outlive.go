package trace

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// The end of a trace cannot reach a tracer in a channel, or in the variables of
// another goroutine. This file keeps what such tracers stand for.

// Retain keeps the scalars of x's trace for a while after it ends, since another
// goroutine may have x, or what it has computed from x.
func Retain(x float64) {
	if t := Of(x); t != nil {
		t.retained.Store(true)
	}
}

// remains are what the indexes of a span stand for after its trace: numbers, or tracers of enclosing traces.
type remains struct {
	span   *span
	values []float64
}

func (r remains) compare(i index) int { return r.span.compare(i) }

// An archive holds the remains of the latest retained traces.
type archive struct {
	mu     sync.Mutex
	all    []remains // in the order of their indexes
	values int
}

// The limits of the archive. The trace that ended last is kept whole, whatever its size.
const (
	archiveSpans  = 1 << 16
	archiveValues = 1 << 23
)

var retired archive

func (a *archive) add(t *Trace) {
	var latest []remains
	size := 0
	t.eachSpan(func(s *span) {
		r := t.remainsOf(s)
		latest = append(latest, r)
		size += len(r.values)
	})
	for _, l := range t.logs {
		if l.slots > 0 && !t.isNested() { // a late use of an inner trace's is an error
			latest = append(latest, remains{&span{first: l.first, size: index(l.slots)}, l.Numbers()})
			size += len(l.Numbers())
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.all) > 0 && (len(a.all)+len(latest) > archiveSpans || a.values+size > archiveValues) {
		a.values -= len(a.all[0].values)
		a.all[0] = remains{}
		a.all = a.all[1:]
	}
	for _, r := range latest {
		at, _ := slices.BinarySearchFunc(a.all, r.span.first, remains.compare)
		a.all = slices.Insert(a.all, at, r)
	}
	a.values += size
}

func (t *Trace) remainsOf(s *span) remains {
	values := make([]float64, min(int(s.size), t.tape.Len()-int(s.firstNode)))
	for i := range values {
		values[i] = math.NaN()
		if v := t.tape.Result(s.firstNode + ir.Ref(i)); v.Type().Equal(ir.Type{}) && v.Device() == nil {
			values[i] = Float(v)
		}
	}
	return remains{s, values}
}

func (a *archive) find(i index) (x float64, found bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	at, found := slices.BinarySearchFunc(a.all, i, remains.compare)
	if !found {
		return 0, false
	}
	r := a.all[at]
	if offset := int(i - r.span.first); offset < len(r.values) {
		return r.values[offset], true
	}
	return 0, false
}

// A waiter is a tracer in channels.
type waiter struct {
	copies int
	// value is what it stands for: itself, until its trace ends.
	value float64
}

// A waitingRoom holds the tracers that have been sent and not yet received.
type waitingRoom struct {
	mu      sync.Mutex
	waiters map[index]waiter
}

// maxWaiting bounds what is kept for channels that nobody drains.
const maxWaiting = 1 << 20

var waiting = waitingRoom{waiters: map[index]waiter{}}

// Send keeps what a live tracer stands for until Received is called on it.
func Send(x float64) {
	t := Of(x)
	if t == nil {
		return
	}
	if l, slot := logOf(x); l != nil && t.isNested() {
		l.node(slot) // so that the enclosing trace gets to know it
	}
	t.note(func() {
		waiting.enter(x)
		if t.sent == nil {
			t.sent = map[index]bool{}
		}
		t.sent[indexOf(x)] = true
	})
}

// Received undoes Send, and returns what Settle would.
func Received(x float64) float64 {
	defer waiting.leave(x)
	return Settle(x)
}

func (w *waitingRoom) enter(x float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiters) >= 2*maxWaiting {
		for _, oldest := range slices.Sorted(maps.Keys(w.waiters))[:maxWaiting] {
			delete(w.waiters, oldest)
		}
	}
	w.waiters[indexOf(x)] = waiter{copies: w.waiters[indexOf(x)].copies + 1, value: x}
}

func (w *waitingRoom) leave(x float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for Is(x) {
		i := indexOf(x)
		left, found := w.waiters[i]
		if !found {
			return
		}
		left.copies--
		if left.copies > 0 {
			w.waiters[i] = left
			return
		}
		delete(w.waiters, i)
		if indexOf(left.value) == i {
			return
		}
		x = left.value // an enclosing trace's tracer has waited in its place
	}
}

// settle gives the tracers of t that still wait their values.
func (w *waitingRoom) settle(t *Trace) {
	for i := range t.sent {
		value := t.outcome(tracerOf(i))
		Send(value)
		if !w.set(i, value) {
			w.leave(value)
		}
	}
}

func (w *waitingRoom) set(i index, value float64) (stillWaits bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	left, stillWaits := w.waiters[i]
	if stillWaits {
		w.waiters[i] = waiter{left.copies, value}
	}
	return stillWaits
}

func (w *waitingRoom) find(i index) (x float64, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	left, found := w.waiters[i]
	return left.value, found
}
