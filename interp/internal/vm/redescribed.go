package vm

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// A type that gains a method gets a new descriptor, and compiled code takes the
// two for different types. So the interface values that variables reach are given
// the new one, and a key is looked for under each, since a goroutine may hold the table.

// Redescribed brings the interface values that the variables reach up to date,
// after some types have got new descriptors.
func (m *Machine) Redescribed(variables []reflect.Value) {
	m.redescribed.Store(true)
	m.methodChanges.Add(1)
	w := m.renewer()
	for _, v := range variables {
		w.walk(v, false)
	}
}

var syncMapType = reflect.TypeFor[sync.Map]()

// renewer returns a walker that gives interface values their types' present descriptors.
func (m *Machine) renewer() *walker {
	w := &walker{}
	w.visit = func(v reflect.Value) bool {
		switch {
		case v.Kind() == reflect.Interface:
			m.renewBox(v)
		case v.Kind() == reflect.Map:
			if reachesInterface(v.Type()) && m.typeOf(v.Type()) != nil && w.firstTime(referenceTo(v)) {
				w.rewriteMap(v)
			}
			return false
		case v.Type() == syncMapType:
			if w.firstTime(reference{address: addressOf(v), typ: syncMapType}) {
				w.rewriteSyncMap((*sync.Map)(addressOf(v)))
			}
			return false
		}
		return reachesInterface(v.Type()) || holdsSyncMap(v.Type())
	}
	return w
}

// holdsSyncMap errs towards true: a sync.Map keeps its entries behind an unsafe.Pointer.
var holdsSyncMap = reaches(func(t reflect.Type) bool { return t.Kind() == reflect.UnsafePointer })

// renewBox gives the addressable interface value v its type's present descriptor.
func (m *Machine) renewBox(v reflect.Value) {
	box := (*iface)(addressOf(v))
	dynamic := box.dynamicType(v.NumMethod() == 0)
	if dynamic == nil || m.typeOf(dynamic) == nil {
		return
	}
	tab := new(tabCache).tab(m, m.latest(v.Type()), dynamic)
	if tab != nil && tab != box.tab {
		box.tab = tab
	}
}

// rewriteMap walks a map's keys and elements, and keeps what the walk changes.
func (w *walker) rewriteMap(v reflect.Value) {
	var entries [][2]reflect.Value
	for key, element := range v.Seq2() {
		entries = append(entries, [2]reflect.Value{addressable(key), addressable(element)})
	}
	v.Clear()
	for _, entry := range entries {
		w.walk(entry[0], false)
		w.walk(entry[1], false)
		v.SetMapIndex(entry[0], entry[1])
	}
}

// rewriteSyncMap changes an entry's own boxes only if it must, since goroutines may be using the map.
func (w *walker) rewriteSyncMap(table *sync.Map) {
	for key, element := range table.Range {
		newKey := key
		newElement := element
		w.walk(reflect.ValueOf(&newKey).Elem(), false)
		w.walk(reflect.ValueOf(&newElement).Elem(), false)
		keyChanged := reflect.TypeOf(newKey) != reflect.TypeOf(key)
		if keyChanged || reflect.TypeOf(newElement) != reflect.TypeOf(element) {
			table.Store(newKey, newElement)
		}
		if keyChanged {
			table.Delete(key)
		}
	}
}

// renewReceived is for a value from a channel, which may have waited there while its type gained a method.
func (fr *Frame) renewReceived(v Var) {
	m := fr.thread.machine
	if !m.redescribed.Load() {
		return
	}
	// Only what the value itself holds is the receiver's to change, and a shape hides all else.
	walk(rtype.At(v.Shape, fr.at(v)), func(part reflect.Value) bool {
		if part.Kind() != reflect.Interface {
			return part.Kind() == reflect.Struct || part.Kind() == reflect.Array
		}
		box := (*iface)(addressOf(part))
		if part.NumMethod() == 0 {
			m.renewBox(part)
		} else if box.tab != nil {
			// A shape's interface is not the value's own, which its itab names.
			own := rtype.FromWord(rtype.Tab(box.tab).Interface)
			m.renewBox(rtype.At(own, addressOf(part)))
		}
		return false
	})
}

// storedForm returns the interface value key with the descriptor under which a table has it.
// If it has none, that is the present one.
func (m *Machine) storedForm(key reflect.Value, has func(reflect.Value) bool) reflect.Value {
	if !m.redescribed.Load() || key.Kind() != reflect.Interface || key.IsNil() {
		return key
	}
	t := m.typeOf(key.Elem().Type())
	if t == nil {
		return key
	}
	present := t.current.Load()
	if len(present.earlier) == 0 {
		return key
	}
	form := key
	for _, descriptor := range append(slices.Clip(present.earlier), present.reflected) {
		if !descriptor.Implements(key.Type()) {
			continue
		}
		form = reflect.New(key.Type()).Elem()
		form.Set(rtype.At(descriptor, addressOf(addressable(key.Elem()))))
		if has(form) {
			break
		}
	}
	return form
}

// keyedOverride returns what runs in place of a method that looks up a key in
// a sync.Map or a context. It is nil for any other function.
func keyedOverride(pkgPath, name string, fn reflect.Value) override {
	var has func(table, key any) bool
	switch {
	case strings.HasPrefix(name, "(*sync.Map).") && fn.Type().NumIn() > 1:
		has = func(table, key any) bool {
			_, found := table.(*sync.Map).Load(key)
			return found
		}
	case pkgPath == "context" && strings.HasSuffix(name, ").Value"):
		has = func(table, key any) bool { return table.(context.Context).Value(key) != nil }
	default:
		return nil
	}
	return func(t *Thread, args []reflect.Value) []reflect.Value {
		args[1] = t.machine.storedForm(args[1], func(key reflect.Value) bool {
			return has(args[0].Interface(), key.Interface())
		})
		return fn.Call(args)
	}
}
