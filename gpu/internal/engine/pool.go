package engine

import (
	"errors"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"weak"

	"github.com/dustin/go-humanize"

	"github.com/nabla-go/nabla/internal/base/fault"
)

type page struct {
	memory Memory
	bytes  int
}

// A block is the memory of a tensor. Once it is collected, its pages are used again.
type block struct{ pages []page }

type lent struct {
	block weak.Pointer[block]
	pages []page
}

// A pool keeps buffers for reuse, since drivers are slow to make and free them.
type pool struct {
	engine *Engine
	limit  int
	idle   map[int][]Memory // by size
	// idleBytes is part of the engine's Stats.Bytes.
	idleBytes int
	lent      []lent
	// lately counts the bytes lent since the last collection that the pool asked for.
	lately int
	// collected says that some block has been.
	collected atomic.Bool
	tidy      *time.Timer
}

// restTime is how long a device goes unused before its idle memory is given back.
const restTime = 3 * time.Second

func (p *pool) start(e *Engine, limit int) {
	p.engine, p.limit, p.idle = e, limit, map[int][]Memory{}
	p.tidy = time.AfterFunc(restTime, func() {
		// A device that has failed tells so at its next use.
		_ = e.exclusively(func() { p.sweep(); p.trim() })
	})
}

// rounded returns one of eight sizes to each doubling.
func rounded(bytes int) int {
	unit := 1 << max(bits.Len(uint(bytes))-4, 8)
	return (bytes + unit - 1) / unit * unit
}

// take returns pages for some bytes, or panics with a shortage.
func (p *pool) take(bytes int) (pages []page) {
	p.tidy.Reset(restTime)
	// The collector does not see device memory, so it would let that fill with garbage.
	if p.lately > p.limit/8 {
		p.collect()
	}
	for left := bytes; left > 0; left -= p.engine.target.PageBytes {
		size := min(rounded(left), p.engine.target.PageBytes)
		memory, ok := p.find(size)
		if !ok {
			p.collect()
			memory, ok = p.find(size)
		}
		if !ok {
			p.trim()
			memory, ok = p.find(size)
		}
		if !ok {
			p.give(pages)
			panic(p.shortage(bytes))
		}
		pages = append(pages, page{memory, size})
	}
	return pages
}

func (p *pool) shortage(bytes int) error {
	size := func(n int) string { return humanize.Bytes(uint64(n)) }
	return fault.Shortage("%s is out of memory: this needs %s, with %s in use and a limit of %s",
		p.engine.Name(), size(bytes), size(p.engine.stats.Bytes-p.idleBytes), size(p.limit)).
		Advise("Work on less at a time, or let go of tensors that are on the device. %s sets the limit.", limitSetting)
}

func (p *pool) find(size int) (memory Memory, ok bool) {
	if len(p.idle[size]) == 0 && p.collected.Load() {
		p.sweep()
	}
	if n := len(p.idle[size]); n > 0 {
		memory, p.idle[size], p.idleBytes = p.idle[size][n-1], p.idle[size][:n-1], p.idleBytes-size
		return memory, true
	}
	if p.idleBytes > p.limit/4 {
		p.trim()
	}
	e := p.engine
	if e.stats.Bytes+size > p.limit {
		return 0, false
	}
	memory, err := e.driver.Allocate(size)
	if errors.Is(err, ErrFull) {
		return 0, false
	}
	e.must(err)
	e.stats.Bytes += size
	e.stats.Allocated++
	return memory, true
}

// give makes pages idle. Work that is queued on them is done before any that a new owner queues.
func (p *pool) give(pages []page) {
	for _, g := range pages {
		p.idle[g.bytes], p.idleBytes = append(p.idle[g.bytes], g.memory), p.idleBytes+g.bytes
	}
}

// keep lends pages for as long as the block is reachable.
func (p *pool) keep(pages []page) *block {
	b := &block{pages}
	p.lent = append(p.lent, lent{weak.Make(b), pages})
	for _, g := range pages {
		p.lately += g.bytes
	}
	runtime.AddCleanup(b, func(p *pool) {
		p.collected.Store(true)
		p.tidy.Reset(restTime)
	}, p)
	return b
}

func (p *pool) collect() {
	runtime.GC()
	p.lately = 0
	p.sweep()
}

func (p *pool) sweep() {
	p.collected.Store(false)
	p.lent = slices.DeleteFunc(p.lent, func(l lent) bool {
		gone := l.block.Value() == nil
		if gone {
			p.give(l.pages)
		}
		return gone
	})
}

// trim gives all idle memory back to the driver.
func (p *pool) trim() {
	e := p.engine
	if p.idleBytes == 0 {
		return
	}
	e.wait()
	for _, memories := range p.idle {
		for _, memory := range memories {
			e.driver.Free(memory)
		}
	}
	clear(p.idle)
	e.stats.Bytes, p.idleBytes = e.stats.Bytes-p.idleBytes, 0
}
