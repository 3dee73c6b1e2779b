package source

import (
	"go/ast"
	"go/token"
	"slices"
)

// keepRangeDefers works around go/ssa, which never runs a function's deferred
// calls if they all stand in the body of a range over a function. Before such a
// loop it puts a defer statement that is never reached.
func keepRangeDefers(decl ast.Decl) {
	for n := range ast.Preorder(decl) {
		var body *ast.BlockStmt
		switch n := n.(type) {
		case *ast.FuncDecl:
			body = n.Body
		case *ast.FuncLit:
			body = n.Body
		}
		if body == nil {
			continue
		}
		if i := slices.IndexFunc(body.List, defersInRange); i >= 0 {
			body.List = slices.Insert(body.List, i, unreachedDefer(body.List[i].Pos()))
		}
	}
}

func defersInRange(stmt ast.Stmt) (found bool) {
	ast.PreorderStack(stmt, nil, func(n ast.Node, around []ast.Node) bool {
		if _, ok := n.(*ast.DeferStmt); ok {
			found = found || slices.ContainsFunc(around, func(n ast.Node) bool {
				_, ok := n.(*ast.RangeStmt)
				return ok
			})
		}
		_, isFunc := n.(*ast.FuncLit)
		return !isFunc
	})
	return found
}

// unreachedDefer returns if 0 != 0 { defer func() {}() }.
func unreachedDefer(pos token.Pos) ast.Stmt {
	zero := func() ast.Expr { return &ast.BasicLit{ValuePos: pos, Kind: token.INT, Value: "0"} }
	block := func(list ...ast.Stmt) *ast.BlockStmt { return &ast.BlockStmt{Lbrace: pos, List: list, Rbrace: pos} }
	nothing := &ast.FuncLit{Type: &ast.FuncType{Func: pos, Params: &ast.FieldList{}}, Body: block()}
	return &ast.IfStmt{
		If:   pos,
		Cond: &ast.BinaryExpr{X: zero(), OpPos: pos, Op: token.NEQ, Y: zero()},
		Body: block(&ast.DeferStmt{Defer: pos, Call: &ast.CallExpr{Fun: nothing, Lparen: pos, Rparen: pos}}),
	}
}
