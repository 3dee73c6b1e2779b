package vm

import (
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// An Environment is the session, as running code needs it.
type Environment interface {
	Describe(host.Site) string
	Source(host.Site) host.Source
	Warn(host.Site, string)
	// Report shows a failure of a goroutine that came while no cell ran.
	Report(*Failure)
	// Stdin stands in for os.Stdin.
	Stdin() io.Reader
	// Flush waits until all that was written to os.Stdout and os.Stderr is shown.
	Flush()
}

// A Machine runs the code of one session.
type Machine struct {
	// These are set before any code runs.
	Understudies UnderstudyFinder
	NewDriver    func(f *trace.Forking, direct bool) Driver

	env      Environment
	epoch    atomic.Uint64 // counts changes of definitions
	types    sync.Map      // reflect.Type to *Type
	compiled sync.Map      // a method or a code address to its *Compiled
	tabs     sync.Map      // an interface and a dynamic type to a *tabAnswer
	stack    int           // bytes that a goroutine's calls may take

	mu      sync.RWMutex
	threads map[int64]*Thread // by goroutine
	runs    map[runLabel]*Run
	active  *Run
	idle    *Run

	copies copies

	threadCount atomic.Int32
	lastStream  atomic.Pointer[os.File]
	working     atomic.Pointer[any]
	// methodChanges counts the cells that have changed which methods a type has.
	methodChanges atomic.Uint64
	// redescribed is set once any type has had a second descriptor.
	redescribed atomic.Bool
	debugger    atomic.Pointer[Debugger]
}

// maxStack keeps Go's own stack, which may not pass 1 GB, well below that.
const maxStack = 512 << 20

// NewMachine returns a machine with no code.
func NewMachine(env Environment) *Machine {
	m := &Machine{env: env, threads: map[int64]*Thread{}, runs: map[runLabel]*Run{}, idle: newRun()}
	m.stack = int(min(maxStack, memory.Limit()/2))
	m.epoch.Store(1)
	return m
}

// Redefined makes every function check its definitions before its next call.
func (m *Machine) Redefined() { m.epoch.Add(1) }

// A Thread is a goroutine that runs cell code.
type Thread struct {
	machine *Machine
	// run is the owner, until the thread moves to its cleanup.
	run   *Run
	owner *Run
	// exiting is set once the thread is being stopped.
	exiting bool
	// rehearses is set for the goroutine of a rehearsal.
	rehearses bool
	aliases   *aliasWatch
	top       *Frame
	stack     int // bytes left
	// inside is the compiled function that the top frame is calling.
	inside atomic.Pointer[Compiled]
	// thrown is the panic that is passing through compiled code.
	thrown         *Panic
	observer       *observer
	driver         Driver // set within Fork
	inUnderstudies int    // how many calls of understudies are in progress

	// Native is for machine code to keep its state in.
	Native any

	calledBack [8]*closure
	callee     **Function // where Parameters wants the next function that Call reaches
}

func (m *Machine) newThread(r *Run) *Thread {
	m.threadCount.Add(1)
	r.threads.Add(1)
	return &Thread{machine: m, run: r, owner: r, stack: m.stack}
}

// thread returns the calling goroutine's Thread, or nil.
func (m *Machine) thread() *Thread {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.threads[goid.Get()]
}

// adopt makes a Thread for a goroutine that compiled code started.
func (m *Machine) adopt() *Thread {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, r := range []*Run{m.runs[ownLabel()], m.active} {
		if r != nil {
			return m.newThread(r)
		}
	}
	return m.newThread(m.idle)
}

// root runs f as all that a goroutine does in cell code. A panic out of f
// fails the cell, and root reports whether there was none.
func (t *Thread) root(f func()) (ok bool) {
	m, id := t.machine, goid.Get()
	m.mu.Lock()
	m.threads[id] = t
	m.mu.Unlock()
	returned := false
	defer func() {
		if !returned && t == t.run.main {
			// Otherwise a test whose assertions never ran would pass.
			t.run.failure.CompareAndSwap(nil, &Failure{Kind: Mistaken, Message: "runtime.Goexit ended the cell before its last statement"})
		}
		m.mu.Lock()
		delete(m.threads, id)
		m.mu.Unlock()
		m.threadCount.Add(-1)
		t.owner.threads.Add(-1)
		if t.run != t.owner {
			t.owner.cleaning.Add(-1)
		}
		// A Run outlives its cell, and must not keep the cell's values.
		t.top, t.thrown = nil, nil
		clear(t.calledBack[:])
	}()
	p := t.try(f)
	returned = true
	if p == nil {
		return true
	}
	t.tellDebugger(p, true)
	if failure := t.failure(p); t == t.run.main {
		// Goroutines that the cell started live on, as after any other cell.
		t.run.failure.CompareAndSwap(nil, failure)
	} else {
		t.fail(failure)
	}
	return false
}

// fail ends the running cell, as Go would end the program.
func (m *Machine) fail(f *Failure) {
	m.mu.RLock()
	active := m.active
	if active != nil {
		active.Stop(f)
	}
	m.mu.RUnlock()
	if active == nil {
		m.env.Report(f)
	}
}

// fail is Machine.fail, but the debugger's own work fails alone.
func (t *Thread) fail(f *Failure) {
	if t.owner.aside {
		t.owner.Stop(f)
	} else {
		t.machine.fail(f)
	}
}

// abort fails the running cell and ends the goroutine, past any recover.
func (t *Thread) abort(kind, message, advice string) {
	if t.rehearses {
		t.endRehearsal()
	}
	if t.hypothetical() {
		t.driver.GiveUp()
	}
	t.fail(&Failure{Kind: kind, Message: message, Advice: advice, Stack: t.top.traceback()})
	t.exit()
}

func (t *Thread) poll() {
	if t.run.stopped.Load() {
		t.stop()
	}
}

// stop ends a goroutine of a stopped run, and notes where the cell had got to.
func (t *Thread) stop() {
	if f := t.run.Failure(); t == t.run.main && f.Stack == nil {
		located := *f
		located.Stack = t.top.traceback()
		t.run.failure.Store(&located)
	}
	if t.run.cleansUp() {
		t.run.cleaning.Add(1)
		t.run = t.run.cleanup
	}
	t.exit()
}

func (t *Thread) exit() {
	t.inside.Store(nil)
	t.exiting = true
	runtime.Goexit()
}
