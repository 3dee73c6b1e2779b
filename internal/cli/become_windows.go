package cli

import (
	"os"
	"os/exec"
	"os/signal"
)

// become runs command in this console, and leaves Ctrl-C to it.
func become(command *exec.Cmd) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}
