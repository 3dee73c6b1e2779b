package link

import (
	"go/ast"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/lower"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// Relink has every function that somebody wrote compiled again, with the debugger's stops or without.
func (l *Linker) Relink(withStops bool) {
	l.withStops = withStops
	l.relinks++
	l.machine.Redefined()
}

// newSourceProgram returns a program for code that somebody wrote.
func (l *Linker) newSourceProgram() *program {
	p := l.newProgram()
	if l.withStops {
		// In naive form a variable stays in its own memory, where the debugger can read and change it.
		p.ssa = ssa.NewProgram(bundle.Files, buildMode|ssa.NaiveForm)
		p.hasStops = true
	}
	return p
}

// mark readies syntax for p to build, and returns what must be called after that.
func (p *program) mark(files []*ast.File, info *types.Info) (undo func()) {
	if !p.hasStops {
		return func() {}
	}
	return lower.Mark(files, info, bundle.Files)
}

// lowerImportedLiteral lowers a func literal of an imported package, as that is built now.
func (p *program) lowerImportedLiteral(fn *ssa.Function) *vm.Body {
	if p.hasStops == p.withStops {
		return p.lower(fn, true)
	}
	var path []int
	for ; fn.Parent() != nil; fn = fn.Parent() {
		path = append(path, slices.Index(fn.Parent().AnonFuncs, fn))
	}
	var v *version
	if obj, ok := fn.Object().(*types.Func); ok {
		v = p.versionOf(imports.Of(obj.Pkg()))
		fn = v.function(obj.Origin(), fn.TypeArgs())
	} else {
		v = p.versionOf(imports.Of(fn.Pkg.Pkg))
		fn = v.ssa().Func(fn.Name())
	}
	for _, i := range slices.Backward(path) {
		fn = fn.AnonFuncs[i]
	}
	return v.program.lower(fn, true)
}

// Aside is Cell for statements that the debugger runs. They define nothing,
// and use the memory that is given for some variables.
func (l *Linker) Aside(
	cell *check.Cell, given map[*check.Definition]reflect.Value, intrinsics map[string]any,
) *vm.Function {
	p := l.build(l.newProgram(), cell.Unit, origin{function: cell.Main})
	p.isAside = true
	p.pending = map[*check.Definition]*variable{}
	for d, memory := range given {
		p.pending[d] = &variable{memory: memory}
	}
	for _, step := range cell.Steps {
		for _, d := range step.Variables {
			p.pending[d] = l.newVariable(d.Object.Type())
		}
	}
	p.intrinsics = maps.Clone(intrinsics)
	p.intrinsics[check.DefineName] = func(int) {}
	main := &vm.Function{}
	main.SetBody(p.lower(p.root, true))
	return main
}
