package pasted

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/nabla-go/nabla/interp/internal/source"
)

const (
	// FillName is a func[T any](literal T, data string) T, which is Fill.
	FillName = source.Mark + "fill"
	// sampleName is a func(...any), which stands in for a literal while its type is found.
	sampleName = source.Mark + "sample"
)

// Helpers declares in owner the functions that stripped code calls. They must be in scope where it is checked.
func Helpers(owner *types.Package) []types.Object {
	anything := types.Universe.Lookup("any").Type()
	t := types.NewTypeParam(types.NewTypeName(token.NoPos, owner, "T", nil), anything)
	tuple := func(list ...types.Type) *types.Tuple {
		var vars []*types.Var
		for _, t := range list {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", t))
		}
		return types.NewTuple(vars...)
	}
	fill := types.NewSignatureType(nil, nil, []*types.TypeParam{t}, tuple(t, types.Typ[types.String]), tuple(t), false)
	sample := types.NewSignatureType(nil, nil, nil, tuple(types.NewSlice(anything)), nil, true)
	helpers := []types.Object{
		types.NewFunc(token.NoPos, owner, FillName, fill),
		types.NewFunc(token.NoPos, owner, sampleName, sample),
	}
	for i, helper := range helpers {
		if earlier := owner.Scope().Insert(helper); earlier != nil {
			helpers[i] = earlier
		}
	}
	return helpers
}

// IsHelper reports whether one of the Helpers has a name.
func IsHelper(name string) bool { return name == FillName || name == sampleName }

var fillText = regexp.MustCompile(FillName + `\(|, ` + "`[^`]*`" + `\)`)

// Restore returns a message of the type checker with each stripped literal as it was written.
func Restore(message string) string {
	if !strings.Contains(message, FillName) {
		return message
	}
	return fillText.ReplaceAllString(message, "")
}

// A Stripper holds the large literals that have been dealt with.
type Stripper map[*ast.CompositeLit]bool

// Strip takes the data out of the large literals in the files of a package. Each round
// checks the files with samples in place of the outermost ones, to learn their types.
func (s Stripper) Strip(files []*ast.File, pkgPath string, withBodies bool, check func() *types.Info) {
	for {
		var literals []*ast.CompositeLit
		for _, file := range files {
			literals = append(literals, s.largeLiterals(file, withBodies)...)
		}
		if len(literals) == 0 {
			return
		}
		samples := map[*ast.CompositeLit]sampleSet{}
		standIns := map[ast.Node]ast.Node{}
		for _, literal := range literals {
			samples[literal] = samplesOf(literal)
			standIns[literal] = call(literal, sampleName, slices.Collect(maps.Values(samples[literal]))...)
		}
		replace(files, standIns)
		info := check()

		stripped := map[ast.Node]ast.Node{}
		for _, literal := range literals {
			s[literal] = true
			stripped[standIns[literal]] = literal
			if data := strip(literal, &encoder{samples: samples[literal], info: info, pkgPath: pkgPath}); data != "" {
				text := &ast.BasicLit{ValuePos: literal.Rbrace, Kind: token.STRING, Value: "`" + data + "`"}
				stripped[standIns[literal]] = call(literal, FillName, literal, text)
			}
		}
		replace(files, stripped)
	}
}

// call returns a call that takes the place of a literal.
func call(literal *ast.CompositeLit, name string, args ...ast.Expr) *ast.CallExpr {
	return &ast.CallExpr{Fun: &ast.Ident{NamePos: literal.Pos(), Name: name}, Lparen: literal.Pos(), Args: args, Rparen: literal.Rbrace}
}

// largeLiterals returns the outermost ones that have not been tried, and that a call can stand in for.
func (s Stripper) largeLiterals(file *ast.File, withBodies bool) (literals []*ast.CompositeLit) {
	ast.PreorderStack(file, nil, func(n ast.Node, around []ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt:
			return withBodies
		case *ast.GenDecl:
			return n.Tok == token.VAR
		case *ast.CompositeLit:
			_, isAddressed := around[len(around)-1].(*ast.UnaryExpr)
			_, isEnclosed := around[len(around)-1].(*ast.ParenExpr)
			if n.Type != nil && !isAddressed && !isEnclosed && !s[n] && isLarge(n) {
				literals = append(literals, n)
				return false
			}
		}
		return true
	})
	return literals
}

func replace(files []*ast.File, replacements map[ast.Node]ast.Node) {
	for _, file := range files {
		astutil.Apply(file, func(cursor *astutil.Cursor) bool {
			replacement := replacements[cursor.Node()]
			if replacement != nil {
				cursor.Replace(replacement)
			}
			return replacement == nil
		}, nil)
	}
}
