package vm

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A Machine is the host of nabla's libraries.
var _ host.Host = (*Machine)(nil)

// library stands for nabla's own code as the caller of a cell's function.
var library = &Compiled{name: "nabla", trust: aware}

// RunsCells implements host.Host.
func (*Machine) RunsCells() bool { return true }

// Call implements host.Host.
func (m *Machine) Call(f reflect.Value, args []reflect.Value) (results []reflect.Value) {
	if f.IsNil() {
		panicNil()
	}
	signature := f.Type()
	m.onThread(func(t *Thread) {
		typed := make([]reflect.Value, len(args))
		for i, arg := range args {
			typed[i] = reflect.New(signature.In(i)).Elem()
			typed[i].Set(arg)
		}
		if t.observer != nil {
			t.observer.own(typed)
		}
		outer := t.inside.Swap(library)
		if k := closureOf(funcWord(f)); k != nil {
			t.noteCallee(k)
			results = k.call(t, typed)
		} else {
			results = m.compiledValue(f).call(t, f, t.top.site(), typed)
		}
		t.inside.Store(outer)
		if t.observer != nil { // the library reads all of them
			regions(results, t.observer.read, t.observer.readMap)
		}
	})
	for i, result := range results {
		results[i] = viewAs(signature.Out(i), result)
	}
	return results
}

// Poll implements host.Host.
func (m *Machine) Poll() {
	if t := m.thread(); t != nil {
		t.poll()
	}
}

// Site implements host.Host.
func (m *Machine) Site() host.Site {
	if t := m.thread(); t != nil {
		return t.top.site()
	}
	return 0
}

// Describe implements host.Host.
func (m *Machine) Describe(at host.Site) string { return m.env.Describe(at) }

// Warn implements host.Host.
func (m *Machine) Warn(at host.Site, message string) {
	if t := m.thread(); t != nil && t.rehearses {
		return
	}
	m.mu.RLock()
	r := m.active
	if r == nil {
		r = m.idle
	}
	m.mu.RUnlock()
	// Warnings that start alike are of one kind, and differ at most in their details.
	type kind struct {
		at    host.Site
		start string
	}
	if _, again := r.warned.LoadOrStore(kind{at, message[:min(len(message), 24)]}, true); !again {
		m.env.Warn(at, message)
	}
}
