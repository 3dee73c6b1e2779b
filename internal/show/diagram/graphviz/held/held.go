// Package held keeps goccy/go-graphviz from starting until a graph is drawn.
//
// That library compiles its WebAssembly in init, which would cost every start
// of the kernel time and memory (see docs/performance.md), and it panics there
// if another user owns its cache. It has no switch for this. So this package
// marks the library's init tasks as done before the runtime reaches them.
//
// It must import nothing but unsafe: Go initialises the ready package whose
// path sorts first, so this one runs before os, for which the library waits.
package held

import "unsafe"

// A task is the runtime's initTask. The addresses of its functions follow it.
type task struct{ state, count uint32 }

const done = 2

//go:linkname wasm github.com/goccy/go-graphviz/internal/wasm..inittask
var wasm task

//go:linkname cgraph github.com/goccy/go-graphviz/cgraph..inittask
var cgraph task

//go:linkname gvc github.com/goccy/go-graphviz/gvc..inittask
var gvc task

// waiting lists the tasks that have yet to run, in order.
var waiting []*task

func init() {
	for _, t := range []*task{&wasm, &cgraph, &gvc} {
		if t.state != done {
			t.state, waiting = done, append(waiting, t)
		}
	}
}

// Holding reports whether the library has yet to start.
func Holding() bool { return len(waiting) > 0 }

// Release starts the library. If that panics, it can be called again.
//
//go:nocheckptr
func Release() {
	for ; len(waiting) > 0; waiting = waiting[1:] {
		t := waiting[0]
		for i := range uintptr(t.count) {
			address := unsafe.Add(unsafe.Pointer(t), unsafe.Sizeof(*t)+i*unsafe.Sizeof(i))
			(*(*func())(unsafe.Pointer(&address)))()
		}
	}
}
