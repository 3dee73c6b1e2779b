package flat

import "sync"

// recent keeps the steps of short functions. Constants and callees are not in
// the text, so a cell that is edited and run again mostly finds its steps here.
var recent cache

const (
	maxCached     = 64
	maxCachedText = 4 << 10
)

type cache struct {
	sync.Mutex
	entries map[string]*steps
}

func (c *cache) find(key string) *steps {
	c.Lock()
	defer c.Unlock()
	return c.entries[key]
}

func (c *cache) add(key string, s *steps) {
	if len(key) > maxCachedText {
		return
	}
	c.Lock()
	defer c.Unlock()
	if c.entries == nil || len(c.entries) == maxCached {
		c.entries = map[string]*steps{}
	}
	c.entries[key] = s
}
