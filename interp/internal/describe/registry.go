package describe

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A MethodLinker returns the function behind a member of a method set. All
// that one is given belong to one unit.
type MethodLinker func(*types.Selection) *vm.Function

// A Registry holds the types of a session.
type Registry struct {
	ns      *check.Namespace
	machine *vm.Machine
	linker  func() MethodLinker

	layouts map[reflect.Type]*vm.Layout
	structs map[string]reflect.Type // shapes, by key
	entries map[string]*entry       // by key
	codes   map[string]rtype.Code   // by type, method and signature
}

type entry struct {
	typ       *vm.Type
	source    types.Type
	reflected reflect.Type // nil until described, and while out of date
	methods   map[string]*vm.Function
	owner     *check.Definition // of a cell's type or its instance
	users     map[*entry]bool   // whose descriptors refer to this one's
}

// NewRegistry returns an empty registry.
func NewRegistry(ns *check.Namespace, machine *vm.Machine, linker func() MethodLinker) *Registry {
	return &Registry{
		ns: ns, machine: machine, linker: linker,
		layouts: map[reflect.Type]*vm.Layout{}, structs: map[string]reflect.Type{},
		entries: map[string]*entry{}, codes: map[string]rtype.Code{},
	}
}

// Type returns t with its descriptor. It panics with an error if t cannot have one.
func (r *Registry) Type(t types.Type) *vm.Type {
	t = types.Default(t)
	if e := r.entries[r.ns.Key(t)]; e != nil && e.reflected != nil {
		return e.typ
	}
	b := r.newBuilder()
	defer b.discardIfUnfinished()
	e := b.describe(b.unit.Copy(t))
	b.finish()
	return e.typ
}

// Redescribe gives new descriptors to the types whose method sets have
// changed, and to all that are made from them. It reports whether there were any.
func (r *Registry) Redescribe(changed []*check.Definition) bool {
	owners := map[*check.Definition]bool{}
	for _, d := range changed {
		owners[d] = true
	}
	return len(changed) > 0 && r.redescribe(func(e *entry) bool { return owners[e.owner] })
}

// RedescribeImported is Redescribe for the types of packages that were loaded again.
func (r *Registry) RedescribeImported() bool {
	return r.redescribe(func(e *entry) bool {
		named, ok := e.source.(*types.Named)
		if !ok || !check.IsImported(named.Obj()) {
			return false
		}
		was := r.methodsKey(named)
		e.source = r.ns.NewUnit().Copy(named)
		return r.methodsKey(e.source) != was
	})
}

func (r *Registry) methodsKey(t types.Type) string {
	var key strings.Builder
	for _, receiver := range []types.Type{t, types.NewPointer(t)} {
		for _, m := range methodSet(receiver) {
			fmt.Fprintln(&key, m.Obj().Id(), m.Index()[:len(m.Index())-1], r.ns.Key(m.Type()))
		}
		key.WriteString(";")
	}
	return key.String()
}

func (r *Registry) redescribe(hasChanged func(*entry) bool) bool {
	var stale []*entry
	var expire func(e *entry)
	expire = func(e *entry) {
		if e.reflected != nil {
			e.reflected, stale = nil, append(stale, e)
			for user := range e.users {
				expire(user)
			}
		}
	}
	for _, e := range r.entries {
		if hasChanged(e) {
			expire(e)
		}
	}
	if len(stale) == 0 {
		return false
	}
	b := r.newBuilder()
	defer b.discardIfUnfinished()
	for _, e := range stale {
		b.describe(b.unit.Copy(e.source))
	}
	b.finish()
	return true
}

// Close frees the addresses of the types' methods.
func (r *Registry) Close() {
	for _, code := range r.codes {
		code.Release()
	}
	clear(r.codes)
}
