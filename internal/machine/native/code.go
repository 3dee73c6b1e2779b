package native

import (
	"runtime"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/x86"
)

// The registers through which a routine meets its caller. It may change any but RSP, RBP and R14.
const (
	Arguments = x86.RDI
	Count     = x86.RDX
	Scratch   = x86.RSI // ScratchBytes of memory, aligned to 64
	Result    = x86.R10 // starts at 0
)

// ScratchBytes is how much memory a routine has to itself.
const ScratchBytes = 16<<10 - 64

// Code is a routine in executable memory, which is freed once it is unreachable.
type Code struct{ memory []byte }

// Load copies a routine to fresh pages, and then makes them executable and read-only.
func Load(routine []byte) (*Code, error) {
	memory, err := allocate(len(routine))
	if err != nil {
		return nil, err
	}
	copy(memory, routine)
	if err := seal(memory); err != nil {
		free(memory)
		return nil, err
	}
	c := &Code{memory}
	runtime.AddCleanup(c, free, memory)
	return c, nil
}

// Call runs the routine. Go cannot stop a goroutine inside it, for a garbage
// collection or anything else, so it must return within about a millisecond.
func (c *Code) Call(arguments unsafe.Pointer, count int) uint64 { return c.CallAt(0, arguments, count) }

// CallAt is Call of a routine that starts so many bytes in.
func (c *Code) CallAt(entry int, arguments unsafe.Pointer, count int) uint64 {
	result := call(&c.memory[entry], arguments, count)
	runtime.KeepAlive(c)
	return result
}
