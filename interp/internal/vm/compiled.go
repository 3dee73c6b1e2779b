package vm

import (
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// A Compiled is a compiled function, with what is known about calling it.
type Compiled struct {
	machine *Machine
	pkgPath string
	name    string // as a user writes it: math.Sin, (*mat.Dense).At
	fn      reflect.Value
	trust   trust
	purity  purity
	rule    reflect.Value // records the call on a trace
	// formatsOperands marks a function such as fmt.Println.
	formatsOperands bool
	// stream, if set, tells which of the process's streams a call writes to.
	stream func(args []reflect.Value) *os.File
	// understudy, if set, returns the function's source, if it has any.
	understudy func() (*Understudy, error)
	// source is the understudy's function, once a call of it has returned.
	source atomic.Pointer[Function]
	// funcValue is that of fn, if it may have an understudy.
	funcValue unsafe.Pointer
	// override, if set, runs in place of the function.
	override func(t *Thread, args []reflect.Value) []reflect.Value
}

// Function returns the compiled function fn, of the given package and name.
func (m *Machine) Function(pkgPath, name string, fn reflect.Value) *Compiled {
	c := &Compiled{machine: m, pkgPath: pkgPath, name: name, fn: fn}
	c.trust = trustOf(pkgPath, name)
	c.purity, _ = declaredPurity(pkgPath, name)
	c.formatsOperands = c.formats()
	if c.understudy = c.understudyFinder(); c.understudy != nil {
		c.funcValue = funcWord(fn)
	}
	c.override = c.withComparisonsTraced(overrideOf(pkgPath, name, fn))
	c.stream = streamOf(pkgPath, name)
	switch pkgPath {
	case "math":
		c.rule = reflect.ValueOf(trace.Rule(strings.TrimPrefix(name, "math.")))
	case "math/cmplx":
		c.rule = reflect.ValueOf(trace.ComplexRule(strings.TrimPrefix(name, "cmplx.")))
	}
	return c
}

type methodKey struct {
	receiver reflect.Type
	name     string
}

// Method returns a compiled method as a function that takes its receiver first.
func (m *Machine) Method(receiver reflect.Type, name string) *Compiled {
	key := methodKey{receiver, name}
	if c, ok := m.compiled.Load(key); ok {
		return c.(*Compiled)
	}
	base := receiver
	if base.Kind() == reflect.Pointer && base.Name() == "" {
		base = base.Elem()
	}
	full := "(" + receiver.String() + ")." + name
	method, ok := receiver.MethodByName(name)
	if !ok {
		panic(&mistake{"the method " + full + " is not built into nabla", ""})
	}
	c := m.Function(base.PkgPath(), full, method.Func)
	m.compiled.Store(key, c)
	return c
}

// compiledValue describes a func value that compiled code made, by its code's name.
func (m *Machine) compiledValue(f reflect.Value) *Compiled {
	word := funcWord(f)
	if inner := rtype.MadeFrom(word); inner != nil {
		word = inner
	}
	code := *(*uintptr)(word)
	if c, ok := m.compiled.Load(code); ok {
		return c.(*Compiled)
	}
	full := runtime.FuncForPC(code).Name()
	base, _, _ := strings.Cut(full, "[")
	start := strings.LastIndexByte(base, '/') + 1
	pkgPath := full[:start+max(0, strings.IndexByte(full[start:], '.'))]
	c := m.Function(pkgPath, strings.TrimSuffix(full[start:], "-fm"), reflect.Value{})
	m.compiled.Store(code, c)
	return c
}

// CallCompiled calls a compiled function.
func CallCompiled(c *Compiled, call *Call) Op {
	general := func(fr *Frame) { c.callFrom(fr, c.fn, call, nil) }
	if c.pkgPath != "math" {
		return general
	}
	// Most calls in numerical code are these, so they go without reflect.
	switch f := c.fn.Interface().(type) {
	case func(float64) float64:
		x, result := call.Args[0], call.Results[0]
		rule, _ := c.ruleFunc().(func(host.Site, float64) float64)
		return func(fr *Frame) {
			if x := *ref[float64](fr, x); !trace.Is(x) {
				*ref[float64](fr, result) = f(x)
			} else if rule != nil {
				*ref[float64](fr, result) = rule(fr.siteOr(call.Site), x)
			} else {
				general(fr)
			}
		}
	case func(float64, float64) float64:
		x, y, result := call.Args[0], call.Args[1], call.Results[0]
		rule, _ := c.ruleFunc().(func(host.Site, float64, float64) float64)
		return func(fr *Frame) {
			if x, y := *ref[float64](fr, x), *ref[float64](fr, y); !trace.Is(x) && !trace.Is(y) {
				*ref[float64](fr, result) = f(x, y)
			} else if rule != nil {
				*ref[float64](fr, result) = rule(fr.siteOr(call.Site), x, y)
			} else {
				general(fr)
			}
		}
	}
	return general
}

func (c *Compiled) ruleFunc() any {
	if c.rule.IsValid() {
		return c.rule.Interface()
	}
	return nil
}

// callFrom calls fn with operands from a frame, after the receiver if there is one.
func (c *Compiled) callFrom(fr *Frame, fn reflect.Value, call *Call, receiver unsafe.Pointer) {
	signature := fn.Type()
	args := make([]reflect.Value, 0, len(call.Args)+1)
	if receiver != nil {
		args = append(args, rtype.At(signature.In(0), receiver))
	}
	for _, arg := range call.Args {
		if arg.floats {
			eachTracer(arg.Shape, fr.at(arg), settle)
		}
		args = append(args, fr.value(arg, signature.In(len(args))))
	}
	for i, result := range c.call(fr.thread, fn, call.Site, args) {
		fr.set(call.Results[i], result)
	}
}

func (c *Compiled) call(t *Thread, fn reflect.Value, at host.Site, args []reflect.Value) []reflect.Value {
	if understudy := c.understudyFor(t, args); understudy != nil {
		results := understudy.call(t, fn.Type(), args)
		c.source.Store(understudy.Function)
		return results
	}
	c.borderOrder(args)
	var samples []sample
	if t.observer != nil {
		samples = t.observer.beforeCompiled(c, args)
	}
	if c.stream != nil {
		c.machine.writesTo(c.stream(args))
	}
	if c.formatsOperands {
		c.checkFormat(t, args)
	}
	var results []reflect.Value
	if trace.Live() {
		results = c.callDuringTrace(t, fn, t.top.siteOr(at), args)
	} else {
		results = c.invoke(t, fn, args)
	}
	if t.observer != nil {
		t.observer.afterCompiled(c, samples, results)
	}
	return results
}

func (c *Compiled) callDuringTrace(t *Thread, fn reflect.Value, at host.Site, args []reflect.Value) []reflect.Value {
	if c.rule.IsValid() && holdsTracer(args) {
		return c.rule.Call(append([]reflect.Value{reflect.ValueOf(at)}, args...))
	}
	shown := c.admit(t, fn.Type(), at, args)
	t.run.formatted.watchWriter(c, shown, args)
	if c.trust == carries {
		defer c.noteMoves(args)
	}
	results := c.invoke(t, fn, args)
	c.audit(t, at, shown, results)
	return results
}

func (c *Compiled) invoke(t *Thread, fn reflect.Value, args []reflect.Value) (results []reflect.Value) {
	outer := t.inside.Swap(c)
	if c.override != nil {
		results = c.override(t, args)
	} else {
		results = callWith(fn, args)
	}
	t.inside.Store(outer)
	return results
}
