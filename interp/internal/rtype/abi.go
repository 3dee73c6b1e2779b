package rtype

import (
	"encoding/binary"
	"go/token"
	"reflect"
	"sync"
	"unsafe"
)

// This file mirrors the runtime's type descriptors, as internal/abi lays them out.
// What differs between versions is in go126.go and its kin, and Probe checks it all.

type header struct {
	size, ptrBytes    uintptr
	hash              uint32
	flags             uint8
	align, fieldAlign uint8
	kind              uint8
	equal, gcData     unsafe.Pointer
	str, ptrToThis    int32
}

const (
	flagUncommon  = 1 << 0
	flagExtraStar = 1 << 1
	flagNamed     = 1 << 2
	flagDirect    = 1 << 5
)

type uncommon struct {
	pkgPath         int32
	count, exported uint16
	offset          uint32
	_               uint32
}

type method struct{ name, signature, viaInterface, direct int32 }

type pointerType struct {
	header
	elem *header
}

type structType struct {
	header
	pkgPath *byte
	fields  []structField
}

type structField struct {
	name   *byte
	_      *header
	offset uintptr
}

type interfaceType struct {
	header
	pkgPath *byte
	methods []interfaceMethod
}

type interfaceMethod struct{ name, signature int32 }

// descriptorSize is the size of a kind's descriptor, up to its uncommon part.
func descriptorSize(k reflect.Kind) uintptr {
	words := uintptr(0)
	switch k {
	case reflect.Pointer, reflect.Slice, reflect.Func:
		words = 1
	case reflect.Chan:
		words = 2
	case reflect.Array:
		words = 3
	case reflect.Struct, reflect.Interface:
		words = 4
	case reflect.Map:
		words = mapWords
	}
	return unsafe.Sizeof(header{}) + words*wordSize
}

const wordSize = unsafe.Sizeof(uintptr(0))

func headerOf(t reflect.Type) *header { return (*header)(Word(t)) }

// Word returns what an empty interface holds for the type t.
func Word(t reflect.Type) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&t))[1] }

// FromWord undoes Word. A nil word gives nil.
func FromWord(word unsafe.Pointer) reflect.Type {
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&[2]unsafe.Pointer{word})))
}

// An Itab holds the Words of an interface type with methods, and of a dynamic type that implements it.
type Itab struct{ Interface, Dynamic unsafe.Pointer }

// Tab reads what the first word of such an interface's value points at.
func Tab(word unsafe.Pointer) Itab { return *(*Itab)(word) }

// Direct reports whether an interface holds a t itself, rather than a pointer to one.
func Direct(t reflect.Type) bool { return headerOf(t).flags&flagDirect != 0 }

// HasPointers reports whether the collector looks inside a t.
func HasPointers(t reflect.Type) bool { return headerOf(t).ptrBytes != 0 }

// At is reflect.NewAt(t, p).Elem() without the look-up of the pointer type.
func At(t reflect.Type, p unsafe.Pointer) reflect.Value {
	const indirect, addressable = 1 << 7, 1 << 8
	h := headerOf(t)
	v := struct {
		typ   *header
		ptr   unsafe.Pointer
		flags uintptr
	}{h, p, uintptr(h.kind) | indirect | addressable}
	return *(*reflect.Value)(unsafe.Pointer(&v))
}

// offsetOf registers a pointer with the runtime, which keeps it alive and
// returns the number by which a descriptor refers to it.
//
//go:linkname offsetOf reflect.addReflectOff
func offsetOf(unsafe.Pointer) int32

var immortal struct {
	sync.Mutex
	values []any
}

// keep makes v live for good. The runtime's method caches hold types without
// telling the collector, and so do our descriptors.
func keep(v any) {
	immortal.Lock()
	defer immortal.Unlock()
	immortal.values = append(immortal.values, v)
}

// encodeName gives the runtime's form of the name of a field or method.
func encodeName(name, tag, pkgPath string, embedded bool) *byte {
	b := append(binary.AppendUvarint([]byte{0}, uint64(len(name))), name...)
	if token.IsExported(name) {
		b[0] |= 1 << 0
	}
	if tag != "" {
		b[0] |= 1 << 1
		b = append(binary.AppendUvarint(b, uint64(len(tag))), tag...)
	}
	if pkgPath != "" {
		b[0] |= 1 << 2
		b = binary.NativeEndian.AppendUint32(b, uint32(nameOffset(pkgPath, "")))
	}
	if embedded {
		b[0] |= 1 << 3
	}
	return &b[0]
}

func nameOffset(name, pkgPath string) int32 {
	return offsetOf(unsafe.Pointer(encodeName(name, "", pkgPath, false)))
}
