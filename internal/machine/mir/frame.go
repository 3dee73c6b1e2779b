package mir

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/nabla-go/nabla/internal/machine/native"
)

// The Go runtime cannot walk a stack that has foreign code on it. So a routine
// has no frame of its own, and never calls anything. It works in the frame of a
// stub, an assembly function that has told the runtime which of its words are
// pointers. To make a call, the routine returns to the stub with a closure. The
// stub calls that, and then the routine again, at the address that it left.
//
// From the stack pointer up, as a routine sees it:
//
//	the return address, or the stub's saved link register
//	room for the arguments of a call
//	where to resume
//	memory from Func.Local, and then slots for words
//	slots for pointers, which end the stub's frame
//	two words of the stub's, and then its arguments: the context and the routine

const (
	wordBytes       = 8
	argumentsOffset = wordBytes
	resumeOffset    = argumentsOffset + maxArguments*wordBytes
	localsOffset    = resumeOffset + wordBytes
	// stackGuardOffset is where Go's own prologues find the limit of the stack in a goroutine's descriptor.
	stackGuardOffset = 2 * wordBytes
)

// A frameClass describes one stub.
type frameClass struct{ bytes, pointers int }

// frameClasses must agree with the assembly. The last is for Shared routines.
var frameClasses = [...]frameClass{{320, 8}, {1024, 16}, {4096, 64}, {16384, 256}, {65536, 512}, {8192, 0}}

const sharedClass = len(frameClasses) - 1

func (c frameClass) pointersOffset() int { return wordBytes + c.bytes - c.pointers*wordBytes }
func (c frameClass) contextOffset() int  { return c.bytes + 3*wordBytes }

// ErrTooLarge is the error for a routine whose frame or code would be too large.
var ErrTooLarge = errors.New("it holds too many values at once")

func (f *Func) frameClass(a *allocation) (int, error) {
	for i, class := range frameClasses {
		fits := localsOffset+f.localBytes+a.words*wordBytes <= class.pointersOffset() && a.pointers <= class.pointers
		if fits && f.Shared == (i == sharedClass) {
			return i, nil
		}
	}
	return 0, ErrTooLarge
}

// A Routine is compiled code, which is freed once it is unreachable. It starts as a Go closure does.
type Routine struct {
	stub, entry uintptr // the assembly reads these
	class       int
	code        *native.Code
	referenced  []unsafe.Pointer
}

// Compile turns f into code for this machine. After that, f is of no further use.
func (f *Func) Compile() (*Routine, error) {
	text, class, err := f.encode(newEncoder(runtime.GOARCH))
	if err != nil {
		return nil, err
	}
	code, err := native.Load(text)
	if err != nil {
		return nil, err
	}
	return &Routine{stubAddresses[class], code.Address(), class, code, f.referenced}, nil
}

// Run runs the routine. The context must not lie on a stack.
func (r *Routine) Run(context unsafe.Pointer) { stubs[r.class](context, r) }

// Entry is the address that Func.Continue takes. It does not keep r alive.
func (r *Routine) Entry() uintptr { return r.entry }

// StackBytes is about how much of the goroutine's stack a run takes.
func (r *Routine) StackBytes() int { return frameClasses[r.class].contextOffset() }

// Setting is the environment variable by which a user or a test decides when cells become machine code.
const Setting = "NABLA_MACHINE_CODE"

// SwitchedOff reports whether none should be made.
func SwitchedOff() bool { return os.Getenv(Setting) == "off" }

// Forced reports whether it should be made even for what runs once.
func Forced() bool { return os.Getenv(Setting) == "always" }

// Unavailable returns why no routine can run on this machine, or nil.
var Unavailable = sync.OnceValue(func() error {
	switch {
	case stubs == nil:
		return errors.New("there is no encoder for " + runtime.GOARCH)
	case runtime.GOARCH == "amd64" && (!cpu.X86.HasAVX || !cpu.X86.HasBMI2):
		return errors.New("the processor lacks AVX or BMI2")
	}
	f := NewFunc()
	f.Return()
	if _, err := f.Compile(); err != nil {
		return errors.New("the system gives no executable memory: " + err.Error())
	}
	return nil
})
