package erased

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/base/host"
)

// Restore returns a function whose type mentions T as one of the given signature.
func Restore(f reflect.Value, signature reflect.Type) reflect.Value {
	if f.IsNil() {
		return reflect.Zero(signature)
	}
	switch erasedForm := f.Interface().(type) {
	case func(T) T:
		return reflect.MakeFunc(signature, (&Unary{signature: signature, one: erasedForm}).made())
	case func(T) (T, T):
		return reflect.MakeFunc(signature, (&Unary{signature: signature, two: erasedForm}).made())
	}
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		results := host.None{}.Call(f, convertAll(args, f.Type().In, erase))
		return convertAll(results, signature.Out, restore)
	})
}

func (t T) as(want reflect.Type) reflect.Value {
	switch {
	case !t.value.IsValid():
		return reflect.Zero(want)
	case t.value.Type() != want && want.Kind() == reflect.Interface:
		return t.value.Convert(want)
	}
	return t.value
}

// A conversion gives a value the type that it has on the other side.
type conversion func(v reflect.Value, to reflect.Type) reflect.Value

func convertAll(values []reflect.Value, typeAt func(int) reflect.Type, convert conversion) []reflect.Value {
	converted := make([]reflect.Value, len(values))
	for i, v := range values {
		converted[i] = convert(v, typeAt(i))
	}
	return converted
}

func restore(v reflect.Value, to reflect.Type) reflect.Value {
	switch {
	case v.Type() == typeOfT:
		return v.Interface().(T).as(to)
	case mentionsT(v.Type()):
		return Restore(v, to)
	}
	return v.Convert(to)
}

func erase(v reflect.Value, to reflect.Type) reflect.Value {
	switch {
	case to == typeOfT:
		return reflect.ValueOf(T{value: v})
	case !mentionsT(to):
		return v.Convert(to)
	case v.IsNil():
		return reflect.Zero(to)
	}
	return reflect.MakeFunc(to, func(args []reflect.Value) []reflect.Value {
		if original := question(args); original != nil {
			*original = v
			return zeros(to.NumOut(), to.Out)
		}
		results := host.Current().Call(v, convertAll(args, v.Type().In, restore))
		return convertAll(results, to.Out, erase)
	})
}

// question returns where to put the function that is called, if the arguments ask for it.
func question(args []reflect.Value) *reflect.Value {
	for _, arg := range args {
		if arg.Type() == typeOfT {
			return arg.Interface().(T).original
		}
	}
	return nil
}

func zeros(n int, typeAt func(int) reflect.Type) []reflect.Value {
	values := make([]reflect.Value, n)
	for i := range values {
		values[i] = reflect.Zero(typeAt(i))
	}
	return values
}

// mentionsT reports whether t is T, or a func that takes or gives one.
func mentionsT(t reflect.Type) bool {
	if t.Kind() != reflect.Func {
		return t == typeOfT
	}
	for i := range t.NumIn() {
		if mentionsT(t.In(i)) {
			return true
		}
	}
	for i := range t.NumOut() {
		if mentionsT(t.Out(i)) {
			return true
		}
	}
	return false
}

// madeCode is the code address that all results of reflect.MakeFunc share.
var madeCode = reflect.MakeFunc(reflect.TypeFor[func()](), nil).Pointer()

// Func returns a func argument of a generic function as its caller gave it, with the types that it had there.
func Func(f any) reflect.Value {
	v := reflect.ValueOf(f)
	signature := v.Type()
	if v.Pointer() != madeCode {
		return v
	}
	for i := range signature.NumIn() {
		if signature.In(i) == typeOfT {
			var original reflect.Value
			args := zeros(signature.NumIn(), signature.In)
			args[i] = reflect.ValueOf(T{original: &original})
			host.None{}.Call(v, args)
			return original
		}
	}
	return v
}

// Call has h call a result of Func. That may still mention T, if it is a closure of the generic function's own.
func Call(h host.Host, f reflect.Value, args []reflect.Value) []reflect.Value {
	if !mentionsT(f.Type()) {
		return h.Call(f, args)
	}
	results := host.None{}.Call(f, convertAll(args, f.Type().In, erase))
	for i, result := range results {
		if result.Type() == typeOfT {
			results[i] = result.Interface().(T).value
		}
	}
	return results
}
