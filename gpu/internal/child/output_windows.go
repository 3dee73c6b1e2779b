package child

import (
	"os"

	"golang.org/x/sys/windows"
)

// privateOutput returns standard output. What a library that is loaded later prints there goes to standard error.
func privateOutput() *os.File {
	_ = windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, windows.Handle(os.Stderr.Fd()))
	return os.Stdout
}
