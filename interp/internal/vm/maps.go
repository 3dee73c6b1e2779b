package vm

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// Reading a map while it is written is fatal, and the user's own locks do not
// cover what nabla reads behind the scenes. So cell code writes a map, and nabla
// reads one, under one of these locks. nabla itself never writes to a user's map:
// it changes an element where it lies, which readers do not mind.
var mapLocks [64]struct {
	sync.Mutex
	_ [56]byte // a cache line for each
}

// lockMap takes the lock of the map m, and returns it.
func lockMap(m reflect.Value) *sync.Mutex {
	const mapHeaderBytes = 48
	lock := &mapLocks[m.Pointer()/mapHeaderBytes%uintptr(len(mapLocks))].Mutex
	lock.Lock()
	return lock
}

// setElement is m[key] = element, or with no element a delete.
func setElement(m, key, element reflect.Value) {
	defer lockMap(m).Unlock()
	m.SetMapIndex(key, element)
}

// partsOf returns addressable copies of a map's keys and elements, in turns.
func partsOf(m reflect.Value) (parts []reflect.Value) {
	defer lockMap(m).Unlock()
	for key, element := range m.Seq2() {
		parts = append(parts, addressable(key), addressable(element))
	}
	return parts
}

// A Map is a variable that holds a map, with its type.
type Map struct {
	Var
	Type *Type
}

func (m Map) value(fr *Frame) reflect.Value { return fr.value(m.Var, m.Type.Reflect()) }

// key returns the variable k as a key. A traced value cannot be one: it is a
// NaN to the map, and its number would hide the dependence.
func (m Map) key(fr *Frame, k Var) reflect.Value {
	key := fr.value(k, m.Type.Reflect().Key())
	if k.mayHoldTracer(fr.at(k), 1) || trace.Live() && reachesFloat(key.Type()) {
		walk(key, func(v reflect.Value) bool {
			for i := range floatsIn(v) {
				x := &floatsIn(v)[i]
				if settle(x); trace.Is(*x) {
					escaped(*x, fr.site(), "a map key", "the result would not depend on it smoothly",
						"Key the map by an integer or a string.")
				}
			}
			return v.Kind() != reflect.Pointer && reachesFloat(v.Type())
		})
	}
	has := func(key reflect.Value) bool { return m.value(fr).MapIndex(key).IsValid() }
	key = fr.thread.machine.storedForm(key, has)
	fr.checkKey(key, *ref[unsafe.Pointer](fr, m.Var), has)
	return key
}

// MakeMap is make for maps.
func MakeMap(m Map, size *Var) Op {
	return func(fr *Frame) {
		t, n := m.Type.Reflect(), 0
		if size != nil {
			n = max(0, fr.integer(*size))
		}
		fr.thread.reserve(n, 2*(t.Key().Size()+t.Elem().Size()+1))
		made := reflect.MakeMapWithSize(t, n)
		m.value(fr).Set(made)
		fr.allocated(made.UnsafePointer(), 1)
	}
}

// Lookup is m[key], and sets ok if there is one.
func Lookup(result Var, ok *Var, m Map, key Var) Op {
	return func(fr *Frame) {
		k := m.key(fr, key)
		element := m.value(fr).MapIndex(k)
		fr.readMap(m)
		if element.IsValid() && trace.Live() {
			fr.thread.run.formatted.checkKey(fr, k, element)
		}
		if element.IsValid() {
			fr.set(result, element)
		} else {
			result.clear(fr.at(result))
		}
		if ok != nil {
			*ref[bool](fr, *ok) = element.IsValid()
		}
	}
}

// Update is m[key] = element.
func Update(m Map, key, element Var) Op {
	return func(fr *Frame) {
		v, k := m.value(fr), m.key(fr, key)
		fr.writeMap(v)
		traced := element.mayHoldTracer(fr.at(element), 1)
		if traced {
			eachTracer(element.Shape, fr.at(element), settle)
		}
		setElement(v, k, fr.value(element, v.Type().Elem()))
		if traced {
			fr.thread.machine.LeftInMap(v, k)
		}
	}
}

// LeftInMap implements host.Host.
func (m *Machine) LeftInMap(table, key reflect.Value) {
	// Both may be variables, which will change.
	table = reflect.ValueOf(table.Interface())
	kept := reflect.New(key.Type()).Elem()
	kept.Set(key)
	eachInElement := func(visit func(*float64)) {
		defer lockMap(table).Unlock()
		if element := rtype.ElementAt(table, kept); element != nil {
			eachTracer(table.Type().Elem(), element, visit)
		}
	}
	type entry struct {
		table unsafe.Pointer
		key   any
	}
	eachInElement(func(p *float64) {
		if m.threadCount.Load() > 1 {
			trace.Retain(*p)
		}
		for trace.Is(*p) && !trace.AtEnd(*p, entry{table.UnsafePointer(), kept.Interface()}, eachInElement) {
			settle(p) // another goroutine has just ended its trace
		}
	})
}

// Delete is the builtin delete.
func Delete(m Map, key Var) Op {
	return func(fr *Frame) {
		fr.writeMap(m.value(fr))
		setElement(m.value(fr), m.key(fr, key), reflect.Value{})
	}
}

// ClearMap is the builtin clear for maps.
func ClearMap(m Map) Op {
	return func(fr *Frame) {
		v := m.value(fr)
		fr.writeMap(v)
		defer lockMap(v).Unlock()
		v.Clear()
	}
}

// MapLen is len for maps.
func MapLen(result Var, m Map) Op {
	return func(fr *Frame) {
		fr.readMap(m)
		*ref[int](fr, result) = m.value(fr).Len()
	}
}

// RangeMap starts a range over m.
func RangeMap(iterator Var, m Map) Op {
	return func(fr *Frame) {
		fr.readMap(m)
		*ref[*reflect.MapIter](fr, iterator) = reflect.ValueOf(m.value(fr).Interface()).MapRange()
	}
}

// NextEntry advances a range over a map of type t.
func NextEntry(ok, key, element, iterator Var, t *Type) Op {
	return func(fr *Frame) {
		fr.thread.writesUnseen() // to the iterator
		entries := *ref[*reflect.MapIter](fr, iterator)
		if *ref[bool](fr, ok) = entries.Next(); *ref[bool](fr, ok) {
			fr.value(key, t.Reflect().Key()).SetIterKey(entries)
			fr.value(element, t.Reflect().Elem()).SetIterValue(entries)
		}
	}
}
