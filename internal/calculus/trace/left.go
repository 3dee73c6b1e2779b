package trace

import (
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/regions"
)

// leavings are the places in the user's memory where a trace's tracers may be.
// A single place is listed once, however often it is stored to.
type leavings struct {
	places []*float64
	// listed has a bit for each word of a page that is among the places, once they are more than a few.
	listed map[uintptr]*[pageBytes / 8 / 64]uint64
	lists  regions.List
	hooks  map[any]func(settle func(*float64))
}

// few is how many places are searched one by one.
const few = 8

// Left notes that *p holds a tracer. When its trace ends, if *p still holds one
// of that trace, it becomes the number or the enclosing trace's tracer.
func Left(p *float64) {
	x := load(p)
	if !Is(x) {
		return
	}
	if l, _ := logOf(x); l != nil {
		if !l.Left(unsafe.Pointer(p), 8) {
			settleLate(p, x)
		}
		return
	}
	if t := running(x); t == nil || !t.note(func() { t.addPlace(p) }) {
		settleLate(p, x)
	}
}

// LeftSlice is Left for every element of xs.
func LeftSlice(xs []float64) {
	noted := make([]*Trace, 0, 4)
	var notedLog *openLog
	for i, x := range xs {
		if !Is(x) {
			continue
		}
		if l, _ := logOf(x); l != nil && (l == notedLog || l.Left(unsafe.Pointer(&xs[0]), 8*len(xs))) {
			notedLog = l
			continue
		}
		t := running(x)
		if t != nil && slices.Contains(noted, t) {
			continue
		}
		if t != nil && t.Expect(xs) {
			noted = append(noted, t)
		} else {
			settleLate(&xs[i], x)
		}
	}
}

// Expect is Left for all tracers of t that are in xs, or will be stored there.
// It reports false if the trace has ended.
func (t *Trace) Expect(xs []float64) (inTime bool) {
	return t.note(func() { t.addList(xs) })
}

// settleLate is for an x whose trace ended while another goroutine was storing it.
func settleLate(p *float64, x float64) {
	if v, ok := lookUp(x); ok {
		replace(p, x, Float(v))
		Left(p)
	}
}

func (t *Trace) note(add func()) (inTime bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.settled {
		add()
	}
	return !t.settled
}

func (l *leavings) addPlace(p *float64) {
	if len(l.places) < few && slices.Contains(l.places, p) {
		return
	}
	if len(l.places) >= few && !l.markListed(p) {
		return
	}
	l.places = append(l.places, p)
	countPages(unsafe.Slice(p, 1), 1)
}

func (l *leavings) markListed(p *float64) (isNew bool) {
	if l.listed == nil {
		l.listed = map[uintptr]*[pageBytes / 8 / 64]uint64{}
	}
	at := uintptr(unsafe.Pointer(p))
	page := l.listed[at/pageBytes]
	if page == nil {
		page = new([pageBytes / 8 / 64]uint64)
		l.listed[at/pageBytes] = page
	}
	word := at % pageBytes / 8
	bit := uint64(1) << (word % 64)
	isNew = page[word/64]&bit == 0
	page[word/64] |= bit
	return isNew
}

func (l *leavings) addList(xs []float64) {
	if l.lists.Add(xs) {
		countPages(xs, 1)
	}
}

// AtEnd is Left for places that move, as the elements of a map do. It has f run
// when the trace of x ends, once for each key, and f calls settle on the places.
// If that leaves an enclosing trace's tracer, f runs again when that one ends.
func AtEnd(x float64, key any, f func(settle func(*float64))) (inTime bool) {
	t := Of(x)
	if l, slot := logOf(x); l != nil && t.isNested() {
		l.node(slot) // so that the enclosing trace gets to know it
	}
	return t != nil && t.note(func() {
		if t.hooks == nil {
			t.hooks = map[any]func(func(*float64)){}
		}
		if t.hooks[key] == nil {
			t.hooks[key] = f
		}
	})
}

// settle replaces the tracers that the trace left, once its tape has ended.
func (t *Trace) settle() {
	t.mu.Lock()
	left := t.leavings
	t.leavings = leavings{}
	t.settled = true
	t.mu.Unlock()

	var known settledLately
	for _, p := range left.places {
		if known.settleAt(t, p) {
			Left(p)
		}
		countPages(unsafe.Slice(p, 1), -1)
	}
	for xs := range left.lists.All() {
		stillTraced := false
		for i := range xs {
			stillTraced = known.settleAt(t, &xs[i]) || stillTraced
		}
		if stillTraced {
			LeftSlice(xs)
		}
		countPages(xs, -1)
	}
	for key, f := range left.hooks {
		inHook := new(settledLately) // a hook may keep it, so the other would move to the heap in every trace
		f(func(p *float64) {
			if inHook.settleAt(t, p) {
				AtEnd(load(p), key, f)
			}
		})
	}
}

// settledLately has what some tracers became. Copies of slices hold the same few many times over.
type settledLately [128]struct{ tracer, settled float64 }

// settleAt replaces a tracer of t at p, and reports whether an enclosing trace's took its place.
func (s *settledLately) settleAt(t *Trace, p *float64) (stillTraced bool) {
	x := load(p)
	if !Is(x) {
		return false
	}
	known := &s[indexOf(x)%index(len(s))]
	if math.Float64bits(known.tracer) != math.Float64bits(x) {
		if running(x) != t {
			return false
		}
		known.tracer = x
		known.settled = t.outcome(x)
	}
	replace(p, x, known.settled)
	return Is(known.settled)
}

// outcome returns what a tracer of t stands for, once the tape has ended.
func (t *Trace) outcome(x float64) float64 {
	if owner, r := locate(x); owner == t {
		return Float(t.tape.Result(r))
	}
	return Number(x) // only a log has it
}

// The user's locks do not cover the end of a trace. So it replaces a tracer only
// if that is still there, and a store by another goroutine is never lost.

func word(p *float64) *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Pointer(p)) }

func load(p *float64) float64 { return math.Float64frombits(word(p).Load()) }

func replace(p *float64, old, x float64) {
	word(p).CompareAndSwap(math.Float64bits(old), math.Float64bits(x))
}

// pages counts the noted places that touch each page of memory. Pages share counters.
var pages [1 << 16]atomic.Int32

const pageBytes = 4096

func pageRange(xs []float64) (first, last uintptr) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(xs)))
	end := start + 8*uintptr(len(xs))
	return start / pageBytes, (end - 1) / pageBytes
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
