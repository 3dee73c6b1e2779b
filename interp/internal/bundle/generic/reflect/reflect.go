// Package reflect gives bodies to the generics of the standard reflect.
package reflect

import "reflect"

// TypeFor returns the Type of T.
func TypeFor[T any]() reflect.Type {
	var pointer any = (*T)(nil)
	return reflect.TypeOf(pointer).Elem()
}

// TypeAssert asserts that v holds a T.
func TypeAssert[T any](v reflect.Value) (T, bool) {
	if !v.IsValid() {
		panic(&reflect.ValueError{Method: "reflect.TypeAssert"})
	}
	if !v.CanInterface() {
		panic("reflect.TypeAssert: cannot return value obtained from unexported field or method")
	}
	value, ok := v.Interface().(T)
	return value, ok
}
