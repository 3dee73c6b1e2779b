package link

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A version is an imported package as it runs. Only its own program has its syntax:
// to all others it is like a compiled package, whose functions they call by name.
type version struct {
	*imports.Package
	program   *program
	built     *ssa.Package
	variables map[*types.Var]*variable

	// These are for an understudy.
	understudies map[understudyKey]*vm.Function
	setup        *vm.Setup
	initialising bool
}

func (l *Linker) versionOf(pkg *imports.Package) *version {
	if pkg.Linked == nil {
		pkg.Linked = &version{
			Package:      pkg,
			program:      l.newProgram(),
			variables:    map[*types.Var]*variable{},
			understudies: map[understudyKey]*vm.Function{},
		}
	}
	return pkg.Linked.(*version)
}

func (v *version) ssa() *ssa.Package {
	if v.built == nil || v.program.hasStops != v.program.withStops {
		v.program = v.program.newSourceProgram()
		p := v.program
		defer p.mark(v.Files, v.Info)()
		v.built = p.ssa.CreatePackage(v.Types, v.Files, v.Info, false)
		p.includeUses(v.Info)
		v.built.SetDebugMode(!v.IsUnderstudy)
		v.built.Build()
	}
	return v.built
}

// Initialiser returns the function that sets a package's variables, and runs its init functions.
func (l *Linker) Initialiser(pkg *imports.Package) *vm.Function {
	v := l.versionOf(pkg)
	return l.deferred(func() *vm.Body {
		for _, embed := range pkg.Embeds {
			v.embed(embed)
		}
		initialiser := v.ssa().Func("init") // which may give v another program
		return v.program.lower(initialiser, true)
	})
}

func (v *version) embed(embed imports.Embed) {
	var value any = rtype.EmbedFS(embed.Files)
	contents := slices.Collect(maps.Values(embed.Files))
	switch embed.Variable.Type().Underlying().(type) {
	case *types.Basic:
		value = contents[0]
	case *types.Slice:
		value = []byte(contents[0])
	}
	rtype.At(reflect.TypeOf(value), v.variable(embed.Variable).address()).Set(reflect.ValueOf(value))
}

func (v *version) variable(obj *types.Var) *variable {
	if v.variables[obj] == nil {
		v.variables[obj] = v.program.newVariable(obj.Type())
	}
	return v.variables[obj]
}

// importedVariable returns the variable that has obj's name and type now, or else its own.
func (l *Linker) importedVariable(obj *types.Var) *variable {
	if now, ok := l.ns.Library.Successor(obj).(*types.Var); ok && l.ns.Key(now.Type()) == l.ns.Key(obj.Type()) {
		obj = now
	}
	return l.versionOf(imports.Of(obj.Pkg())).variable(obj)
}

// Reimported brings running code in step with the library, after packages were replaced or brought back.
func (l *Linker) Reimported() {
	l.machine.Redefined()
	if l.types.RedescribeImported() {
		l.machine.Redescribed(l.values())
	}
}

// A member is an imported function or method, which a call finds by its name and type in whichever version is in force.
type member struct {
	*Linker
	obj      *types.Func // the latest that fitted
	key      string
	typeArgs []types.Type
	// outlives lets the last version run when there is no new one. Old values need that of their methods.
	outlives bool
}

func (l *Linker) imported(obj *types.Func, typeArgs []types.Type, fromCell bool) *vm.Function {
	m := &member{Linker: l, obj: obj, key: l.memberKey(obj), typeArgs: typeArgs}
	m.outlives = !fromCell || obj.Signature().Recv() != nil
	key := fmt.Sprint(m.key, l.keys(typeArgs), m.outlives)
	if obj.Name() == "init" && obj.Signature().Recv() == nil {
		key += fmt.Sprint(obj.Pos())
	}
	if l.functions[key] == nil {
		l.functions[key] = l.following(m.compile)
	}
	return l.functions[key]
}

func (l *Linker) memberKey(obj *types.Func) string {
	receiver := ""
	if recv := obj.Signature().Recv(); recv != nil {
		receiver = l.ns.Key(recv.Type())
	}
	return obj.Pkg().Path() + " " + receiver + "." + obj.Name() + " " + l.ns.Key(obj.Type())
}

// following returns a function that is compiled when it is first called, and again after packages were replaced.
func (l *Linker) following(compile func() *vm.Body) *vm.Function {
	var renewed func() *vm.Body
	renewed = func() *vm.Body {
		generation, relinks := l.ns.Library.Generation, l.relinks
		body := compile()
		body.Renew = l.locked(func() *vm.Body {
			if generation == l.ns.Library.Generation && relinks == l.relinks {
				return body
			}
			return renewed()
		})
		return body
	}
	return l.deferred(renewed)
}

