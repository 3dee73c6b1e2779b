package cuda

import "unsafe"

// A binding is the part of the driver's API that the back end uses. The
// ordinary build has one through purego, and the tag cu one through gorgonia.org/cu.
type binding interface {
	// version is 1000·major + 10·minor, of the CUDA that the driver supports.
	version() int
	count() (int, error)
	describe(ordinal int) (Card, error)
	// retain returns the call that makes a card's primary context the thread's.
	retain(ordinal int) (makeCurrent func() error, err error)

	// allocate fails with engine.ErrFull if there is no room.
	allocate(bytes int) (uint64, error)
	free(address uint64) error
	write(to uint64, data []byte) error
	read(from uint64, data []byte) error
	load(image []byte, name string) (function, error)
	synchronize() error
}

type function struct {
	// launch takes the address of each argument. They all have eight bytes.
	launch func(blocks, threads int, arguments []unsafe.Pointer) error
	unload func() error
}
