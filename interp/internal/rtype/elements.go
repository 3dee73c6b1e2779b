package rtype

import (
	"reflect"
	"unsafe"
)

// ElementAt returns where the map m holds the element of an addressable key, or
// nil if it has none. The address is good until the map is next written. Changing
// the element there is no write of the map, so it does not trouble a reader.
func ElementAt(m, key reflect.Value) unsafe.Pointer {
	return mapAccess(Word(m.Type()), m.UnsafePointer(), key.Addr().UnsafePointer())
}

//go:linkname mapAccess reflect.mapaccess
func mapAccess(mapType, m, key unsafe.Pointer) unsafe.Pointer
