package check

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/imports"
)

// This file ties cells to the packages that they import, of which those from source may be loaded again.

// IsImported reports whether obj belongs to a package that was loaded from source, and is not compiled too.
func IsImported(obj types.Object) bool {
	pkg := imports.Of(obj.Pkg())
	return pkg != nil && !pkg.IsUnderstudy
}

func (c *cellChecker) imports() {
	if c.probing {
		c.ns.Library.Peek(c.syntax.Imports)
	}
	owner := types.NewPackage("main", "main")
	for _, spec := range c.syntax.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		pkg, err := c.ns.importPackage(path)
		if err != nil {
			c.fail(spec.Path, err.Error(), "")
			continue
		}
		name := pkg.Name()
		if spec.Name != nil {
			name = spec.Name.Name
		}
		switch name {
		case "_":
		case ".":
			for _, member := range pkg.Scope().Names() {
				if token.IsExported(member) {
					c.defineImport(pkg.Scope().Lookup(member))
				}
			}
		default:
			c.defineImport(types.NewPkgName(spec.Pos(), owner, name, pkg))
		}
	}
}

func (ns *Namespace) importPackage(path string) (*types.Package, error) {
	if p := ns.Library.Present(path); p != nil {
		return p.Types, nil
	}
	return bundle.Import(path)
}

// defineImport keeps the old definition if it is the same, so that types that use it stay the same.
func (c *cellChecker) defineImport(obj types.Object) {
	d := &Definition{Name: obj.Name(), Object: obj}
	if old := c.ns.Lookup(d.Name); old == nil || !sameMeaning(d.Name, old, d) {
		c.setName(d)
	}
}

// importedPackage returns the package from source that d names or is a member of, or nil.
func (d *Definition) importedPackage() *imports.Package {
	if d == nil || d.Object == nil {
		return nil
	}
	if name, ok := d.Object.(*types.PkgName); ok {
		return imports.Of(name.Imported())
	}
	return imports.Of(d.Object.Pkg())
}

// reimported returns what d means with the present version of its package, if it comes from one.
func (ns *Namespace) reimported(d *Definition) *Definition {
	was := d.importedPackage()
	if was == nil || ns.Library.Present(was.Path()) == was {
		return d
	}
	if d.successor == nil || d.successorGeneration != ns.Library.Generation {
		d.successor = ns.successor(d, was.Path())
		d.successorGeneration = ns.Library.Generation
	}
	return d.successor
}

func (ns *Namespace) successor(d *Definition, path string) *Definition {
	next := &Definition{Name: d.Name, Object: d.Object}
	now := ns.Library.Present(path)
	name, isPackage := d.Object.(*types.PkgName)
	switch {
	case ns.Library.Fault(path) != nil:
		next.outdated = ns.Library.Fault(path).Error()
	case now == nil:
		next.outdated = "package " + path + " is no longer loaded"
	case isPackage:
		next.Object = types.NewPkgName(name.Pos(), name.Pkg(), d.Name, now.Types)
	case ns.Library.Successor(d.Object) == nil:
		next.outdated = "package " + path + " no longer has " + d.Name
	default:
		next.Object = ns.Library.Successor(d.Object)
	}
	return next
}

// Latest returns the present version of an imported type, or t itself if that has another structure.
func (ns *Namespace) Latest(t *types.Named) *types.Named {
	if !IsImported(t.Obj()) {
		return t
	}
	name, _ := ns.Library.Successor(t.Obj()).(*types.TypeName)
	if name == nil || name.IsAlias() || name == t.Obj() {
		return t
	}
	if now := name.Type().(*types.Named); ns.shapeOf(now) == ns.shapeOf(t) {
		return now
	}
	return t
}

// shapeOf returns a digest of the structure of an imported type and of all that it refers to.
// A type that keeps its shape when its package is loaded again stays the same type.
func (ns *Namespace) shapeOf(t *types.Named) string {
	shapes := imports.Of(t.Obj().Pkg()).Shapes
	if shapes[t] == "" {
		w := keyWriter{ns: ns, reached: []*types.Named{t}, seen: map[*types.Named]bool{t: true}}
		for i := 0; i < len(w.reached); i++ {
			w.write(w.reached[i].TypeParams().Len(), w.reached[i].Underlying(), "\n")
		}
		digest := sha256.Sum256([]byte(w.String()))
		shapes[t] = fmt.Sprintf("%x", digest[:12])
	}
	return shapes[t]
}

// imported writes the name of a type from source, which is no instance.
func (w *keyWriter) imported(t *types.Named) {
	obj := t.Obj()
	w.write(obj.Pkg().Path(), ".", obj.Name())
	if obj.Parent() != obj.Pkg().Scope() {
		w.write("#", int(obj.Pos()))
	}
	switch {
	case w.seen == nil:
		w.write("@", w.ns.shapeOf(t))
	case !w.seen[t]:
		w.seen[t] = true
		w.reached = append(w.reached, t)
	}
}

func (c *copier) latest(t *types.Named) *types.Named {
	latest := c.unit.ns.Latest(t)
	if now := c.unit.ns.Library.Successor(latest.Obj()); now != nil && now != latest.Obj() {
		c.superseded = t
	}
	return latest
}

// UsesImported reports whether the code within n names anything of a package from source.
func (u *Unit) UsesImported(n ast.Node) (uses bool) {
	u.eachUse(n, func(_ *ast.Ident, obj types.Object) { uses = uses || IsImported(obj) })
	return uses
}
