// Package unique gives bodies to the generics of the standard unique.
// Unlike that one, it never frees a value.
package unique

import "sync"

// A Handle equals another if their values are equal.
type Handle[T comparable] struct{ value *T }

// Value returns the value that h was made from.
func (h Handle[T]) Value() T { return *h.value }

// A key keeps Make[any](1) apart from Make[int](1).
type key[T comparable] struct{ value T }

var (
	lock    sync.Mutex
	handles map[any]any
)

// Make returns the handle of value.
func Make[T comparable](value T) Handle[T] {
	lock.Lock()
	defer lock.Unlock()
	if handles == nil {
		handles = map[any]any{}
	}
	h, found := handles[key[T]{value}].(Handle[T])
	if !found {
		h = Handle[T]{&value}
		handles[key[T]{value}] = h
	}
	return h
}
