package vm

import (
	"go/token"
	"reflect"
	"slices"
	"sort"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// Some compiled functions that carry traced values also compare them, and would
// take them for NaN. This file has those comparisons traced, or refuses them.

// withComparisonsTraced returns a function's override, changed if it is one of those.
func (c *Compiled) withComparisonsTraced(plain override) override {
	pkgPath, name, fn := c.pkgPath, c.name, c.fn
	if !fn.IsValid() {
		return plain
	}
	call := plain
	if call == nil {
		call = func(_ *Thread, args []reflect.Value) []reflect.Value { return callWith(fn, args) }
	}
	var traced override
	switch {
	case pkgPath == "sort":
		traced = sortOverride(name, fn)
	case name == "fmt.Errorf":
		traced = c.errorf(call)
	case name == "errors.Is":
		traced = c.refusingTracedErrors
	case name == "context.WithValue", pkgPath == "context" && strings.HasSuffix(name, ").Value"),
		hasPrefix(name, "(*sync.Map).Load", "(*sync.Map).Store", "(*sync.Map).Swap", "(*sync.Map).Delete"):
		traced = refusingTracedKey(name, fn)
	}
	if traced == nil {
		return plain
	}
	return func(t *Thread, args []reflect.Value) []reflect.Value {
		if trace.Live() {
			return traced(t, args)
		}
		return call(t, args)
	}
}

func callWith(fn reflect.Value, args []reflect.Value) []reflect.Value {
	if fn.Type().IsVariadic() {
		return fn.CallSlice(args)
	}
	return fn.Call(args)
}

// tracedFloats is sort.Float64Slice with its comparisons traced.
type tracedFloats struct {
	sort.Float64Slice
	at host.Site
}

func (f tracedFloats) Less(i, j int) bool {
	x, y := f.Float64Slice[i], f.Float64Slice[j]
	if !trace.Is(x) && !trace.Is(y) {
		return f.Float64Slice.Less(i, j)
	}
	isNaN := trace.Rule("IsNaN").(func(host.Site, float64) bool)
	return trace.Compare(f.at, token.LSS, x, y) || isNaN(f.at, x) && !isNaN(f.at, y)
}

var reversedType = reflect.TypeOf(sort.Reverse(nil))

// withTracedLess returns data, or what stands for it if its Less is compiled and compares floats.
func withTracedLess(data any, at host.Site) sort.Interface {
	switch data := data.(type) {
	case []float64:
		return tracedFloats{data, at}
	case sort.Float64Slice:
		return tracedFloats{data, at}
	case *sort.Float64Slice:
		return tracedFloats{*data, at}
	}
	if reflect.TypeOf(data) == reversedType {
		return sort.Reverse(withTracedLess(reflect.ValueOf(data).Elem().Field(0).Interface(), at))
	}
	sortable, _ := data.(sort.Interface)
	return sortable
}

func sortOverride(name string, fn reflect.Value) override {
	var with any // takes a sort.Interface in place of fn's first argument
	switch strings.Replace(name, "(*", "(", 1) {
	case "sort.Sort", "sort.Stable", "sort.IsSorted":
		with = fn.Interface()
	case "sort.Float64s", "(sort.Float64Slice).Sort":
		with = sort.Sort
	case "sort.Float64sAreSorted":
		with = sort.IsSorted
	case "(sort.Float64Slice).Less", "(sort.reverse).Less":
		with = sort.Interface.Less
	case "sort.SearchFloat64s", "(sort.Float64Slice).Search":
		return searchFloats
	default:
		return nil
	}
	return func(t *Thread, args []reflect.Value) []reflect.Value {
		data := withTracedLess(args[0].Interface(), t.top.site())
		return reflect.ValueOf(with).Call(append([]reflect.Value{reflect.ValueOf(&data).Elem()}, args[1:]...))
	}
}

func searchFloats(t *Thread, args []reflect.Value) []reflect.Value {
	xs, x := withTracedLess(args[0].Interface(), t.top.site()).(tracedFloats), args[1].Float()
	found := sort.Search(xs.Len(), func(i int) bool { return trace.Compare(xs.at, token.GEQ, xs.Float64Slice[i], x) })
	return []reflect.Value{reflect.ValueOf(found)}
}

// errorf formats numbers, but wraps the very errors that it was given.
func (c *Compiled) errorf(plain override) override {
	return func(t *Thread, args []reflect.Value) []reflect.Value {
		given := args[1].Interface().([]any)
		shown := c.admitToPrint(args)
		results := plain(t, args)
		if len(shown.traces) == 0 {
			return results
		}
		copies := args[1]
		t.run.formatted.note(shown, results[0].Interface().(error).Error(), false)
		walk(results[0].Elem().Elem(), func(v reflect.Value) bool {
			if v.Kind() != reflect.Interface {
				return true
			}
			wrapped := (*iface)(addressOf(v))
			i := slices.IndexFunc(copies.Interface().([]any), func(c any) bool {
				box := (*iface)(addressOf(reflect.ValueOf(&c).Elem()))
				return box.data == wrapped.data && box.typeWord(true) == wrapped.typeWord(false)
			})
			if i >= 0 && given[i] != nil {
				v.Set(reflect.ValueOf(given[i]))
			}
			return false
		})
		return results
	}
}

// comparedPart walks what == looks at in v, and reports whether it has a float64, and which is traced.
func comparedPart(v reflect.Value) (hasFloat bool, tracer float64) {
	walk(addressable(v), func(v reflect.Value) bool {
		for _, x := range floatsIn(v) {
			hasFloat = true
			if trace.Is(x) {
				tracer = x
			}
		}
		return v.Kind() == reflect.Struct || v.Kind() == reflect.Array || v.Kind() == reflect.Interface
	})
	return hasFloat, tracer
}

func refusingTracedKey(name string, fn reflect.Value) override {
	return func(t *Thread, args []reflect.Value) []reflect.Value {
		if _, x := comparedPart(args[1]); trace.Is(x) {
			escaped(x, t.top.site(), "the key of "+name, "the result would not depend on it smoothly", "Use an integer or a string as the key.")
		}
		t.top.checkCompared(name, args[1])
		return fn.Call(args)
	}
}

// refusingTracedErrors lets errors.Is look for any target but one that has floats to compare.
func (c *Compiled) refusingTracedErrors(t *Thread, args []reflect.Value) []reflect.Value {
	if target := args[1].Elem(); target.Kind() == reflect.Pointer && reachesFloat(target.Type()) {
		t.top.checkCompared(c.name, args[0])
		t.top.checkCompared(c.name, args[1])
	}
	if hasFloat, _ := comparedPart(args[1]); hasFloat {
		for _, arg := range args {
			walk(addressable(arg), func(v reflect.Value) bool {
				if at := slices.IndexFunc(floatsIn(v), trace.Is); at >= 0 {
					escaped(floatsIn(v)[at], t.top.site(), "errors.Is", "it would compare differentiated values",
						"Use errors.As, and compare the fields.")
				}
				return reachesFloat(v.Type())
			})
		}
	}
	return c.fn.Call(args)
}
