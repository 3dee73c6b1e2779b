//go:build amd64 || arm64

package mir

import "unsafe"

func stub0(context unsafe.Pointer, r *Routine)
func stub1(context unsafe.Pointer, r *Routine)
func stub2(context unsafe.Pointer, r *Routine)
func stub3(context unsafe.Pointer, r *Routine)
func stub4(context unsafe.Pointer, r *Routine)
func stub5(context unsafe.Pointer, r *Routine)

var stubs = []func(unsafe.Pointer, *Routine){stub0, stub1, stub2, stub3, stub4, stub5}

// stubAddresses is set in assembly. A func value would lead to a wrapper, which takes its arguments in registers.
var stubAddresses [len(frameClasses)]uintptr
