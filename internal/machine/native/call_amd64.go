package native

import "unsafe"

const canCall = true

//go:noescape
func call(routine *byte, arguments unsafe.Pointer, count int) uint64
