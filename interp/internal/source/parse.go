package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// MaxCell is the most bytes that a cell may have.
const MaxCell = 4 << 20

// Syntax is a parsed cell.
type Syntax struct {
	Imports []*ast.ImportSpec
	Decls   []ast.Decl // of constants, types, functions and methods
	// Main is a function whose body is the cell's statements.
	Main *ast.FuncDecl
	// Quiet is set if a semicolon ends the cell, which hides its last value.
	Quiet  bool
	Magics []Magic

	set   *Set
	files []*token.File
}

// Parse parses a cell that goes by a name such as "In[3]". Its error is an
// Errors, and comes with as much syntax as could be made out.
func (s *Set) Parse(name, text string) (*Syntax, error) {
	code, magics := withoutMagics(text)
	tokens := outline(code)
	declarations, statements := split(code, tokens)
	syntax := &Syntax{set: s, Magics: magics}
	if n := len(tokens); n > 0 {
		syntax.Quiet = tokens[n-1].Kind == token.SEMICOLON && tokens[n-1].End > tokens[n-1].Start
	}

	file, mistakes := syntax.parse(name, text, "", string(declarations))
	syntax.Imports = file.Imports
	syntax.Decls = slices.DeleteFunc(file.Decls, func(d ast.Decl) bool {
		group, ok := d.(*ast.GenDecl)
		return ok && group.Tok == token.IMPORT
	})
	file, more := syntax.parse(name, text, "func "+Mark+"cell() {", string(statements)+"\n}")
	syntax.Main = &ast.FuncDecl{Name: ast.NewIdent(Mark + "cell"), Type: &ast.FuncType{Params: &ast.FieldList{}}, Body: &ast.BlockStmt{}}
	if len(file.Decls) > 0 {
		syntax.Main = file.Decls[0].(*ast.FuncDecl)
	}

	for _, decl := range append(slices.Clip(syntax.Decls), syntax.Main) {
		keepRangeDefers(decl)
	}
	for i, m := range magics {
		magics[i].Pos = syntax.Positions(m.start)[1]
	}
	mistakes = slices.Concat(syntax.bracketError(tokens), syntax.strayBodies(), mistakes, more, embedErrors(file))
	mistakes = append(mistakes, syntax.wrapTimed()...)
	if len(mistakes) == 0 {
		return syntax, nil
	}
	// What follows a syntax error is mostly its echo.
	first := slices.MinFunc(mistakes, func(a, b Error) int { return s.offset(a.Pos) - s.offset(b.Pos) })
	if at, ok := s.Locate(first.Pos); ok && first.Advice == "" {
		first.Advice = adviceFor(first.Message, at)
	}
	return syntax, Errors{first}
}

// ParseFile parses a Go file, which errors call by the given name.
func (s *Set) ParseFile(name, text string, mode parser.Mode) (*ast.File, Errors) {
	file, err := parser.ParseFile(s.Files, name, text, mode|parser.SkipObjectResolution)
	positions := s.Files.File(file.FileStart)
	s.origins.Store(positions, origin{name, text, 0})
	if list, _ := errors.AsType[scanner.ErrorList](err); len(list) > 0 {
		return file, Errors{{Pos: positions.Pos(list[0].Pos.Offset), Message: "syntax error: " + list[0].Msg}}
	}
	for _, decl := range file.Decls {
		keepRangeDefers(decl)
	}
	return file, nil
}

func (s *Set) offset(pos token.Pos) int {
	p, _ := s.Locate(pos)
	return p.Offset
}

