package vm

import (
	"reflect"
	"strings"

	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// A borderedOrder is a heap or a sortable list of a type that has understudies. Packages sort
// and heap would call its compiled Less, which takes traced values for NaN. This calls it as a cell does.
type borderedOrder struct {
	machine *Machine
	value   reflect.Value
}

// borderOrder puts a borderedOrder in place of the first argument, if c takes such a value during a trace.
func (c *Compiled) borderOrder(args []reflect.Value) {
	if c.pkgPath != "sort" && c.pkgPath != "container/heap" || !trace.Live() || len(args) == 0 {
		return
	}
	given := args[0]
	if given.Kind() != reflect.Interface || given.NumMethod() == 0 || given.IsNil() {
		return
	}
	owner := given.Elem().Type()
	if owner.Kind() == reflect.Pointer {
		owner = owner.Elem()
	}
	if strings.HasPrefix(owner.PkgPath(), understudiedPrefix) && !c.machine.interprets(given.Elem().Type()) {
		args[0] = reflect.ValueOf(borderedOrder{c.machine, given.Elem()}).Convert(given.Type())
	}
}

func (o borderedOrder) call(method string, args ...any) []reflect.Value {
	values := []reflect.Value{o.value}
	for _, arg := range args {
		values = append(values, reflect.ValueOf(arg))
	}
	return o.machine.Call(o.machine.Method(o.value.Type(), method).FuncValue(), values)
}

func (o borderedOrder) Len() int           { return int(o.call("Len")[0].Int()) }
func (o borderedOrder) Less(i, j int) bool { return o.call("Less", i, j)[0].Bool() }
func (o borderedOrder) Swap(i, j int)      { o.call("Swap", i, j) }
func (o borderedOrder) Push(x any)         { o.call("Push", x) }
func (o borderedOrder) Pop() any           { return o.call("Pop")[0].Interface() }
