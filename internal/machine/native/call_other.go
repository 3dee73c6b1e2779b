//go:build !amd64 && !arm64

package native

import "unsafe"

func call(*byte, unsafe.Pointer, int) uint64 {
	panic("native: this processor has only the portable path")
}
