// Package lower turns a function in SSA form into flat Go for yaegi, with a
// host operation wherever yaegi would be wrong.
package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/flat"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A Linker resolves what a function refers to. Its methods panic with an error if they cannot.
type Linker interface {
	Layout(types.Type) *vm.Layout
	Type(types.Type) *vm.Type
	// Callee returns one of the two forms of a function.
	Callee(*ssa.Function) (*vm.Function, *vm.Compiled)
	FuncValue(*ssa.Function) reflect.Value
	// Global returns a variable's address, which the code may keep if it escapes.
	Global(g *ssa.Global, escapes bool) unsafe.Pointer
}

// maxFrame bounds the values that one call holds outside the heap.
const maxFrame = 256 << 20

type lowerer struct {
	Linker
	fn   *ssa.Function
	body *vm.Body

	values    map[ssa.Value]vm.Var
	tuples    map[ssa.Value][]vm.Var
	places    map[ssa.Value]*place
	constants map[constantKey]vm.Var
	views     map[flat.Variable]string

	// sited is false of bundled code, which tracebacks leave out.
	sited      bool
	site       host.Site
	callStarts map[token.Pos]token.Pos // by opening parenthesis
	statements map[token.Pos]ast.Node  // by the positions within them
	untwinned  []vm.Arithmetic
	branches
}

// Function lowers fn, which must have been built with debug information if it is sited.
func Function(fn *ssa.Function, linker Linker, sited bool) *vm.Body {
	l := &lowerer{
		Linker: linker, fn: fn, sited: sited, body: &vm.Body{},
		values: map[ssa.Value]vm.Var{}, tuples: map[ssa.Value][]vm.Var{}, places: map[ssa.Value]*place{},
		constants: map[constantKey]vm.Var{}, views: map[flat.Variable]string{},
	}
	for _, param := range fn.Params {
		l.body.ParamNames = append(l.body.ParamNames, param.Name())
	}
	l.findCallStarts()
	l.at(fn.Pos())
	for _, p := range fn.Params {
		l.body.Params = append(l.body.Params, l.value(p))
	}
	for _, v := range fn.FreeVars {
		l.body.Free = append(l.body.Free, l.value(v))
	}
	l.allocateResults()
	l.planBranches()
	l.blocks()
	if l.body.Memory.Size() > maxFrame {
		panic(vm.NewMistake(fmt.Sprintf("this code copies arrays of more than %d MB, which is the limit", maxFrame>>20), "Use a slice, or a pointer to the array."))
	}
	return l.body
}

func (l *lowerer) findCallStarts() {
	l.callStarts = map[token.Pos]token.Pos{}
	if !l.sited || l.fn.Syntax() == nil {
		return
	}
	for n := range ast.Preorder(l.fn.Syntax()) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		switch fun := call.Fun.(type) {
		case *ast.SelectorExpr:
			if _, simple := fun.X.(*ast.Ident); simple {
				l.callStarts[call.Lparen] = fun.Pos()
			} else {
				l.callStarts[call.Lparen] = fun.Sel.Pos()
			}
		case *ast.Ident, *ast.IndexExpr, *ast.IndexListExpr:
			l.callStarts[call.Lparen] = fun.Pos()
		}
	}
}

// at sets the site of the lines that follow.
func (l *lowerer) at(pos token.Pos) {
	if start := l.callStarts[pos]; start.IsValid() {
		pos = start
	}
	if l.sited && pos.IsValid() {
		l.site = host.Site(pos)
	}
}

func (l *lowerer) line(line vm.Line) {
	line.Site = l.site
	l.body.Lines = append(l.body.Lines, line)
}

func (l *lowerer) text(format string, args ...any) { l.line(vm.Line{Text: l.format(format, args...)}) }

// format is fmt.Sprintf, with each variable as its name.
func (l *lowerer) format(format string, args ...any) string {
	named := slices.Clone(args)
	for i, arg := range args {
		if v, ok := arg.(vm.Var); ok {
			named[i] = l.view(flat.Variable{Type: v.Shape, Offset: v.Offset})
		}
	}
	return fmt.Sprintf(format, named...)
}

func (l *lowerer) op(op vm.Op) { l.line(vm.Line{Op: op}) }

func (l *lowerer) label(name string) { l.line(vm.Line{Label: name}) }

