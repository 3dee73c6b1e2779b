package array

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/simd"
)

// A band is some whole rows of a transposed load, by their positions in the pass. A tile alone would
// take one element from each line of the cache that it touched, so a worker turns a band round at a time.
type band struct{ lo, hi int }

const (
	bandRows, smallestBand, largestBand = 16, 4 * tileSize, 256 * tileSize
	// bandsInTask keeps down the share of bands that two tasks both make.
	bandsInTask = 4
)

// placeBands gives each transposed load room for a band, and returns the size of the largest.
func (p *Pass) placeBands() (largest int) {
	const shortestSide, mostBands = 8, 8
	placed := 0
	for v, load := range p.Loads {
		shape, strides, last := load.View.shape, load.View.strides, len(load.View.shape)-1
		if last == 0 || strides[last-1] != 1 || strides[last] < 2 || min(shape[last-1], shape[last]) < shortestSide {
			continue
		}
		if size := min(max(bandRows*shape[last], smallestBand), p.Size); size <= largestBand && placed < mostBands {
			p.slots[v].bandAt, p.slots[v].bandSize = p.scratchSize, size
			p.scratchSize += size
			largest = max(largest, size)
			placed++
		}
	}
	return largest
}

// loadByBands is load for a value that has room for a band. It reports false if that is of no use.
func (s *sweep[W]) loadByBands(v, lo, n int) (done bool) {
	slot, load := &s.slots[v], &s.Loads[v]
	src, ok := s.buffers[load.Buffer].([]W)
	if slot.bandSize == 0 || !ok || s.columns > 1 {
		return false
	}
	for len(s.bands) <= v {
		s.bands = append(s.bands, band{})
	}
	b, room, length := &s.bands[v], s.scratch[slot.bandAt:], load.View.shape[len(load.View.shape)-1]
	own := s.own(v, n)
	for at := lo; at < lo+n; at = b.hi {
		if at < b.lo || at >= b.hi {
			b.lo = at - at%length
			p := load.View.patchAt(b.lo, slot.bandSize)
			b.hi = b.lo + p.runs*length
			simd.Transpose(room, length, src[p.at:], p.step, length, p.runs)
		}
		if at == lo && lo+n <= b.hi {
			s.where[v] = unsafe.Pointer(&room[at-b.lo])
		} else {
			copy(own[at-lo:], room[at-b.lo:b.hi-b.lo])
		}
	}
	return true
}
