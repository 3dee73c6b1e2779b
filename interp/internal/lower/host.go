package lower

import (
	"fmt"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// This file lowers the instructions that only the vm can carry out.

// host emits an operation that reads the operands of instr, and writes its value.
func (l *lowerer) host(instr ssa.Instruction, what string, op vm.Op) {
	h := &code.Host{What: what, Op: op}
	for _, operand := range instr.Operands(nil) {
		if *operand != nil && !isNamedCallee(instr, operand) {
			h.Reads = append(h.Reads, l.value(*operand))
		}
	}
	if v, ok := instr.(ssa.Value); ok {
		h.Writes = l.results(v)
	}
	if next, ok := instr.(*ssa.Next); ok && next.IsString {
		h.Reads = append(h.Reads, l.value(next.Iter.(*ssa.Range).X))
		h.Writes = append(h.Writes, l.value(next.Iter))
	}
	l.emit(h)
}

// isNamedCallee reports whether an operand is a function that instr only names, and so needs no variable.
func isNamedCallee(instr ssa.Instruction, operand *ssa.Value) bool {
	switch (*operand).(type) {
	case *ssa.Builtin, *ssa.Function:
	default:
		return false
	}
	switch i := instr.(type) {
	case ssa.CallInstruction:
		return operand == &i.Common().Value
	case *ssa.MakeClosure:
		return operand == &i.Fn
	}
	return false
}

// check emits an operation that looks at a variable, and may panic.
func (l *lowerer) check(what string, op vm.Op, v vm.Var) {
	l.emit(&code.Host{What: what, Op: op, Reads: []vm.Var{v}})
}

// hostOp returns an instruction as an operation of the vm, and what a user would call it.
func (l *lowerer) hostOp(instr ssa.Instruction) (what string, op vm.Op) {
	switch i := instr.(type) {
	case *ssa.Go:
		return "a go statement", vm.Go(l.delayed(i))
	case *ssa.Defer:
		l.body.Defers = l.body.Defers || i.DeferStack == nil
		return "a defer", vm.Defer(l.delayed(i), l.optional(i.DeferStack))
	case *ssa.RunDefers:
		return "a defer", vm.RunDefers
	case *ssa.MakeInterface:
		return "an interface value", vm.MakeInterface(l.value(i), l.Type(i.Type()), l.value(i.X), l.Type(i.X.Type()))
	case *ssa.TypeAssert:
		assertion := &vm.Assertion{X: l.value(i.X), From: l.Type(i.X.Type()), To: l.Type(i.AssertedType)}
		assertion.Result, assertion.OK = l.withOK(i, i.CommaOk)
		return "a type assertion", vm.Assert(assertion)
	case *ssa.MakeClosure:
		return "a func literal", l.closure(i)
	case *ssa.SliceToArrayPointer:
		length := elementOf(i.Type()).Underlying().(*types.Array).Len()
		return "a conversion to an array", vm.SliceToArrayPointer(l.value(i), l.value(i.X), int(length))
	case *ssa.MakeMap:
		return aMap, vm.MakeMap(l.mapOf(i), l.optional(i.Reserve))
	case *ssa.Lookup:
		result, ok := l.withOK(i, i.CommaOk)
		return aMap, vm.Lookup(result, ok, l.mapOf(i.X), l.value(i.Index))
	case *ssa.MapUpdate:
		return aMap, vm.Update(l.mapOf(i.Map), l.value(i.Key), l.value(i.Value))
	case *ssa.Range:
		if isString(i.X.Type()) {
			return aString, vm.Clear(l.value(i))
		}
		return aMap, vm.RangeMap(l.value(i), l.mapOf(i.X))
	case *ssa.Next:
		parts := l.tuple(i)
		over := i.Iter.(*ssa.Range).X
		if i.IsString {
			return aString, vm.NextRune(parts[0], parts[1], parts[2], l.value(over), l.value(i.Iter))
		}
		return aMap, vm.NextEntry(parts[0], parts[1], parts[2], l.value(i.Iter), l.Type(over.Type().Underlying()))
	case *ssa.MakeChan:
		return aChannel, vm.MakeChannel(l.channel(i), l.value(i.Size))
	case *ssa.Send:
		return aChannel, l.communicate(vm.Case{Channel: l.channel(i.Chan), Sends: true, Value: l.value(i.X)}, nil)
	case *ssa.Select:
		return aChannel, l.selection(i)
	}
	panic(fmt.Errorf("no way to run a %T", instr))
}

const (
	aMap     = "a map"
	aString  = "work on strings"
	aChannel = "a channel"
)

func (l *lowerer) mapOf(v ssa.Value) vm.Map {
	return vm.Map{Var: l.value(v), Type: l.Type(v.Type().Underlying())}
}

func (l *lowerer) channel(v ssa.Value) vm.Channel {
	return vm.ChannelOf(l.value(v), l.elementLayout(v.Type()))
}

// communicate is a send or a receive outside a select.
func (l *lowerer) communicate(c vm.Case, ok *vm.Var) vm.Op {
	if ok == nil {
		ok = new(l.temporary(types.Typ[types.Bool]))
	}
	return vm.Select(l.temporary(types.Typ[types.Int]), *ok, []vm.Case{c}, true)
}

func (l *lowerer) selection(s *ssa.Select) vm.Op {
	parts := l.tuple(s)
	received := parts[2:]
	cases := make([]vm.Case, len(s.States))
	for i, state := range s.States {
		c := vm.Case{Channel: l.channel(state.Chan), Sends: state.Dir == types.SendOnly}
		if c.Sends {
			c.Value = l.value(state.Send)
		} else {
			c.Value = received[0]
			received = received[1:]
		}
		cases[i] = c
	}
	return vm.Select(parts[0], parts[1], cases, s.Blocking)
}

func (l *lowerer) closure(c *ssa.MakeClosure) vm.Op {
	capture := &vm.Capture{}
	var memory vm.Block
	for _, binding := range c.Bindings {
		v := l.value(binding)
		capture.From = append(capture.From, v)
		capture.To = append(capture.To, memory.Add(v.Layout))
		capture.Types = append(capture.Types, l.Type(binding.Type()))
	}
	capture.Memory = memory.Layout()
	function, _ := l.Callee(c.Fn.(*ssa.Function))
	return vm.MakeClosure(l.value(c), l.Type(c.Type()), function, capture)
}

func (l *lowerer) changeInterface(instr ssa.Instruction, x ssa.Value) {
	result := instr.(ssa.Value)
	l.host(instr, "an interface value", vm.Assert(&vm.Assertion{
		Result: l.value(result), X: l.value(x), From: l.Type(x.Type()), To: l.Type(result.Type()), Converts: true,
	}))
}
