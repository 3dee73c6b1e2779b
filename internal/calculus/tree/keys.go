package tree

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
)

// A keyOrder puts the keys of the map at a node in the order of its leaves.
type keyOrder struct {
	*flattener
	at int
	// byAddress lets pointers be keys. Their order is arbitrary, so nothing may depend on it.
	byAddress bool
}

// sortedKeys returns the keys of a map as a slice.
func (f *flattener) sortedKeys(m reflect.Value, at int) reflect.Value {
	order := keyOrder{f, at, !mayHoldLeaves(m.Type().Key()) && !mayHoldLeaves(m.Type().Elem())}
	keys := m.MapKeys()
	slices.SortFunc(keys, order.compare)
	sorted := reflect.MakeSlice(reflect.SliceOf(m.Type().Key()), len(keys), len(keys))
	for i, key := range keys {
		order.compare(key, key) // a lone key is checked too
		if !m.MapIndex(key).IsValid() {
			panic(fault.New("%s: the map %s has the key %v, which cannot be looked up", f.op, f.path(f.name, at), key))
		}
		sorted.Index(i).Set(key)
	}
	return sorted
}

func (o keyOrder) compare(a, b reflect.Value) int {
	switch kind := a.Kind(); {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case kind == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case kind == reflect.Bool:
		return cmp.Compare(fmt.Sprint(a.Bool()), fmt.Sprint(b.Bool()))
	case kind == reflect.Pointer && o.byAddress:
		return cmp.Compare(a.Pointer(), b.Pointer())
	case kind == reflect.Array:
		return compareParts(a.Len(), func(i int) int { return o.compare(a.Index(i), b.Index(i)) })
	case kind == reflect.Struct:
		return compareParts(a.NumField(), func(i int) int { return o.compare(a.Field(i), b.Field(i)) })
	case kind == reflect.Interface && !a.IsNil() && !b.IsNil():
		if a.Elem().Type() != b.Elem().Type() {
			return cmp.Compare(a.Elem().Type().String(), b.Elem().Type().String())
		}
		return o.compare(a.Elem(), b.Elem())
	}
	panic(fault.New("%s: the keys of the map %s hold a %s, which has no order", o.op, o.path(o.name, o.at), a.Type()).
		Advise("Key the map by numbers or strings, or let the function capture it."))
}

func compareParts(n int, compare func(i int) int) (order int) {
	for i := 0; i < n && order == 0; i++ {
		order = compare(i)
	}
	return order
}
