package link

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/lower"
	"github.com/nabla-go/nabla/interp/internal/pasted"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A program is one function of a cell in SSA form, with all that it refers to.
type program struct {
	*Linker
	ssa  *ssa.Program
	unit *check.Unit
	root *ssa.Function
	origin
	checkedAt changes
	hasStops  bool
	// isAside is set for statements that the debugger runs, which are never compiled again.
	isAside bool

	// These are set only while a cell's statements are lowered.
	pending    map[*check.Definition]*variable
	intrinsics map[string]any
}

// An origin tells how to make a program again.
type origin struct {
	function *check.Definition
	typeArgs []types.Type
	changed  map[string]*check.Definition // the names that mean something else than when it was defined
}

const buildMode = ssa.InstantiateGenerics | ssa.BareInits

func (l *Linker) newProgram() *program {
	return &program{Linker: l, ssa: ssa.NewProgram(bundle.Files, buildMode), checkedAt: l.changes()}
}

// load builds the SSA form of a unit's first declaration.
func (l *Linker) load(u *check.Unit, from origin) *program {
	return l.build(l.newSourceProgram(), u, from)
}

func (l *Linker) build(p *program, u *check.Unit, from origin) *program {
	defer p.mark([]*ast.File{u.File}, u.Info)()
	p.unit, p.origin = u, from
	u.SetContext(l.keys(from.typeArgs))
	p.includeUses(u.Info)
	p.ssa.CreatePackage(u.Outside, nil, nil, false)
	pkg := p.ssa.CreatePackage(u.Package, []*ast.File{u.File}, u.Info, false)
	pkg.SetDebugMode(true)
	pkg.Build()
	p.root = p.ssa.FuncValue(u.Info.Defs[u.File.Decls[0].(*ast.FuncDecl).Name].(*types.Func))
	if len(from.typeArgs) > 0 {
		p.root = wantedInstance(pkg.Func(check.WantedName))
	}
	return p
}

func (p *program) includeUses(info *types.Info) {
	for _, obj := range info.Uses {
		if obj.Pkg() != nil && !check.IsOurs(obj) {
			p.include(obj.Pkg(), obj.Pkg().Scope().Lookup(obj.Name()) == obj)
		}
	}
}

// include makes a package known to SSA, which needs none for a compiled method.
func (p *program) include(pkg *types.Package, forMember bool) {
	files, info := bundle.Generics(pkg)
	if p.ssa.Package(pkg) != nil || files == nil && !forMember {
		return
	}
	p.ssa.CreatePackage(pkg, files, info, false)
	if files != nil {
		for _, imported := range pkg.Imports() {
			p.include(imported, true)
		}
	}
}

// wantedInstance returns the generic instance that fn refers to, perhaps through a thunk.
func wantedInstance(fn *ssa.Function) *ssa.Function {
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			for _, operand := range instr.Operands(nil) {
				if f, ok := (*operand).(*ssa.Function); ok && f.Origin() != nil {
					return f
				} else if ok && isWrapper(f) {
					return wantedInstance(f)
				}
			}
		}
	}
	panic("no instance in " + fn.String())
}

func isWrapper(fn *ssa.Function) bool {
	return strings.Contains(fn.Synthetic, "wrapper for") || strings.HasPrefix(fn.Synthetic, "thunk for")
}

func (l *Linker) keys(list []types.Type) string {
	var b strings.Builder
	for _, t := range list {
		b.WriteString("[" + l.ns.Key(t) + "]")
	}
	return b.String()
}

func (p *program) lower(fn *ssa.Function, sited bool) *vm.Body {
	f := lower.Function(fn, p, sited)
	f.Body.Name = lower.Name(fn)
	f.Body.Wrapper = isWrapper(fn)
	f.Print(p.engine.HotSpots(f))
	return f.Body
}

// Layout implements lower.Linker.
func (p *program) Layout(t types.Type) *vm.Layout { return p.types.Layout(t) }

// Type implements lower.Linker.
func (p *program) Type(t types.Type) *vm.Type { return p.types.Type(t) }

