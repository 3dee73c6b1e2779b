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

func seal(memory []byte) error {
	var before uint32
	return windows.VirtualProtect(addressOf(memory), uintptr(len(memory)), windows.PAGE_EXECUTE_READ, &before)
}

func free(memory []byte) { _ = windows.VirtualFree(addressOf(memory), 0, windows.MEM_RELEASE) }
