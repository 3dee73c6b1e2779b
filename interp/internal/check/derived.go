package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/nabla-go/nabla/interp/internal/source"
)

// A constant that was made from others follows them when they are redefined, as a
// function does. A type cannot change its length, so it is refused until it is declared again.

// A derivation is how a constant got its value.
type derivation struct {
	iota   int
	typ    ast.Expr
	value  ast.Expr
	inputs map[string]*Definition // what the names in typ and value meant

	// latest is the constant as it is with latestInputs. It was confirmed at that generation of the namespace.
	latest       *Definition
	latestInputs map[string]*Definition
	generation   int
}

// noteDerivations has the constants of a group remember their expressions.
func (c *cellChecker) noteDerivations(u *Unit, group *ast.GenDecl) {
	var written *ast.ValueSpec // which the specs that follow it repeat
	for i, spec := range group.Specs {
		spec := spec.(*ast.ValueSpec)
		if len(spec.Values) > 0 {
			written = spec
		}
		for j, id := range spec.Names {
			d := u.origins[u.Info.Defs[id]]
			if d == nil || written == nil || j >= len(written.Values) {
				continue
			}
			from := &derivation{iota: i, typ: written.Type, value: written.Values[j], latest: d}
			from.inputs = u.Uses(from.value)
			if from.typ != nil {
				maps.Copy(from.inputs, u.Uses(from.typ))
			}
			from.latestInputs = from.inputs
			// After const b = 2*a, the constant of const a = b stays as it is, like a variable.
			if !c.ns.leadsTo(from.inputs, d.Name, map[string]bool{}) {
				d.derivation = from
			}
		}
	}
}

// leadsTo reports whether name is among the inputs, or among those of the constants that they now name.
func (ns *Namespace) leadsTo(inputs map[string]*Definition, name string, seen map[string]bool) bool {
	for input, was := range inputs {
		if was == nil || seen[input] {
			continue
		}
		seen[input] = true
		now := ns.names[input]
		if input == name || now != nil && now.derivation != nil && ns.leadsTo(now.derivation.inputs, name, seen) {
			return true
		}
	}
	return false
}

// rederived returns the constant d as it is with what its inputs mean now.
func (ns *Namespace) rederived(d *Definition) *Definition {
	from := d.derivation
	if from.generation == ns.generation+ns.Library.Generation {
		return from.latest
	}
	now := maps.Clone(from.inputs)
	for name, was := range from.inputs {
		if was != nil && !was.isImport() && ns.names[name] != nil {
			now[name] = ns.Lookup(name)
		} else {
			now[name] = ns.reimported(was)
		}
	}
	switch {
	case maps.Equal(now, from.inputs):
		from.latest = d
	case !maps.Equal(now, from.latestInputs):
		from.latest = ns.evaluate(d, now)
	}
	from.latestInputs = now
	from.generation = ns.generation + ns.Library.Generation
	return from.latest
}

// evaluate checks a constant's expression again. If that fails, the result is outdated.
func (ns *Namespace) evaluate(d *Definition, inputs map[string]*Definition) *Definition {
	from := d.derivation
	group := &ast.GenDecl{Tok: token.CONST}
	for range from.iota {
		zero := &ast.BasicLit{Kind: token.INT, Value: "0"}
		group.Specs = append(group.Specs, &ast.ValueSpec{Names: []*ast.Ident{ast.NewIdent("_")}, Values: []ast.Expr{zero}})
	}
	name := &ast.Ident{NamePos: d.Pos(), Name: d.Name}
	group.Specs = append(group.Specs, &ast.ValueSpec{Names: []*ast.Ident{name}, Type: from.typ, Values: []ast.Expr{from.value}})
	u := ns.newUnit(func(name string) *Definition { return inputs[name] }, true)
	u.check([]ast.Decl{group})

	renewed := *d
	renewed.derivation = nil
	if len(u.errors) > 0 {
		renewed.outdated = fmt.Sprintf("%s no longer compiles, since something that it uses was redefined: %s",
			d.Name, u.errors[0].Message)
		return &renewed
	}
	renewed.Object = u.Info.Defs[name]
	if sameConstant(d, &renewed) && ns.ObjectKey(d) == ns.ObjectKey(&renewed) {
		return d
	}
	return &renewed
}

func sameConstant(a, b *Definition) bool {
	x := a.Object.(*types.Const).Val()
	y := b.Object.(*types.Const).Val()
	isNumber := func(v constant.Value) bool { return v.Kind() >= constant.Int }
	return (x.Kind() == y.Kind() || isNumber(x) && isNumber(y)) && constant.Compare(x, token.EQL, y)
}

func (d *Definition) isImport() bool {
	_, ok := d.Object.(*types.PkgName)
	return ok
}

func (d *Definition) isConstant() bool {
	if d == nil {
		return false
	}
	_, ok := d.Object.(*types.Const)
	return ok
}

// hasChanged reports whether d is a constant whose name now stands for another value.
func (ns *Namespace) hasChanged(d *Definition) bool {
	if !d.isConstant() {
		return false
	}
	now := ns.Lookup(d.Name)
	return now.isConstant() && !sameConstant(d, now)
}

// whyOutdated returns why code may no longer name d, or "".
func (ns *Namespace) whyOutdated(d *Definition) string {
	if _, isType := d.Object.(*types.TypeName); !isType || d.outdated != "" {
		return d.outdated
	}
	for _, name := range slices.Sorted(maps.Keys(d.Uses)) {
		if ns.hasChanged(d.Uses[name]) {
			return fmt.Sprintf("the type %s was made with an earlier value of %s", d.Name, name)
		}
	}
	return ""
}

// refuseOutdated reports the first use of each outdated constant or type.
func (u *Unit) refuseOutdated() {
	reasons := map[types.Object]string{}
	for obj, d := range u.origins {
		if why := u.ns.whyOutdated(d); why != "" && !u.copier.extended[d] {
			reasons[obj] = why
		}
	}
	if len(reasons) == 0 {
		return
	}
	u.eachUse(u.File, func(id *ast.Ident, obj types.Object) {
		if reasons[obj] != "" {
			advice := fmt.Sprintf("Declare it again, as %s did.", u.ns.Sources.CellOf(obj.Pos()))
			if u.origins[obj].importedPackage() != nil {
				advice = "Mend the package, and import it again."
			}
			u.errors = append(u.errors, source.Error{Pos: id.Pos(), Message: reasons[obj], Advice: advice})
			delete(reasons, obj)
		}
	})
}

// refuseEarlyLengths reports an array length that was taken from a constant before the same declarations changed it.
func (c *cellChecker) refuseEarlyLengths(u *Unit) {
	for n := range ast.Preorder(u.File) {
		array, ok := n.(*ast.ArrayType)
		if !ok || array.Len == nil {
			continue
		}
		u.eachUse(array.Len, func(id *ast.Ident, obj types.Object) {
			if c.ns.hasChanged(u.origins[obj]) {
				c.fail(id, id.Name+" is made from a constant that this cell redefines",
					"Declare "+id.Name+" here too, or redefine that constant in a cell of its own.")
			}
		})
	}
}
