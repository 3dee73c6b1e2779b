//go:build !amd64

package native

import "unsafe"

const canCall = false

func call(*byte, unsafe.Pointer, int) uint64 {
	panic("native: this processor has only the portable path")
}
