package blocklog

import (
	"math"
	"sync/atomic"
	"unsafe"
)

// This file keeps track of where in the user's memory a log's tracers may have been left.

// A region is some words of memory, of any types. Only a float64 can have a tracer's bits.
type region struct {
	start unsafe.Pointer
	words int
}

func (r region) floats() []float64 { return unsafe.Slice((*float64)(r.start), r.words) }

// A window is a region that was noted lately. Stores in a loop mostly fall in the same one again.
type window struct{ start, bytes uintptr }

const (
	windowCount = 16
	// windowBytes bounds what one store makes the end of the trace look through.
	windowBytes = 1024
)

// noteAround notes a place, with what lies near it in the same object.
func (l *Log) noteAround(which int, place, object unsafe.Pointer, objectBytes int) {
	from := max(uintptr(place)&^(windowBytes-1), uintptr(object))
	to := min(uintptr(place)|(windowBytes-1)+1, uintptr(object)+uintptr(objectBytes))
	l.Left(unsafe.Add(object, from-uintptr(object)), int(to-from))
	l.windows[which] = window{from, to - from}
}

// Left notes that some memory, which is aligned for a float64, may hold tracers of the log.
// It reports false if that is too late.
func (l *Log) Left(start unsafe.Pointer, bytes int) (inTime bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	noted := region{start, bytes / numberBytes}
	if last := len(l.left) - 1; !l.Ended() && noted.words > 0 && (last < 0 || l.left[last] != noted) {
		l.left = append(l.left, noted)
		l.OnLeft(noted.floats(), 1)
	}
	return !l.Ended()
}

// EachLeft visits the places that hold a tracer of the log, some perhaps twice.
func (l *Log) EachLeft(visit func(place *float64, slot int)) {
	l.mu.Lock()
	left := l.left
	l.mu.Unlock()
	for _, r := range left {
		for i := range r.words {
			place := unsafe.Add(r.start, i*numberBytes)
			if slot, ok := l.Slot(math.Float64frombits((*atomic.Uint64)(place).Load())); ok {
				visit((*float64)(place), slot)
			}
		}
	}
}

// Settle replaces the tracers that a log which has ended has left with their numbers. If other
// goroutines may be storing to the same places, it takes care that no such store is lost.
func (l *Log) Settle(shared bool) {
	l.mu.Lock()
	left := l.left
	l.left = nil
	l.mu.Unlock()
	numbers := l.Numbers()
	for _, r := range left {
		words := unsafe.Slice((*uint64)(r.start), r.words)
		for i := range words {
			tracer := atomic.LoadUint64(&words[i])
			switch slot := tracer - l.first; {
			case slot >= uint64(len(numbers)):
			case shared:
				atomic.CompareAndSwapUint64(&words[i], tracer, math.Float64bits(numbers[slot]))
			default:
				words[i] = math.Float64bits(numbers[slot])
			}
		}
		l.OnLeft(r.floats(), -1)
	}
}
