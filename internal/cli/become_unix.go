//go:build unix

package cli

import (
	"fmt"
	"os/exec"
	"syscall"
)

// become replaces this process with command, which so gets its signals and gives its exit status.
func become(command *exec.Cmd) error {
	return fmt.Errorf("cannot start %s: %w", command.Path, syscall.Exec(command.Path, command.Args, command.Environ()))
}
