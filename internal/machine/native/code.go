package native

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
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

// Assemble loads what an assembler has collected.
func Assemble(a isa.Assembler) (*Code, error) {
	routine, err := a.Finish()
	if err != nil {
		return nil, err
	}
	return Load(routine)
}

// A Routine is code that is written when it is first needed, for each path and width of lane.
type Routine [NumPaths][2]struct {
	once sync.Once
	code *Code
}

// For returns the code, or nil if there is none to be had. Every call gives a write that does the same.
func (r *Routine) For(path Path, single bool, write func(isa.Assembler)) *Code {
	if path == Portable {
		return nil
	}
	kept := &r[path][0]
	if single {
		kept = &r[path][1]
	}
	kept.once.Do(func() {
		a := path.Assembler(path.Format(single))
		a.Enter()
		write(a)
		a.Return()
		kept.code, _ = Assemble(a)
	})
	return kept.code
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
