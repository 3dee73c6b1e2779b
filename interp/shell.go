package interp

import (
	"errors"
	"os"
	"os/exec"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

// shell runs a %%sh cell. It reads no input, and an interrupt ends all that it started.
func (e *execution) shell(script string) error {
	// The script goes in a file, since one argument may be only so long.
	file, err := os.CreateTemp("", "nabla-*.sh")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(script)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}

	command := exec.CommandContext(e.ctx, "sh", file.Name())
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	cancelWithChildren(command)
	switch err := command.Run(); {
	case e.ctx.Err() != nil:
		return vm.Interruption()
	case errors.Is(err, exec.ErrNotFound):
		return vm.NewMistake("%%sh needs a program called sh on the PATH", "Install one, or use os/exec.")
	case err != nil:
		return vm.NewMistake("the shell failed: "+err.Error(), "")
	}
	return nil
}
