// Package rand gives a body to the generic of the standard math/rand/v2.
package rand

import "math/rand/v2"

type intType interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// N returns a random number in [0, n).
func N[Int intType](n Int) Int {
	if n < 1 {
		panic("invalid argument to N")
	}
	return Int(rand.Uint64N(uint64(n)))
}
