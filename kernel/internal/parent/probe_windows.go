package parent

import "syscall"

// probe returns a test of whether the process has ended. On Windows, Jupyter
// passes an inherited handle in place of a process number.
func probe(handle int) func() bool {
	return func() bool {
		event, err := syscall.WaitForSingleObject(syscall.Handle(handle), 0)
		return err == nil && event == syscall.WAIT_OBJECT_0
	}
}
