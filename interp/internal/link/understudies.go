package link

import (
	"go/types"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// Understudy implements vm.UnderstudyFinder.
func (l *Linker) Understudy(pkgPath string, m vm.Member) (understudy *vm.Understudy, err error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	defer vm.Catch(&err)
	pkg, err := l.ns.Library.Understudy(pkgPath)
	if pkg == nil {
		return nil, err
	}
	v := l.versionOf(pkg)
	obj := pkg.Types.Scope().Lookup(m.Name)
	if m.Type != "" {
		obj = pkg.Types.Scope().Lookup(m.Type)
	}
	switch obj := obj.(type) {
	case *types.Func:
		return &vm.Understudy{Function: l.understudyFunction(obj, nil), Setup: v.understudySetup()}, nil
	case *types.TypeName:
		receiver := obj.Type()
		if m.Pointer {
			receiver = types.NewPointer(receiver)
		}
		if selection := v.ssa().Prog.MethodSets.MethodSet(receiver).Lookup(pkg.Types, m.Name); selection != nil {
			return &vm.Understudy{Function: v.program.method(selection), Setup: v.understudySetup()}, nil
		}
	}
	return nil, nil
}

func isUnderstudy(obj types.Object) bool {
	pkg := imports.Of(obj.Pkg())
	return pkg != nil && pkg.IsUnderstudy
}

func (l *Linker) understudyFunction(obj *types.Func, typeArgs []types.Type) *vm.Function {
	v := l.versionOf(imports.Of(obj.Pkg()))
	key := understudyKey{obj, l.keys(typeArgs)}
	if v.understudies[key] == nil {
		v.understudies[key] = l.deferred(func() *vm.Body { return v.program.lower(v.function(obj, typeArgs), false) })
	}
	return v.understudies[key]
}

type understudyKey struct {
	obj      *types.Func
	typeArgs string
}

// understudySetup returns what gives the understudy's own variables their values, after those of the understudies that it calls directly.
func (v *version) understudySetup() *vm.Setup {
	if v.setup != nil {
		return v.setup
	}
	v.setup = &vm.Setup{Function: v.program.deferred(func() *vm.Body {
		v.initialising = true
		defer func() { v.initialising = false }()
		return v.program.lower(v.ssa().Func("init"), false)
	})}
	for _, imported := range v.Types.Imports() {
		if pkg := imports.Of(imported); pkg != nil {
			v.setup.After = append(v.setup.After, v.program.versionOf(pkg).understudySetup())
		}
	}
	return v.setup
}

// understudyVariable returns the compiled variable if cells can reach that, since they may have changed it.
func (l *Linker) understudyVariable(g *ssa.Global) unsafe.Pointer {
	obj := g.Object().(*types.Var)
	v := l.versionOf(imports.Of(obj.Pkg()))
	if compiled, ok := bundle.Value(obj.Pkg().Path(), obj.Name()); ok && !v.initialising {
		return compiled.Addr().UnsafePointer()
	}
	return v.variable(obj).address()
}
