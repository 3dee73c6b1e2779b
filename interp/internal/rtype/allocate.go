package rtype

import "unsafe"

// These are the runtime's own ways to allocate, which it keeps for packages outside it.
// Going through reflect would take three times as long. A type is given by its Word.

// NewArray returns n zero values on the heap.
//
//go:linkname NewArray reflect.unsafe_NewArray
func NewArray(element unsafe.Pointer, n int) unsafe.Pointer

// A Slice is laid out as any slice is.
type Slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// Grow moves a slice that must reach a length beyond its capacity, as append does.
// The caller sets the extra elements, the last ones of that length.
//
//go:linkname Grow runtime.growslice
func Grow(data unsafe.Pointer, length, capacity, extra int, element unsafe.Pointer) Slice
