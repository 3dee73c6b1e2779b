package native

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func allocate(bytes int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(bytes), windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), bytes), nil
}

func addressOf(memory []byte) uintptr { return uintptr(unsafe.Pointer(&memory[0])) }

var flushInstructions = windows.NewLazySystemDLL("kernel32.dll").NewProc("FlushInstructionCache")

func seal(memory []byte) error {
	var before uint32
	err := windows.VirtualProtect(addressOf(memory), uintptr(len(memory)), windows.PAGE_EXECUTE_READ, &before)
	if err != nil {
		return err
	}
	done, _, err := flushInstructions.Call(uintptr(windows.CurrentProcess()), addressOf(memory), uintptr(len(memory)))
	if done == 0 {
		return err
	}
	return nil
}

func free(memory []byte) { _ = windows.VirtualFree(addressOf(memory), 0, windows.MEM_RELEASE) }
