package vm

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// This file finds out whether a function can get at some memory: through what it has captured,
// the variables that its code names, and the fields that its code selects.

// Mentions are what a function's code names outside its frame.
type Mentions struct {
	Functions []*Function
	// Values gives each variable and func value. One is invalid if its type cannot be described.
	Values []func() reflect.Value
	// Boxed are the types that it puts in interfaces, through which their methods may be called.
	Boxed  []*Type
	Fields []string
}

// quickSearch is how many values are looked at in about the time of a short rehearsal.
const quickSearch = 2000

// Reaches implements host.Host.
func (m *Machine) Reaches(from []reflect.Value, blocks []host.Copy, quickly bool) (original unsafe.Pointer) {
	t := m.thread()
	if t == nil {
		return nil
	}
	s := &reachSearch{
		thread: t, blocks: blocks, budget: -1,
		functions: map[*Function]bool{}, fields: map[string]bool{}, passed: map[string][]reflect.Value{},
	}
	if quickly {
		s.budget = quickSearch
	}
	s.walker.visit = s.visit
	for _, v := range from {
		s.walk(addressable(v), false)
	}
	return s.found
}

type reachSearch struct {
	walker
	thread    *Thread
	blocks    []host.Copy
	functions map[*Function]bool
	fields    map[string]bool
	// passed has the fields that no code had named when they were met.
	passed      map[string][]reflect.Value
	metCompiled bool
	budget      int
	found       unsafe.Pointer
}

func (s *reachSearch) visit(v reflect.Value) (descend bool) {
	if s.budget--; s.budget == 0 {
		s.found = s.blocks[0].Original
	}
	t := v.Type()
	if s.found != nil || isLibraryType(t) {
		return false
	}
	switch v.Kind() {
	case reflect.Struct:
		s.visitFields(v)
		return false
	case reflect.Func:
		s.visitFunc(*(*unsafe.Pointer)(addressOf(v)))
	case reflect.Interface:
		if dynamic := (*iface)(addressOf(v)).dynamicType(v.NumMethod() == 0); dynamic != nil {
			s.addMethods(s.thread.machine.typeOf(dynamic))
		}
	case reflect.Map:
		s.check(v.UnsafePointer(), 1)
		return rtype.HasPointers(t.Key()) || rtype.HasPointers(t.Elem())
	case reflect.Slice:
		s.check(v.UnsafePointer(), uintptr(v.Cap())*t.Elem().Size())
		return rtype.HasPointers(t.Elem())
	}
	s.check(addressOf(v), t.Size())
	return rtype.HasPointers(t)
}

func (s *reachSearch) check(p unsafe.Pointer, size uintptr) {
	for _, b := range s.blocks {
		if start := uintptr(b.Original); uintptr(p) < start+b.Size && start < uintptr(p)+size {
			s.found = b.Original
		}
	}
}

func (s *reachSearch) visitFields(v reflect.Value) {
	isCompiled := v.Type().PkgPath() != "" && !host.IsInterpreted(v.Type().PkgPath())
	for _, f := range factsOf(v.Type()).fields {
		field := rtype.At(f.typ, unsafe.Add(addressOf(v), f.offset))
		if isCompiled || s.fields[f.name] {
			s.walk(field, f.foreign)
		} else {
			s.passed[f.name] = append(s.passed[f.name], field)
		}
	}
}

func (s *reachSearch) visitFunc(f unsafe.Pointer) {
	switch k := closureOf(f); {
	case f == nil:
	case k != nil:
		s.addFunction(k.function)
	case !s.metCompiled:
		// What a function such as Must's holds cannot be seen, but it has just been called back.
		s.metCompiled = true
		for _, called := range s.thread.calledBack {
			if called != nil {
				s.addFunction(called.function)
				s.walkBindings(called)
			}
		}
	}
}

func (s *reachSearch) addMethods(t *Type) {
	if t != nil {
		for _, method := range t.current.Load().methods {
			s.addFunction(method)
		}
	}
}

// addFunction follows what a function mentions. One that has never been called mentions nothing.
func (s *reachSearch) addFunction(f *Function) {
	if f == nil || s.functions[f] {
		return
	}
	s.functions[f] = true
	mentions := &f.body.Load().Mentions
	for _, name := range mentions.Fields {
		s.fields[name] = true
		passed := s.passed[name]
		delete(s.passed, name)
		for _, field := range passed {
			s.walk(field, false)
		}
	}
	for _, callee := range mentions.Functions {
		s.addFunction(callee)
	}
	for _, t := range mentions.Boxed {
		s.addMethods(t)
	}
	for _, value := range mentions.Values {
		if v := value(); v.IsValid() {
			s.walk(addressable(v), false)
		}
	}
}

// noteCalledBack keeps the last few functions of cells that libraries have called.
func (t *Thread) noteCalledBack(k *closure) {
	if !slices.Contains(t.calledBack[:], k) {
		copy(t.calledBack[1:], t.calledBack[:])
		t.calledBack[0] = k
	}
}
