// Package lower turns a function in SSA form into the typed instructions of package code.
package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/code"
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
	// ValueAt returns what gives running code a variable as a value. Its type is not described until then.
	ValueAt(t types.Type, address unsafe.Pointer) func() reflect.Value
}

// maxFrame bounds the values that one call holds outside the heap.
const maxFrame = 256 << 20

type lowerer struct {
	Linker
	fn    *ssa.Function
	out   *code.Function
	body  *vm.Body
	block *code.Block // that is being filled

	values    map[ssa.Value]vm.Var
	tuples    map[ssa.Value][]vm.Var
	places    map[ssa.Value]*code.Place
	constants map[constantKey]vm.Var

	// sited is false of bundled code, which tracebacks leave out.
	sited      bool
	site       host.Site
	callStarts map[token.Pos]token.Pos // by opening parenthesis
	statements map[token.Pos]ast.Node  // by the positions within them
	hasStops   bool
	branches
}

// Function lowers fn, which must have been built with debug information if it is sited.
func Function(fn *ssa.Function, linker Linker, sited bool) *code.Function {
	body := &vm.Body{}
	l := &lowerer{
		Linker:    &noter{linker, &body.Mentions, map[*ssa.Global]bool{}},
		fn:        fn,
		out:       &code.Function{Body: body},
		body:      body,
		values:    map[ssa.Value]vm.Var{},
		tuples:    map[ssa.Value][]vm.Var{},
		places:    map[ssa.Value]*code.Place{},
		constants: map[constantKey]vm.Var{},
		sited:     sited,
	}
	l.findCallStarts()
	l.at(fn.Pos())
	for _, p := range fn.Params {
		body.ParamNames = append(body.ParamNames, p.Name())
		body.Params = append(body.Params, l.value(p))
	}
	for _, v := range fn.FreeVars {
		body.Free = append(body.Free, l.value(v))
	}
	l.allocateResults()
	l.planBranches()
	l.hasStops = hasMarks(fn)
	l.blocks()
	if l.hasStops {
		body.Debug = l.debugInfo()
	}
	if body.Memory.Size() > maxFrame {
		message := fmt.Sprintf("this code copies arrays of more than %d MB, which is the limit", maxFrame>>20)
		panic(vm.NewMistake(message, "Use a slice, or a pointer to the array."))
	}
	return l.out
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

// at sets the site of the instructions that follow.
func (l *lowerer) at(pos token.Pos) {
	if start := l.callStarts[pos]; start.IsValid() {
		pos = start
	}
	if l.sited && pos.IsValid() {
		l.site = host.Site(pos)
	}
}

func (l *lowerer) emit(i code.Instruction) {
	l.block.Steps = append(l.block.Steps, code.Step{Instruction: i, Site: l.site})
}

func (l *lowerer) move(to, from vm.Var) { l.emit(&code.Move{To: to, From: from}) }

func (l *lowerer) instruction(instr ssa.Instruction, following []ssa.Instruction) {
	l.at(instr.Pos())
	l.noteMentions(instr)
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
	case *ssa.Slice:
		l.slice(i)
	case *ssa.MakeSlice:
		l.emit(&code.MakeSlice{
			Result: l.value(i), Length: l.value(i.Len), Capacity: l.value(i.Cap), Element: l.elementLayout(i.Type()),
		})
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
	case *ssa.If:
		l.branch(i)
	case *ssa.Jump:
		l.emit(&code.Jump{Edge: l.edge(i.Block(), 0)})
	case *ssa.Return:
		l.ret(i)
	case *ssa.Panic:
		l.throw(i)
	default:
		what, op := l.hostOp(instr)
		l.host(instr, what, op)
	}
}
