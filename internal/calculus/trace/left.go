package trace

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// leavings are the places in the user's memory where a trace's tracers may be.
type leavings struct {
	spans  [][]float64
	recent [16]*float64 // so that a loop that stores to one variable lists it once
	hooks  map[any]func(settle func(float64) float64)
}

// Left notes that *p holds a tracer. When its trace ends, if *p still holds one
// of that trace, it becomes the number or the enclosing trace's tracer.
func Left(p *float64) { LeftSlice(unsafe.Slice(p, 1)) }

// LeftSlice is Left for every element of xs.
func LeftSlice(xs []float64) {
	var few [4]uint32
	noted := few[:0]
	for i, x := range xs {
		if !Is(x) || slices.Contains(noted, generationOf(x)) {
			continue
		}
		if t := running(x); t != nil && t.note(xs[i:]) {
			noted = append(noted, t.generation)
		} else if v, ok := lookUp(x); ok {
			// The trace ended while another goroutine was storing.
			xs[i] = Float(v)
			Left(&xs[i])
		}
	}
}

func (t *Trace) note(xs []float64) (inTime bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.settled {
		return false
	}
	if len(xs) == 1 {
		recent := &t.recent[address(xs)/8%uintptr(len(t.recent))]
		if *recent == &xs[0] {
			return true
		}
		*recent = &xs[0]
	}
	t.spans = append(t.spans, xs)
	countPages(xs, 1)
	return true
}

// AtEnd has f run when the trace of x ends, once for each key. The function
// that f gets settles that trace's tracers as Left does, and leaves other values
// alone. If it gives an enclosing trace's tracer, f runs again when that one ends.
func AtEnd(x float64, key any, f func(settle func(float64) float64)) {
	if !Is(x) {
		return
	}
	t := running(x)
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hooks == nil {
		t.hooks = map[any]func(func(float64) float64){}
	}
	if t.hooks[key] == nil {
		t.hooks[key] = f
	}
}

// settle replaces the tracers that the trace left, once its tape has ended.
func (t *Trace) settle() {
	t.mu.Lock()
	left, retained := t.leavings, t.retained
	t.leavings, t.settled = leavings{}, true
	t.mu.Unlock()

	for _, xs := range left.spans {
		for i, x := range xs {
			if t.owns(x) {
				xs[i] = Settle(x)
			}
		}
		LeftSlice(xs)
		countPages(xs, -1)
	}
	for key, f := range left.hooks {
		f(func(x float64) float64 {
			if t.owns(x) {
				x = Settle(x)
				AtEnd(x, key, f)
			}
			return x
		})
	}
	if retained {
		retired.add(t)
		t.eachEnclosing((*Trace).retain)
	}
}

// pages counts the noted spans that touch each page of memory. Pages share counters.
var pages [1 << 16]atomic.Int32

const pageBytes = 4096

func address(xs []float64) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(xs))) }

func pageRange(xs []float64) (first, last uintptr) {
	return address(xs) / pageBytes, (address(xs) + 8*uintptr(len(xs)) - 1) / pageBytes
}

func countPages(xs []float64, by int32) {
	for page, last := pageRange(xs); page <= last; page++ {
		pages[page%uintptr(len(pages))].Add(by)
	}
}

// MayHold is false only if no element of xs was Left with a trace in progress.
func MayHold(xs []float64) bool {
	if len(xs) == 0 || !Live() {
		return false
	}
	for page, last := pageRange(xs); page <= last; page++ {
		if pages[page%uintptr(len(pages))].Load() != 0 {
			return true
		}
	}
	return false
}

// Retain keeps the values of x's trace for a while after it ends, since x may
// outlive it in a channel or another goroutine.
func Retain(x float64) {
	if Is(x) {
		if t := running(x); t != nil {
			t.retain()
		}
	}
}

func (t *Trace) retain() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.retained = true
}

// An archive holds the latest retained traces, and always the very last.
type archive struct {
	mu     sync.Mutex
	traces map[uint32]*Trace
	queue  []*Trace
	bytes  int
}

const (
	archiveTraces = 1 << 14
	archiveBytes  = 64 << 20
)

var retired = archive{traces: map[uint32]*Trace{}}

func (a *archive) add(t *Trace) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.traces[t.generation], a.queue, a.bytes = t, append(a.queue, t), a.bytes+t.tape.Held()
	for len(a.queue) > archiveTraces || (a.bytes > archiveBytes && len(a.queue) > 1) {
		delete(a.traces, a.queue[0].generation)
		a.bytes -= a.queue[0].tape.Held()
		a.queue[0], a.queue = nil, a.queue[1:]
	}
}

func (a *archive) find(generation uint32) *Trace {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.traces[generation]
}
