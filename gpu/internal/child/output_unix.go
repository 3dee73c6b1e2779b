//go:build unix

package child

import (
	"os"

	"golang.org/x/sys/unix"
)

// privateOutput returns standard output, and sends what a library prints there to standard error.
func privateOutput() *os.File {
	own, err := unix.Dup(unix.Stdout)
	if err != nil || unix.Dup2(unix.Stderr, unix.Stdout) != nil {
		return os.Stdout
	}
	return os.NewFile(uintptr(own), "replies")
}
