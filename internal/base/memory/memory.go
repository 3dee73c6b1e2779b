// Package memory refuses allocations that would get the process killed.
// Go cannot recover from running out of memory, so large requests ask first.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"

	"github.com/dustin/go-humanize"
)

const (
	// smallRequest is the size below which asking would cost more than allocating.
	smallRequest = 1 << 20
	// usualStack is what a goroutine that does little holds, outside the heap.
	usualStack = 4 << 10
)

// InUse returns the bytes in the heap now, with garbage not yet collected, and an allowance for each goroutine.
func InUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64() + usualStack*uint64(runtime.NumGoroutine())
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
	return "Work on less at a time, or start nabla with a larger " + setting + ". The limit is " + InForce().Reason + "."
}
