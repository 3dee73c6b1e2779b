package vm

import (
	"fmt"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/nabla-go/nabla/internal/base/memory"
)

const (
	// watchedPerMillisecond makes the watch closer as the limit is smaller, so that
	// a loop that fills memory at full speed overshoots by a small part of it.
	watchedPerMillisecond = 32 << 20
	leastWatchPeriod      = 5 * time.Millisecond
	mostWatchPeriod       = 100 * time.Millisecond
	// watchSlack lets cells run, and free memory, when the heap is already over the limit.
	watchSlack = 64 << 20
)

// WatchMemory stops the code that fills the heap with small allocations, which
// are not checked one by one. It returns when done is closed.
func (m *Machine) WatchMemory(done <-chan struct{}) {
	period := time.Duration(memory.Limit()/watchedPerMillisecond) * time.Millisecond
	ticker := time.NewTicker(min(max(period, leastWatchPeriod), mostWatchPeriod))
	defer ticker.Stop()
	allowed := memory.Limit()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		if used := memory.InUse(); used <= memory.Limit() {
			allowed = memory.Limit()
		} else if used > allowed {
			// Collecting again before the heap has grown would leave the cell no time to run.
			runtime.GC()
			if used = memory.InUse(); used > allowed {
				m.outOfMemory()
				allowed = used + watchSlack
			}
		}
	}
}

func (m *Machine) outOfMemory() {
	m.fail(&Failure{
		Kind:    OutOfMemory,
		Message: fmt.Sprintf("out of memory: the cells' values have grown past the limit of %s", humanize.Bytes(memory.Limit())),
		Advice:  "Check that the loop ends, and set large variables that you no longer need to nil.",
	})
	m.mu.RLock()
	idle := m.active == nil
	m.mu.RUnlock()
	if idle {
		go m.StopAll() // the watch goes on while their deferred calls run
	}
}
