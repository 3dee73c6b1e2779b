package erased

import (
	"reflect"
	"unsafe"
)

// A Unary is a restored function of one argument, as Grad and its kin return.
// It may run millions of times, so the interpreter calls it without reflect.
type Unary struct {
	signature reflect.Type
	one       func(T) T
	two       func(T) (T, T)
}

// Argument returns the type of the argument.
func (u *Unary) Argument() reflect.Type { return u.signature.In(0) }

// Call takes the one argument, and appends the results to room. It does not keep the argument's memory.
func (u *Unary) Call(x reflect.Value, room []reflect.Value) []reflect.Value {
	if u.one != nil {
		return append(room, u.one(T{value: x}).as(u.signature.Out(0)))
	}
	first, second := u.two(T{value: x})
	return append(room, first.as(u.signature.Out(0)), second.as(u.signature.Out(1)))
}

func (u *Unary) call(args []reflect.Value) []reflect.Value { return u.Call(args[0], nil) }

// made is never inlined, so that all its results share one code address.
//
//go:noinline
func (u *Unary) made() func([]reflect.Value) []reflect.Value { return u.call }

var unaryCode = reflect.ValueOf(new(Unary).made()).Pointer()

// UnaryOf takes the func value that reflect.MakeFunc was given, or nil. It returns the Unary behind that, or nil.
func UnaryOf(madeFrom unsafe.Pointer) *Unary {
	type methodValue struct {
		code     uintptr
		receiver *Unary
	}
	if madeFrom == nil || *(*uintptr)(madeFrom) != unaryCode {
		return nil
	}
	return (*methodValue)(madeFrom).receiver
}
