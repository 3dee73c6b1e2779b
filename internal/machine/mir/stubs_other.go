//go:build !amd64 && !arm64

package mir

import "unsafe"

var (
	stubs         []func(unsafe.Pointer, *Routine)
	stubAddresses [len(frameClasses)]uintptr
)
