// Package memory refuses allocations that would get the process killed.
// Go cannot recover from running out of memory, so large requests ask first.
package memory

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	setting = "NABLA_MEMORY_LIMIT"
	// smallRequest is the size below which asking would cost more than allocating.
	smallRequest = 1 << 20
	// assumedMemory stands in where the system does not tell its memory.
	assumedMemory = 8 << 30
)

var limit = sync.OnceValue(func() uint64 {
	bytes, err := limitFrom(os.Getenv(setting))
	if err != nil {
		fmt.Fprintln(os.Stderr, "nabla:", err)
	}
	return bytes
})

// Limit returns how many bytes the heap may hold: $NABLA_MEMORY_LIMIT, or else
// half of the least of physical memory and the cgroup's limit.
func Limit() uint64 { return limit() }

// limitFrom returns the default limit, with an error, if text is not a size.
func limitFrom(text string) (uint64, error) {
	if bytes, err := humanize.ParseBytes(text); err == nil && bytes > 0 {
		return bytes, nil
	}
	bytes := available() / 2
	if text == "" {
		return bytes, nil
	}
	return bytes, fmt.Errorf("%s=%q is not a size such as 2G or 500MB; using %s", setting, text, humanize.Bytes(bytes))
}

func available() uint64 {
	bytes, err := memlimit.FromSystem()
	if err != nil {
		bytes = assumedMemory
	}
	if group, err := memlimit.FromCgroup(); err == nil && group > 0 {
		return min(bytes, group)
	}
	return bytes
}

// InUse returns the bytes in the heap now, with garbage not yet collected.
func InUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Collect frees all garbage. That takes two cycles, since a sync.Pool holds on through one.
func Collect() {
	runtime.GC()
	runtime.GC()
}

// Reserve reports whether count elements of size bytes fit under the limit.
// Its error is a host.Mistake. It sets nothing aside, and it passes a negative
// count, which is the caller's to refuse.
func Reserve(count, size int) error {
	// A float64 product cannot overflow, and is exact for all that could fit.
	need := float64(count) * float64(size)
	if need < smallRequest {
		return nil
	}
	return reserve(need, Limit())
}

func reserve(need float64, limit uint64) error {
	fits := func() bool { return need+float64(InUse()) <= float64(limit) }
	if fits() {
		return nil
	}
	if need <= float64(limit) {
		if Collect(); fits() {
			return nil
		}
	}
	return &shortage{need: need, used: InUse(), limit: limit}
}

type shortage struct {
	need        float64
	used, limit uint64
}

func (s *shortage) Error() string {
	need := fmt.Sprintf("%.2g bytes", s.need)
	if s.need < math.MaxInt64 {
		need = humanize.Bytes(uint64(s.need))
	}
	return fmt.Sprintf("out of memory: this needs %s, and the limit is %s, with %s in use",
		need, humanize.Bytes(s.limit), humanize.Bytes(s.used))
}

func (s *shortage) Advice() string {
	return "Work on less at a time, or start nabla with a larger " + setting + "."
}
