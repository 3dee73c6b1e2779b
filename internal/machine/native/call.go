//go:build amd64 || arm64

package native

import "unsafe"

//go:noescape
func call(routine *byte, arguments unsafe.Pointer, count int) uint64
