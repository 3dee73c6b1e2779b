package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"github.com/nabla-go/nabla/interp/internal/source"
)

// UnreadName is a func(...any) that takes the name and the value of an error that its cell never looks at.
const UnreadName = source.Mark + "unread"

// watchUnreadErrors adds a call of ǁunread after each statement that assigns an error that
// nothing in the cell then reads, which the Go compiler would refuse. It reports whether there is one.
func (c *cellChecker) watchUnreadErrors(u *Unit) bool {
	body := c.syntax.Main.Body
	var list, due []ast.Stmt
	for i, stmt := range body.List {
		for _, id := range u.errorsAssignedBy(stmt) {
			if !c.isRead(u, id, body.List[i+1:]) {
				name := &ast.BasicLit{ValuePos: id.Pos(), Kind: token.STRING, Value: strconv.Quote(id.Name)}
				value := &ast.Ident{NamePos: id.Pos(), Name: id.Name}
				due = append(due, &ast.ExprStmt{X: call(id.Pos(), UnreadName, name, value)})
			}
		}
		list = append(list, stmt)
		// The leading declarations must stay together, each with its step, to be put in order.
		if i >= 2*len(c.leading)-1 {
			list = append(list, due...)
			due = nil
		}
	}
	found := len(list) > len(body.List)
	body.List = list
	return found
}

// errorsAssignedBy returns the variables of type error that get the results of a call.
func (u *Unit) errorsAssignedBy(stmt ast.Stmt) (names []*ast.Ident) {
	if spec := varSpec(stmt); spec != nil {
		stmt = assignment(spec)
	}
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok || len(assign.Rhs) != 1 {
		return nil
	}
	if called, ok := ast.Unparen(assign.Rhs[0]).(*ast.CallExpr); !ok || u.makesAnError(called) {
		return nil
	}
	for _, target := range assign.Lhs {
		id, ok := target.(*ast.Ident)
		if ok && id.Name != "_" && types.Identical(u.Info.TypeOf(id), types.Universe.Lookup("error").Type()) {
			names = append(names, id)
		}
	}
	return names
}

// makesAnError reports whether a call builds an error, and so tells of no failure.
func (u *Unit) makesAnError(called *ast.CallExpr) bool {
	if u.Info.Types[called.Fun].IsType() {
		return true
	}
	selector, ok := called.Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	f, ok := u.Info.Uses[selector.Sel].(*types.Func)
	return ok && f.Pkg() != nil && (f.Pkg().Path() == "errors" || f.FullName() == "fmt.Errorf")
}

// isRead reports whether a function of the cell names a variable, or a later statement does before it is assigned again.
func (c *cellChecker) isRead(u *Unit, variable *ast.Ident, later []ast.Stmt) bool {
	names := func(n ast.Node) bool {
		_, found := mentions(n)[variable.Name]
		return found
	}
	if slices.ContainsFunc(c.functions, func(f *Definition) bool { return readsOutside(f.decl, variable.Name) }) {
		return true
	}
	for _, stmt := range later {
		assign, ok := stmt.(*ast.AssignStmt)
		if ok && slices.ContainsFunc(u.errorsAssignedBy(stmt), func(id *ast.Ident) bool { return id.Name == variable.Name }) {
			return names(assign.Rhs[0])
		}
		if names(stmt) {
			return true
		}
	}
	return false
}

// readsOutside reports whether a function uses a name, and has no variable of its own by it.
func readsOutside(function ast.Node, name string) bool {
	isNamed := func(id *ast.Ident) bool { return id.Name == name }
	for n := range ast.Preorder(function) {
		switch n := n.(type) {
		case *ast.Field:
			if slices.ContainsFunc(n.Names, isNamed) {
				return false
			}
		case ast.Stmt:
			if slices.ContainsFunc(definedBy(n), isNamed) {
				return false
			}
		}
	}
	_, found := mentions(function)[name]
	return found
}
