package webgpu

import (
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
)

// A report is what wgpu last said through a callback. Each runs within the call that causes it.
type report struct {
	status  uint32
	object  handle
	message string
}

// A listener hears the callbacks of one device.
type listener struct {
	mu                 sync.Mutex
	reply, fault, loss report
}

// listeners has them by the number that goes to wgpu as user data.
var listeners sync.Map

func tell(id uintptr, record func(*listener)) uintptr {
	if found, ok := listeners.Load(id); ok {
		l := found.(*listener)
		l.mu.Lock()
		defer l.mu.Unlock()
		record(l)
	}
	return 0
}

// afterMessage reads a stringView that was passed by value, and the argument that follows it.
// Windows on amd64 passes its address, and every other system its two words.
func afterMessage(first, second, third uintptr) (message string, id uintptr) {
	if runtime.GOOS == "windows" && runtime.GOARCH == "amd64" {
		return at[stringView](first).text(), second
	}
	return stringView{first, second}.text(), third
}

// callbacks can never be freed, so all devices share them.
var callbacks = sync.OnceValue(func() (c struct{ opened, mapped, failed, lost uintptr }) {
	c.opened = purego.NewCallback(func(status uintptr, device handle, a, b, c uintptr) uintptr {
		message, id := afterMessage(a, b, c)
		return tell(id, func(l *listener) { l.reply = report{uint32(status), device, message} })
	})
	c.mapped = purego.NewCallback(func(status, a, b, c uintptr) uintptr {
		message, id := afterMessage(a, b, c)
		return tell(id, func(l *listener) { l.reply = report{status: uint32(status), message: message} })
	})
	c.failed = purego.NewCallback(func(_, kind, a, b, c uintptr) uintptr {
		message, id := afterMessage(a, b, c)
		return tell(id, func(l *listener) {
			if l.fault.status == 0 { // later errors only follow from the first
				l.fault = report{status: uint32(kind), message: message}
			}
		})
	})
	c.lost = purego.NewCallback(func(_, _, a, b, c uintptr) uintptr {
		message, id := afterMessage(a, b, c)
		return tell(id, func(l *listener) { l.loss = report{status: 1, message: message} })
	})
	return c
})

// take returns a report and forgets it.
func (l *listener) take(r *report) (taken report) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if taken = *r; r != &l.loss {
		*r = report{}
	}
	return taken
}
