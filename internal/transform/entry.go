// Package transform implements the functions of package autodiff on reflected
// values, so that cells and compiled programs share one implementation.
package transform

import "reflect"

// An entry is a generic function of autodiff, given its instantiated type.
type entry = func(signature reflect.Type, args []reflect.Value) []reflect.Value

// Entry returns the implementation of a generic function of autodiff, or nil.
func Entry(name string) func(signature reflect.Type, args []reflect.Value) []reflect.Value {
	return entries[name]
}

var entries = map[string]entry{}
