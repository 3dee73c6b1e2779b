package vm

import (
	"math"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// mapRepairs keeps the end of a trace, which rewrites the traced values that it
// left in maps, from using a map at the same time as cell code: the user's own
// lock does not cover it, and a concurrent map write is fatal.
type mapRepairs struct {
	shared atomic.Bool // a traced value was put in a map while other goroutines ran
	mu     sync.Mutex
}

// guarded returns an operation on a map that keeps clear of repairs.
func guarded(op Op) Op {
	return func(fr *Frame) {
		if r := &fr.thread.machine.mapRepairs; r.shared.Load() {
			r.mu.Lock()
			defer r.mu.Unlock()
		}
		op(fr)
	}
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
			if v.Kind() == reflect.Float64 {
				x := (*float64)(addressOf(v))
				if settle(x); trace.Is(*x) {
					escaped(*x, fr.site(), "a map key", "the result would not depend on it smoothly",
						"Key the map by an integer or a string.")
				}
			}
			return v.Kind() != reflect.Pointer && reachesFloat(v.Type())
		})
	}
	return fr.thread.machine.storedForm(key, func(form reflect.Value) bool { return m.value(fr).MapIndex(form).IsValid() })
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
	return guarded(func(fr *Frame) {
		element := m.value(fr).MapIndex(m.key(fr, key))
		fr.readMap(m)
		if element.IsValid() {
			fr.set(result, element)
		} else {
			result.clear(fr.at(result))
		}
		if ok != nil {
			*ref[bool](fr, *ok) = element.IsValid()
		}
	})
}

// Update is m[key] = element.
func Update(m Map, key, element Var) Op {
	update := guarded(func(fr *Frame) {
		v := m.value(fr)
		fr.write(v.UnsafePointer(), 1)
		v.SetMapIndex(m.key(fr, key), fr.value(element, v.Type().Elem()))
	})
	return func(fr *Frame) {
		if !element.mayHoldTracer(fr.at(element), 1) {
			update(fr)
			return
		}
		eachTracer(element.Shape, fr.at(element), settle)
		update(fr)
		v := reflect.ValueOf(m.value(fr).Interface())
		kept := reflect.New(v.Type().Key()).Elem()
		kept.Set(m.key(fr, key))
		eachTracer(element.Shape, fr.at(element), func(x *float64) { fr.thread.machine.leftInMap(*x, v, kept) })
	}
}

// leftInMap has the traced value x in v[key] turned back into a number when its trace ends.
func (m *Machine) leftInMap(x float64, v, key reflect.Value) {
	type entry struct {
		table unsafe.Pointer
		key   any
	}
	if m.threadCount.Load() > 1 {
		trace.Retain(x)
		m.mapRepairs.shared.Store(true)
	}
	trace.AtEnd(x, entry{v.UnsafePointer(), key.Interface()}, func(settle func(float64) float64) {
		var outer []float64
		m.mapRepairs.mu.Lock()
		if element := v.MapIndex(key); element.IsValid() {
			element = addressable(element)
			eachTracer(element.Type(), addressOf(element), func(p *float64) {
				before := math.Float64bits(*p)
				if *p = settle(*p); trace.Is(*p) && math.Float64bits(*p) != before {
					outer = append(outer, *p)
				}
			})
			v.SetMapIndex(key, element)
		}
		m.mapRepairs.mu.Unlock()
		for _, x := range outer {
			m.leftInMap(x, v, key)
		}
	})
}

// Delete is the builtin delete.
func Delete(m Map, key Var) Op {
	return guarded(func(fr *Frame) {
		fr.write(m.value(fr).UnsafePointer(), 1)
		m.value(fr).SetMapIndex(m.key(fr, key), reflect.Value{})
	})
}

// ClearMap is the builtin clear for maps.
func ClearMap(m Map) Op {
	return guarded(func(fr *Frame) {
		fr.write(m.value(fr).UnsafePointer(), 1)
		m.value(fr).Clear()
	})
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
	return guarded(func(fr *Frame) {
		entries := *ref[*reflect.MapIter](fr, iterator)
		if *ref[bool](fr, ok) = entries.Next(); *ref[bool](fr, ok) {
			fr.value(key, t.Reflect().Key()).SetIterKey(entries)
			fr.value(element, t.Reflect().Elem()).SetIterValue(entries)
		}
	})
}
