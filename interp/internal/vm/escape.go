package vm

import (
	"reflect"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// This file keeps traced values from compiled code, which would take them for NaN.

// An escape reports a traced value that reached something with no derivative rule.
type escape struct {
	mistake
	site host.Site
}

const (
	noRule       = "it has no derivative rule"
	customAdvice = "Give it one with autodiff.Custom, or write it in a cell."
)

// escaped spoils x's trace, so that no recover can hide the error, and panics.
func escaped(x float64, at host.Site, through, why, advice string) {
	escapedFrom(trace.Of(x), at, through, why, advice)
}

func escapedFrom(t *trace.Trace, at host.Site, through, why, advice string) {
	t.Refuse(&escape{mistake{"cannot differentiate through " + through + ": " + why, advice}, at})
}

// printing reports whether the thread runs a method, such as String, for a function that prints.
func (t *Thread) printing() bool {
	caller := t.inside.Load()
	return caller != nil && caller.trust == prints
}

// admit changes the arguments to what c may be given during a trace. It returns
// the traced values that c will get the numbers of.
func (c *Compiled) admit(t *Thread, signature reflect.Type, at host.Site, args []reflect.Value) (shown numbersShown) {
	t.run.formatted.checkParsed(c, signature, at, args)
	switch {
	case c.trust == prints:
		return c.admitToPrint(args)
	case c.trust == aware && signature.NumOut() > 0 && isText(signature.Out(0)):
		for _, arg := range args {
			shown.scan(arg, c.view())
		}
	case c.trust == refused && c.purity == isPure && t.printing():
		return c.admitToPrint(args)
	case c.trust == refused:
		t.run.outside.Store(c)
		c.refuse(at, noRule, args...)
	}
	return shown
}

// refuse panics if c can see a traced value among the values.
func (c *Compiled) refuse(at host.Site, why string, values ...reflect.Value) {
	s := scanner{float: func(p *float64) {
		// Its trace may have ended since this goroutine got it.
		if settle(p); trace.Is(*p) || trace.Mangled(*p) {
			escaped(*p, at, c.name, why, customAdvice)
		}
	}}
	if w := c.view(); w.exportedOnly { // an encoder, which would call the tensor's own methods
		s.tensor = func(v ir.Value) {
			if trace.MayDifferentiate(v) {
				escapedFrom(trace.On(v), at, c.name, why, customAdvice)
			}
		}
	}
	for _, v := range values {
		s.scan(v, c.view())
	}
}

func (c *Compiled) admitToPrint(args []reflect.Value) (shown numbersShown) {
	if c.formatsOperands {
		last := len(args) - 1
		operands := append([]any(nil), args[last].Interface().([]any)...)
		for i, w := range c.operandViews(args) {
			if operand := reflect.ValueOf(&operands[i]).Elem(); shown.scan(operand, w) {
				operand.Set(w.withNumbers(operand))
			}
		}
		args[last] = reflect.ValueOf(operands)
		return shown
	}
	for i, arg := range args {
		isLogger := i == 0 && strings.HasPrefix(c.name, "(*")
		if !isLogger && shown.scan(arg, c.view()) {
			args[i] = c.view().withNumbers(arg)
		}
	}
	return shown
}

// audit looks at the results of a call during a trace.
func (c *Compiled) audit(t *Thread, at host.Site, shown numbersShown, results []reflect.Value) {
	if c.trust == refused {
		// It may have reached a traced value by a pointer that it kept earlier.
		c.refuse(at, noRule, results...)
	}
	t.run.formatted.noteResults(c, shown, results)
}

// noteMoves follows a call that may have moved traced values to other places, even one that panics.
func (c *Compiled) noteMoves(args []reflect.Value) {
	switch {
	case c.name == "errors.As":
		c.noteMoved(args[1])
	case c.pkgPath != "sort" || len(args) == 0:
	case strings.HasSuffix(c.name, ").Swap"):
		c.noteSwapped(args)
	case !strings.Contains(c.name, "Search") && !strings.Contains(c.name, ").Le"): // Len, Less
		c.noteMoved(args[0])
	}
}

func (c *Compiled) noteSwapped(args []reflect.Value) {
	xs, isFloats := withTracedLess(args[0].Interface(), 0).(tracedFloats)
	if !isFloats {
		c.noteMoved(args[0])
		return
	}
	for _, index := range args[1:] {
		if i := int(index.Int()); i >= 0 && i < xs.Len() {
			trace.Left(&xs.Float64Slice[i])
		}
	}
}

// noteMoved notes the traced values in what v directly refers to. What lies beyond has not moved.
func (c *Compiled) noteMoved(v reflect.Value) {
	if v.Kind() == reflect.Interface && !v.IsNil() && c.machine.interprets(v.Elem().Type()) && v.NumMethod() > 0 {
		return // its own methods move them
	}
	for v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	switch {
	case v.Kind() == reflect.Slice:
		eachTracerIn(v.Type().Elem(), v.UnsafePointer(), v.Len(), trace.Left)
	case v.Kind() != reflect.Pointer || v.IsNil():
	case v.Type() == reversedType:
		c.noteMoved(v.Elem().Field(0))
	case v.Elem().Kind() == reflect.Slice:
		c.noteMoved(v.Elem())
	default:
		eachTracer(v.Type().Elem(), v.UnsafePointer(), trace.Left)
	}
}

// distrustedCaller returns the compiled function that is calling back, if it must get no traced value.
func (t *Thread) distrustedCaller() *Compiled {
	caller := t.inside.Load()
	if caller == nil { // it calls back from a goroutine of its own
		caller = t.run.outside.Load()
	}
	switch {
	case caller == nil:
		return &Compiled{machine: t.machine, name: "compiled code"}
	case caller.trust == refused:
		return caller
	}
	return nil
}

const handedOver = noRule + ", and this callback hands it a differentiated value"

// checkResults stops a traced value that a callback returns to compiled code.
func (t *Thread) checkResults(results []reflect.Value) {
	for _, result := range results {
		eachTracer(result.Type(), addressOf(result), settle)
	}
	if !trace.Live() {
		return
	}
	if caller := t.distrustedCaller(); caller != nil {
		caller.refuse(t.top.site(), handedOver, results...)
	}
}

// checkArguments stops a traced value that a callback has stored through its arguments.
func (t *Thread) checkArguments(caller *Compiled, args []reflect.Value) {
	if caller == nil || t.exiting {
		return
	}
	if len(args) > 0 && t.machine.interprets(args[0].Type()) {
		args = args[1:] // a receiver, which the caller knows only by its methods
	}
	caller.refuse(t.top.site(), handedOver, args...)
}
