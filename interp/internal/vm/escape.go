package vm

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// This file keeps traced values from compiled code, which would take them for NaN.

// An escape reports a traced value that reached something with no derivative rule.
type escape struct {
	mistake
	site host.Site
}

const customAdvice = "Give it one with autodiff.Custom, or write it in a cell."

// escaped spoils x's trace, so that no recover can hide the error, and panics.
func escaped(x float64, at host.Site, through, why, advice string) {
	err := &escape{mistake{"cannot differentiate through " + through + ": " + why, advice}, at}
	trace.Spoil(x, err)
	panic(err)
}

// admit returns the arguments that c may be given during a trace.
func (c *Compiled) admit(t *Thread, at host.Site, args []reflect.Value) []reflect.Value {
	if c.trust == aware || c.trust == carries {
		return args
	}
	t.run.outside.Store(c)
	for i, arg := range args {
		if c.trust == prints && i == 0 && (strings.HasPrefix(c.name, "fmt.Fprint") || strings.HasPrefix(c.name, "(")) {
			continue // where it prints to
		}
		x, found := findTracer(arg)
		if !found {
			continue
		}
		if c.trust == refused {
			escaped(x, at, c.name, "it has no derivative rule", customAdvice)
		}
		args[i] = withNumbers(arg)
		t.run.formatted.noteFormatted(c, args, x)
	}
	t.run.formatted.checkParsed(c, at, args)
	return args
}

// audit looks at what a call left behind during a trace.
func (c *Compiled) audit(t *Thread, at host.Site, args, results []reflect.Value) {
	switch {
	case c.trust == refused:
		// It may have reached a traced value by a pointer that it kept earlier.
		for _, result := range results {
			if x, found := findTracer(result); found {
				escaped(x, at, c.name, "it has no derivative rule", customAdvice)
			}
		}
	case c.trust == prints:
		t.run.formatted.noteText(results)
	case c.name == "errors.As":
		noteMoved(args[1])
	case c.pkgPath == "sort" && strings.HasSuffix(c.name, ").Swap"):
		if xs, ok := withTracedLess(args[0].Interface(), at).(tracedFloats); ok {
			trace.Left(&xs.Float64Slice[args[1].Int()])
			trace.Left(&xs.Float64Slice[args[2].Int()])
		} else {
			noteMoved(args[0])
		}
	case c.pkgPath == "sort" && len(args) > 0 && !strings.Contains(c.name, "Search") && !strings.Contains(c.name, ").Le"): // Len, Less
		noteMoved(args[0])
	}
}

// noteMoved follows compiled code that has moved traced values to other places in v.
func noteMoved(v reflect.Value) {
	walk(addressable(v), func(v reflect.Value) bool {
		if v.Kind() == reflect.Float64 && trace.Is(v.Float()) {
			trace.Left((*float64)(addressOf(v)))
		}
		return reachesFloat(v.Type())
	})
}

// checkReturn stops a traced value that a callback hands to compiled code.
func (t *Thread) checkReturn(args, results []reflect.Value) {
	for _, result := range results {
		eachTracer(result.Type(), addressOf(result), settle)
	}
	caller := t.inside.Load()
	if !trace.Live() || caller != nil && caller.trust != refused {
		return
	}
	name := "compiled code"
	if caller == nil { // it calls back from a goroutine of its own
		caller = t.run.outside.Load()
	}
	if caller != nil && caller.trust == refused {
		name = caller.name
	}
	for _, values := range [][]reflect.Value{results, args} {
		for _, v := range values {
			if x, found := findTracer(v); found {
				escaped(x, t.top.site(), name, "it has no derivative rule, and this callback hands it a differentiated value", customAdvice)
			}
		}
	}
}

// longSlice is the length from which asking the tracer beats scanning.
const longSlice = 256

// findTracer looks through all that v refers to for a traced value, or the remains of one.
func findTracer(v reflect.Value) (x float64, found bool) {
	if !reachesFloat(v.Type()) {
		return 0, false
	}
	walk(addressable(v), func(v reflect.Value) bool {
		switch {
		case found:
			return false
		case v.Kind() == reflect.Float64:
			x = *(*float64)(addressOf(v))
			found = trace.Is(x) || trace.Mangled(x)
		case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Float64 && v.Len() >= longSlice:
			return trace.MayHold(unsafe.Slice((*float64)(v.UnsafePointer()), v.Len()))
		}
		return reachesFloat(v.Type())
	})
	return x, found
}

// withNumbers returns a deep copy of v in which traced values are numbers.
func withNumbers(v reflect.Value) reflect.Value {
	result := reflect.New(v.Type()).Elem()
	result.Set(v)
	numberer{}.convert(result)
	return result
}

// A numberer remembers its copies of pointers, slices and maps, for cycles.
type numberer map[reference]reflect.Value

// convert changes v, and points it at changed copies of all that it refers to.
func (n numberer) convert(v reflect.Value) {
	if !reachesFloat(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Float64:
		*(*float64)(addressOf(v)) = trace.Number(*(*float64)(addressOf(v)))
	case reflect.Struct:
		for _, f := range factsOf(v.Type()).fields {
			n.convert(rtype.At(f.typ, unsafe.Add(addressOf(v), f.offset)))
		}
	case reflect.Array:
		for i := range v.Len() {
			n.convert(v.Index(i))
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(n.converted(v.Elem()))
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if !v.IsNil() {
			v.Set(n.copyOf(v))
		}
	}
}

func (n numberer) converted(v reflect.Value) reflect.Value {
	result := reflect.New(v.Type()).Elem()
	result.Set(v)
	n.convert(result)
	return result
}

func (n numberer) copyOf(v reflect.Value) reflect.Value {
	key := referenceTo(v)
	if done, ok := n[key]; ok {
		return done
	}
	switch v.Kind() {
	case reflect.Pointer:
		n[key] = reflect.New(v.Type().Elem())
		n[key].Elem().Set(v.Elem())
		n.convert(n[key].Elem())
	case reflect.Slice:
		n[key] = reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(n[key], v)
		for i := range v.Len() {
			n.convert(n[key].Index(i))
		}
	default:
		n[key] = reflect.MakeMap(v.Type())
		for k, element := range v.Seq2() {
			n[key].SetMapIndex(k, n.converted(element))
		}
	}
	return n[key]
}
