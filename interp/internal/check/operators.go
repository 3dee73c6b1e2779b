package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/source"
)

const (
	tensorPath = "github.com/nabla-go/nabla/tensor"
	// tensorName imports the package even where a cell has its own "tensor".
	tensorName = source.Mark + "tensor"
)

var binaryFunctions = map[token.Token]string{
	token.ADD: "Add", token.SUB: "Sub", token.MUL: "Mul", token.QUO: "Div", token.REM: "Mod",
	token.LSS: "Less", token.LEQ: "LessEqual", token.GTR: "Greater", token.GEQ: "GreaterEqual",
	token.EQL: "Equal", token.NEQ: "NotEqual",
	token.AND: "And", token.LAND: "And", token.OR: "Or", token.LOR: "Or",
}

var unaryFunctions = map[token.Token]string{token.SUB: "Neg", token.NOT: "Not", token.ADD: "Of"}

func (u *Unit) tensorPackage() types.Object {
	pkg, err := bundle.Import(tensorPath)
	if err != nil {
		return nil
	}
	return types.NewPkgName(token.NoPos, u.Package, tensorName, pkg)
}

// tensorType may be called only once a tensor has been seen.
func tensorType() types.Type {
	pkg, _ := bundle.Import(tensorPath)
	return pkg.Scope().Lookup("Tensor").Type()
}

// An operatorRewriter turns operators on tensors into calls.
type operatorRewriter struct {
	info *types.Info
	pkg  *types.Package
	made map[ast.Expr]bool
	// These hold the types that the checker could not tell.
	inferred  map[ast.Expr]types.Type
	variables map[types.Object]types.Type
}

// rewriteOperators rewrites those that the types so far reveal, and reports whether there were any.
func (u *Unit) rewriteOperators() bool {
	r := operatorRewriter{
		info:      u.Info,
		pkg:       u.Package,
		made:      map[ast.Expr]bool{},
		inferred:  map[ast.Expr]types.Type{},
		variables: map[types.Object]types.Type{},
	}
	astutil.Apply(u.File, nil, func(c *astutil.Cursor) bool {
		if n := r.rewrite(c.Node()); n != nil {
			c.Replace(n)
		}
		r.noteVariables(c.Node())
		return true
	})
	return len(r.made) > 0
}

func (r operatorRewriter) rewrite(n ast.Node) ast.Node {
	switch n := n.(type) {
	case *ast.BinaryExpr:
		if name := binaryFunctions[n.Op]; name != "" && (r.isTensor(n.X) && r.isOperand(n.Y) || r.isTensor(n.Y) && r.isOperand(n.X)) {
			return r.call(n.OpPos, name, n.X, n.Y)
		}
	case *ast.UnaryExpr:
		if name := unaryFunctions[n.Op]; name != "" && r.isTensor(n.X) {
			return r.call(n.OpPos, name, n.X)
		}
	case *ast.AssignStmt:
		name := binaryFunctions[n.Tok-token.ADD_ASSIGN+token.ADD]
		if token.ADD_ASSIGN <= n.Tok && n.Tok <= token.OR_ASSIGN && len(n.Lhs) == 1 && len(n.Rhs) == 1 && r.isTensor(n.Lhs[0]) && r.isOperand(n.Rhs[0]) {
			return r.update(n.Lhs[0], n.TokPos, name, n.Rhs[0])
		}
	case *ast.CallExpr:
		return r.compileOfBoth(n)
	case *ast.IncDecStmt:
		if r.isTensor(n.X) {
			name := map[token.Token]string{token.INC: "Add", token.DEC: "Sub"}[n.Tok]
			return r.update(n.X, n.TokPos, name, &ast.BasicLit{ValuePos: n.TokPos, Kind: token.INT, Value: "1"})
		}
	}
	return nil
}

func (r operatorRewriter) isTensor(e ast.Expr) bool {
	e = ast.Unparen(e)
	return !r.info.Types[e].IsType() && IsTensor(r.typeOf(e))
}

// IsTensor reports whether t is tensor.Tensor.
func IsTensor(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Tensor" && named.Obj().Pkg().Path() == tensorPath
}

// isOperand is false of what cannot stand beside a tensor, so that Go's own error is shown.
func (r operatorRewriter) isOperand(e ast.Expr) bool {
	t := r.typeOf(e)
	if t == nil || r.isTensor(e) {
		return true
	}
	if _, isParam := types.Unalias(t).(*types.TypeParam); isParam {
		return true
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && (basic.Kind() == types.Invalid || basic.Info()&(types.IsNumeric|types.IsBoolean) != 0)
}

func (r operatorRewriter) call(pos token.Pos, name string, args ...ast.Expr) ast.Expr {
	c := call(pos, name, args...)
	c.Fun = &ast.SelectorExpr{X: &ast.Ident{NamePos: pos, Name: tensorName}, Sel: c.Fun.(*ast.Ident)}
	c.Rparen = max(pos, args[len(args)-1].End()-1)
	r.made[c] = true
	r.inferred[c] = tensorType()
	return c
}

// update returns place = name(place, operand), with the calls within place made only once.
func (r operatorRewriter) update(place ast.Expr, pos token.Pos, name string, operand ast.Expr) ast.Stmt {
	var list []ast.Stmt
	place = astutil.Apply(place, func(c *astutil.Cursor) bool {
		receive, _ := c.Node().(*ast.UnaryExpr)
		if _, isCall := c.Node().(*ast.CallExpr); !isCall && (receive == nil || receive.Op != token.ARROW) {
			return true
		}
		at, held := c.Node().Pos(), fmt.Sprint(source.Mark, "held", len(list))
		list = append(list, &ast.AssignStmt{
			Lhs: []ast.Expr{&ast.Ident{NamePos: at, Name: held}}, TokPos: at, Tok: token.DEFINE, Rhs: []ast.Expr{c.Node().(ast.Expr)},
		})
		c.Replace(&ast.Ident{NamePos: at, Name: held})
		return false
	}, nil).(ast.Expr)
	assign := &ast.AssignStmt{Lhs: []ast.Expr{place}, TokPos: pos, Tok: token.ASSIGN, Rhs: []ast.Expr{r.call(pos, name, place, operand)}}
	if len(list) == 0 {
		return assign
	}
	// A call can stand in a for clause, where a block cannot.
	literal := &ast.FuncLit{
		Type: &ast.FuncType{Func: place.Pos(), Params: &ast.FieldList{}},
		Body: &ast.BlockStmt{Lbrace: place.Pos(), List: append(list, assign), Rbrace: operand.End()},
	}
	return &ast.ExprStmt{X: &ast.CallExpr{Fun: literal, Lparen: pos, Rparen: operand.End()}}
}
