package cuda

import (
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/engine"
)

// A binding is the part of the driver's API that the back end uses. The
// ordinary build has one through purego, and the tag cu one through gorgonia.org/cu.
type binding interface {
	// version is 1000·major + 10·minor, of the CUDA that the driver supports.
	version() int
	count() (int, error)
	describe(ordinal int) (Card, error)
	// retain returns the call that makes a card's primary context the thread's.
	retain(ordinal int) (makeCurrent func() error, err error)

	allocate(bytes int) (uint64, error)
	free(address uint64) error
	write(to uint64, data []byte) error
	read(from uint64, data []byte) error
	load(image []byte, name string) (*function, error)
	synchronize() error
}

type function struct {
	// handle is the driver's, for a binding that makes graphs.
	handle uintptr
	// launch takes the address of each argument. They all have eight bytes.
	launch func(blocks int, arguments []unsafe.Pointer) error
	unload func() error
}

const outOfMemory = 2

// sticky are the errors after which, by cuda.h, the process can make no more use of CUDA.
var sticky = []int{214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721}

// classified returns the error that the engine is to see for a status that the driver describes by err.
func classified(status int, err error) error {
	switch {
	case status == outOfMemory:
		return engine.ErrFull
	case slices.Contains(sticky, status):
		return &engine.Loss{Cause: err.Error(), Advice: "CUDA cannot be used again in this process: save your work, and restart the kernel."}
	}
	return err
}
