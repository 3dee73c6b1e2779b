//go:build unix

package webgpu

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/ebitengine/purego"
)

func growStack(frames int) {
	if frames > 0 {
		growStack(frames - 1)
	}
}

// Rust gives an empty string the address 1. If that is a Go pointer while the stack moves, the process dies.
func TestTheStackMayShrinkUnderAnEmptyMessage(t *testing.T) {
	const id = ^uintptr(0)
	l := &listener{}
	listeners.Store(id, l)
	defer listeners.Delete(id)
	l.mu.Lock() // which holds the callback up
	var call sync.WaitGroup
	call.Go(func() {
		growStack(1 << 20)
		purego.SyscallN(callbacks().mapped, success, 1, 0, id)
	})
	for range 10 {
		time.Sleep(20 * time.Millisecond)
		runtime.GC()
	}
	l.mu.Unlock()
	call.Wait()
	if got := l.take(&l.reply); got != (report{status: success}) {
		t.Errorf("the report is %+v", got)
	}
}
