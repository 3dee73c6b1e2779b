package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// AutodiffPath is the package whose functions need no prefix.
const AutodiffPath = "github.com/nabla-go/nabla/autodiff"

// A Unit is some checked declarations.
type Unit struct {
	Package *types.Package
	// Outside holds the variables and functions that the unit uses but does not define.
	Outside *types.Package
	File    *ast.File
	Info    *types.Info

	ns      *Namespace
	lookup  func(name string) *Definition
	checker *types.Checker
	copier  *copier
	origins map[types.Object]*Definition
	errors  source.Errors
}

// NewUnit returns a unit with no declarations, to copy types into.
func (ns *Namespace) NewUnit() *Unit { return ns.newUnit(ns.Lookup, true) }

func (ns *Namespace) newUnit(lookup func(string) *Definition, withBodies bool) *Unit {
	u := &Unit{
		Package: types.NewPackage("main", "main"),
		Outside: types.NewPackage("main", "main"),
		Info:    bundle.NewInfo(),
		ns:      ns, lookup: lookup, origins: map[types.Object]*Definition{},
	}
	config := &types.Config{GoVersion: bundle.Language, IgnoreFuncBodies: !withBodies, Error: u.note}
	u.checker = types.NewChecker(config, bundle.Files, u.Package, u.Info)
	u.copier = newCopier(u)
	return u
}

// Origin returns the definition that obj stands for, or nil.
func (u *Unit) Origin(obj types.Object) *Definition { return u.origins[obj] }

// Copy returns a type of another unit as a type of this one, with its present methods.
func (u *Unit) Copy(t types.Type) types.Type { return u.copier.copy(t) }

func newFile(decls ...ast.Decl) *ast.File { return &ast.File{Name: ast.NewIdent("main"), Decls: decls} }

// check checks decls, which shadow the earlier definitions of their names.
func (u *Unit) check(decls []ast.Decl) {
	u.File = newFile(decls...)
	declared := declaredNames(decls)
	for _, decl := range decls {
		if name := receiverName(decl); name != nil && declared[name.Name] == nil {
			u.copier.expectMethods(u.lookup(name.Name))
		}
	}
	for _, spec := range typeSpecs(u.File) {
		// Of a bare name here, the checker would look for the declaration.
		if id, ok := spec.Type.(*ast.Ident); ok && declared[id.Name] == nil {
			spec.Type = &ast.ParenExpr{Lparen: id.Pos(), X: id, Rparen: id.End() - 1}
		}
	}
	for name, qualifies := range mentions(u.File) {
		if declared[name] == nil && u.Package.Scope().Lookup(name) == nil {
			u.bind(name, qualifies)
		}
	}
	if len(u.errors) == 0 {
		_ = u.checker.Files([]*ast.File{u.File}) // note has the errors
	}
	u.refuseOutdated()
}

// mentions returns the names that n may use, and whether each stands before a dot.
func mentions(n ast.Node) map[string]bool {
	names := map[string]bool{}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if id, ok := n.X.(*ast.Ident); ok {
				names[id.Name] = true
			}
			ast.Inspect(n.X, visit)
			return false
		case *ast.Ident:
			if !names[n.Name] {
				names[n.Name] = false
			}
		}
		return true
	}
	ast.Inspect(n, visit)
	return names
}

// declaredNames returns the top-level names that decls declare.
func declaredNames(decls []ast.Decl) map[string]*ast.Ident {
	names := map[string]*ast.Ident{}
	for _, decl := range decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv == nil {
				names[decl.Name.Name] = decl.Name
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				for _, id := range specNames(spec) {
					names[id.Name] = id
				}
			}
		}
	}
	delete(names, "_")
	return names
}

func specNames(spec ast.Spec) []*ast.Ident {
	if t, ok := spec.(*ast.TypeSpec); ok {
		return []*ast.Ident{t.Name}
	}
	return spec.(*ast.ValueSpec).Names
}

// receiverName returns the name of a method's base type, and nil for any other declaration.
func receiverName(decl ast.Decl) *ast.Ident {
	if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil && len(f.Recv.List) > 0 {
		return baseName(f.Recv.List[0].Type)
	}
	return nil
}

