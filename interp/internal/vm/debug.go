package vm

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// A Debugger is told how far code has got, on that code's goroutine, and may hold it
// there. Only bodies that have DebugInfo tell it anything but their panics.
type Debugger interface {
	Reach(fr *Frame, kind StopKind, at host.Site)
	// Computed tells of results that may be NaN.
	Computed(fr *Frame, w *Watch)
	// Panicking tells of a panic at its start. If nothing recovers it, it is told again, as fatal.
	Panicking(top *Frame, message func() string, fatal bool)
}

// SetDebugger makes d the machine's debugger. nil is none.
func (m *Machine) SetDebugger(d Debugger) { m.debugger.Store(&d) }

// debugger is nil for the debugger's own work, a rehearsal, and the deferred calls of an interrupted cell.
func (t *Thread) debugger() Debugger {
	if d := t.machine.debugger.Load(); d != nil && !t.owner.aside && !t.rehearses && !t.exiting {
		return *d
	}
	return nil
}

// A StopKind is a kind of place at which a goroutine can be held.
type StopKind uint8

// The kinds of stop.
const (
	AtEntry StopKind = iota
	AtStatement
	// AfterCall is after whatever may have blocked, a receive too.
	AfterCall
	// Asked is at a call of runtime.Breakpoint.
	Asked
)

// Stop is a place at which the debugger may hold the goroutine.
func Stop(kind StopKind, at host.Site) Op {
	return func(fr *Frame) {
		if d := fr.thread.debugger(); d != nil {
			d.Reach(fr, kind, at)
		}
	}
}

// breakpoint is runtime.Breakpoint, whose trap would end the kernel.
func breakpoint(t *Thread, _ []reflect.Value) []reflect.Value {
	if d := t.debugger(); d != nil && t.top != nil {
		d.Reach(t.top, Asked, t.top.site())
	}
	return nil
}

// A TypedVar is a variable whose value can be shown.
type TypedVar struct {
	Var  Var
	Type *Type
}

// In returns the variable in a frame.
func (v TypedVar) In(fr *Frame) reflect.Value { return fr.value(v.Var, v.Type.Reflect()) }

// A Watch is an operator or a call whose results the debugger may look at.
type Watch struct {
	Site host.Site
	// Operation is the operator or the function's name, or "".
	Operation         string
	Operands, Results []TypedVar
}

// Op follows the operation.
func (w *Watch) Op(fr *Frame) {
	if d := fr.thread.debugger(); d != nil {
		d.Computed(fr, w)
	}
}

func (t *Thread) tellDebugger(p *Panic, fatal bool) {
	d := t.debugger()
	// Under an observer, nabla itself panics to give up a way of running.
	if d == nil || p.top == nil || !fatal && t.observer != nil {
		return
	}
	d.Panicking(p.top, func() string { return Sprint(p.value) }, fatal)
}

// DebugInfo describes a body that has stops.
type DebugInfo struct {
	Locals []Local
	// Owner is the position of the function, or if this is the body of a range over a function, of the one around it.
	Owner      token.Pos
	IsLoopBody bool
}

// A Local is a function's variable, by its name in the source.
type Local struct {
	TypedVar
	Name       string
	SourceType types.Type
	// Declared is nil for a variable of an enclosing function.
	Declared *types.Var
	// OnHeap means that Var is a pointer to the variable.
	OnHeap bool
}

// In returns the variable in a frame where it is in scope.
func (l *Local) In(fr *Frame) reflect.Value {
	if l.OnHeap {
		return rtype.At(l.Type.Reflect(), *ref[unsafe.Pointer](fr, l.Var))
	}
	return l.TypedVar.In(fr)
}

func (l *Local) inScopeAt(at token.Pos) bool {
	// The parameters of a generic function's instance have no scope.
	if l.Declared == nil || l.Declared.Parent() == nil || l.Declared.Kind() != types.LocalVar {
		return true
	}
	scope := l.Declared.Parent()
	_, found := scope.LookupParent(l.Name, at)
	return found == l.Declared && scope.Contains(at)
}

