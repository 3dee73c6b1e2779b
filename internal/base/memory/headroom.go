package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// headroom is how much garbage may always gather between collections. By Go's own
// rule a loop that makes large results would collect after every few of them.
const headroom = 32 << 20

// KeepHeadroom has the collector wait for some garbage even while the heap is small, unless $GOGC is set.
var KeepHeadroom = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
})

// pace runs again after each collection.
func pace(percent int) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	wanted := percentFor(sample[0].Value.Uint64(), sample[1].Value.Uint64(), Limit())
	if 8*max(wanted-percent, percent-wanted) > wanted {
		debug.SetGCPercent(wanted)
		percent = wanted
	}
	runtime.AddCleanup(new(*byte), pace, percent)
}

// percentFor lets twice as much garbage gather as the collector has to scan. Go's own rule would let a
// heap of large arrays double, though those have no pointers and cost next to nothing to collect.
func percentFor(live, scanned, limit uint64) int {
	const smallestHeap = 4 << 20 // that the collector reckons with
	const least, goesOwn = 20, 100
	live = max(live, smallestHeap)
	return int(max(100*min(headroom, limit/8)/live, min(200*scanned/live, goesOwn), least))
}
