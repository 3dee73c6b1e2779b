package parallel_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/parallel"
)

func TestEachTaskRunsOnce(t *testing.T) {
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for tasks := range 200 {
				runs := make([]int, tasks)
				parallel.Do(tasks, 1+caller, func(t *parallel.Tasks) {
					for t.Next() {
						runs[t.Index]++
					}
				})
				for task, n := range runs {
					if n != 1 {
						t.Errorf("task %d of %d ran %d times", task, tasks, n)
					}
				}
			}
		})
	}
	callers.Wait()
}

func TestFirstFailureWins(t *testing.T) {
	defer func() {
		if failure := recover(); failure != 5 {
			t.Errorf("the panic is %v, want 5", failure)
		}
	}()
	parallel.Do(100, 4, func(t *parallel.Tasks) {
		for t.Next() {
			if t.Index == 5 {
				time.Sleep(10 * time.Millisecond)
			}
			if t.Index >= 5 {
				panic(t.Index)
			}
		}
	})
}

type leaver struct{ host.None }

func (leaver) Poll() { runtime.Goexit() }

func TestNoWorkerOutlastsAnInterrupt(t *testing.T) {
	defer host.Use(leaver{})()
	var working atomic.Int32
	var caller sync.WaitGroup
	caller.Go(func() {
		parallel.Do(1000, 4, func(t *parallel.Tasks) {
			working.Add(1)
			defer working.Add(-1)
			for t.Next() {
				for time.Sleep(time.Millisecond); !t.Stopped(); {
					runtime.Gosched()
				}
			}
		})
		t.Error("Do returned")
	})
	if caller.Wait(); working.Load() != 0 {
		t.Errorf("%d workers go on", working.Load())
	}
}
