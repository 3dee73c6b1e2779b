//go:build unix

package native

import "golang.org/x/sys/unix"

func allocate(bytes int) ([]byte, error) {
	return unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// seal needs no flush of the instruction cache, as the pages are fresh: on arm64 the system
// brings that cache up to date when a page first becomes executable.
func seal(memory []byte) error { return unix.Mprotect(memory, unix.PROT_READ|unix.PROT_EXEC) }

func free(memory []byte) { _ = unix.Munmap(memory) }
