package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/nabla-go/nabla/interp/internal/source"
)

// truncatedQuotients finds constants such as the 1/2 of 1/2*x, which is legal Go, and 0.
func (u *Unit) truncatedQuotients() (warnings source.Errors) {
	ast.PreorderStack(u.File, nil, func(n ast.Node, stack []ast.Node) bool {
		e, ok := n.(*ast.BinaryExpr)
		if !ok || e.Op != token.QUO || u.Info.Types[e].Value == nil {
			return true
		}
		x, y := u.Info.Types[e.X], u.Info.Types[e.Y]
		if untyped := types.Typ[types.UntypedInt]; x.Type == untyped && y.Type == untyped &&
			constant.Sign(constant.BinaryOp(x.Value, token.REM, y.Value)) != 0 && u.becomesFloat(e, stack) {
			warnings = append(warnings, source.Error{Pos: e.OpPos, Message: fmt.Sprintf(
				"%[1]v/%[2]v is %[3]v in Go, since both are integers; for the fraction, write %[1]v.0/%[2]v", x.Value, y.Value, u.Info.Types[e].Value)})
		}
		return true
	})
	return warnings
}

// becomesFloat reports whether a constant, or a larger one that it is part of, is used as a float or beside a tensor.
func (u *Unit) becomesFloat(e ast.Expr, ancestors []ast.Node) bool {
	for _, n := range slices.Backward(ancestors) {
		if t, ok := u.Info.TypeOf(e).Underlying().(*types.Basic); ok && t.Info()&(types.IsFloat|types.IsComplex) != 0 {
			return true
		}
		if call, ok := n.(*ast.CallExpr); ok {
			return u.takesOperands(call)
		}
		outer, ok := n.(ast.Expr)
		if !ok || u.Info.Types[outer].Value == nil {
			break
		}
		e = outer
	}
	return false
}

// takesOperands reports whether a call is of a function like tensor.Mul, as a rewritten operator is.
func (u *Unit) takesOperands(call *ast.CallExpr) bool {
	name, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	f, ok := u.Info.Uses[name.Sel].(*types.Func)
	return ok && f.Pkg() != nil && f.Pkg().Path() == tensorPath &&
		!slices.ContainsFunc(slices.Collect(f.Signature().Params().Variables()), func(p *types.Var) bool { return !types.IsInterface(p.Type()) })
}
