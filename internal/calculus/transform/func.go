// Package transform fits the transformations of programs to the user's functions and Go values.
//
// A [Func] is the function as the user gave it, and has a method for each
// function of package autodiff. Such a method takes its argument apart into
// leaves, which makes f a mapping from leaves to leaves. All the mathematics is
// done on mappings, and the leaves of the answer are put together again.
package transform

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/tree"
)

// A Func is a function of the user's.
type Func struct {
	// op is the public function that was given it, and starts its errors.
	op    string
	value reflect.Value
	host  host.Host
}

// FuncOf takes a func argument of the public function op. It panics if that is nil.
func FuncOf(op string, f any) Func {
	value := erased.Func(f)
	if value.IsNil() {
		panic(fault.New("%s: the function is nil", op))
	}
	return Func{op, value, host.Current()}
}

// Call calls the function, with arguments that may hold traced values.
func (c Func) Call(args ...reflect.Value) []reflect.Value { return erased.Call(c.host, c.value, args) }

// invoke is Call for a function with one result.
func (c Func) invoke(args ...reflect.Value) reflect.Value { return c.Call(args...)[0] }

// callee returns the function as one that a tree can be passed to.
func (c *Func) callee(standsIn bool) tree.Callee {
	return tree.Callee{Op: c.op, Host: c.host, Caller: c, StandsIn: standsIn}
}

// CallOn implements tree.Caller.
func (c Func) CallOn(x reflect.Value) reflect.Value { return c.invoke(x) }

// argument returns the type of the function's first parameter.
func (c Func) argument() reflect.Type { return c.value.Type().In(0) }
