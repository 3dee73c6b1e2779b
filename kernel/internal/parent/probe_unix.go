//go:build unix

package parent

import (
	"errors"
	"os"
	"syscall"
)

// probe returns a test of whether the process has ended.
func probe(pid int) func() bool {
	if os.Getppid() == pid {
		// Unlike a signal, this is not fooled by a zombie or a reused number.
		return func() bool { return os.Getppid() != pid }
	}
	missing := func() bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
	if missing() && os.Getppid() != 1 {
		// Something else started us, in a container that cannot see Jupyter.
		return func() bool { return false }
	}
	return missing
}
