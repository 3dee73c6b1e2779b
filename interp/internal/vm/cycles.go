package vm

import (
	"fmt"
	"reflect"
	"strings"
)

// fmt follows slices and maps to any depth. Where one holds itself, that
// overflows Go's own stack, which no program survives.

// checkedFormat is a function of fmt that first looks for such a value among its last arguments.
func checkedFormat(name string, fn reflect.Value) override {
	return func(t *Thread, args []reflect.Value) []reflect.Value {
		for _, operand := range args[len(args)-1].Interface().([]any) {
			if holdsItself(reflect.ValueOf(operand), 0) {
				t.abort(Overflow, name+" would never end: the recursion is through a slice or map that holds itself", "Print its parts one by one.")
			}
		}
		return fn.CallSlice(args)
	}
}

func isFormatter(pkgPath, name string, fn reflect.Value) bool {
	return pkgPath == "fmt" && fn.Type().IsVariadic() && !strings.Contains(strings.ToLower(name), "scan")
}

// endlessDepth is far deeper than data that anyone prints, and far from overflowing.
const endlessDepth = 100_000

// holdsItself goes where fmt would go.
func holdsItself(v reflect.Value, depth int) bool {
	if !v.IsValid() || v.Kind() < reflect.Array || v.Kind() == reflect.String || formatsItself(v) {
		return false
	}
	if depth > endlessDepth {
		return true
	}
	switch v.Kind() {
	case reflect.Pointer:
		return depth == 0 && holdsItself(v.Elem(), 1)
	case reflect.Interface:
		return holdsItself(v.Elem(), depth+1)
	case reflect.Struct:
		for i := range v.NumField() {
			if holdsItself(v.Field(i), depth+1) {
				return true
			}
		}
	case reflect.Array, reflect.Slice, reflect.Map:
		if v.Type().Elem().Kind() < reflect.Array {
			return false
		}
		for _, element := range v.Seq2() {
			if holdsItself(element, depth+1) {
				return true
			}
		}
	}
	return false
}

func formatsItself(v reflect.Value) bool {
	t := v.Type()
	return v.CanInterface() && (t.Implements(reflect.TypeFor[fmt.Stringer]()) ||
		t.Implements(reflect.TypeFor[error]()) || t.Implements(reflect.TypeFor[fmt.Formatter]()))
}
