package lower

import (
	"go/ast"
	"go/token"
	"go/types"
)

// SSA keeps no statements, and some, such as continue, leave no instruction. So for
// the debugger, a literal of this type is put before each, and lowered as a stop.
var markType = types.NewStruct(nil, nil)

// Mark puts a mark wherever the debugger can stop: before the first statement of
// each line, and at the end of each turn of a loop. The syntax belongs to the
// checker, so the caller must call undo once SSA is built.
func Mark(files []*ast.File, info *types.Info, positions *token.FileSet) (undo func()) {
	m := &marker{info: info, positions: positions}
	for _, file := range files {
		m.within(file)
	}
	return func() {
		for _, restore := range m.undo {
			restore()
		}
	}
}

// StopsIn returns the positions at which Mark would stop in some declarations.
func StopsIn(decls []ast.Decl, positions *token.FileSet) []token.Pos {
	m := &marker{info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}, positions: positions}
	m.within(&ast.File{Name: ast.NewIdent("_"), Decls: decls})
	for _, restore := range m.undo {
		restore()
	}
	return m.marked
}

type marker struct {
	info      *types.Info
	positions *token.FileSet
	// line is where the latest mark of the present function stands.
	line   sourceLine
	marked []token.Pos
	undo   []func()
}

type sourceLine struct {
	file   *token.File
	number int
}

func (m *marker) lineOf(pos token.Pos) sourceLine {
	return sourceLine{m.positions.File(pos), m.positions.PositionFor(pos, false).Line}
}

func (m *marker) within(root ast.Node) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			m.function(n.Body)
		case *ast.FuncLit:
			m.function(n.Body)
		case *ast.ForStmt:
			m.parts(n.Init, n.Cond, n.Post)
			m.loop(n.For, n.Body)
		case *ast.RangeStmt:
			m.parts(n.X)
			m.loop(n.For, n.Body)
		case *ast.IfStmt:
			m.parts(n.Init, n.Cond, n.Body)
			m.otherwise(n)
		case *ast.BlockStmt:
			m.list(&n.List)
		case *ast.CaseClause:
			m.list(&n.Body)
		case *ast.CommClause:
			m.list(&n.Body)
		default:
			return true
		}
		return false
	})
}

func (m *marker) parts(nodes ...ast.Node) {
	for _, n := range nodes {
		if n != nil {
			m.within(n)
		}
	}
}

func (m *marker) function(body *ast.BlockStmt) {
	if body == nil {
		return
	}
	outer := m.line
	m.line = sourceLine{}
	m.list(&body.List)
	m.line = outer
}

// loop has a loop on one line stop once in each turn, and a longer one come back to its first line.
func (m *marker) loop(start token.Pos, body *ast.BlockStmt) {
	m.line = sourceLine{}
	m.list(&body.List)
	if m.line != m.lineOf(start) {
		body.List = append(body.List, m.mark(start))
		m.line = sourceLine{}
	}
}

func (m *marker) otherwise(n *ast.IfStmt) {
	chained, ok := n.Else.(*ast.IfStmt)
	if !ok {
		m.parts(n.Else)
		return
	}
	block := &ast.BlockStmt{Lbrace: chained.Pos(), List: []ast.Stmt{chained}, Rbrace: chained.End() - 1}
	n.Else = block
	m.undo = append(m.undo, func() { n.Else = chained })
	m.list(&block.List)
}

func (m *marker) list(statements *[]ast.Stmt) {
	original := *statements
	var marked []ast.Stmt
	for _, statement := range original {
		switch statement.(type) {
		case *ast.CaseClause, *ast.CommClause:
		default:
			if at := statement.Pos(); at.IsValid() && m.lineOf(at) != m.line {
				marked = append(marked, m.mark(at))
			}
		}
		m.within(statement)
		marked = append(marked, statement)
	}
	*statements = marked
	m.undo = append(m.undo, func() { *statements = original })
}

func (m *marker) mark(at token.Pos) ast.Stmt {
	m.line = m.lineOf(at)
	m.marked = append(m.marked, at)
	literal := &ast.CompositeLit{Lbrace: at, Rbrace: at}
	m.info.Types[literal] = types.TypeAndValue{Type: markType}
	m.undo = append(m.undo, func() { delete(m.info.Types, literal) })
	return &ast.ExprStmt{X: literal}
}