// baseName returns the T of a type expression such as *T[K].
func baseName(e ast.Expr) *ast.Ident {
	for {
		switch x := ast.Unparen(e).(type) {
		case *ast.StarExpr:
			e = x.X
		case *ast.IndexExpr:
			e = x.X
		case *ast.IndexListExpr:
			e = x.X
		default:
			id, _ := x.(*ast.Ident)
			return id
		}
	}
}

// bind puts what a name means in the unit's scope.
func (u *Unit) bind(name string, qualifies bool) {
	var obj types.Object
	if d := u.lookup(name); d != nil {
		obj = u.copyObject(d)
		u.origins[obj] = d
	} else if obj = u.intrinsic(name); obj == nil {
		obj = u.bundled(name, qualifies)
	}
	if obj != nil {
		u.Package.Scope().Insert(obj)
	}
}

func (u *Unit) bundled(name string, qualifies bool) types.Object {
	if path, ok := bundle.Default(name); ok && qualifies {
		if pkg, err := bundle.Import(path); err == nil {
			return types.NewPkgName(token.NoPos, u.Package, name, pkg)
		}
	}
	if f := Unprefixed(name); f != nil {
		return f
	}
	return nil
}

// Unprefixed returns the function of autodiff with the given name, or nil.
func Unprefixed(name string) *types.Func {
	if !token.IsExported(name) {
		return nil
	}
	pkg, err := bundle.Import(AutodiffPath)
	if err != nil {
		return nil
	}
	f, _ := pkg.Scope().Lookup(name).(*types.Func)
	return f
}

func (u *Unit) copyObject(d *Definition) types.Object {
	if !IsOurs(d.Object) {
		return d.Object // from a dot import
	}
	switch obj := d.Object.(type) {
	case *types.PkgName:
		return types.NewPkgName(obj.Pos(), u.Package, d.Name, obj.Imported())
	case *types.Const:
		return types.NewConst(obj.Pos(), u.Package, d.Name, u.Copy(obj.Type()), obj.Val())
	case *types.Var:
		return u.outside(types.NewVar(obj.Pos(), u.Outside, d.Name, u.Copy(obj.Type())))
	case *types.Func:
		return u.outside(types.NewFunc(obj.Pos(), u.Outside, d.Name, u.Copy(obj.Type()).(*types.Signature)))
	}
	if alias, ok := d.Object.Type().(*types.Alias); ok {
		return u.copier.alias(alias)
	}
	return u.Copy(d.Object.Type()).(*types.Named).Obj()
}

func (u *Unit) outside(obj types.Object) types.Object {
	u.Outside.Scope().Insert(obj)
	return obj
}

// Uses returns what the free names within the nodes mean.
func (u *Unit) Uses(nodes ...ast.Node) map[string]*Definition {
	uses := map[string]*Definition{}
	for _, n := range nodes {
		u.eachUse(n, func(id *ast.Ident, obj types.Object) {
			if u.Package.Scope().Lookup(id.Name) == obj || obj.Parent() == types.Universe {
				uses[id.Name] = u.origins[obj]
			}
		})
	}
	return uses
}

func (u *Unit) eachUse(n ast.Node, visit func(*ast.Ident, types.Object)) {
	for n := range ast.Preorder(n) {
		id, ok := n.(*ast.Ident)
		if !ok || u.Info.Uses[id] == nil {
			continue
		}
		obj := u.Info.Uses[id]
		visit(id, obj)
		// In const ( A = 2*A; B ) the expression is checked twice, and Info has only what it means for B.
		if _, isConstant := obj.(*types.Const); isConstant && IsOurs(obj) && obj.Parent() != nil {
			if _, outer := obj.Parent().LookupParent(id.Name, id.Pos()); outer != nil && outer != obj {
				visit(id, outer)
			}
		}
	}
}