// FuncValue implements lower.Linker.
func (p *program) FuncValue(fn *ssa.Function) reflect.Value {
	function, compiled := p.Callee(fn)
	if compiled != nil {
		return compiled.FuncValue()
	}
	return p.machine.FuncValue(p.signature(fn), function)
}

// method is a describe.MethodLinker.
func (p *program) method(selection *types.Selection) *vm.Function {
	if obj := selection.Obj(); obj.Pkg() != nil && !check.IsOurs(obj) {
		p.include(obj.Pkg(), false)
	}
	fn := p.ssa.MethodValue(selection)
	if obj := fn.Object(); !isWrapper(fn) && !check.IsOurs(obj) && !check.HasSource(obj) && imports.Of(obj.Pkg()) == nil {
		return p.deferred(func() *vm.Body { panic(notBuiltIn(obj)) })
	}
	function, _ := p.Callee(fn)
	return function
}

func notBuiltIn(obj types.Object) error {
	return vm.NewMistake(fmt.Sprintf("%s is not built into nabla", obj.(*types.Func).FullName()), "")
}

// Callee implements lower.Linker.
func (p *program) Callee(fn *ssa.Function) (*vm.Function, *vm.Compiled) {
	top := fn
	for top.Parent() != nil {
		top = top.Parent()
	}
	obj, _ := top.Object().(*types.Func)
	switch {
	case fn != top && top == p.root && !p.isAside:
		return p.literal(fn), nil
	case fn != top && isImported(top):
		return p.following(func() *vm.Body { return p.lowerImportedLiteral(fn) }), nil
	case fn != top || isWrapper(fn):
		return p.deferred(func() *vm.Body { return p.lower(fn, false) }), nil
	case obj.Name() == pasted.FillName:
		return vm.Filler(p.Type(fn.TypeArgs()[0])), nil
	case obj.Name() == check.CompileBothName:
		compile := erased.Restore(reflect.ValueOf(transform.CompileBoth), p.signature(fn))
		return nil, p.machine.Function(check.AutodiffPath, "autodiff.Compile", compile)
	case isUnderstudy(obj):
		return p.understudyFunction(obj.Origin(), fn.TypeArgs()), nil
	case check.IsImported(obj):
		return p.imported(obj.Origin(), fn.TypeArgs(), p.unit != nil), nil
	case check.HasSource(obj):
		return p.bundledFunction(fn), nil
	case !check.IsOurs(obj):
		return nil, p.compiled(fn, obj)
	case fn.Signature.Recv() != nil:
		receiver := p.ns.TypeOf(check.ReceiverOf(obj))
		return p.named(receiver, obj.Origin(), fn.TypeArgs()), nil
	case p.unit.Origin(obj) == nil:
		return nil, p.machine.Function(check.AutodiffPath, "nabla", reflect.ValueOf(p.intrinsics[obj.Name()]))
	}
	return p.named(nil, obj, fn.TypeArgs()), nil
}

func (p *program) bundledFunction(fn *ssa.Function) *vm.Function {
	key := fn.Object().(*types.Func).Origin().FullName() + p.keys(fn.TypeArgs())
	if p.hasStops {
		key += " in naive form" // which is slower
	}
	if p.functions[key] == nil {
		p.functions[key] = p.deferred(func() *vm.Body {
			if fn.Blocks == nil {
				fn.Pkg.Build()
			}
			return p.lower(fn, false)
		})
	}
	return p.functions[key]
}

func (p *program) compiled(fn *ssa.Function, obj *types.Func) *vm.Compiled {
	if receiver := fn.Signature.Recv(); receiver != nil {
		if len(fn.TypeArgs()) > 0 {
			panic(notBuiltIn(obj))
		}
		return p.machine.Method(p.Type(receiver.Type()).Reflect(), obj.Name())
	}
	value, ok := bundle.Value(obj.Pkg().Path(), obj.Name())
	if !ok {
		panic(notBuiltIn(obj))
	}
	if len(fn.TypeArgs()) > 0 {
		value = erased.Restore(value, p.signature(fn))
	}
	return p.machine.Function(obj.Pkg().Path(), obj.Pkg().Name()+"."+obj.Name(), value)
}