func (x *Syntax) parse(name, text, opening, masked string) (*ast.File, Errors) {
	header := "package main;" + opening + "\n//line " + name + ":1:1\n"
	file, err := parser.ParseFile(x.set.Files, name, header+masked, parser.ParseComments|parser.SkipObjectResolution|parser.AllErrors)
	positions := x.set.Files.File(file.FileStart)
	x.set.origins.Store(positions, origin{name, text, len(header)})
	x.files = append(x.files, positions)

	var mistakes Errors
	list, _ := errors.AsType[scanner.ErrorList](err)
	for _, e := range list {
		if e.Msg == "imports must appear before other declarations" {
			continue
		}
		if e.Pos.Offset >= len(header)+len(text) {
			e.Msg = strings.NewReplacer("'}'", "the end of the cell", "'EOF'", "the end of the cell").Replace(e.Msg)
		}
		mistakes = append(mistakes, Error{Pos: positions.Pos(e.Pos.Offset), Message: "syntax error: " + e.Msg})
	}
	return file, mistakes
}

// bracketError points at a bracket with no partner. The parser would blame the
// end of the cell, or take a stray brace for the end of Main.
func (x *Syntax) bracketError(tokens []Token) Errors {
	var open []Token
	for _, t := range tokens {
		switch nesting := t.Nesting(); {
		case nesting > 0:
			open = append(open, t)
		case nesting < 0 && len(open) == 0:
			return Errors{{Pos: x.Positions(t.Start)[1], Message: fmt.Sprintf("syntax error: unexpected %s, which closes nothing", t.Kind)}}
		case nesting < 0 && open[len(open)-1].Kind != t.Kind-token.RPAREN+token.LPAREN:
			return nil
		case nesting < 0:
			open = open[:len(open)-1]
		}
	}
	if len(open) == 0 {
		return nil
	}
	t := open[len(open)-1]
	return Errors{{Pos: x.Positions(t.Start)[1], Message: fmt.Sprintf("syntax error: this %s is never closed", t.Kind)}}
}

func embedErrors(file *ast.File) (mistakes Errors) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if directive, _, _ := strings.Cut(comment.Text, " "); directive == "//go:embed" || directive == "//go:linkname" {
				mistakes = append(mistakes, Error{Pos: comment.Pos(), Message: directive + " is not supported in a cell, which is never linked"})
			}
		}
	}
	return mistakes
}

// Positions returns where an offset is among the declarations, and among the statements.
func (x *Syntax) Positions(offset int) (at [2]token.Pos) {
	for i, file := range x.files {
		o, _ := x.set.origins.Load(file)
		at[i] = file.Pos(o.(origin).shift + offset)
	}
	return at
}

// Forget frees the positions of a cell that defined nothing and will not run.
func (x *Syntax) Forget() {
	for _, file := range x.files {
		x.set.origins.Delete(file)
		x.set.Files.RemoveFile(file)
	}
}

// Text returns what the user typed for a node.
func (s *Set) Text(n ast.Node) string {
	from, _ := s.Locate(n.Pos())
	return from.Text[from.Offset:max(from.Offset, min(s.offset(n.End()), len(from.Text)))]
}

// Spelling returns the tokens of a node, whatever its comments and layout.
func (s *Set) Spelling(n ast.Node) string {
	text := s.Text(n)
	tokens, _ := Scan(text)
	var words []string
	for i, t := range tokens {
		switch {
		case t.Kind != token.SEMICOLON:
			words = append(words, text[t.Start:t.End])
		case i+1 < len(tokens) && tokens[i+1].Nesting() >= 0:
			words = append(words, ";")
		}
	}
	return strings.Join(words, " ")
}

// Unfinished reports whether more lines could complete text, and how many brackets are open.
func Unfinished(text string) (unfinished bool, depth int) {
	code, magics := withoutMagics(text)
	tokens, unclosed := Scan(code)
	if n := len(magics); n > 0 && len(tokens) == 0 && strings.HasPrefix(magics[n-1].Name, "%%") {
		return true, 0
	}
	for _, t := range tokens {
		if depth += t.Nesting(); depth < 0 {
			return false, 0
		}
	}
	n := len(tokens)
	return unclosed || depth > 0 || n > 0 && tokens[n-1].Kind != token.SEMICOLON && tokens[n-1].Kind != token.ILLEGAL, depth
}
