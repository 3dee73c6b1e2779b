package check

import (
	"go/ast"
	"go/token"
	"go/types"
)

// To the checker, b := a + 1 is an error that leaves b with no type. So that a chain
// of such statements does not take a check for each link, the rewriter works the types out itself.

func isValid(t types.Type) bool { return t != nil && t != types.Typ[types.Invalid] }

// typeOf returns the type that e has once the operators so far are rewritten, or nil if that is not known.
func (r operatorRewriter) typeOf(e ast.Expr) types.Type {
	if t, known := r.inferred[e]; known {
		return t
	}
	t := r.info.TypeOf(e)
	if !isValid(t) {
		t = r.infer(e)
		r.inferred[e] = t
	}
	return t
}

func (r operatorRewriter) infer(e ast.Expr) types.Type {
	switch e := e.(type) {
	case *ast.Ident:
		if obj := r.info.Uses[e]; obj != nil && isValid(obj.Type()) {
			return obj.Type()
		}
		return r.variables[r.info.Uses[e]]
	case *ast.ParenExpr:
		return r.typeOf(e.X)
	case *ast.SelectorExpr:
		if obj := r.info.Uses[e.Sel]; obj != nil {
			return obj.Type()
		}
		if t := r.typeOf(e.X); t != nil {
			if obj, _, _ := types.LookupFieldOrMethod(t, true, r.pkg, e.Sel.Name); obj != nil {
				return obj.Type()
			}
		}
	case *ast.CallExpr:
		return r.resultOf(e)
	case *ast.IndexExpr:
		if t := r.typeOf(e.X); t != nil {
			if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
				return container.Elem()
			}
		}
	}
	return nil
}

func (r operatorRewriter) resultOf(call *ast.CallExpr) types.Type {
	t := r.typeOf(call.Fun)
	if t == nil || r.info.Types[call.Fun].IsType() {
		return t
	}
	signature, ok := t.Underlying().(*types.Signature)
	switch {
	case !ok || signature.TypeParams().Len() > 0 || signature.Results().Len() == 0:
		return nil
	case signature.Results().Len() == 1:
		return signature.Results().At(0).Type()
	}
	return signature.Results()
}

// noteVariables learns the types of the variables that n declares.
func (r operatorRewriter) noteVariables(n ast.Node) {
	var names []*ast.Ident
	var values []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE {
			names = definedBy(n)
			values = n.Rhs
		}
	case *ast.ValueSpec:
		names = n.Names
		values = n.Values
	}
	for i, name := range names {
		if obj := r.info.Defs[name]; obj != nil && !isValid(obj.Type()) {
			r.variables[obj] = r.typeAt(i, len(names), values)
		}
	}
}

// typeAt returns the type of the i-th of the count values that some expressions give.
func (r operatorRewriter) typeAt(i, count int, values []ast.Expr) types.Type {
	if len(values) == count {
		return r.typeOf(values[i])
	}
	if len(values) == 1 {
		if tuple, ok := r.typeOf(values[0]).(*types.Tuple); ok && tuple.Len() == count {
			return tuple.At(i).Type()
		}
	}
	return nil
}
