package blocklog

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/regions"
)

// This file keeps track of where in the user's memory a log's tracers may have been left.
// A region is some words of any types, since only a float64 can have a tracer's bits.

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
	if noted := unsafe.Slice((*float64)(start), bytes/numberBytes); !l.Ended() && l.left.Add(noted) {
		l.OnLeft(noted, 1)
	}
	return !l.Ended()
}

// EachLeft visits the places that hold a tracer of the log, some perhaps twice.
func (l *Log) EachLeft(visit func(place *float64, slot int)) {
	l.mu.Lock()
	left := l.left.All()
	l.mu.Unlock()
	for region := range left {
		for i := range region {
			place := unsafe.Pointer(&region[i])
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
	left := l.left.All()
	l.left = regions.List{}
	l.mu.Unlock()
	numbers := l.Numbers()
	for region := range left {
		words := unsafe.Slice((*uint64)(unsafe.Pointer(&region[0])), len(region))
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
		l.OnLeft(region, -1)
	}
}
