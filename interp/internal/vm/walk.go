package vm

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// walk calls visit on the addressable value v and, wherever visit returns true,
// on what a value holds or refers to. Values are visited in place, except for
// a map's, which are copies.
func walk(v reflect.Value, visit func(reflect.Value) bool) {
	(&walker{visit: visit}).walk(v, false)
}

type walker struct {
	references
	visit func(reflect.Value) bool
}

// references is the bookkeeping of a walk: where it has been, and where it has yet to go.
type references struct {
	seen  map[reference]bool
	depth int
	later []func()
}

// maxWalkDepth keeps a long linked list off Go's stack.
const maxWalkDepth = 1000

// descend runs a step of the walk: now, or if the walk is deep, before its outermost step ends.
func (r *references) descend(step func()) {
	if r.depth >= maxWalkDepth {
		r.later = append(r.later, step)
		return
	}
	r.depth++
	step()
	for r.depth == 1 && len(r.later) > 0 {
		next := r.later[len(r.later)-1]
		r.later = r.later[:len(r.later)-1]
		next()
	}
	r.depth--
}

// A reference identifies a pointer, slice or map.
type reference struct {
	address unsafe.Pointer
	length  int
	typ     reflect.Type
}

func referenceTo(v reflect.Value) reference {
	r := reference{address: v.UnsafePointer(), typ: v.Type()}
	if v.Kind() == reflect.Slice {
		r.length = v.Len()
	}
	return r
}

func (r *references) firstTime(to reference) bool {
	if to.address == nil || r.seen[to] {
		return false
	}
	if r.seen == nil {
		r.seen = map[reference]bool{}
	}
	r.seen[to] = true
	return true
}

// walk is told whether v lies in compiled code's private fields. Maps there are
// left alone, since another goroutine may be writing them, and that is fatal.
func (w *walker) walk(v reflect.Value, foreign bool) {
	if w.visit(v) {
		w.descend(func() { w.walkParts(v, foreign) })
	}
}

func (w *walker) walkParts(v reflect.Value, foreign bool) {
	switch v.Kind() {
	case reflect.Struct:
		for _, f := range factsOf(v.Type()).fields {
			w.walk(rtype.At(f.typ, unsafe.Add(addressOf(v), f.offset)), f.foreign)
		}
	case reflect.Array, reflect.Slice:
		if v.Kind() == reflect.Array || w.firstTime(referenceTo(v)) {
			for i := range v.Len() {
				w.walk(v.Index(i), foreign)
			}
		}
	case reflect.Pointer:
		if w.firstTime(referenceTo(v)) {
			w.walk(rtype.At(v.Type().Elem(), v.UnsafePointer()), foreign)
		}
	case reflect.Interface:
		box := (*iface)(addressOf(v))
		if dynamic := box.dynamicType(v.NumMethod() == 0); dynamic != nil {
			w.walk(rtype.At(dynamic, box.payload(dynamic)), foreign)
		}
	case reflect.Map:
		if !foreign && w.firstTime(referenceTo(v)) {
			for _, part := range partsOf(v) {
				w.walk(part, false)
			}
		}
	case reflect.Func:
		w.walkClosure(*(*unsafe.Pointer)(addressOf(v)))
	}
}

func (w *walker) walkClosure(f unsafe.Pointer) {
	if !w.firstTime(reference{address: f}) {
		return
	}
	if k := closureOf(f); k != nil {
		w.walkBindings(k)
	}
}

func (w *walker) walkBindings(k *closure) {
	if k.capture == nil {
		return
	}
	for i, t := range k.capture.Types {
		w.walk(rtype.At(t.Reflect(), unsafe.Add(k.bindings, k.capture.To[i].Offset)), false)
	}
}

// addressable returns v, or a copy of it that has an address.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	result := reflect.New(v.Type()).Elem()
	result.Set(v)
	return result
}

// isLibraryType reports whether t is nabla's own, such as Tensor, which looks
// after what it holds.
func isLibraryType(t reflect.Type) bool { return strings.HasPrefix(t.PkgPath(), modulePrefix) }

// reaches returns a test of whether a value of some type can hold or refer to one
// that is wanted. An interface can hold anything, unless it is among the exceptions.
func reaches(wanted func(reflect.Type) bool, except ...reflect.Type) func(reflect.Type) bool {
	var known sync.Map
	var search func(t reflect.Type, seen map[reflect.Type]bool) bool
	search = func(t reflect.Type, seen map[reflect.Type]bool) bool {
		if wanted(t) {
			return true
		}
		if seen[t] || isLibraryType(t) || slices.Contains(except, t) {
			return false
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Interface:
			return true
		case reflect.Pointer, reflect.Slice, reflect.Array:
			return search(t.Elem(), seen)
		case reflect.Map:
			return search(t.Key(), seen) || search(t.Elem(), seen)
		case reflect.Struct:
			for _, f := range factsOf(t).fields {
				if search(f.typ, seen) {
					return true
				}
			}
		}
		return false
	}
	return func(t reflect.Type) bool {
		answer, ok := known.Load(t)
		if !ok {
			answer = search(t, map[reflect.Type]bool{})
			known.Store(t, answer)
		}
		return answer.(bool)
	}
}

var (
	reachesFloat = reaches(func(t reflect.Type) bool { return isTraceable(t.Kind()) })
	// A closure may have captured an interface.
	reachesInterface = reaches(func(t reflect.Type) bool { return t.Kind() == reflect.Func })
)
