package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A copier copies types from other units into one.
type copier struct {
	unit   *Unit
	named  map[any]*types.Named // by Definition, or by a local type's original
	params map[*types.TypeParam]*types.TypeParam
	// extended holds the types on which the unit declares methods.
	extended map[*Definition]bool
	// Constraints are set last, since that looks into types that may be unfinished.
	constraints []func()
	// superseded is an imported type that was copied, and that its package has changed since.
	superseded *types.Named
}

func newCopier(u *Unit) *copier {
	return &copier{
		unit: u, named: map[any]*types.Named{}, extended: map[*Definition]bool{},
		params: map[*types.TypeParam]*types.TypeParam{},
	}
}

func (c *copier) expectMethods(d *Definition) { c.extended[d] = true }

func (c *copier) copy(t types.Type) types.Type {
	defer c.finish()
	return c.typ(t)
}

func (c *copier) finish() {
	for _, set := range c.constraints {
		set()
	}
	c.constraints = nil
}

func (c *copier) alias(old *types.Alias) *types.TypeName {
	defer c.finish()
	name := types.NewTypeName(old.Obj().Pos(), c.unit.Package, old.Obj().Name(), nil)
	params := c.typeParams(old.TypeParams(), nil)
	types.NewAlias(name, c.typ(old.Rhs())).SetTypeParams(params)
	return name
}

func (c *copier) typ(t types.Type) types.Type {
	if t == types.Universe.Lookup("any").Type() {
		return t
	}
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return types.NewPointer(c.typ(t.Elem()))
	case *types.Slice:
		return types.NewSlice(c.typ(t.Elem()))
	case *types.Array:
		return types.NewArray(c.typ(t.Elem()), t.Len())
	case *types.Chan:
		return types.NewChan(t.Dir(), c.typ(t.Elem()))
	case *types.Map:
		return types.NewMap(c.typ(t.Key()), c.typ(t.Elem()))
	case *types.Struct:
		return c.structure(t)
	case *types.Signature:
		return c.signature(t, false)
	case *types.Interface:
		return c.iface(t)
	case *types.Union:
		var terms []*types.Term
		for term := range t.Terms() {
			terms = append(terms, types.NewTerm(term.Tilde(), c.typ(term.Type())))
		}
		return types.NewUnion(terms)
	case *types.TypeParam:
		return c.params[t]
	case *types.Named:
		return c.instance(t)
	default:
		return t
	}
}

func (c *copier) owner(obj types.Object) *types.Package {
	if IsOurs(obj) {
		return c.unit.Package
	}
	return obj.Pkg()
}

func (c *copier) structure(t *types.Struct) types.Type {
	fields, tags := make([]*types.Var, t.NumFields()), make([]string, t.NumFields())
	for i := range fields {
		f := t.Field(i)
		fields[i], tags[i] = types.NewField(f.Pos(), c.owner(f), f.Name(), c.typ(f.Type()), f.Embedded()), t.Tag(i)
	}
	return types.NewStruct(fields, tags)
}

func (c *copier) signature(t *types.Signature, isMethod bool) *types.Signature {
	ofReceiver, own := c.typeParams(t.RecvTypeParams(), nil), c.typeParams(t.TypeParams(), nil)
	var receiver *types.Var
	if isMethod {
		receiver = c.parameter(t.Recv())
	} else {
		ofReceiver = nil
	}
	return types.NewSignatureType(receiver, ofReceiver, own, c.tuple(t.Params()), c.tuple(t.Results()), t.Variadic())
}

func (c *copier) parameter(v *types.Var) *types.Var {
	return types.NewParam(v.Pos(), c.owner(v), v.Name(), c.typ(v.Type()))
}

func (c *copier) tuple(t *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range t.Variables() {
		vars = append(vars, c.parameter(v))
	}
	return types.NewTuple(vars...)
}

func (c *copier) iface(t *types.Interface) types.Type {
	if t == types.Universe.Lookup("comparable").Type().Underlying() {
		return t
	}
	var methods []*types.Func
	for m := range t.ExplicitMethods() {
		methods = append(methods, types.NewFunc(m.Pos(), c.owner(m), m.Name(), c.signature(m.Signature(), false)))
	}
	var embedded []types.Type
	for e := range t.EmbeddedTypes() {
		embedded = append(embedded, c.typ(e))
	}
	copied := types.NewInterfaceType(methods, embedded)
	if t.IsImplicit() {
		copied.MarkImplicit()
	}
	return copied
}

