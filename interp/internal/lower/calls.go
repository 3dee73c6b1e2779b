package lower

import (
	"fmt"
	"go/constant"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// builtinName returns the name of the builtin that instr calls, or "".
func builtinName(instr ssa.Instruction) string {
	if call, ok := instr.(*ssa.Call); ok {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
			return builtin.Name()
		}
	}
	return ""
}

func (l *lowerer) call(c *ssa.Call) {
	results := l.results(c)
	switch name := builtinName(c); {
	case name == "":
		l.emit(l.callOf(&c.Call, l.value, results))
	case len(results) == 0 || !l.expressionBuiltin(c, results[0]):
		l.host(c, "the builtin "+name, l.callOp(&c.Call, l.value, results))
	}
}

// delayed returns the call of a go or defer statement.
func (l *lowerer) delayed(statement ssa.CallInstruction) *vm.Delayed {
	common := statement.Common()
	l.at(common.Pos())
	if common.IsInvoke() {
		l.check("an interface value", vm.CheckNotNil(l.value(common.Value)), l.value(common.Value))
	}
	d := &vm.Delayed{Function: Name(l.fn), Site: l.site, Releases: releases(common)}
	var memory vm.Block
	operand := func(v ssa.Value) vm.Var {
		from := l.value(v)
		d.From = append(d.From, from)
		d.To = append(d.To, memory.Add(from.Layout))
		return d.To[len(d.To)-1]
	}
	var results []vm.Var
	for result := range common.Signature().Results().Variables() {
		results = append(results, memory.Add(l.Layout(result.Type())))
	}
	d.Call = l.callOp(common, operand, results)
	d.Memory = memory.Layout()
	return d
}

// releases reports whether a deferred call only gives back a lock or a file.
func releases(c *ssa.CallCommon) bool {
	callee := c.StaticCallee()
	if callee == nil || callee.Object() == nil || callee.Object().Pkg() == nil {
		return false
	}
	switch callee.Object().Pkg().Path() + "." + callee.Name() {
	case "sync.Unlock", "sync.RUnlock", "sync.Done", "os.Close", "time.Stop":
		return true
	}
	return false
}

// Name returns what a traceback calls fn. It is "" for a cell's statements.
func Name(fn *ssa.Function) string {
	if parent := fn.Parent(); parent != nil {
		switch name := Name(parent); {
		case fn.Synthetic != "" || strings.HasPrefix(name, "a func literal"):
			return name
		case name != "":
			return "a func literal in " + name
		}
		return "a func literal"
	}
	name, _, _ := strings.Cut(fn.Name(), source.Mark)
	name, _, _ = strings.Cut(name, "[") // the type arguments of an imported function
	if receiver := fn.Signature.Recv(); receiver != nil {
		base := types.TypeString(receiver.Type(), func(*types.Package) string { return "" })
		return strings.TrimPrefix(base, "*") + "." + name
	}
	return name
}

// callOp returns a call that may be of a builtin, whose operands are in the variables that operand gives.
func (l *lowerer) callOp(c *ssa.CallCommon, operand func(ssa.Value) vm.Var, results []vm.Var) vm.Op {
	call := l.callOf(c, operand, results)
	if builtin, ok := c.Value.(*ssa.Builtin); ok {
		return l.statementBuiltin(builtin.Name(), c.Args, &call.Call)
	}
	return call.Op()
}

// callOf returns a call, with no callee if that is a builtin.
func (l *lowerer) callOf(c *ssa.CallCommon, operand func(ssa.Value) vm.Var, results []vm.Var) *code.Call {
	call := &code.Call{Call: vm.Call{Site: l.site, Results: results}}
	for _, arg := range c.Args {
		call.Args = append(call.Args, operand(arg))
	}
	if c.IsInvoke() {
		call.Dynamic = &vm.Dispatch{Callee: operand(c.Value), MethodID: c.Method.Id(), Method: c.Method.Name()}
		return call
	}
	switch callee := c.Value.(type) {
	case *ssa.Builtin:
	case *ssa.Function:
		call.Function, call.Compiled = l.Callee(callee)
	default:
		call.Dynamic = &vm.Dispatch{Callee: operand(callee), Signature: l.Type(callee.Type())}
	}
	return call
}

