package source

import (
	"go/ast"
	"go/token"
	"regexp"
)

const braceAdvice = "Go ends a statement at the end of its line, so move the { up to the end of the line before it."

// braceBelow matches the rest of a line, and a brace that starts the next.
var braceBelow = regexp.MustCompile(`^[ \t]*(//.*)?\s*\n\s*\{`)

// strayBodies finds the functions whose brace is on the next line. They parse,
// as a signature and then a block, and the checker would complain of all but the cause.
func (x *Syntax) strayBodies() (mistakes Errors) {
	refuse := func(signature ast.Node) {
		at, _ := x.set.Locate(signature.End())
		if gap := braceBelow.FindString(at.Text[at.Offset:]); gap != "" {
			brace := signature.End() + token.Pos(len(gap)-1)
			mistakes = append(mistakes, Error{brace, "syntax error: unexpected newline before {", braceAdvice})
		}
	}
	refuseLast := func(values []ast.Expr) {
		if len(values) == 0 {
			return
		}
		if signature, ok := values[len(values)-1].(*ast.FuncType); ok {
			refuse(signature)
		}
	}
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Body == nil {
				refuse(n.Type)
			}
		case *ast.AssignStmt:
			refuseLast(n.Rhs)
		case *ast.ValueSpec:
			refuseLast(n.Values)
		case *ast.ReturnStmt:
			refuseLast(n.Results)
		}
		return true
	}
	for _, decl := range x.Decls {
		ast.Inspect(decl, visit)
	}
	ast.Inspect(x.Main, visit)
	return mistakes
}
