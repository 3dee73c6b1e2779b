package native

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"
)

// permissions returns those of the mapping at an address, or "".
func permissions(t *testing.T, address uintptr) string {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(maps)) {
		var lo, hi uintptr
		var mode string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &lo, &hi, &mode); err == nil && lo <= address && address < hi {
			return mode
		}
	}
	return ""
}

func TestCodeIsReadOnlyAndFreed(t *testing.T) {
	code, err := Load([]byte{0xc3})
	if err != nil {
		t.Fatal(err)
	}
	address := uintptr(unsafe.Pointer(&code.memory[0]))
	if mode := permissions(t, address); mode != "r-xp" {
		t.Fatalf("the code's permissions are %q", mode)
	}
	runtime.KeepAlive(code)
	for tries := 0; permissions(t, address) == "r-xp"; tries++ {
		if runtime.GC(); tries == 1000 {
			t.Fatal("unreachable code stays mapped")
		}
		time.Sleep(time.Millisecond)
	}
}
