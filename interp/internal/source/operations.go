package source

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
)

// maxOperationText is how many bytes of an expression are kept. It keeps a long chain of operators linear.
const maxOperationText = 200

// Operations returns the operators and calls of a cell, by the offsets at which they can be reported.
func Operations(text string) map[int]host.Source {
	s := &Set{Files: token.NewFileSet()}
	syntax, _ := s.Parse("", text)
	x := operations{Set: s, found: map[int]host.Source{}, targets: map[ast.Node]string{}}
	for _, decl := range append(slices.Clip(syntax.Decls), syntax.Main) {
		for n := range ast.Preorder(decl) {
			x.visit(n)
		}
	}
	return x.found
}

type operations struct {
	*Set
	found   map[int]host.Source
	targets map[ast.Node]string
}

func (x operations) visit(n ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		if n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
			x.targets[n] = x.brief(n.Lhs[0])
			x.add(n, n.Pos(), n.TokPos)
		} else if len(n.Lhs) == len(n.Rhs) {
			for i, value := range n.Rhs {
				x.targets[ast.Unparen(value)] = x.brief(n.Lhs[i])
			}
		}
	case *ast.IncDecStmt:
		x.targets[n] = x.brief(n.X)
		x.add(n, n.Pos(), n.TokPos)
	case *ast.ValueSpec:
		if len(n.Names) == len(n.Values) {
			for i, value := range n.Values {
				x.targets[ast.Unparen(value)] = n.Names[i].Name
			}
		}
	case *ast.BinaryExpr:
		x.add(n, n.OpPos)
	case *ast.UnaryExpr:
		x.add(n, n.OpPos)
	case *ast.CallExpr:
		start := n.Pos()
		if method, ok := n.Fun.(*ast.SelectorExpr); ok {
			if _, simple := method.X.(*ast.Ident); !simple {
				start = method.Sel.Pos()
			}
		}
		x.add(n, start, n.Lparen)
	}
}

func (x operations) add(n ast.Node, positions ...token.Pos) {
	source := host.Source{Text: x.brief(n), Variable: x.targets[n]}
	if source.Variable == "_" {
		source.Variable = ""
	}
	if call, ok := n.(*ast.CallExpr); ok && !call.Ellipsis.IsValid() {
		for _, arg := range call.Args {
			source.Arguments = append(source.Arguments, x.brief(arg))
		}
	}
	switch n := n.(type) {
	case *ast.BinaryExpr:
		source.Operands = []string{x.brief(n.X), x.brief(n.Y)}
	case *ast.AssignStmt:
		source.Operands = []string{x.brief(n.Lhs[0]), x.brief(n.Rhs[0])}
	default:
		source.Operands = source.Arguments
	}
	for _, pos := range positions {
		if p, ok := x.Locate(pos); ok {
			x.found[p.Offset] = source
		}
	}
}

func (x operations) brief(n ast.Node) string {
	text := x.Text(n)
	if len(text) > maxOperationText {
		text = strings.ToValidUTF8(text[:maxOperationText], "") + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}
