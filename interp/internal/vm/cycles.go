package vm

import (
	"fmt"
	"reflect"
	"slices"
)

// fmt follows slices and maps to any depth. Where one holds itself, that
// overflows Go's own stack, which no program survives.

// checkFormat precedes a function that formats its last arguments.
func (c *Compiled) checkFormat(t *Thread, args []reflect.Value) {
	operands := args[len(args)-1].Interface().([]any)
	if !slices.ContainsFunc(operands, func(x any) bool { return mayHoldItself(reflect.ValueOf(x)) }) {
		return
	}
	for i, w := range c.operandViews(args) {
		if w.sight != nil && w.holdsItself(reflect.ValueOf(operands[i]), 0) {
			t.abort(Overflow, c.name+" would never end: the recursion is through a slice or map that holds itself",
				"Print its parts one by one.")
		}
	}
}

// Sprint is fmt.Sprint for any value of a cell's.
func Sprint(value any) string {
	if textSight.holdsItself(reflect.ValueOf(value), 0) {
		return fmt.Sprintf("a %T that holds itself", value)
	}
	return fmt.Sprint(value)
}

// endlessDepth is far deeper than data that anyone prints, and far from overflowing.
const endlessDepth = 100_000

func mayHoldItself(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Slice, reflect.Map:
		return v.Type().Elem().Kind() >= reflect.Array && v.Type().Elem().Kind() != reflect.String
	case reflect.Pointer, reflect.Interface, reflect.Struct:
		return !isLibraryType(v.Type())
	}
	return false
}

// holdsItself goes where fmt would go.
func (s *sight) holdsItself(v reflect.Value, depth int) bool {
	if !mayHoldItself(v) {
		return false
	}
	if v.CanInterface() && v.Type() == reflect.TypeFor[reflect.Value]() {
		return s.holdsItself(v.Interface().(reflect.Value), depth)
	}
	if v.CanInterface() && slices.ContainsFunc(s.describers, v.Type().Implements) {
		return false
	}
	if depth > endlessDepth {
		return true
	}
	switch v.Kind() {
	case reflect.Pointer:
		return depth == 0 && s.holdsItself(v.Elem(), 1)
	case reflect.Interface:
		return s.holdsItself(v.Elem(), depth+1)
	case reflect.Struct:
		for i := range v.NumField() {
			if s.holdsItself(v.Field(i), depth+1) {
				return true
			}
		}
	default:
		for _, element := range v.Seq2() {
			if s.holdsItself(element, depth+1) {
				return true
			}
		}
	}
	return false
}
