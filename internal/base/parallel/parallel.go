// Package parallel spreads numbered tasks over the processor's cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nabla-go/nabla/internal/base/host"
)

// WorthWaking is the least work, in nanoseconds on one core, that another core is called to share.
const WorthWaking = 30_000

// Workers returns how many cores should share about so many nanoseconds of work.
func Workers(nanoseconds int) int {
	if nanoseconds < 2*WorthWaking {
		return 1
	}
	return min(nanoseconds/WorthWaking, runtime.GOMAXPROCS(0))
}

// A job is one call of Do.
type job struct {
	work  func(*Tasks)
	count int64
	next  atomic.Int64
	busy  atomic.Int32 // the helpers at work
	over  atomic.Bool

	mu       sync.Mutex
	failure  any
	failedAt int
}

// Tasks hands out a job's tasks to one worker.
type Tasks struct {
	// Index is that of the task in hand.
	Index  int
	job    *job
	caller bool
}

// Next takes another task, if any is left.
func (t *Tasks) Next() bool {
	if t.Index >= 0 && t.Stopped() {
		return false
	}
	next := t.job.next.Add(1) - 1
	t.Index = int(next)
	return next < t.job.count
}

// Stopped looks for an interrupt, and reports whether the task in hand may be dropped. A long task calls it now and then.
func (t *Tasks) Stopped() bool {
	if t.caller {
		host.Poll()
	}
	return t.job.over.Load()
}

// Do has up to so many workers, one of them the caller, run work, which takes
// tasks until none is left. If tasks panic, Do panics as the first of them did.
// However it ends, no worker goes on afterwards.
func Do(tasks, workers int, work func(*Tasks)) {
	j := &job{work: work, count: int64(tasks)}
	helpers := min(workers, tasks) - 1
	if helpers <= 0 {
		work(&Tasks{-1, j, true})
		return
	}
	for range helpers {
		hire(j)
	}
	defer func() {
		j.over.Store(true)
		for j.busy.Load() > 0 {
			runtime.Gosched()
		}
		if j.failure != nil {
			panic(j.failure)
		}
	}()
	j.join(true)
	for start := time.Now(); j.busy.Load() > 0; {
		if time.Since(start) > lingers {
			host.Poll()
			time.Sleep(lingers / 4)
		}
	}
}

func (j *job) join(caller bool) {
	t := &Tasks{-1, j, caller}
	defer func() {
		if failure := recover(); failure != nil {
			j.next.Store(j.count)
			j.mu.Lock()
			defer j.mu.Unlock()
			if j.failure == nil || t.Index < j.failedAt {
				j.failure, j.failedAt = failure, t.Index
			}
			if caller {
				j.over.Store(true)
			}
		}
	}()
	j.work(t)
}

// lingers is how long a worker spins before it sleeps. Waking it costs as much as a small job.
const lingers = 200 * time.Microsecond

// offers reach the helpers that linger after a job.
var (
	offers    = make(chan *job, 1024)
	lingering atomic.Int32
)

// claim takes one from the count of helpers that linger, unless it is zero.
func claim() bool {
	for n := lingering.Load(); n > 0; n = lingering.Load() {
		if lingering.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func hire(j *job) {
	if claim() {
		offers <- j
	} else {
		go help(j)
	}
}

func help(j *job) {
	for ; j != nil; j = linger() {
		if j.busy.Add(1); !j.over.Load() && j.next.Load() < j.count {
			j.join(false)
		}
		j.busy.Add(-1)
	}
}

func linger() *job {
	lingering.Add(1)
	for start := time.Now(); time.Since(start) < lingers || !claim(); runtime.Gosched() {
		select {
		case j := <-offers:
			return j
		default:
		}
	}
	return nil
}
