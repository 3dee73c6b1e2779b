package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/nabla-go/nabla/interp/internal/pasted"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// FillName is a func[T any](literal T, data string) T, which is pasted.Fill.
const FillName = source.Mark + "fill"

// fillText matches the text around a literal that became a call of it.
var fillText = regexp.MustCompile(FillName + `\(|, ` + "`[^`]*`" + `\)`)

func (u *Unit) fillFunction() types.Object {
	anything := types.Universe.Lookup("any").Type()
	t := types.NewTypeParam(types.NewTypeName(token.NoPos, u.Outside, "T", nil), anything)
	literal := types.NewParam(token.NoPos, nil, "", t)
	data := types.NewParam(token.NoPos, nil, "", types.Typ[types.String])
	result := types.NewTuple(types.NewParam(token.NoPos, nil, "", t))
	signature := types.NewSignatureType(nil, nil, []*types.TypeParam{t}, types.NewTuple(literal, data), result, false)
	return u.outside(types.NewFunc(token.NoPos, u.Outside, FillName, signature))
}

// stripLiterals takes the data out of the large literals in decls. Each round
// checks the code with samples in place of the outermost ones, to learn their types.
func (c *cellChecker) stripLiterals(decls []ast.Decl, withBodies bool) {
	file := newFile(decls...)
	for {
		literals := c.largeLiterals(file, withBodies)
		if len(literals) == 0 {
			return
		}
		samples := map[*ast.CompositeLit]pasted.Samples{}
		standIns := map[ast.Node]ast.Node{}
		for _, literal := range literals {
			samples[literal] = pasted.SamplesOf(literal)
			standIns[literal] = call(literal.Pos(), DropName, slices.Collect(maps.Values(samples[literal]))...)
		}
		replace(file, standIns)
		u := c.ns.newUnit(c.lookup, withBodies)
		u.check(decls)

		stripped := map[ast.Node]ast.Node{}
		for _, literal := range literals {
			c.stripped[literal] = true
			stripped[standIns[literal]] = literal
			if data := pasted.Strip(literal, samples[literal], u.Info); data != "" {
				filled := call(literal.Pos(), FillName, literal, &ast.BasicLit{ValuePos: literal.Rbrace, Kind: token.STRING, Value: "`" + data + "`"})
				filled.Rparen = literal.Rbrace
				stripped[standIns[literal]] = filled
			}
		}
		replace(file, stripped)
	}
}

// largeLiterals returns the outermost ones that have not been tried, and that a call can stand in for.
func (c *cellChecker) largeLiterals(file *ast.File, withBodies bool) (literals []*ast.CompositeLit) {
	ast.PreorderStack(file, nil, func(n ast.Node, around []ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt:
			return withBodies
		case *ast.GenDecl:
			return n.Tok == token.VAR
		case *ast.CompositeLit:
			_, isAddressed := around[len(around)-1].(*ast.UnaryExpr)
			_, isEnclosed := around[len(around)-1].(*ast.ParenExpr)
			if n.Type != nil && !isAddressed && !isEnclosed && !c.stripped[n] && pasted.IsLarge(n) {
				literals = append(literals, n)
				return false
			}
		}
		return true
	})
	return literals
}

func replace(file *ast.File, replacements map[ast.Node]ast.Node) {
	astutil.Apply(file, func(cursor *astutil.Cursor) bool {
		replacement := replacements[cursor.Node()]
		if replacement != nil {
			cursor.Replace(replacement)
		}
		return replacement == nil
	}, nil)
}
