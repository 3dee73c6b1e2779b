// Package regions lists the stretches of the user's memory in which a trace may have left tracers.
package regions

import (
	"iter"
	"unsafe"
)

// A region is a slice without its capacity.
type region struct {
	start *float64
	words int
}

// A List keeps its regions alive, so an address always means the same memory. The zero value is empty.
//
// A function that allocates in a long loop adds millions. So a list is never copied to grow, and
// it finds repeats by a small cache, not a map: a region may be in it more than once.
type List struct {
	full   [][]region
	last   []region
	recent *[1 << recentBits]region
}

const (
	recentBits = 12
	// few is how many regions there may be before the cache is worth making.
	few        = 64
	chunkCount = 4096
)

// Add lists xs, unless it is empty or is known to be listed.
func (l *List) Add(xs []float64) (added bool) {
	if len(xs) == 0 {
		return false
	}
	r := region{&xs[0], len(xs)}
	if l.repeats(r) {
		return false
	}
	if len(l.last) == chunkCount {
		l.full = append(l.full, l.last)
		l.last = make([]region, 0, chunkCount)
	}
	l.last = append(l.last, r)
	return true
}

func (r region) covers(other region) bool { return r.start == other.start && r.words >= other.words }

// repeats reports whether r has been added lately, and remembers it if not.
func (l *List) repeats(r region) bool {
	if l.recent == nil {
		if len(l.last) < few {
			return len(l.last) > 0 && l.last[len(l.last)-1].covers(r)
		}
		l.recent = new([1 << recentBits]region)
	}
	const goldenRatio = 0x9e3779b97f4a7c15 // spreads addresses that are a power of two apart
	known := &l.recent[uint64(uintptr(unsafe.Pointer(r.start)))*goldenRatio>>(64-recentBits)]
	if known.covers(r) {
		return true
	}
	*known = r
	return false
}

// All visits the regions that have been added so far. It is safe to add more meanwhile.
func (l *List) All() iter.Seq[[]float64] {
	full, last := l.full, l.last
	return func(yield func([]float64) bool) {
		for i := 0; i <= len(full); i++ {
			chunk := last
			if i < len(full) {
				chunk = full[i]
			}
			for _, r := range chunk {
				if !yield(unsafe.Slice(r.start, r.words)) {
					return
				}
			}
		}
	}
}
