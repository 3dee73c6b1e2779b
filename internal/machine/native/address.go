package native

import "unsafe"

// Address returns where the code starts. It does not keep c alive.
func (c *Code) Address() uintptr { return uintptr(unsafe.Pointer(&c.memory[0])) }
