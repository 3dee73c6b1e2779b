// Package atomic gives a body to the generic of the standard sync/atomic.
package atomic

import "sync"

// A Pointer is a *T that goroutines may share.
type Pointer[T any] struct {
	lock    sync.Mutex
	pointer *T
}

// Load returns the pointer.
func (x *Pointer[T]) Load() *T {
	x.lock.Lock()
	defer x.lock.Unlock()
	return x.pointer
}

// Store sets the pointer.
func (x *Pointer[T]) Store(val *T) { x.Swap(val) }

// Swap sets the pointer and returns what it was.
func (x *Pointer[T]) Swap(new *T) (old *T) {
	x.lock.Lock()
	defer x.lock.Unlock()
	old, x.pointer = x.pointer, new
	return old
}

// CompareAndSwap sets the pointer if it is old.
func (x *Pointer[T]) CompareAndSwap(old, new *T) (swapped bool) {
	x.lock.Lock()
	defer x.lock.Unlock()
	if swapped = x.pointer == old; swapped {
		x.pointer = new
	}
	return swapped
}
