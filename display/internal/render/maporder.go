package render

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/nabla-go/nabla/internal/base/host"
)

type entry struct{ key, value reflect.Value }

// leastEntries returns the first entries of m in order, holding few at a time.
func leastEntries(m reflect.Value, count int) []entry {
	var entries []entry
	var bound reflect.Value // no key past it is wanted
	trim := func() {
		slices.SortFunc(entries, func(a, b entry) int { return compareKeys(a.key, b.key) })
		if len(entries) > count {
			entries, bound = entries[:count], entries[count-1].key
		}
	}
	for seen, next := 0, m.MapRange(); next.Next(); seen++ {
		if key := next.Key(); !bound.IsValid() || compareKeys(key, bound) < 0 {
			entries = append(entries, entry{key, next.Value()})
		}
		if len(entries) == 2*count {
			trim()
		}
		if seen%count == 0 {
			host.Poll()
		}
	}
	trim()
	return entries
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case !a.IsValid() || !b.IsValid():
		return cmp.Compare(a.Kind(), b.Kind())
	case a.Type() != b.Type():
		return cmp.Compare(a.Type().String(), b.Type().String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.CanComplex():
		return cmp.Or(cmp.Compare(real(a.Complex()), real(b.Complex())), cmp.Compare(imag(a.Complex()), imag(b.Complex())))
	}
	order := 0
	switch a.Kind() {
	case reflect.String:
		order = cmp.Compare(a.String(), b.String())
	case reflect.Bool:
		order = cmp.Compare(strconv.FormatBool(a.Bool()), strconv.FormatBool(b.Bool()))
	case reflect.Interface:
		order = compareKeys(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := 0; order == 0 && i < a.NumField(); i++ {
			order = compareKeys(a.Field(i), b.Field(i))
		}
	case reflect.Array:
		for i := 0; order == 0 && i < a.Len(); i++ {
			order = compareKeys(a.Index(i), b.Index(i))
		}
	default:
		order = cmp.Compare(a.Pointer(), b.Pointer())
	}
	return order
}
