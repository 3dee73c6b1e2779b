package blocklog

import (
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/memory"
)

const (
	// A chunk is short enough to be swept without a pause. The first is small, as many logs are.
	firstChunkBytes = 16 << 10
	chunkBytes      = 256 << 10
	roomySlots      = 4 << 20
	// sweepBytesPerSlot is what the sweeps of a first derivative will need.
	sweepBytesPerSlot = numberBytes
)

// makeRoom makes sure that an entry fits, and some more slots. It reports false if the log has ended.
func (l *Log) makeRoom(at host.Site, slots int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Ended() {
		return false
	}
	if at != 0 {
		l.site = at
	}
	if l.cursor > l.limit {
		size := chunkBytes
		if len(l.chunks) == 0 {
			size = firstChunkBytes
		}
		l.checkRoom(0, size, spareChunks.has(size))
		chunk := spareChunks.take(size, size)
		l.chunks = append(l.chunks, chunk)
		l.nextRun(0, chunk)
		l.limit = l.cursor + uintptr(size-maxEntry)
	}
	if needed := l.count + slots + int(l.limit-l.cursor+maxEntry)/leastBytesPerSlot; needed > len(l.values) {
		// Pages cost nothing until they are touched, and each copy touches them anew.
		size := max(needed, 2*len(l.values), min(8*len(l.values), roomySlots))
		limit := l.limit
		l.limit = 0 // should there be no memory, nothing may be appended
		l.checkRoom(size, 0, spareNumbers.has(size))
		values := spareNumbers.take(size, MaxSlots)
		copy(values, l.values[:l.count])
		l.values = values
		l.numbers = &values[0]
		l.limit = limit
	}
	return true
}

// checkRoom panics unless memory for some slots and some entries is spare, or fits.
func (l *Log) checkRoom(slots, bytes int, spare bool) {
	// Asking is slow, and the limit leaves room for this much.
	const chunksBetweenChecks = 16
	if spare || bytes > 0 && len(l.chunks)%chunksBetweenChecks != chunksBetweenChecks-1 {
		return
	}
	need := slots*numberBytes + bytes*chunksBetweenChecks + l.count*sweepBytesPerSlot
	if slots <= MaxSlots && (need < 1<<20 || fits(need)) {
		return
	}
	held := uint64(len(l.chunks)*chunkBytes + l.count*numberBytes)
	panic(fault.New("%s has recorded %s for its derivative, and there is no memory for more", l.loop(), humanize.Bytes(held)).
		Advise("Check that it ends. If it does, write it with Iterate, or wrap a part of it in Checkpoint: " +
			"both compute again in place of storing."))
}

func (l *Log) loop() string {
	if l.site == 0 {
		return "a loop"
	}
	return "the loop at " + host.Current().Describe(l.site)
}

func (l *Log) requireKept() {
	if l.values == nil {
		panic("blocklog: a log is used after its release")
	}
}

func fits(bytes int) bool {
	if uint64(bytes)+memory.InUse() <= memory.Limit() {
		return true
	}
	spareChunks.drop()
	spareNumbers.drop()
	return memory.Reserve(bytes, 1) == nil
}

// Release gives the log's memory to later logs. Nothing may use the log or its operations afterwards.
func (l *Log) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	spareChunks.give(l.chunks...)
	spareNumbers.give(l.values)
	l.chunks, l.values, l.numbers, l.runs = nil, nil, nil, nil
	l.count = 0
	l.limit = 0
}

// A pool keeps memory from one derivative to the next, since touching fresh pages costs more than filling them.
type pool[T any] struct {
	mu     sync.Mutex
	spare  [][]T
	bytes  uint64
	expiry *time.Timer
}

var (
	spareChunks  pool[byte]
	spareNumbers pool[float64]
)

const (
	poolLife  = 2 * time.Second
	poolShare = 4 // of the memory limit
)

func bytesOf[T any](s []T) uint64 { return uint64(len(s)) * uint64(unsafe.Sizeof(s[0])) }

func (p *pool[T]) has(least int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slices.Backward(p.spare) {
		if len(s) >= least {
			return true
		}
	}
	return false
}

// take returns memory with any contents, whose length is within the bounds.
func (p *pool[T]) take(least, most int) []T {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range slices.Backward(p.spare) {
		if least <= len(s) && len(s) <= most {
			p.spare = slices.Delete(p.spare, i, i+1)
			p.bytes -= bytesOf(s)
			return s
		}
	}
	return make([]T, least)
}

func (p *pool[T]) give(all ...[]T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range all {
		if len(s) > 0 && p.bytes+bytesOf(s) <= memory.Limit()/poolShare {
			p.spare = append(p.spare, s)
			p.bytes += bytesOf(s)
		}
	}
	if p.expiry == nil {
		p.expiry = time.AfterFunc(poolLife, p.drop)
	}
	p.expiry.Reset(poolLife)
}

func (p *pool[T]) drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spare, p.bytes = nil, 0
}
