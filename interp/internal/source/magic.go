package source

import (
	"go/ast"
	"go/token"
	"strings"
)

// TimeitName is the func(run func(times int)) that %timeit calls.
const TimeitName = Mark + "timeit"

// A Magic is a command such as %who, on a line of its own among the statements.
type Magic struct {
	Name string // with its percent signs
	Pos  token.Pos
	// Argument is the rest of the line, unless that is Go.
	Argument string
	// Leads is set if no code comes before it.
	Leads bool

	start, end int // of the name, and of its line
}

func (m Magic) takesCode() bool {
	return m.Name == "%timeit" || m.Name == "%%timeit" || m.Name == "%%time"
}

// withoutMagics returns text with its magics blanked.
func withoutMagics(text string) (string, []Magic) {
	if !strings.Contains(text, "%") {
		return text, nil
	}
	tokens := outline(text)
	masked, depth, leads := []byte(text), 0, true
	var magics []Magic
	afterMagic := 0 // the token that follows one, whose line may end in an operator
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if t.Kind != token.REM || depth > 0 || i > afterMagic && tokens[i-1].Kind != token.SEMICOLON {
			depth, leads = depth+t.Nesting(), leads && t.Kind == token.SEMICOLON
			continue
		}
		line, _, _ := strings.Cut(text[t.Start:], "\n")
		m := Magic{Name: strings.Fields(line)[0], Leads: leads, start: t.Start, end: t.Start + len(line)}
		skip := m.start + len(m.Name)
		if !m.takesCode() {
			m.Argument, _, _ = strings.Cut(line[len(m.Name):], " //")
			m.Argument, skip = strings.TrimSpace(m.Argument), m.end
		}
		blank(masked[m.start:skip])
		for i+1 < len(tokens) && tokens[i+1].Start < skip {
			i++
		}
		afterMagic = i + 1
		magics = append(magics, m)
	}
	return string(masked), magics
}

// wrapTimed turns what each %timeit applies to into ǁtimeit(func(n int) { for range n { … } }).
func (x *Syntax) wrapTimed() (mistakes Errors) {
	for _, m := range x.Magics {
		if !strings.HasSuffix(m.Name, "%timeit") {
			continue
		}
		var before, timed, after []ast.Stmt
		for _, stmt := range x.Main.Body.List {
			switch at := x.set.offset(stmt.Pos()); {
			case at < m.start:
				before = append(before, stmt)
			case at < m.end || m.Name == "%%timeit":
				timed = append(timed, stmt)
			default:
				after = append(after, stmt)
			}
		}
		if len(timed) == 0 {
			mistakes = append(mistakes, Error{Pos: m.Pos, Message: m.Name + " has nothing to time", Advice: "Write it as %timeit f(x)."})
			continue
		}
		x.Main.Body.List = append(append(before, timeit(m.Pos, timed)), after...)
	}
	return mistakes
}

func timeit(pos token.Pos, timed []ast.Stmt) ast.Stmt {
	name := func(text string) *ast.Ident { return &ast.Ident{NamePos: pos, Name: text} }
	block := func(list ...ast.Stmt) *ast.BlockStmt {
		return &ast.BlockStmt{Lbrace: pos, List: list, Rbrace: timed[len(timed)-1].End()}
	}
	times := &ast.Field{Names: []*ast.Ident{name(Mark + "times")}, Type: name(CountName)}
	run := &ast.FuncLit{
		Type: &ast.FuncType{Func: pos, Params: &ast.FieldList{List: []*ast.Field{times}}},
		Body: block(&ast.RangeStmt{For: pos, X: name(Mark + "times"), Body: block(timed...)}),
	}
	return &ast.ExprStmt{X: &ast.CallExpr{Fun: name(TimeitName), Lparen: pos, Args: []ast.Expr{run}, Rparen: run.End()}}
}

// CountName stands for int, which a cell may have redefined.
const CountName = Mark + "int"

// ShellScript returns what follows %%sh, if the cell starts with that. It keeps the line numbers.
func ShellScript(text string) (script string, ok bool) {
	before, after, found := strings.Cut(text, "%%sh")
	line, _, _ := strings.Cut(after, "\n")
	if !found || strings.TrimSpace(before) != "" || strings.TrimSpace(line) != "" {
		return "", false
	}
	return strings.ReplaceAll(before+after, "\r\n", "\n"), true
}
