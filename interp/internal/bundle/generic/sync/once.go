// Package sync gives bodies to the generics of the standard sync.
package sync

import "sync"

// OnceValue returns a function that calls f once, and repeats its result or its panic.
func OnceValue[T any](f func() T) func() T {
	var result T
	run := sync.OnceFunc(func() { result = f() })
	return func() T {
		run()
		return result
	}
}

// OnceValues is OnceValue for two results.
func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) {
	var first T1
	var second T2
	run := sync.OnceFunc(func() { first, second = f() })
	return func() (T1, T2) {
		run()
		return first, second
	}
}
