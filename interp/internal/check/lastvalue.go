package check

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/nabla-go/nabla/interp/internal/pasted"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// The functions that checked statements call, and whoever runs them supplies.
const (
	// DefineName is a func(step int).
	DefineName = source.Mark + "define"
	// ShowName is a func(...any) that takes the last value.
	ShowName = source.Mark + "show"
	// ShowWorkingName is ShowName for the call of a function that shows how it came by its result.
	ShowWorkingName = source.Mark + "showWorking"
	// ShowOrFailName is ShowName for a value that ends in an error.
	ShowOrFailName = source.Mark + "showOrFail"
	// DropOrFailName is ShowOrFailName for a value that is not to be seen.
	DropOrFailName = source.Mark + "dropOrFail"
	// DropName is ShowName for a value that is not to be seen.
	DropName = source.Mark + "drop"
)

// intrinsic returns the function that a name made up by nabla stands for, or nil.
func (u *Unit) intrinsic(name string) types.Object {
	if pasted.IsHelper(name) {
		pasted.Helpers(u.Outside)
		return u.Outside.Scope().Lookup(name)
	}
	parameter := types.NewParam(token.NoPos, nil, "", types.NewSlice(types.Universe.Lookup("any").Type()))
	switch name {
	case DefineName:
		parameter = types.NewParam(token.NoPos, nil, "", types.Typ[types.Int])
	case ShowName, ShowWorkingName, ShowOrFailName, DropOrFailName, DropName, UnreadName:
	case source.TimeitName:
		times := types.NewTuple(types.NewParam(token.NoPos, nil, "", types.Typ[types.Int]))
		parameter = types.NewParam(token.NoPos, nil, "", types.NewSignatureType(nil, nil, nil, times, nil, false))
	case source.CountName:
		return types.NewTypeName(token.NoPos, u.Package, name, types.Typ[types.Int])
	case CompileBothName:
		return u.compileBoth()
	case tensorName:
		return u.tensorPackage()
	default:
		return nil
	}
	_, variadic := parameter.Type().(*types.Slice)
	signature := types.NewSignatureType(nil, nil, nil, types.NewTuple(parameter), nil, variadic)
	return u.outside(types.NewFunc(token.NoPos, u.Outside, name, signature))
}

// checkLastValue checks the statements, and makes a last expression the argument of ǁshow.
func (c *cellChecker) checkLastValue(written []ast.Stmt) *Unit {
	decls := []ast.Decl{c.syntax.Main}
	u := c.checkUnit(decls, true)
	if len(written) == 0 {
		return u
	}
	last, ok := written[len(written)-1].(*ast.ExprStmt)
	if !ok {
		return u
	}
	value := u.Info.Types[last.X]
	if value.Type == nil || !value.IsValue() {
		u.errors = slices.DeleteFunc(u.errors, func(e source.Error) bool {
			return len(u.errors) > 1 && e.Pos == last.Pos() && strings.HasSuffix(e.Message, "is not used")
		})
		return u
	}
	name := u.showFunction(last.X, c.syntax.Quiet)
	if c.Constant = oversized(value); c.Constant != "" {
		list := &c.syntax.Main.Body.List
		*list = slices.DeleteFunc(*list, func(stmt ast.Stmt) bool { return stmt == last })
	}
	last.X = call(last.Pos(), name, last.X)
	return c.checkUnit(decls, true)
}

func (u *Unit) showFunction(e ast.Expr, quiet bool) string {
	t := u.Info.TypeOf(e)
	if tuple, ok := t.(*types.Tuple); ok {
		t = tuple.At(tuple.Len() - 1).Type()
	}
	switch quiet, fails := quiet || u.prints(e), types.Identical(t, types.Universe.Lookup("error").Type()); {
	case quiet && fails:
		return DropOrFailName
	case quiet:
		return DropName
	case fails:
		return ShowOrFailName
	case u.hasWorking(e):
		return ShowWorkingName
	}
	return ShowName
}

// hasWorking reports whether e is a call of Limit or Pade.
func (u *Unit) hasWorking(e ast.Expr) bool {
	c, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	callee := typeutil.StaticCallee(u.Info, c)
	isLibrary := callee != nil && callee.Pkg() != nil && strings.HasSuffix(callee.Pkg().Path(), "nabla/autodiff")
	return isLibrary && (callee.Name() == "Limit" || callee.Name() == "Pade")
}

// prints reports whether e is a call that returns how many bytes it wrote.
func (u *Unit) prints(e ast.Expr) bool {
	c, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	x, ok := c.Fun.(*ast.SelectorExpr)
	if !ok || u.Info.Uses[x.Sel] == nil || IsOurs(u.Info.Uses[x.Sel]) {
		return false
	}
	results, ok := u.Info.TypeOf(e).(*types.Tuple)
	return ok && results.Len() == 2 && slices.ContainsFunc([]string{"Print", "Fprint", "Write"}, func(prefix string) bool {
		return strings.HasPrefix(x.Sel.Name, prefix)
	})
}

// oversized returns an untyped constant that overflows its default type, or "".
func oversized(value types.TypeAndValue) string {
	switch {
	case value.Type == types.Typ[types.UntypedInt] && value.Value != nil:
		if _, fits := constant.Int64Val(value.Value); !fits {
			return value.Value.ExactString()
		}
	case value.Type == types.Typ[types.UntypedFloat] && value.Value != nil:
		if x, _ := constant.Float64Val(value.Value); math.IsInf(x, 0) {
			return value.Value.String()
		}
	}
	return ""
}