// Locals returns the variables that code can name where the frame is, in order of declaration.
func (fr *Frame) Locals() (visible []*Local) {
	info := fr.DebugInfo()
	if info == nil {
		return nil
	}
	at := token.Pos(fr.ownSite())
	for i := range info.Locals {
		local := &info.Locals[i]
		exists := !local.OnHeap || *ref[unsafe.Pointer](fr, local.Var) != nil
		if exists && local.inScopeAt(at) {
			visible = append(visible, local)
		}
	}
	declaredAt := func(l *Local) token.Pos {
		if l.Declared == nil {
			return token.NoPos
		}
		return l.Declared.Pos()
	}
	slices.SortStableFunc(visible, func(a, b *Local) int { return int(declaredAt(a) - declaredAt(b)) })
	innermost := map[string]*Local{}
	for _, local := range visible {
		innermost[local.Name] = local
	}
	return slices.DeleteFunc(visible, func(l *Local) bool { return innermost[l.Name] != l })
}

// DebugInfo is nil unless the frame's body has stops.
func (fr *Frame) DebugInfo() *DebugInfo {
	if fr.variant == nil {
		return nil
	}
	return fr.variant.body.Debug
}

// Written returns the calls of functions that somebody wrote, from fr outwards.
func (fr *Frame) Written() (frames []*Frame) {
	for ; fr != nil; fr = fr.caller {
		if fr.variant != nil && !fr.variant.body.Wrapper && fr.ownSite() != 0 {
			frames = append(frames, fr)
		}
	}
	return frames
}

// Where returns the name of a written frame's function, and how far it has got.
func (fr *Frame) Where() (function string, at host.Site) { return fr.variant.body.Name, fr.ownSite() }

// MayRecover reports whether fr or a caller has deferred calls.
func (fr *Frame) MayRecover() bool {
	for ; fr != nil; fr = fr.caller {
		if len(fr.defers) > 0 {
			return true
		}
	}
	return false
}

// Thread returns the goroutine that made the call.
func (fr *Frame) Thread() *Thread { return fr.thread }

// Top returns the innermost call, which another goroutine may ask only while t is blocked.
func (t *Thread) Top() *Frame { return t.top }

// Hold blocks t, which is the caller, until resume is closed. An interrupt ends it there.
func (t *Thread) Hold(resume <-chan struct{}) {
	select {
	case <-resume:
	case <-t.run.stopping:
	}
	t.poll()
}

// Threads returns the goroutines that are in cell code, by their ids.
func (m *Machine) Threads() map[int64]*Thread {
	m.mu.RLock()
	defer m.mu.RUnlock()
	threads := maps.Clone(m.threads)
	maps.DeleteFunc(threads, func(_ int64, t *Thread) bool { return t.owner.aside })
	return threads
}

// CellThread returns the goroutine of the running cell's own statements, or nil.
func (m *Machine) CellThread() *Thread {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.active == nil {
		return nil
	}
	return m.active.main
}

// Aside runs f for the debugger, in a run of its own that passes all stops, and whose
// failure leaves the cell alone. After a failure, f may still be in compiled code.
func (m *Machine) Aside(limit time.Duration, f func()) *Failure {
	r := newRun()
	r.aside = true
	r.main = m.newThread(r)
	go func() {
		defer close(r.finished)
		r.main.root(f)
	}()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-r.finished:
	case <-r.stopping:
	case <-timer.C:
		r.Stop(&Failure{Kind: Interrupted, Message: fmt.Sprintf("it was stopped after %v", limit)})
	}
	failure := r.Failure()
	if r.threads.Load() > 0 {
		r.Stop(Interruption()) // the goroutines that it started
	}
	return failure
}

// Run calls a function that takes and returns nothing. It is for use within Aside.
func (m *Machine) Run(f *Function) { m.thread().enter(f).execute() }