// Needs returns the definitions that the code within n relies on, and whether
// its meaning also depends on which methods the cells' types have.
func (u *Unit) Needs(n ast.Node) (needs []*Definition, methods bool) {
	seen := map[*Definition]bool{nil: true}
	u.eachUse(n, func(_ *ast.Ident, obj types.Object) {
		if _, isImport := obj.(*types.PkgName); isImport || !IsOurs(obj) {
			return
		}
		if d := u.origins[obj]; !seen[d] {
			seen[d], needs = true, append(needs, d)
		}
	})
	for n := range ast.Preorder(n) {
		if x, ok := n.(*ast.SelectorExpr); ok {
			s := u.Info.Selections[x]
			methods = methods || s != nil && (len(s.Index()) > 1 || s.Kind() != types.FieldVal && IsOurs(s.Obj()))
		}
	}
	return needs, methods
}

// WantedName is the function that returns the instance that Recheck was asked for.
const WantedName = source.Mark + "wanted"

// Recheck checks a function again, as its free names meant then, but for the changed
// ones. Its declaration is the unit's first, under another name, so that even
// a call of itself goes to whatever has its name at the time.
func (ns *Namespace) Recheck(f *Definition, changed map[string]*Definition, typeArgs []types.Type) (*Unit, error) {
	meanings := maps.Clone(f.Uses)
	maps.Copy(meanings, changed)
	u := ns.newUnit(func(name string) *Definition { return ns.reimported(meanings[name]) }, true)
	decl := renamed(f.decl)
	decls := []ast.Decl{decl}
	if len(typeArgs) > 0 {
		if f.Receiver != nil {
			u.copier.expectMethods(f.Receiver)
		}
		decls = append(decls, u.wanted(f, decl, typeArgs))
	}
	if u.check(decls); len(u.errors) > 0 {
		return nil, u.errors
	}
	if f.Object == nil {
		u.promoteVariables()
	}
	return u, nil
}

// KeepsSignature reports whether f, which the unit has checked again, still has its type.
func (u *Unit) KeepsSignature(f *Definition) bool {
	return u.ns.Key(u.Info.Defs[u.File.Decls[0].(*ast.FuncDecl).Name].Type()) == u.ns.ObjectKey(&Definition{Object: f.Object})
}

const bodySuffix = source.Mark + "body"

func renamed(decl *ast.FuncDecl) *ast.FuncDecl {
	copied := *decl
	if decl.Name.Name != "_" {
		copied.Name = &ast.Ident{NamePos: decl.Name.NamePos, Name: decl.Name.Name + bodySuffix}
	}
	return &copied
}

// wanted returns func ǁwanted() { ǁkeep(f[typeArgs]) }.
func (u *Unit) wanted(f *Definition, decl *ast.FuncDecl, typeArgs []types.Type) ast.Decl {
	instance := &ast.IndexListExpr{X: ast.NewIdent(decl.Name.Name)}
	for i, t := range typeArgs {
		name := types.NewTypeName(token.NoPos, u.Package, fmt.Sprint(source.Mark, "type", i), nil)
		types.NewAlias(name, u.Copy(t))
		u.Package.Scope().Insert(name)
		instance.Indices = append(instance.Indices, ast.NewIdent(name.Name()))
	}
	var wanted ast.Expr = instance
	if f.Receiver != nil {
		instance.X = ast.NewIdent(f.Receiver.Name)
		wanted = &ast.SelectorExpr{X: &ast.ParenExpr{X: &ast.StarExpr{X: instance}}, Sel: ast.NewIdent(decl.Name.Name)}
	}
	return &ast.FuncDecl{
		Name: ast.NewIdent(WantedName),
		Type: &ast.FuncType{Params: &ast.FieldList{}},
		Body: &ast.BlockStmt{List: []ast.Stmt{&ast.ExprStmt{X: call(token.NoPos, ShowName, wanted)}}},
	}
}

// call returns a call of one of nabla's own functions, placed at pos.
func call(pos token.Pos, name string, args ...ast.Expr) *ast.CallExpr {
	return &ast.CallExpr{Fun: &ast.Ident{NamePos: pos, Name: name}, Lparen: pos, Args: args, Rparen: pos}
}
