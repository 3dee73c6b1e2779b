package rtype

import (
	"reflect"
	"unsafe"
)

// A func value points at its code address, which the variables that it
// captures follow. For one from reflect.MakeFunc, those include the function
// that it was made from, at an offset that is found here by looking.
var madeFuncCode, madeFuncOffset = findMadeFunc()

// findMadeFunc returns zeros if the layout is not as expected, which Probe reports.
func findMadeFunc() (code, offset uintptr) {
	// The code address, three words on the arguments, the type and the function are known to be there.
	const knownWords = 6
	inner := func([]reflect.Value) []reflect.Value { return nil }
	made := reflect.MakeFunc(reflect.TypeFor[func()](), inner).Interface().(func())
	words := *(**[knownWords]uintptr)(unsafe.Pointer(&made))
	for i := range uintptr(knownWords) {
		if words[i] == *(*uintptr)(unsafe.Pointer(&inner)) {
			return words[0], i * wordSize
		}
	}
	return 0, 0
}

// MadeFrom returns the func value that reflect.MakeFunc made f from, or nil.
func MadeFrom(f unsafe.Pointer) unsafe.Pointer {
	if *(*uintptr)(f) != madeFuncCode {
		return nil
	}
	return *(*unsafe.Pointer)(unsafe.Add(f, madeFuncOffset))
}

// MadeLayout returns the code address that MadeFrom looks for, and the offset that it reads.
func MadeLayout() (code, offset uintptr) { return madeFuncCode, madeFuncOffset }
