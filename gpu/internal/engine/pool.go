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

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

type page struct {
	memory Memory
	class
}

// A class is the pages that can stand in for each other. Small ones for work in progress are kept apart,
// so that each run of a small program finds the same ones, and most launches have the same arguments.
type class struct {
	bytes   int
	scratch bool
}

const mostScratchBytes = 1 << 20

// A block is the memory of a tensor. Once it is collected, its pages are used again.
type block struct {
	pages []page
	// witnessed has its elements, if it is the witness of a check.
	witnessed atomic.Pointer[array.Array]
}

type lent struct {
	block weak.Pointer[block]
	pages []page
}

// A pool keeps buffers for reuse, since drivers are slow to make and free them.
type pool struct {
	engine *Engine
	limit  int
	idle   map[class][]Memory
	// idleBytes is part of the engine's Stats.Bytes.
	idleBytes int
	lent      []lent
	// lately counts the bytes lent since the last collection that the pool asked for, and surviving those in use after it.
	lately, surviving int
	// full is how much the pool held when the device last had no more room, or 0.
	full int
	// collected says that some block has been.
	collected atomic.Bool
	tidy      *time.Timer
}

// restTime is how long a device goes unused before its idle memory is given back.
const restTime = 3 * time.Second

func (p *pool) start(e *Engine, limit int) {
	p.engine, p.limit, p.idle = e, limit, map[class][]Memory{}
	p.tidy = time.AfterFunc(restTime, func() {
		// A device that has failed tells so at its next use.
		_ = e.exclusively(func() {
			clear(e.settled)
			p.sweep()
			p.trim()
		})
	})
}

// rounded returns one of eight sizes to each doubling.
func rounded(bytes int) int {
	unit := 1 << max(bits.Len(uint(bytes))-4, 8)
	return (bytes + unit - 1) / unit * unit
}

// room returns how much memory the device is taken to have.
func (p *pool) room() int {
	const smallestCard = 1 << 30
	switch {
	case p.full > 0:
		return min(p.full, p.limit)
	case p.limit == UnknownBytes:
		return max(smallestCard, 8*p.surviving)
	}
	return p.limit
}

// take returns pages for some bytes, which may be meant to outlast a run, or panics with a shortage.
func (p *pool) take(bytes int, lasting bool) (pages []page) {
	p.tidy.Reset(restTime)
	// The collector does not see device memory, so it would let that fill with garbage.
	if p.lately > p.room()/8 {
		p.collect()
	}
	taken := false
	defer func() {
		if !taken {
			p.give(pages)
		}
	}()
	for left := bytes; left > 0; left -= p.engine.target.PageBytes {
		c := class{min(rounded(left), p.engine.target.PageBytes), !lasting && bytes <= mostScratchBytes}
		memory, ok := p.find(c)
		if !ok {
			p.collect()
			memory, ok = p.find(c)
		}
		if !ok {
			p.makeRoom()
			memory, ok = p.find(c)
		}
		if !ok {
			panic(p.shortage(needs(bytes)))
		}
		pages = append(pages, page{memory, c})
	}
	taken = true
	return pages
}

func size(bytes int) string { return humanize.Bytes(uint64(bytes)) }

func needs(bytes int) string { return "this needs " + size(bytes) }

func (p *pool) shortage(need string) error {
	limit := ""
	if p.limit != UnknownBytes {
		limit = " and a limit of " + size(p.limit)
	}
	return fault.Shortage("%s is out of memory: %s, with %s in use%s", p.engine.Name(), need, size(p.inUse()), limit).
		Advise("Work on less at a time, or let go of tensors that are on the device. %s sets a limit.", limitSetting)
}

func (p *pool) inUse() int { return p.engine.stats.Bytes - p.idleBytes }

func (p *pool) find(c class) (memory Memory, ok bool) {
	if len(p.idle[c]) == 0 && p.collected.Load() {
		p.sweep()
	}
	if n := len(p.idle[c]); n > 0 {
		memory = p.idle[c][n-1]
		p.idle[c] = p.idle[c][:n-1]
		p.idleBytes -= c.bytes
		return memory, true
	}
	if p.idleBytes > p.room()/4 {
		p.trim()
	}
	e := p.engine
	if e.stats.Bytes+c.bytes > p.limit {
		return 0, false
	}
	memory, err := e.driver.Allocate(c.bytes)
	if errors.Is(err, ErrFull) {
		p.full = e.stats.Bytes + c.bytes
		return 0, false
	}
	e.must(err)
	e.stats.Bytes += c.bytes
	if e.stats.Bytes > p.full {
		p.full = 0 // another program has made room
	}
	e.stats.Allocated++
	return memory, true
}

// give makes pages idle. Work that is queued on them is done before any that a new owner queues.
func (p *pool) give(pages []page) {
	for _, g := range pages {
		at := len(p.idle[g.class])
		if g.scratch {
			at, _ = slices.BinarySearch(p.idle[g.class], g.memory)
		}
		p.idle[g.class] = slices.Insert(p.idle[g.class], at, g.memory)
		p.idleBytes += g.bytes
	}
}

// keep lends pages for as long as the block is reachable.
func (p *pool) keep(pages []page) *block {
	b := &block{pages: pages}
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
	p.sweep()
	p.lately, p.surviving = 0, p.inUse()
}

// makeRoom gives back to the driver all that no tensor uses.
func (p *pool) makeRoom() {
	clear(p.engine.settled)
	p.collect()
	p.trim()
}

// spare is makeRoom for some launches that are yet to be queued. Their buffers may already count as idle, and must stay.
func (p *pool) spare(launches []Launch) {
	needed := map[Memory]bool{}
	for _, l := range launches {
		for _, memory := range l.Buffers {
			needed[memory] = true
		}
	}
	p.collect()
	p.trimExcept(needed)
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
func (p *pool) trim() { p.trimExcept(nil) }

func (p *pool) trimExcept(needed map[Memory]bool) {
	e := p.engine
	if p.idleBytes == 0 {
		return
	}
	e.wait()
	for c, memories := range p.idle {
		p.idle[c] = slices.DeleteFunc(memories, func(memory Memory) bool {
			if !needed[memory] {
				e.driver.Free(memory)
				e.stats.Bytes -= c.bytes
				p.idleBytes -= c.bytes
			}
			return !needed[memory]
		})
	}
}
