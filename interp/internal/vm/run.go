package vm

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"
)

const (
	// stopWait is how long a stopped goroutine has to notice, before it is left behind.
	stopWait = 150 * time.Millisecond
	// CleanupLimit is how long the deferred calls of an interrupted run may take.
	CleanupLimit = 2 * time.Second
)

// A Run is one execution of a cell, with the goroutines that it starts.
type Run struct {
	stopped  atomic.Bool
	stopping chan struct{}
	finished chan struct{}
	failure  atomic.Pointer[Failure]
	main     *Thread
	threads  atomic.Int32
	// aside marks a run of the debugger's own.
	aside bool
	// cleanup is the run in which stopped goroutines make their deferred calls.
	// It has none itself, so stopping it is final.
	cleanup *Run
	// cleaning counts the goroutines that have moved there.
	cleaning atomic.Int32
	// outside is the compiled function that was last called during a trace.
	outside   atomic.Pointer[Compiled]
	formatted formatted
	warned    sync.Map // of sites
}

func newRun() *Run {
	return &Run{
		stopping: make(chan struct{}),
		finished: make(chan struct{}),
		cleanup:  &Run{stopping: make(chan struct{})},
	}
}

// Start runs a cell's statements in a new goroutine.
func (m *Machine) Start(f *Function) *Run {
	r := newRun()
	r.main = m.newThread(r)
	m.mu.Lock()
	m.active = r
	m.mu.Unlock()
	go func() {
		defer close(r.finished)
		m.label(r)
		r.main.root(func() {
			fr := r.main.enter(f)
			fr.execute()
		})
	}()
	return r
}

//go:linkname profilerLabel runtime/pprof.runtime_getProfLabel
func profilerLabel() unsafe.Pointer

// A runLabel is a profiler label, which a goroutine passes on to all that it starts.
type runLabel = weak.Pointer[byte]

func ownLabel() runLabel { return weak.Make((*byte)(profilerLabel())) }

// label marks the calling goroutine as r's. The machine knows r for as long as any goroutine has the mark.
func (m *Machine) label(r *Run) {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("nabla", "cell")))
	label := ownLabel()
	m.mu.Lock()
	m.runs[label] = r
	m.mu.Unlock()
	runtime.AddCleanup(label.Value(), m.forget, label)
}

func (m *Machine) forget(label runLabel) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.runs, label)
}

// Finish notes that no cell is running any longer.
func (m *Machine) Finish() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.active = nil
}

// StopAll stops the goroutines of every run so far, and waits for their deferred calls.
func (m *Machine) StopAll() {
	m.mu.Lock()
	runs := map[*Run]bool{m.idle: true}
	for _, r := range m.runs {
		runs[r] = true
	}
	for _, t := range m.threads {
		runs[t.owner] = true
	}
	m.idle = newRun()
	m.mu.Unlock()

	var settled sync.WaitGroup
	for r := range runs {
		wasStopped := r.stopped.Load()
		r.Stop(Interruption())
		if !wasStopped && r.threads.Load() > 0 {
			settled.Go(func() { r.Settle(nil) })
		}
	}
	settled.Wait()
}

// Stop ends the run's goroutines at their next step. The first failure stands.
func (r *Run) Stop(why *Failure) {
	r.failure.CompareAndSwap(nil, why)
	if !r.stopped.CompareAndSwap(false, true) {
		return
	}
	close(r.stopping)
	if r.cleanup != nil {
		time.AfterFunc(CleanupLimit, func() { r.cleanup.Stop(why) })
	}
}

// cleansUp reports whether a stopped run makes its deferred calls. It does if
// nabla stopped it, and not if it ended as a Go program would, which makes none.
func (r *Run) cleansUp() bool {
	kind := r.Failure().Kind
	return r.cleanup != nil && (kind == Interrupted || kind == OutOfMemory)
}

// Settle waits for the goroutines of a stopped run to end, but for those in compiled code.
// Their deferred calls are cut short at the limit or by cut, and it reports whether any were.
func (r *Run) Settle(cut <-chan struct{}) (wereCut bool) {
	r.awaitThreads()
	poll := time.NewTicker(time.Millisecond)
	defer poll.Stop()
	for r.cleaning.Load() > 0 {
		select {
		case <-poll.C:
		case <-cut:
			r.cleanup.Stop(r.Failure())
		}
		if r.cleanup.stopped.Load() {
			r.awaitThreads()
			return true
		}
	}
	return false
}

func (r *Run) awaitThreads() {
	deadline := time.Now().Add(stopWait)
	for r.threads.Load() > 0 && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

// Stopping is closed when the run is stopped.
func (r *Run) Stopping() <-chan struct{} { return r.stopping }

// Finished is closed when the cell's own goroutine has ended.
func (r *Run) Finished() <-chan struct{} { return r.finished }

// Failure returns why the run failed, or nil.
func (r *Run) Failure() *Failure { return r.failure.Load() }

// Stuck names the compiled function that the cell's goroutine is in, or is "".
func (r *Run) Stuck() string {
	if c := r.main.inside.Load(); c != nil {
		return c.name
	}
	return ""
}
