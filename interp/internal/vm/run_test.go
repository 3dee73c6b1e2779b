package vm

import (
	"runtime"
	"testing"
	"time"
)

func TestARunIsForgottenOnceNoGoroutineHasItsLabel(t *testing.T) {
	m := NewMachine(nil)
	release := make(chan struct{})
	defer close(release)
	for i := range 20 {
		labelled := make(chan struct{})
		go func() {
			m.label(newRun())
			if i == 0 {
				go func() { <-release }()
			}
			close(labelled)
		}()
		<-labelled
	}
	known := func() int {
		m.mu.RLock()
		defer m.mu.RUnlock()
		return len(m.runs)
	}
	for deadline := time.Now().Add(time.Minute); known() > 1 && time.Now().Before(deadline); {
		runtime.GC()
	}
	if known() != 1 {
		t.Errorf("the machine knows %d runs, want the one with a goroutine", known())
	}
}
