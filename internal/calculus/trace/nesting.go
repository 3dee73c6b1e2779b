package trace

import (
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/nabla-go/nabla/internal/base/fault"
)

var live atomic.Int32

// Live reports whether any trace is in progress.
func Live() bool { return live.Load() > 0 }

// making counts the traces in progress whose programs are for other numbers too.
var making atomic.Int32

// MakesProgram reports whether there is such a trace, on any goroutine.
func MakesProgram() bool { return making.Load() > 0 }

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

// The limits of nesting. Each level multiplies the operations of the one inside it, and repeats
// them on all around it. So a deep nest that has grown large would never be finished.
const (
	maxDepth = 1000
	// In a nest of more than deepNest traces, the operations of one, times its depth, may be maxDeepWork.
	deepNest    = 12
	maxDeepWork = 2_000_000
)

// enter counts a new trace of the calling goroutine, and returns its depth.
func enter() (depth int) {
	depth = deepen(1)
	if depth > maxDepth {
		deepen(-1)
		panic(fault.New("more than %d derivatives are being taken inside each other", maxDepth).
			Advise("Look for a function that takes its own derivative without end. Taylor gives derivatives of high order."))
	}
	return depth
}

// limitNest follows the traced call.
func (t *Trace) limitNest() {
	nest := t.nest.Load()
	if nest > deepNest && t.tape.Len()*t.depth > maxDeepWork {
		t.Refuse(fault.New("%d derivatives are being taken inside each other, and the inner %d already take %d operations",
			nest, int(nest)-t.depth+1, t.tape.Len()).
			Advise("Each level multiplies the work. Taylor gives a derivative of high order along one direction at little cost."))
	}
	if t.depth > 1 {
		t.eachEnclosing(func(outer *Trace) { outer.nest.Store(max(outer.nest.Load(), nest)) })
	}
}

// Inside reports whether the calling goroutine has a trace in progress.
func Inside() bool { return Live() && deepen(0) > 0 }
