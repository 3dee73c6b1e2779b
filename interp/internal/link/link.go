// Package link makes checked cells runnable, and keeps running code in step
// with the notebook's definitions.
//
// A function is compiled when it is first called, and again when it is called
// after something that it uses has been redefined.
package link

import (
	"fmt"
	"maps"
	"reflect"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/describe"
	"github.com/nabla-go/nabla/interp/internal/fork"
	"github.com/nabla-go/nabla/interp/internal/jit"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A Linker links the cells of one session.
type Linker struct {
	// lock guards the namespace, the bundle and the linker. Running code takes it to compile.
	lock    sync.Locker
	ns      *check.Namespace
	machine *vm.Machine
	engine  *jit.Engine
	types   *describe.Registry

	functions map[string]*vm.Function // by name, type and type arguments
	variables map[string]*variable    // by name
	bundled   map[string]*variable    // of the bundled generics

	// withStops is set while the debugger is attached, and relinks counts the calls of Relink.
	withStops bool
	relinks   int
}

// New returns a linker. Its caller holds lock while it calls any method.
func New(lock sync.Locker, ns *check.Namespace, machine *vm.Machine) *Linker {
	l := &Linker{
		lock: lock, ns: ns, machine: machine, engine: jit.New(machine),
		functions: map[string]*vm.Function{}, variables: map[string]*variable{}, bundled: map[string]*variable{},
	}
	l.types = describe.NewRegistry(ns, machine, func() describe.MethodLinker { return l.newProgram().method })
	machine.Understudies = l
	machine.NewDriver = fork.New
	return l
}

// WatchLoops opens a report on the hot loops that do not run as machine code.
func (l *Linker) WatchLoops() *jit.Report { return l.engine.Watch() }

// Reset forgets every definition.
func (l *Linker) Reset() {
	l.ns.Reset()
	clear(l.functions)
	clear(l.variables)
	l.machine.Redefined()
}

// Close frees what outlives garbage collection. No cell code may run afterwards.
func (l *Linker) Close() { l.types.Close() }

// Cell returns a cell's statements as a function. The functions that they call
// under made-up names, such as check.ShowName, come from intrinsics.
// It panics with an error if they cannot run.
func (l *Linker) Cell(cell *check.Cell, intrinsics map[string]any) *vm.Function {
	l.machine.Redefined()
	l.dropReplacedVariables(cell.Names)
	if l.types.Redescribe(cell.Remethoded) {
		l.machine.Redescribed(l.values())
	}
	p := l.load(cell.Unit, origin{function: cell.Main})
	p.pending = map[*check.Definition]*variable{}
	for _, step := range cell.Steps {
		for _, d := range step.Variables {
			p.pending[d] = nil
		}
	}
	pending := p.pending
	p.intrinsics = maps.Clone(intrinsics)
	p.intrinsics[check.DefineName] = func(step int) { l.define(cell.Steps[step], pending) }
	main := &vm.Function{}
	main.SetBody(p.lower(p.root, true))
	for d := range pending {
		p.pendingVariable(d)
	}
	p.pending, p.intrinsics = nil, nil
	return main
}

// deferred returns a function that compile makes when it is first called.
func (l *Linker) deferred(compile func() *vm.Body) *vm.Function {
	f := &vm.Function{}
	f.SetBody(&vm.Body{Renew: l.locked(compile)})
	return f
}

func (l *Linker) locked(compile func() *vm.Body) func() (*vm.Body, error) {
	return func() (body *vm.Body, err error) {
		l.lock.Lock()
		defer l.lock.Unlock()
		defer vm.Catch(&err)
		return compile(), nil
	}
}

// mistake returns errors in code that once checked as what a call of it fails with.
func (l *Linker) mistake(name string, errors source.Errors) error {
	at, _ := l.ns.Sources.Locate(errors[0].Pos)
	return vm.NewMistake(fmt.Sprintf("%s no longer compiles, since something that it uses was redefined: %v: %s", name, at, errors[0].Message),
		fmt.Sprintf("Change %s to match, and run it again.", at.Cell))
}

// signature returns the descriptor of fn's type as a func value.
func (l *Linker) signature(fn *ssa.Function) reflect.Type {
	return l.types.Type(fn.Signature).Reflect()
}
