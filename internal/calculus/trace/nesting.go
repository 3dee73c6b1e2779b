package trace

import (
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"
)

var live atomic.Int32

// Live reports whether any trace is in progress.
func Live() bool { return live.Load() > 0 }

// A depthTable counts the traces that some goroutines have in progress.
type depthTable struct {
	mu     sync.Mutex
	depths map[int64]int
}

// depthTables are many, so that goroutines seldom wait for each other.
var depthTables [64]depthTable

// deepen adds to the calling goroutine's count of traces in progress, and returns it.
func deepen(by int) (depth int) {
	id := goid.Get()
	table := &depthTables[id%int64(len(depthTables))]
	table.mu.Lock()
	defer table.mu.Unlock()
	depth = table.depths[id] + by
	switch {
	case depth == 0:
		delete(table.depths, id)
	case table.depths == nil:
		table.depths = map[int64]int{id: depth}
	default:
		table.depths[id] = depth
	}
	return depth
}

// Inside reports whether the calling goroutine has a trace in progress.
func Inside() bool { return Live() && deepen(0) > 0 }
