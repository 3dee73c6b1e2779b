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
const headroom = 40 << 20

// KeepHeadroom has the collector wait for some garbage even while the heap is small, unless $GOGC is set.
var KeepHeadroom = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
})

// pace runs again after each collection.
func pace(percent int) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	if wanted := percentFor(sample[0].Value.Uint64(), Limit()); 8*max(wanted-percent, percent-wanted) > wanted {
		debug.SetGCPercent(wanted)
		percent = wanted
	}
	runtime.AddCleanup(new(*byte), pace, percent)
}

func percentFor(live, limit uint64) int {
	const smallestHeap = 4 << 20 // that the collector reckons with
	return int(max(100*min(headroom, limit/8)/max(live, smallestHeap), 100))
}