func (l *lowerer) instruction(instr ssa.Instruction, following []ssa.Instruction) {
	if !l.passesUntwinned(instr) {
		l.twin()
	}
	l.at(instr.Pos())
	switch i := instr.(type) {
	case *ssa.DebugRef, *ssa.Phi, *ssa.Extract, *ssa.Field:
	case *ssa.Alloc:
		l.alloc(i)
	case *ssa.FieldAddr, *ssa.IndexAddr:
		l.address(i.(ssa.Value), following)
	case *ssa.Store:
		l.store(i)
	case *ssa.Index:
		l.index(i)
	case *ssa.UnOp:
		l.unary(i)
	case *ssa.BinOp:
		if !l.decidesBranch(i) {
			l.binary(i)
		}
	case *ssa.Convert:
		l.convert(i)
	case *ssa.ChangeType:
		if !l.isAlias(i) {
			l.changeInterface(i, i.X)
		}
	case *ssa.ChangeInterface:
		l.changeInterface(i, i.X)
	case *ssa.Call:
		l.call(i)
	case *ssa.Go:
		l.op(vm.Go(l.delayed(i)))
	case *ssa.Defer:
		l.body.Defers = l.body.Defers || i.DeferStack == nil
		l.op(vm.Defer(l.delayed(i), l.optional(i.DeferStack)))
	case *ssa.RunDefers:
		l.op(vm.RunDefers)
	case *ssa.If:
		l.branch(i)
	case *ssa.Jump:
		l.edge(i.Block(), 0)
	case *ssa.Return:
		l.ret(i)
	case *ssa.Panic:
		l.op(l.throw(i))
		l.text("return")
	default:
		l.op(l.hostOp(instr))
	}
}

// hostOp returns an instruction that the host carries out whole.
func (l *lowerer) hostOp(instr ssa.Instruction) vm.Op {
	switch i := instr.(type) {
	case *ssa.MakeInterface:
		return vm.MakeInterface(l.value(i), l.Type(i.Type()), l.value(i.X), l.Type(i.X.Type()))
	case *ssa.TypeAssert:
		result, ok := l.withOK(i, i.CommaOk)
		return vm.Assert(&vm.Assertion{Result: result, OK: ok, X: l.value(i.X), From: l.Type(i.X.Type()), To: l.Type(i.AssertedType)})
	case *ssa.MakeClosure:
		return l.closure(i)
	case *ssa.MakeSlice:
		return vm.MakeSlice(l.value(i), l.elementLayout(i.Type()), l.value(i.Len), l.value(i.Cap))
	case *ssa.Slice:
		return l.slice(i)
	case *ssa.SliceToArrayPointer:
		return vm.SliceToArrayPointer(l.value(i), l.value(i.X), int(elementOf(i.Type()).Underlying().(*types.Array).Len()))
	case *ssa.MakeMap:
		return vm.MakeMap(l.mapOf(i), l.optional(i.Reserve))
	case *ssa.Lookup:
		result, ok := l.withOK(i, i.CommaOk)
		return vm.Lookup(result, ok, l.mapOf(i.X), l.value(i.Index))
	case *ssa.MapUpdate:
		return vm.Update(l.mapOf(i.Map), l.value(i.Key), l.value(i.Value))
	case *ssa.Range:
		if isString(i.X.Type()) {
			return vm.Clear(l.value(i))
		}
		return vm.RangeMap(l.value(i), l.mapOf(i.X))
	case *ssa.Next:
		parts, over := l.tuple(i), i.Iter.(*ssa.Range).X
		if i.IsString {
			return vm.NextRune(parts[0], parts[1], parts[2], l.value(over), l.value(i.Iter))
		}
		return vm.NextEntry(parts[0], parts[1], parts[2], l.value(i.Iter), l.Type(over.Type().Underlying()))
	case *ssa.MakeChan:
		return vm.MakeChannel(l.channel(i), l.value(i.Size))
	case *ssa.Send:
		return l.communicate(vm.Case{Channel: l.channel(i.Chan), Sends: true, Value: l.value(i.X)}, nil)
	case *ssa.Select:
		return l.selection(i)
	}
	panic(fmt.Errorf("no way to run a %T", instr))
}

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
		if cases[i].Channel = l.channel(state.Chan); state.Dir == types.SendOnly {
			cases[i].Sends, cases[i].Value = true, l.value(state.Send)
		} else {
			cases[i].Value, received = received[0], received[1:]
		}
	}
	return vm.Select(parts[0], parts[1], cases, s.Blocking)
}

func (l *lowerer) closure(c *ssa.MakeClosure) vm.Op {
	capture := &vm.Capture{}
	var memory vm.Block
	for _, binding := range c.Bindings {
		v := l.value(binding)
		capture.From, capture.To = append(capture.From, v), append(capture.To, memory.Add(v.Layout))
		capture.Types = append(capture.Types, l.Type(binding.Type()))
	}
	capture.Memory = memory.Layout()
	function, _ := l.Callee(c.Fn.(*ssa.Function))
	return vm.MakeClosure(l.value(c), l.Type(c.Type()), function, capture)
}
