package kernel

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// idleDelay is longer than the gap between the cells of a run, which reuse each other's memory.
	idleDelay = 2 * time.Second
	// smallFootprint is not worth a collection.
	smallFootprint = 32 << 20
)

// releaseMemory gives the system what cells no longer use. Left to itself, a
// process that does not allocate takes minutes to, and a class leaves many open.
func releaseMemory() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	if samples[0].Value.Uint64()-samples[1].Value.Uint64() > smallFootprint {
		debug.FreeOSMemory()
	}
}