func (m *member) compile() *vm.Body {
	if fault := m.ns.Library.Fault(m.obj.Pkg().Path()); fault != nil {
		panic(vm.NewMistake(fault.Error(), "Mend it, and import it again."))
	}
	if now := m.successor(); now != nil && m.memberKey(now) == m.key {
		m.obj = now
	} else if !m.outlives {
		panic(vm.NewMistake(
			fmt.Sprintf("this call needs the earlier %s.%s, which has another type or is gone since its package was imported again",
				m.obj.Pkg().Name(), m.obj.Name()),
			"Run the cell that made this func value again."))
	}
	v := m.versionOf(imports.Of(m.obj.Pkg()))
	fn := v.function(m.obj, m.typeArgs) // which may give v another program
	return v.program.lower(fn, true)
}

func (m *member) successor() *types.Func {
	if m.obj.Signature().Recv() == nil {
		now, _ := m.ns.Library.Successor(m.obj).(*types.Func)
		return now
	}
	for method := range m.ns.Latest(check.ReceiverOf(m.obj).Origin()).Methods() {
		if method.Name() == m.obj.Name() {
			return method
		}
	}
	return nil
}

// function returns the SSA form of a function or a method of v, or of an instance of one.
func (v *version) function(obj *types.Func, typeArgs []types.Type) *ssa.Function {
	program := v.ssa().Prog
	if len(typeArgs) == 0 {
		return program.FuncValue(obj)
	}
	defer v.program.mark(v.Files, v.Info)()
	unit := v.program.ns.NewUnit()
	var copies []types.Type
	for _, t := range typeArgs {
		copies = append(copies, unit.Copy(t))
	}
	recv := obj.Signature().Recv()
	if recv == nil {
		return v.instance(obj, copies)
	}
	receiver, _ := types.Instantiate(nil, check.ReceiverOf(obj).Origin(), copies, false) // only validation can fail
	if _, isPointer := types.Unalias(recv.Type()).(*types.Pointer); isPointer {
		receiver = types.NewPointer(receiver)
	}
	return program.MethodValue(program.MethodSets.MethodSet(receiver).Lookup(obj.Pkg(), obj.Name()))
}

// instance builds func wanted() any { return f[typeArgs] }, since SSA instantiates only what code names.
func (v *version) instance(obj *types.Func, typeArgs []types.Type) *ssa.Function {
	pkg := types.NewPackage("instance", "instance")
	pkg.Scope().Insert(obj)
	named := &ast.IndexListExpr{X: ast.NewIdent(obj.Name())}
	for i, t := range typeArgs {
		name := types.NewTypeName(0, pkg, fmt.Sprint(check.WantedName, i), nil)
		types.NewAlias(name, t)
		pkg.Scope().Insert(name)
		named.Indices = append(named.Indices, ast.NewIdent(name.Name()))
	}
	anything := &ast.Field{Type: &ast.InterfaceType{Methods: &ast.FieldList{}}}
	files := []*ast.File{{Name: ast.NewIdent(pkg.Name()), Decls: []ast.Decl{&ast.FuncDecl{
		Name: ast.NewIdent(check.WantedName),
		Type: &ast.FuncType{Params: &ast.FieldList{}, Results: &ast.FieldList{List: []*ast.Field{anything}}},
		Body: &ast.BlockStmt{List: []ast.Stmt{&ast.ReturnStmt{Results: []ast.Expr{named}}}},
	}}}}
	info := bundle.NewInfo()
	if err := types.NewChecker(nil, bundle.Files, pkg, info).Files(files); err != nil {
		panic(vm.NewMistake(fmt.Sprintf("%s no longer takes its type arguments: %v", obj.FullName(), err),
			"Run the cell that made this func value again."))
	}
	wrapper := v.program.ssa.CreatePackage(pkg, files, info, false)
	wrapper.Build()
	return wantedInstance(wrapper.Func(check.WantedName))
}

// FuncValue returns a top-level function, of a cell or an imported package, as a value.
func (l *Linker) FuncValue(obj *types.Func) reflect.Value {
	signature := l.types.Type(obj.Type()).Reflect()
	if check.IsImported(obj) {
		return l.machine.FuncValue(signature, l.imported(obj, nil, true))
	}
	return l.machine.FuncValue(signature, l.named(nil, obj, nil))
}

// isImported reports whether a top-level function, which may be a package's initialiser, is of a package from source.
func isImported(fn *ssa.Function) bool {
	if fn.Origin() != nil {
		fn = fn.Origin()
	}
	return fn.Pkg != nil && imports.Of(fn.Pkg.Pkg) != nil && !imports.Of(fn.Pkg.Pkg).IsUnderstudy
}

// importedValues returns the variables of the packages in force.
func (l *Linker) importedValues() (values []reflect.Value) {
	for pkg := range l.ns.Library.All() {
		for _, v := range l.versionOf(pkg).variables {
			values = append(values, rtype.At(l.types.Type(v.typ).Reflect(), v.address()))
		}
	}
	return values
}