// statementBuiltin returns a call of a builtin that can also be deferred.
func (l *lowerer) statementBuiltin(name string, operands []ssa.Value, c *vm.Call) vm.Op {
	asMap := func() vm.Map { return vm.Map{Var: c.Args[0], Type: l.Type(operands[0].Type().Underlying())} }
	switch name {
	case "copy":
		return vm.Copy(c.Results[0], l.elementLayout(operands[0].Type()), c.Args[0], c.Args[1])
	case "clear":
		if _, ok := operands[0].Type().Underlying().(*types.Map); ok {
			return vm.ClearMap(asMap())
		}
		return vm.ClearSlice(l.elementLayout(operands[0].Type()), c.Args[0])
	case "delete":
		return vm.Delete(asMap(), c.Args[1])
	case "close":
		return vm.Close(vm.ChannelOf(c.Args[0], l.elementLayout(operands[0].Type())))
	case "print", "println":
		return vm.Print(c.Args, name == "println")
	case "panic":
		return vm.Throw(c.Args[0])
	case "recover":
		return vm.Recover(c.Results[0])
	}
	panic(fmt.Errorf("no way to run the builtin %s", name))
}

// expressionBuiltin lowers a call of a builtin that gives a value, and reports whether it could.
func (l *lowerer) expressionBuiltin(c *ssa.Call, result vm.Var) bool {
	operands := c.Call.Args
	arg := func(i int) vm.Var { return l.value(operands[i]) }
	switch name := builtinName(c); name {
	case "len", "cap":
		l.length(c, result, name == "cap")
	case "append":
		l.emit(&code.Append{
			Result: result, X: arg(0), More: arg(1),
			Listed: l.listedElements(operands[1]), Element: l.elementLayout(operands[0].Type()),
		})
	case "copy":
		l.emit(&code.Copy{Result: result, To: arg(0), From: arg(1), Element: l.elementLayout(operands[0].Type())})
	case "min", "max":
		l.move(result, arg(0))
		for i := 1; i < len(operands); i++ {
			l.emit(&code.Extremum{Result: result, X: result, Y: arg(i), Max: name == "max"})
		}
	case "complex":
		l.emit(&code.Complex{Result: result, Real: arg(0), Imag: arg(1)})
	case "real", "SliceData", "StringData":
		l.move(result, arg(0))
	case "imag":
		l.move(result, vm.Var{Offset: arg(0).Offset + result.Size(), Layout: result.Layout})
	case "Add":
		l.host(c, "unsafe.Pointer", vm.UnsafeAdd(result, arg(0), arg(1)))
	case "Slice", "String":
		l.host(c, "unsafe.Pointer", vm.UnsafeSlice(result, arg(0), arg(1)))
	case "Sizeof":
		l.move(result, l.integer(int(arg(0).Size())))
	case "Alignof":
		l.move(result, l.integer(arg(0).Shape.Align()))
	case "ssa:deferstack":
		l.body.Defers = true
		l.host(c, "a defer", vm.ThisFrame(result))
	case "ssa:wrapnilchk":
		text := func(i int) string { return constant.StringVal(operands[i].(*ssa.Const).Value) }
		op := vm.CheckReceiver(arg(0), strings.TrimPrefix(text(1), "main."), text(2))
		l.emit(&code.NotNil{Pointer: arg(0), Panic: op})
		l.move(result, arg(0))
	default:
		return false
	}
	return true
}

func (l *lowerer) length(c *ssa.Call, result vm.Var, capacity bool) {
	x := c.Call.Args[0]
	t := x.Type().Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem().Underlying()
	}
	switch t := t.(type) {
	case *types.Array:
		l.move(result, l.integer(int(t.Len())))
	case *types.Map:
		l.host(c, aMap, vm.MapLen(result, l.mapOf(x)))
	case *types.Chan:
		if capacity {
			l.host(c, aChannel, vm.ChannelCap(result, l.channel(x)))
		} else {
			l.host(c, aChannel, vm.ChannelLen(result, l.channel(x)))
		}
	default:
		l.emit(&code.Length{Result: result, X: l.value(x), Capacity: capacity})
	}
}
