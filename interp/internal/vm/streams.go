package vm

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// Standard output and error are two pipes. To keep their order, one is drained
// whenever a cell turns to the other.

func streamOf(pkgPath, name string) func([]reflect.Value) *os.File {
	switch {
	case strings.HasPrefix(name, "fmt.Print"):
		return func([]reflect.Value) *os.File { return os.Stdout }
	case pkgPath == "log" || pkgPath == "log/slog":
		return func([]reflect.Value) *os.File { return os.Stderr }
	case hasPrefix(name, "fmt.Fprint", "io.WriteString", "(*os.File).Write"):
		return func(args []reflect.Value) *os.File {
			if len(args) == 0 {
				return nil
			}
			file, _ := args[0].Interface().(*os.File)
			return file
		}
	}
	return nil
}

func (m *Machine) writesTo(file *os.File) {
	if (file == os.Stdout || file == os.Stderr) && m.lastStream.Swap(file) != file {
		m.env.Flush()
	}
}

// Print is the builtin print or println, which write to standard error.
func Print(args []Var, newline bool) Op {
	return func(fr *Frame) {
		fr.effect("prints")
		words := make([]string, len(args))
		for i, arg := range args {
			switch v := fr.value(arg, arg.Shape); v.Kind() {
			case reflect.Float64:
				words[i] = fmt.Sprint(trace.Number(v.Float()))
			case reflect.Complex128:
				words[i] = fmt.Sprint(trace.ComplexNumber(v.Complex()))
			case reflect.Slice:
				words[i] = fmt.Sprintf("[%d/%d]%#x", v.Len(), v.Cap(), v.Pointer())
			case reflect.Struct, reflect.UnsafePointer:
				if words[i] = fmt.Sprintf("%#x", *ref[uintptr](fr, arg)); arg.size > unsafe.Sizeof(uintptr(0)) {
					words[i] = fmt.Sprintf("(%s,%#x)", words[i], uintptr(ref[iface](fr, arg).data))
				}
			default:
				words[i] = fmt.Sprint(v)
			}
		}
		if fr.thread.machine.writesTo(os.Stderr); newline {
			fmt.Fprintln(os.Stderr, strings.Join(words, " "))
		} else {
			fmt.Fprint(os.Stderr, strings.Join(words, ""))
		}
	}
}
