package vm

import (
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

type override = func(t *Thread, args []reflect.Value) []reflect.Value

// overrideOf returns what runs in place of a compiled function that would end
// the kernel, ignore an interrupt or read the kernel's own input. It is nil for the rest.
func overrideOf(pkgPath, name string, fn reflect.Value) override {
	if !fn.IsValid() {
		return nil
	}
	switch name {
	case "os.Exit", "syscall.Exit":
		return func(t *Thread, args []reflect.Value) []reflect.Value {
			t.abort(Exited, fmt.Sprintf("%s(%d) ended the cell", name, args[0].Int()), "")
			return nil
		}
	case "runtime.Breakpoint":
		return breakpoint
	case "time.Sleep":
		return sleep
	case "(*sync.WaitGroup).Wait":
		return func(t *Thread, args []reflect.Value) []reflect.Value {
			t.await(args[0].Interface().(*sync.WaitGroup).Wait, func() {})
			return nil
		}
	case "(*sync.Mutex).Lock", "(*sync.RWMutex).Lock":
		return lock
	case "(*sync.RWMutex).RLock":
		return func(t *Thread, args []reflect.Value) []reflect.Value {
			if mu := args[0].Interface().(*sync.RWMutex); !mu.TryRLock() {
				t.await(mu.RLock, mu.RUnlock)
			}
			return nil
		}
	case "(*sync.Mutex).Unlock":
		return checkedUnlock(fn)
	case "(*sync.RWMutex).Unlock", "(*sync.RWMutex).RUnlock":
		return checkedRWUnlock(fn, strings.TrimPrefix(name, "(*sync.RWMutex)."))
	case "fmt.Scan":
		return withStdin(fmt.Fscan)
	case "fmt.Scanln":
		return withStdin(fmt.Fscanln)
	case "fmt.Scanf":
		return withStdin(fmt.Fscanf)
	case "(*os.File).Read":
		return func(t *Thread, args []reflect.Value) []reflect.Value {
			if args[0].Interface() == os.Stdin {
				return reflect.ValueOf(t.machine.env.Stdin().Read).Call(args[1:])
			}
			return fn.Call(args)
		}
	}
	if _, verb, ok := strings.Cut(name, ".Fatal"); ok && pkgPath == "log" {
		return fatal(name, verb)
	}
	if keyed := keyedOverride(pkgPath, name, fn); keyed != nil {
		return keyed
	}
	if pkgPath == "flag" {
		return flagOverride(name, fn)
	}
	if demand, ok := demands[name]; ok {
		return func(t *Thread, args []reflect.Value) []reflect.Value {
			if count, size := demand(args); count > 0 && size > 0 {
				t.reserve(count, uintptr(size))
			}
			return fn.Call(args)
		}
	}
	return nil
}

// demands tell how much a compiled function is about to allocate, as a count and a size.
var demands = map[string]func(args []reflect.Value) (int, int){
	"strings.Repeat":          repeatDemand,
	"bytes.Repeat":            repeatDemand,
	"(*strings.Builder).Grow": func(args []reflect.Value) (int, int) { return int(args[1].Int()), 1 },
	"(*bytes.Buffer).Grow":    func(args []reflect.Value) (int, int) { return int(args[1].Int()), 1 },
	"rand.Perm":               func(args []reflect.Value) (int, int) { return int(args[0].Int()), 8 },
	"mat.NewDense":            matrixDemand(0, 1),
	"mat.NewSymDense":         matrixDemand(0, 0),
	"mat.NewTriDense":         matrixDemand(0, 0),
	"mat.NewVecDense":         matrixDemand(0),
}

func repeatDemand(args []reflect.Value) (int, int) { return int(args[1].Int()), args[0].Len() }

// matrixDemand is for a constructor that allocates if its last argument is nil.
func matrixDemand(dimensions ...int) func([]reflect.Value) (int, int) {
	return func(args []reflect.Value) (int, int) {
		count := 1.0
		for _, i := range dimensions {
			count *= float64(args[i].Int())
		}
		if !args[len(args)-1].IsNil() {
			count = 0
		}
		return int(min(count, math.MaxInt64/2)), 8
	}
}

func sleep(t *Thread, args []reflect.Value) []reflect.Value {
	timer := time.NewTimer(time.Duration(args[0].Int()))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-t.run.stopping:
		t.stop()
	}
	return nil
}

// await calls a function that blocks. If the run is stopped first, undo
// follows whenever that function returns.
func (t *Thread) await(block, undo func()) {
	done := make(chan struct{})
	go func() {
		block()
		select {
		case done <- struct{}{}:
		case <-t.run.stopping:
			undo()
		}
	}()
	select {
	case <-done:
	case <-t.run.stopping:
		t.stop()
	}
}

type tryLocker interface {
	sync.Locker
	TryLock() bool
}

func lock(t *Thread, args []reflect.Value) []reflect.Value {
	if mu := args[0].Interface().(tryLocker); !mu.TryLock() {
		t.await(mu.Lock, mu.Unlock)
	}
	return nil
}

// checkedUnlock panics where Go would end the process.
func checkedUnlock(unlock reflect.Value) override {
	return func(_ *Thread, args []reflect.Value) []reflect.Value {
		if mu := args[0].Interface().(tryLocker); mu.TryLock() {
			mu.Unlock()
			panic(runtimeError("sync: unlock of unlocked mutex"))
		}
		return unlock.Call(args)
	}
}

// checkedRWUnlock reads the mutex's own count, since trying a lock cannot tell a waiting writer from one that holds it.
func checkedRWUnlock(unlock reflect.Value, method string) override {
	const writerBias = 1 << 30 // what a writer takes off the count of readers
	return func(_ *Thread, args []reflect.Value) []reflect.Value {
		readers := (*atomic.Int32)(addressOf(args[0].Elem().FieldByName("readerCount"))).Load()
		if method == "Unlock" && readers >= 0 || method == "RUnlock" && (readers == 0 || readers == -writerBias) {
			panic(runtimeError("sync: " + method + " of unlocked RWMutex"))
		}
		return unlock.Call(args)
	}
}

// fatal is log.Fatal and its kin, whose names end in verb.
func fatal(name, verb string) override {
	return func(t *Thread, args []reflect.Value) []reflect.Value {
		logger := log.Default()
		if strings.HasPrefix(name, "(") {
			logger, args = args[0].Interface().(*log.Logger), args[1:]
		}
		format := map[string]any{"": fmt.Sprint, "f": fmt.Sprintf, "ln": fmt.Sprintln}[verb]
		text := reflect.ValueOf(format).CallSlice(args)[0].String()
		logger.Print(text)
		t.abort(Exited, name+" ended the cell with exit status 1: "+strings.TrimSpace(text), "")
		return nil
	}
}

func withStdin(scan any) override {
	return func(t *Thread, args []reflect.Value) []reflect.Value {
		return reflect.ValueOf(scan).CallSlice(append([]reflect.Value{reflect.ValueOf(t.machine.env.Stdin())}, args...))
	}
}

// redirectStdin makes os.Stdin, when it is used as an io.Reader, ask the notebook.
func (m *Machine) redirectStdin(box Var, fr *Frame, to, dynamic reflect.Type) {
	if dynamic == fileType && to == readerType && ref[iface](fr, box).data == unsafe.Pointer(os.Stdin) {
		*ref[io.Reader](fr, box) = m.env.Stdin()
	}
}

var fileType, readerType = reflect.TypeFor[*os.File](), reflect.TypeFor[io.Reader]()
