package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// undefinedAt guesses what was meant by the identifier at pos.
func (u *Unit) undefinedAt(pos token.Pos) (advice string) {
	ast.PreorderStack(u.File, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && id.Pos() == pos {
			advice = u.undefined(id, stack[len(stack)-1])
		}
		return true
	})
	return advice
}

func (u *Unit) undefined(id *ast.Ident, parent ast.Node) string {
	if x, ok := parent.(*ast.SelectorExpr); ok && x.Sel == id {
		return suggest(id.Name, u.members(x.X), "")
	}
	if cell := u.ns.missed[id.Name]; cell != "" && u.ns.Lookup(id.Name) == nil {
		return cell + " would have defined it, but failed. Mend that cell, and run it again."
	}
	if field, ok := parent.(*ast.Field); ok && len(field.Names) == 0 && len(id.Name) == 1 && !token.IsExported(id.Name) {
		return "A parameter needs a type, as in func f(" + id.Name + " float64) float64."
	}
	if id.Name == "plot" {
		return "To draw a function, write display.Plot(from, to, f)."
	}
	if path, ok := bundle.Default(id.Name); ok {
		return fmt.Sprintf("If you mean the package %s, name one of its members.", path)
	}
	if assign, ok := parent.(*ast.AssignStmt); ok && assign.Tok == token.ASSIGN && slices.Contains(assign.Lhs, ast.Expr(id)) {
		return "A new variable is declared with := in place of =."
	}
	for _, library := range []string{"autodiff", "tensor", "display", "solve"} {
		if path, _ := bundle.Default(library); slices.Contains(exported(path), id.Name) && !slices.Contains(exported("math"), id.Name) {
			return "Did you mean " + library + "." + id.Name + "?"
		}
	}
	if advice := suggest(id.Name, slices.Concat(slices.Sorted(maps.Keys(u.ns.names)), exported(AutodiffPath), bundle.Defaults()), ""); advice != "" {
		return advice
	}
	return suggest(id.Name, exported("math"), "math.")
}

// members returns the names that can follow x and a dot.
func (u *Unit) members(x ast.Expr) (names []string) {
	if id, ok := x.(*ast.Ident); ok {
		if imported, ok := u.Info.Uses[id].(*types.PkgName); ok {
			return exportedBy(imported.Imported())
		}
	}
	if t := u.Info.TypeOf(x); t != nil {
		for m := range types.NewMethodSet(t).Methods() {
			names = append(names, m.Obj().Name())
		}
	}
	return names
}

func exported(path string) []string {
	pkg, err := bundle.Import(path)
	if err != nil {
		return nil
	}
	return exportedBy(pkg)
}

func exportedBy(pkg *types.Package) []string {
	return slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
}

// suggest offers the name that is spelt most like wrong, if one is near. One-letter names are all near each other.
func suggest(wrong string, names []string, prefix string) (advice string) {
	nearest := 1 + len(wrong)/4
	for _, name := range names {
		d := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name))
		if d < nearest && len(wrong) > 1 && prefix+name != wrong && !strings.Contains(name, source.Mark) {
			nearest, advice = d, "Did you mean "+prefix+name+"?"
		}
	}
	return advice
}
