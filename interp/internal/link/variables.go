package link

import (
	"fmt"
	"go/types"
	"reflect"
	"sync"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A variable is the memory of a global.
type variable struct {
	typ    types.Type
	key    string // of typ
	memory reflect.Value
	// escaped is set if there may be pointers into it.
	escaped bool
}

func (v *variable) address() unsafe.Pointer { return v.memory.Addr().UnsafePointer() }

func (l *Linker) newVariable(t types.Type) *variable {
	layout := l.types.Layout(t)
	if err := memory.Reserve(1, int(layout.Size())); err != nil {
		panic(err)
	}
	return &variable{typ: t, key: l.ns.Key(t), memory: reflect.New(layout.Shape).Elem()}
}

// pendingVariable returns the memory of a variable that the cell will define.
// It takes over the old one's, so that no function needs compiling again,
// unless a pointer could tell the difference.
func (p *program) pendingVariable(d *check.Definition) *variable {
	if p.pending[d] == nil {
		if old := p.variables[d.Name]; old != nil && !old.escaped && old.key == p.ns.ObjectKey(d) {
			p.pending[d] = old
		} else {
			p.pending[d] = p.newVariable(d.Object.Type())
		}
	}
	return p.pending[d]
}

func (l *Linker) define(step check.Step, pending map[*check.Definition]*variable) {
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, d := range step.Variables {
		l.ns.Define(d)
		if l.variables[d.Name] = pending[d]; step.Zeroed {
			pending[d].memory.SetZero()
		}
	}
	l.machine.Redefined()
}

// dropReplacedVariables frees the variables whose names now mean something else.
func (l *Linker) dropReplacedVariables(names []string) {
	for _, name := range names {
		if _, ok := l.ns.Lookup(name).Object.(*types.Var); !ok {
			delete(l.variables, name)
		}
	}
}

// Global implements lower.Linker.
func (p *program) Global(g *ssa.Global, escapes bool) unsafe.Pointer {
	obj := g.Object()
	switch {
	case check.IsOurs(obj):
		v := p.ownVariable(p.unit.Origin(obj))
		v.escaped = v.escaped || escapes
		return v.address()
	case isUnderstudy(obj):
		return p.understudyVariable(g)
	case check.IsImported(obj):
		return p.importedVariable(obj.(*types.Var)).address()
	case check.HasSource(obj):
		key := obj.Pkg().Path() + "." + obj.Name()
		if p.bundled[key] == nil {
			p.bundled[key] = p.newVariable(obj.Type())
		}
		return p.bundled[key].address()
	}
	v, _ := bundle.Value(obj.Pkg().Path(), obj.Name())
	return v.Addr().UnsafePointer()
}

// ValueAt implements lower.Linker.
func (l *Linker) ValueAt(t types.Type, address unsafe.Pointer) func() reflect.Value {
	return sync.OnceValue(func() (value reflect.Value) {
		l.lock.Lock()
		defer l.lock.Unlock()
		defer vm.Catch(new(error))
		return rtype.At(l.types.Type(t).Reflect(), address)
	})
}

func (p *program) ownVariable(d *check.Definition) *variable {
	if _, ok := p.pending[d]; ok {
		return p.pendingVariable(d)
	}
	v := p.variables[d.Name]
	if v == nil || v.key != p.ns.ObjectKey(d) {
		panic(vm.NewMistake(fmt.Sprintf("this code uses the variable %s, which has been redefined as something else", d.Name), "Run its cell again."))
	}
	return v
}

// values returns every variable.
func (l *Linker) values() (values []reflect.Value) {
	for name := range l.variables {
		values = append(values, l.value(name))
	}
	for _, v := range l.bundled {
		values = append(values, rtype.At(l.types.Type(v.typ).Reflect(), v.address()))
	}
	return append(values, l.importedValues()...)
}

// Variable returns the memory of the cells' variable that has a name.
func (l *Linker) Variable(name string) (_ reflect.Value, found bool) {
	if l.variables[name] == nil {
		return reflect.Value{}, false
	}
	return l.value(name), true
}

func (l *Linker) value(name string) reflect.Value {
	return rtype.At(l.types.Type(l.ns.Lookup(name).Object.Type()).Reflect(), l.variables[name].address())
}
