package debugger

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/google/go-dap"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A pause is a time in which no cell code runs.
type pause struct {
	// focus is the goroutine that clients are told has stopped.
	focus *vm.Thread
	// note says why, if the line does not.
	note    string
	resumed chan struct{}
	held    sync.Map // the top frame of each thread that waits for resumed

	// These are set when clients are told. The focus comes first.
	goroutines []*goroutine
	frames     []*vm.Frame // that have been given an id, which is the index plus 1
}

var errRunning = errors.New("the code is not paused")

func (d *Debugger) paused() (*pause, error) {
	if p := d.pause.Load(); p != nil && p.goroutines != nil {
		return p, nil
	}
	return nil, errRunning
}

// waitOutPauses holds the calling goroutine for as long as the debugger has paused.
func (d *Debugger) waitOutPauses(top *vm.Frame) {
	for p := d.pause.Load(); p != nil; p = d.pause.Load() {
		p.held.Store(top.Thread(), top)
		top.Thread().Hold(p.resumed)
	}
}

// pauseAt starts a pause on the calling goroutine, and returns after it.
func (d *Debugger) pauseAt(top *vm.Frame, reason, note string) {
	p := &pause{focus: top.Thread(), note: note, resumed: make(chan struct{})}
	p.held.Store(p.focus, top)
	for !d.pause.CompareAndSwap(nil, p) {
		d.waitOutPauses(top)
	}
	func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.announce(p, reason)
	}()
	top.Thread().Hold(p.resumed)
}

// announce tells clients of a pause, once the other goroutines have come to rest.
func (d *Debugger) announce(p *pause, reason string) {
	if d.pause.Load() != p {
		return
	}
	goroutines := d.settle(p)
	if !d.attached || len(goroutines) == 0 {
		d.resume(nil)
		return
	}
	p.goroutines = goroutines
	d.step.Store(nil)
	d.emit(dap.StoppedEvent{Event: d.event("stopped"), Body: dap.StoppedEventBody{
		Reason:            reason,
		Description:       p.note,
		Text:              p.note,
		ThreadId:          goroutines[0].id,
		AllThreadsStopped: true,
	}})
}

// pauseNow needs no goroutine to reach a stop, so it also shows a deadlock.
func (d *Debugger) pauseNow(nothing) (any, error) {
	if !d.attached {
		return nil, errDetached
	}
	threads := d.machine.Threads()
	if len(threads) == 0 {
		return nil, errors.New("nothing is running")
	}
	focus := d.machine.CellThread()
	if !d.isAlive(focus) {
		focus = threads[slices.Min(slices.Collect(maps.Keys(threads)))]
	}
	p := &pause{focus: focus, resumed: make(chan struct{})}
	if d.pause.CompareAndSwap(nil, p) {
		d.announce(p, "pause")
	}
	return nothing{}, nil
}

// resume ends the pause, if there is one. next is the step to take, or nil.
func (d *Debugger) resume(next *step) {
	d.step.Store(next)
	clear(d.parts)
	p := d.pause.Swap(nil)
	if p == nil {
		return
	}
	if p.goroutines != nil {
		body := dap.ContinuedEventBody{ThreadId: p.goroutines[0].id, AllThreadsContinued: true}
		d.emit(dap.ContinuedEvent{Event: d.event("continued"), Body: body})
	}
	close(p.resumed)
}

func (d *Debugger) goOn(nothing) (any, error) {
	if _, err := d.paused(); err != nil {
		return nil, err
	}
	d.resume(nil)
	return dap.ContinueResponseBody{AllThreadsContinued: true}, nil
}
