package lower

import (
	"fmt"
	"go/constant"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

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
	var results []vm.Var
	if _, many := c.Type().(*types.Tuple); many {
		results = l.tuple(c)
	} else {
		results = []vm.Var{l.value(c)}
	}
	if builtinName(c) == "" || !l.expressionBuiltin(builtinName(c), c.Call.Args, results) {
		l.op(l.callOp(&c.Call, l.value, results))
	}
}

// delayed returns the call of a go or defer statement.
func (l *lowerer) delayed(statement ssa.CallInstruction) *vm.Delayed {
	common := statement.Common()
	l.at(common.Pos())
	if common.IsInvoke() {
		l.op(vm.CheckNotNil(l.value(common.Value)))
	}
	d := &vm.Delayed{Function: Name(l.fn), Site: l.site, Releases: releases(common)}
	var memory vm.Block
	operand := func(v ssa.Value) vm.Var {
		from := l.value(v)
		d.From, d.To = append(d.From, from), append(d.To, memory.Add(from.Layout))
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
	if receiver := fn.Signature.Recv(); receiver != nil {
		base := types.TypeString(receiver.Type(), func(*types.Package) string { return "" })
		return strings.TrimPrefix(base, "*") + "." + name
	}
	return name
}

// callOp returns a call, whose operands are in the variables that operand gives.
func (l *lowerer) callOp(c *ssa.CallCommon, operand func(ssa.Value) vm.Var, results []vm.Var) vm.Op {
	call := &vm.Call{Site: l.site, Results: results}
	for _, arg := range c.Args {
		call.Args = append(call.Args, operand(arg))
	}
	if c.IsInvoke() {
		return vm.CallMethod(operand(c.Value), c.Method.Id(), c.Method.Name(), call)
	}
	switch callee := c.Value.(type) {
	case *ssa.Builtin:
		return l.statementBuiltin(callee.Name(), c.Args, call)
	case *ssa.Function:
		function, compiled := l.Callee(callee)
		if compiled != nil {
			return vm.CallCompiled(compiled, call)
		}
		return vm.CallFunction(function, call)
	}
	return vm.CallValue(operand(c.Value), l.Type(c.Value.Type()), call)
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

// expressionBuiltin lowers a builtin that only gives a value, and reports whether name is one.
func (l *lowerer) expressionBuiltin(name string, operands []ssa.Value, results []vm.Var) bool {
	if len(results) == 0 {
		return false
	}
	result := results[0]
	arg := func(i int) vm.Var { return l.value(operands[i]) }
	switch name {
	case "len", "cap":
		l.length(result, operands[0], name == "cap")
	case "append":
		l.op(vm.Append(result, l.elementLayout(operands[0].Type()), arg(0), arg(1)))
	case "min", "max":
		l.op(vm.MoveBits(result, arg(0)))
		for i := 1; i < len(operands); i++ {
			l.op(vm.Extremum(result, result, arg(i), name == "max", l.site))
		}
	case "complex":
		l.op(vm.Complex(result, arg(0), arg(1)))
	case "real", "SliceData", "StringData":
		l.op(vm.MoveBits(result, arg(0)))
	case "imag":
		l.op(vm.MoveBits(result, vm.Var{Offset: arg(0).Offset + result.Size(), Layout: result.Layout}))
	case "Add":
		l.op(vm.UnsafeAdd(result, arg(0), arg(1)))
	case "Slice", "String":
		l.op(vm.UnsafeSlice(result, arg(0), arg(1)))
	case "Sizeof":
		l.op(vm.MoveBits(result, l.integer(int(arg(0).Size()))))
	case "Alignof":
		l.op(vm.MoveBits(result, l.integer(arg(0).Shape.Align())))
	case "ssa:deferstack":
		l.body.Defers = true
		l.op(vm.ThisFrame(result))
	case "ssa:wrapnilchk":
		text := func(i int) string { return constant.StringVal(operands[i].(*ssa.Const).Value) }
		l.op(vm.CheckReceiver(arg(0), strings.TrimPrefix(text(1), "main."), text(2)))
		l.op(vm.MoveBits(result, arg(0)))
	default:
		return false
	}
	return true
}

func (l *lowerer) length(result vm.Var, x ssa.Value, capacity bool) {
	t := x.Type().Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem().Underlying()
	}
	switch t := t.(type) {
	case *types.Array:
		l.op(vm.MoveBits(result, l.integer(int(t.Len()))))
	case *types.Map:
		l.op(vm.MapLen(result, l.mapOf(x)))
	case *types.Chan:
		if capacity {
			l.op(vm.ChannelCap(result, l.channel(x)))
		} else {
			l.op(vm.ChannelLen(result, l.channel(x)))
		}
	default:
		if capacity {
			l.op(vm.Cap(result, l.value(x)))
		} else {
			l.text("%s = len(%s)", result, l.value(x))
		}
	}
}
