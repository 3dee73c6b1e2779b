// Package erased lets cells call nabla's generic functions.
//
// A cell's types do not exist when nabla is compiled. So each generic function
// is compiled once with T for all its type parameters, and Restore gives that
// instance the signature that a cell asks for.
//
// A generic function is then ordinary Go, under two rules. In its signature, a
// type parameter stands only for a whole parameter or result, its own or a func's.
// And it looks into such a value only through Of, and makes one only through As.
package erased

import "reflect"

// T holds a value of any type. The zero T stands for that type's zero.
type T struct {
	value reflect.Value
	// original, if set, asks a function that Restore has erased not to run, but to say what it stands for.
	original *reflect.Value
}

var typeOfT = reflect.TypeFor[T]()

// Of returns x as a reflect.Value of the type that X has, or stands for.
func Of[X any](x X) reflect.Value {
	if t, is := any(x).(T); is {
		return t.value
	}
	held := x
	return reflect.ValueOf(&held).Elem()
}

// As undoes Of.
func As[X any](v reflect.Value) X {
	if _, is := any((*X)(nil)).(*T); is {
		return any(T{value: v}).(X)
	}
	var x X
	reflect.ValueOf(&x).Elem().Set(v)
	return x
}
