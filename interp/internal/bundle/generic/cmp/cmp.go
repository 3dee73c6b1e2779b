// Package cmp gives bodies to the generics of the standard cmp.
package cmp

import "cmp"

// Less puts NaN before every number.
func Less[T cmp.Ordered](x, y T) bool {
	if x < y {
		return true
	}
	if x >= y {
		return false
	}
	return !isNaN(y)
}

// Compare puts NaN before every number, and level with another NaN.
func Compare[T cmp.Ordered](x, y T) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	case x == y:
		return 0
	case !isNaN(y):
		return -1
	case !isNaN(x):
		return 1
	}
	return 0
}

// isNaN is the last thing asked: to a trace, it would look like an exact tie.
func isNaN[T cmp.Ordered](x T) bool {
	same := x
	return x != same
}

// Or returns the first value that is not zero.
func Or[T comparable](vals ...T) T {
	var zero T
	for i := range vals {
		if vals[i] != zero {
			return vals[i]
		}
	}
	return zero
}
