package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// This file lowers what the debugger needs, in a function that was built with
// marks and in naive form, where each variable has one place in memory.

func isMark(instr ssa.Instruction) bool {
	alloc, ok := instr.(*ssa.Alloc)
	return ok && elementOf(alloc.Type()) == types.Type(markType)
}

func hasMarks(fn *ssa.Function) bool {
	return slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool { return slices.ContainsFunc(b.Instrs, isMark) })
}

func (l *lowerer) stop(op vm.Op) { l.emit(&code.Host{What: "the debugger", Op: op}) }

// stopAfter lowers whatever the debugger does after an instruction.
func (l *lowerer) stopAfter(instr ssa.Instruction) {
	switch i := instr.(type) {
	case *ssa.Alloc:
		if isMark(i) {
			l.stop(vm.Stop(vm.AtStatement, l.site))
		}
	case *ssa.BinOp:
		if basicInfo(i.Type())&(types.IsFloat|types.IsComplex) != 0 {
			l.watch(i, i.Op.String(), i.X, i.Y)
		}
	case *ssa.Call:
		if builtinName(i) != "" {
			return
		}
		if name := calleeName(&i.Call); name != "math.NaN" {
			l.watch(i, name, i.Call.Args...)
		}
		l.stop(vm.Stop(vm.AfterCall, l.site))
	case *ssa.UnOp:
		if i.Op == token.ARROW {
			l.stop(vm.Stop(vm.AfterCall, l.site))
		}
	case *ssa.Select:
		l.stop(vm.Stop(vm.AfterCall, l.site))
	}
}

func calleeName(call *ssa.CallCommon) string {
	callee := call.StaticCallee()
	if callee == nil || callee.Object() == nil {
		return ""
	}
	name := strings.ReplaceAll(callee.Object().Name(), source.Mark, "")
	if pkg := callee.Object().Pkg(); pkg != nil && pkg.Path() != "main" && callee.Signature.Recv() == nil {
		return pkg.Name() + "." + name
	}
	return name
}

func (l *lowerer) watch(result ssa.Value, operation string, operands ...ssa.Value) {
	w := &vm.Watch{Site: l.site, Operation: operation}
	for _, operand := range operands {
		w.Operands = append(w.Operands, vm.TypedVar{Var: l.value(operand), Type: l.Type(operand.Type())})
	}
	resultTypes := []types.Type{result.Type()}
	if _, many := result.Type().(*types.Tuple); many {
		resultTypes = partTypes(result)
	}
	for i, v := range l.results(result) {
		w.Results = append(w.Results, vm.TypedVar{Var: v, Type: l.Type(resultTypes[i])})
	}
	l.stop(w.Op)
}

// debugInfo describes the function, once it is lowered.
func (l *lowerer) debugInfo() *vm.DebugInfo {
	owner := l.fn
	for isLoopBody(owner) {
		owner = owner.Parent()
	}
	info := &vm.DebugInfo{Owner: owner.Pos(), IsLoopBody: owner != l.fn}
	for _, free := range l.fn.FreeVars {
		// A range over a function also captures variables that nobody wrote.
		if token.IsIdentifier(free.Name()) && free.Pos().IsValid() {
			info.Locals = append(info.Locals, l.local(free, free.Name(), nil))
		}
	}
	declared := l.declaredVariables()
	index := map[*types.Var]int{}
	for _, b := range l.fn.Blocks {
		for _, instr := range b.Instrs {
			pointer, _ := instr.(ssa.Value)
			variable := declared[pointer]
			if variable == nil || variable.Name() == "_" || strings.Contains(variable.Name(), source.Mark) {
				continue
			}
			// A loop's variable that escapes is a new one in each turn, and a phi has the present one.
			_, isPhi := instr.(*ssa.Phi)
			if i, seen := index[variable]; !seen {
				index[variable] = len(info.Locals)
				info.Locals = append(info.Locals, l.local(pointer, variable.Name(), variable))
			} else if isPhi {
				info.Locals[i] = l.local(pointer, variable.Name(), variable)
			}
		}
	}
	return info
}

func isLoopBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

func (l *lowerer) local(pointer ssa.Value, name string, declared *types.Var) vm.Local {
	place := l.place(pointer)
	t := elementOf(pointer.Type())
	return vm.Local{
		TypedVar:   vm.TypedVar{Var: place.Root, Type: l.Type(t)},
		Name:       name,
		SourceType: t,
		Declared:   declared,
		OnHeap:     place.Kind != vm.InFrame,
	}
}

// declaredVariables returns the variable that each pointer to one stands for.
func (l *lowerer) declaredVariables() map[ssa.Value]*types.Var {
	byPosition := map[token.Pos]*types.Var{}
	declared := map[ssa.Value]*types.Var{}
	signature := l.fn.Signature
	for _, list := range []*types.Tuple{signature.Params(), signature.Results()} {
		for v := range list.Variables() {
			byPosition[v.Pos()] = v
		}
	}
	if receiver := signature.Recv(); receiver != nil {
		byPosition[receiver.Pos()] = receiver
	}
	var pointers []ssa.Value
	for _, b := range l.fn.Blocks {
		for _, instr := range b.Instrs {
			switch i := instr.(type) {
			case *ssa.Alloc, *ssa.Phi:
				pointers = append(pointers, i.(ssa.Value))
			case *ssa.DebugRef:
				v, ok := i.Object().(*types.Var)
				if !ok {
					continue
				}
				byPosition[v.Pos()] = v
				// The variables of a type switch share one position.
				if load, ok := i.X.(*ssa.UnOp); ok && isNamed(load.X, v) {
					declared[load.X] = v
				}
			}
		}
	}
	for _, pointer := range pointers {
		if v := byPosition[pointer.Pos()]; declared[pointer] == nil && v != nil && isNamed(pointer, v) {
			declared[pointer] = v
		}
	}
	return declared
}

func isNamed(pointer ssa.Value, v *types.Var) bool {
	var name string
	switch p := pointer.(type) {
	case *ssa.Alloc:
		name = p.Comment
	case *ssa.Phi:
		name = p.Comment
	}
	return name != "" && name == v.Name() && pointer.Pos() == v.Pos()
}
