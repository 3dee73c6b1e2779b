package engine

import (
	"errors"

	"github.com/nabla-go/nabla/internal/base/fault"
)

// ErrFull is a driver's error when it has done nothing, for want of device memory.
var ErrFull = errors.New("out of memory")

// A Loss is a driver's error when its device is gone for good.
type Loss struct {
	Cause string
	// Advice says how to get a device again.
	Advice string
}

func (l *Loss) Error() string { return l.Cause }

func (e *Engine) lossFault(loss *Loss) *fault.Error {
	return fault.New("%s is lost, with its tensors: %s", e.target.Name, loss.Cause).
		Advise("All that is on the CPU is as it was. %s", loss.Advice)
}

// Probe waits for the device, and returns its loss if it is lost.
func (e *Engine) Probe() *Loss {
	_ = e.exclusively(e.wait) // any other error shows again at the next use
	return e.loss.Load()
}

// exclusively gives f the device, and returns the fault that it panics with.
func (e *Engine) exclusively(f func()) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if loss := e.loss.Load(); loss != nil {
		return e.lossFault(loss)
	}
	// What an interrupt or a failure leaves unlaunched has no reader.
	defer func() { e.pending = nil }()
	if failure := fault.Catch(func() { e.must(e.driver.Enter(f)) }); failure != nil {
		return failure
	}
	return nil
}

func (e *Engine) must(err error) {
	if loss, is := errors.AsType[*Loss](err); is {
		e.loss.Store(loss)
		panic(e.lossFault(loss))
	}
	if errors.Is(err, ErrFull) {
		panic(e.pool.shortage("its driver needs more"))
	}
	if err != nil {
		panic(fault.New("%s: %v", e.Name(), err))
	}
}

// insist makes a call for which the driver may need memory of its own, and
// if there is none, gives back all that is not in use and calls again.
func (e *Engine) insist(call func() error) {
	err := call()
	if errors.Is(err, ErrFull) {
		e.pool.makeRoom()
		err = call()
	}
	e.must(err)
}
