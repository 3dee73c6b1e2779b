package vm

import (
	"reflect"
	"runtime"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// A Call is the operands of a call.
type Call struct {
	Site          host.Site
	Args, Results []Var
}

// CallFunction calls a cell's function.
func CallFunction(f *Function, c *Call) Op {
	return func(fr *Frame) { c.finish(fr, fr.thread.enter(f), 0) }
}

// finish runs a call whose first few parameters are already set.
func (c *Call) finish(fr, callee *Frame, set int) {
	body := callee.variant.body
	for i, arg := range c.Args {
		arg.move(callee.at(body.Params[set+i]), fr.at(arg))
	}
	callee.execute()
	for i, result := range c.Results {
		result.move(fr.at(result), callee.at(body.Results[i]))
	}
	callee.leave()
}

// A closure is what lies behind a func value that cell code made.
type closure struct {
	machine   *Machine
	signature reflect.Type
	function  *Function
	capture   *Capture
	bindings  unsafe.Pointer
	compiled  *Compiled // in place of function
}

// A Capture is the free variables of a func literal.
type Capture struct {
	Memory   *Layout
	From, To []Var // in the frame, and in Memory
	Types    []*Type
}

// MakeClosure evaluates a func literal.
func MakeClosure(result Var, signature *Type, f *Function, c *Capture) Op {
	return func(fr *Frame) {
		k := &closure{machine: fr.thread.machine, signature: signature.Reflect(), function: f, capture: c}
		k.bindings = c.Memory.allocate()
		for i, from := range c.From {
			from.move(unsafe.Add(k.bindings, c.To[i].Offset), fr.at(from))
		}
		fr.stored(c.Memory, k.bindings)
		fr.set(result, k.value())
	}
}

// FuncValue returns f as a func value.
func (m *Machine) FuncValue(signature reflect.Type, f *Function) reflect.Value {
	return (&closure{machine: m, signature: signature, function: f}).value()
}

// FuncValue returns c as a func value that keeps c's rule and guards.
func (c *Compiled) FuncValue() reflect.Value {
	return (&closure{machine: c.machine, signature: c.fn.Type(), compiled: c}).value()
}

func (k *closure) value() reflect.Value { return reflect.MakeFunc(k.signature, k.callback()) }

// callback is never inlined, so that all closures share one code address.
//
//go:noinline
func (k *closure) callback() func([]reflect.Value) []reflect.Value { return k.calledByCompiled }

func (k *closure) enter(t *Thread) *Frame {
	callee := t.enter(k.function)
	for i, free := range callee.variant.body.Free {
		free.move(callee.at(free), unsafe.Add(k.bindings, k.capture.To[i].Offset))
	}
	return callee
}

// call calls the closure with arguments of any types of the right layout.
func (k *closure) call(t *Thread, args []reflect.Value) []reflect.Value {
	if k.compiled != nil {
		for i, arg := range args {
			args[i] = viewAs(k.signature.In(i), arg)
		}
		return k.compiled.call(t, k.compiled.fn, t.top.site(), args)
	}
	callee := k.enter(t)
	callee.fromCompiled = true
	body := callee.variant.body
	for i, arg := range args {
		callee.value(body.Params[i], arg.Type()).Set(arg)
	}
	if trace.Live() {
		defer t.checkArguments(t.distrustedCaller(), args) // also if it panics, and its caller goes on
	}
	callee.execute()
	results := make([]reflect.Value, len(body.Results))
	for i, result := range body.Results {
		results[i] = reflect.New(k.signature.Out(i)).Elem()
		result.move(addressOf(results[i]), callee.at(result))
	}
	t.checkResults(results)
	callee.leave()
	return results
}

// callbackCost is charged for the Go stack of compiled code between two interpreted calls.
const callbackCost = 16 << 10

// reenter runs cell code on behalf of compiled code.
func (t *Thread) reenter(f func()) {
	t.charge(callbackCost)
	p := t.try(f)
	t.stack += callbackCost
	if p != nil {
		t.throw(p)
	}
}

func (k *closure) calledByCompiled(args []reflect.Value) (results []reflect.Value) {
	k.machine.onThread(func(t *Thread) { results = k.call(t, args) })
	return results
}

// onThread runs cell code on the calling goroutine, whoever started that.
func (m *Machine) onThread(f func(*Thread)) {
	if t := m.thread(); t != nil {
		t.reenter(func() { f(t) })
	} else if t := m.adopt(); !t.root(func() { f(t) }) {
		// There is no result to return, and a panic would end the kernel.
		runtime.Goexit()
	}
}

var callbackCode uintptr

func init() { callbackCode = reflect.ValueOf(new(closure).callback()).Pointer() }

// closureOf returns the closure behind a func value, or nil if it is compiled code's.
func closureOf(f unsafe.Pointer) *closure {
	type methodValue struct {
		code     uintptr
		receiver *closure
	}
	if inner := (*methodValue)(rtype.MadeFrom(f)); inner != nil && *(*uintptr)(unsafe.Pointer(inner)) == callbackCode {
		return inner.receiver
	}
	return nil
}

// funcWord returns the pointer that a func value is.
func funcWord(f reflect.Value) unsafe.Pointer {
	held := f.Interface()
	return (*iface)(unsafe.Pointer(&held)).data
}

var nowhere *int

// panicNil panics as a nil dereference does.
func panicNil() { *nowhere = 0 }

// CheckNotNil panics if an interface value is nil.
func CheckNotNil(v Var) Op {
	return func(fr *Frame) {
		if ref[iface](fr, v).tab == nil {
			panicNil()
		}
	}
}

// CheckReceiver panics if a value method is called through a nil pointer.
func CheckReceiver(pointer Var, typeName, method string) Op {
	return func(fr *Frame) {
		if *ref[unsafe.Pointer](fr, pointer) == nil {
			panic(runtimeError("value method main." + typeName + "." + method + " called using nil *" + typeName + " pointer"))
		}
	}
}