// typeParams returns copies of old: the given ones, or else new ones.
func (c *copier) typeParams(old *types.TypeParamList, copies []*types.TypeParam) []*types.TypeParam {
	for i := range old.Len() {
		if name := old.At(i).Obj(); i == len(copies) {
			copies = append(copies, types.NewTypeParam(types.NewTypeName(name.Pos(), c.unit.Package, name.Name(), nil), nil))
		}
		c.params[old.At(i)] = copies[i]
	}
	for i, p := range copies {
		constraint := c.typ(old.At(i).Constraint())
		c.constraints = append(c.constraints, func() { p.SetConstraint(constraint) })
	}
	return copies
}

func (c *copier) instance(t *types.Named) types.Type {
	origin := t.Origin()
	if IsOurs(t.Obj()) {
		origin = c.defined(origin)
	} else if IsImported(t.Obj()) {
		origin = c.latest(origin)
	}
	if t.TypeArgs().Len() == 0 {
		return origin
	}
	var args []types.Type
	for arg := range t.TypeArgs().Types() {
		args = append(args, c.typ(arg))
	}
	instance, _ := types.Instantiate(nil, origin, args, false) // only validation can fail
	return instance
}

func (c *copier) defined(old *types.Named) *types.Named {
	d := c.unit.ns.TypeOf(old)
	var key any = old
	if d != nil {
		key, old = d, d.Object.Type().(*types.Named)
	}
	if copied := c.named[key]; copied != nil {
		return copied
	}
	copied := c.declare(d, old)
	c.named[key] = copied
	if params := c.typeParams(old.TypeParams(), slices.Collect(copied.TypeParams().TypeParams())); copied.TypeParams() == nil {
		copied.SetTypeParams(params)
	}
	copied.SetUnderlying(c.typ(old.Underlying()))
	if d != nil {
		for _, m := range d.Methods {
			signature := c.signature(m.Object.Type().(*types.Signature), true)
			copied.AddMethod(types.NewFunc(m.Object.Pos(), c.unit.Package, m.Name, signature))
		}
	}
	return copied
}

// declare returns an empty type that stands for old, which is local if d is nil.
func (c *copier) declare(d *Definition, old *types.Named) *types.Named {
	pkg, name, pos := c.unit.Package, old.Obj().Name(), old.Obj().Pos()
	switch {
	case d == nil:
		pkg = old.Obj().Pkg() // which tells the instances of a generic function apart
	case c.extended[d]:
		return c.declareInSyntax(d, old)
	case c.unit.lookup(name) != d && c.unit.ns.Lookup(name) != d:
		name = fmt.Sprintf("%s (as %s defined it)", name, c.unit.ns.Sources.CellOf(pos))
	}
	obj := types.NewTypeName(pos, pkg, name, nil)
	// The checker expects a scope around each type, whether or not code can name it.
	types.NewScope(c.unit.Package.Scope(), token.NoPos, token.NoPos, "").Insert(obj)
	return types.NewNamed(obj, nil, nil)
}

// declareInSyntax has the checker declare the type, or it would take no methods on it.
func (c *copier) declareInSyntax(d *Definition, old *types.Named) *types.Named {
	spec := &ast.TypeSpec{
		Name: &ast.Ident{NamePos: old.Obj().Pos(), Name: d.Name},
		Type: &ast.StructType{Fields: &ast.FieldList{}},
	}
	if old.TypeParams().Len() > 0 {
		params := &ast.Field{Type: &ast.InterfaceType{Methods: &ast.FieldList{}}}
		for p := range old.TypeParams().TypeParams() {
			params.Names = append(params.Names, &ast.Ident{NamePos: p.Obj().Pos(), Name: p.Obj().Name()})
		}
		spec.TypeParams = &ast.FieldList{List: []*ast.Field{params}}
	}
	_ = c.unit.checker.Files([]*ast.File{newFile(&ast.GenDecl{Tok: token.TYPE, Specs: []ast.Spec{spec}})}) // it cannot fail
	obj := c.unit.Info.Defs[spec.Name]
	c.unit.origins[obj] = d
	return obj.Type().(*types.Named)
}
