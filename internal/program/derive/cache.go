package derive

import (
	"container/list"
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// The bounds of the cache.
const (
	MaxEntries = 256
	MaxBytes   = 128 << 20
)

// keptBytes is about what a runner keeps for each node of a derivative.
const keptBytes = 28

// Stats describes the cache.
type Stats struct {
	Entries, Bytes, Hits, Misses int
}

// A cache keeps the derivatives that were last used. Its keys are structures,
// with no numbers in them, and a hit is confirmed by comparing all of one.
type cache struct {
	hash func(*ir.Program) uint64

	mu     sync.Mutex
	recent list.List // of *entry, the latest first
	byHash map[uint64][]*list.Element
	stats  Stats
}

type entry struct {
	request
	hash   uint64
	linear *Linear
	bytes  int
}

var derivatives = cache{hash: (*ir.Program).Hash}

// CacheStats describes the cache of derivatives.
func CacheStats() Stats {
	derivatives.mu.Lock()
	defer derivatives.mu.Unlock()
	return derivatives.stats
}

// ClearCache empties the cache of derivatives, and resets its counts.
func ClearCache() {
	derivatives.mu.Lock()
	defer derivatives.mu.Unlock()
	derivatives.recent.Init()
	derivatives.byHash, derivatives.stats = nil, Stats{}
}

func (c *cache) get(r request) *Linear {
	hash := c.hash(r.program)
	if l := c.find(hash, r); l != nil {
		return l
	}
	l := r.build()
	if bytes := r.program.Bytes() + l.Program.Bytes() + keptBytes*len(l.Program.Nodes) + 4*cap(l.Residuals); bytes <= MaxBytes {
		r.program = r.program.Structure()
		c.add(&entry{r, hash, l, bytes + l.Program.ConstantBytes()})
	}
	return l
}

func (c *cache) find(hash uint64, r request) *Linear {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, element := range c.byHash[hash] {
		e := element.Value.(*entry)
		if e.mode == r.mode && slices.Equal(e.inputs, r.inputs) && slices.Equal(e.outputs, r.outputs) &&
			e.constancy.equal(r.constancy) && e.program.SameStructure(r.program) {
			c.recent.MoveToFront(element)
			c.stats.Hits++
			return e.linear
		}
	}
	c.stats.Misses++
	return nil
}

func (c *cache) add(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byHash == nil {
		c.byHash = map[uint64][]*list.Element{}
	}
	c.byHash[e.hash] = append(c.byHash[e.hash], c.recent.PushFront(e))
	c.stats.Bytes += e.bytes
	for c.recent.Len() > MaxEntries || c.stats.Bytes > MaxBytes {
		last := c.recent.Back()
		old := c.recent.Remove(last).(*entry)
		c.stats.Bytes -= old.bytes
		c.byHash[old.hash] = slices.DeleteFunc(c.byHash[old.hash], func(e *list.Element) bool { return e == last })
		if len(c.byHash[old.hash]) == 0 {
			delete(c.byHash, old.hash)
		}
	}
	c.stats.Entries = c.recent.Len()
}
