package vm

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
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
		for i, arg := range args {
			if arg.Type() != signature.In(i) {
				args[i] = reflect.New(signature.In(i)).Elem()
				args[i].Set(arg)
			}
		}
		if t.observer != nil {
			t.observer.own(args)
		}
		outer := t.inside.Swap(library)
		if k := closureOf(funcWord(f)); k != nil {
			t.noteCallee(k)
			t.noteCalledBack(k)
			results = k.call(t, args)
		} else {
			results = m.compiledValue(f).call(t, f, t.top.site(), args)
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

// callUnary is a shortcut for a function that Grad or its kin have returned, where
// nothing watches the border. It reports whether it has made the call.
func (t *Thread) callUnary(fr *Frame, f unsafe.Pointer, c *Call) bool {
	unary := erased.UnaryOf(rtype.MadeFrom(f))
	if unary == nil || t.observer != nil || trace.Live() {
		return false
	}
	x := c.Args[0]
	if x.mayHoldTracer(fr.at(x), 1) {
		eachTracer(x.Shape, fr.at(x), settle)
	}
	var room [2]reflect.Value
	outer := t.inside.Swap(library)
	results := unary.Call(fr.value(x, unary.Argument()), room[:0])
	t.inside.Store(outer)
	for i, result := range results {
		fr.set(c.Results[i], result)
	}
	return true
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
	if t := m.thread(); t != nil && (t.rehearses || t.hypothetical()) {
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
