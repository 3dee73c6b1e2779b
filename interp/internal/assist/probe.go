// Package assist answers the questions of an editor: how a name can be
// finished, what it means, and whether a cell is whole.
package assist

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// IsComplete tells whether src can run as it is, or else how to indent its next line.
func IsComplete(sources *source.Set, src string) (_ frontend.Completeness, indent string) {
	if unfinished, depth := source.Unfinished(src); unfinished {
		return frontend.Incomplete, strings.Repeat("\t", depth)
	}
	syntax, err := sources.Parse("", src)
	defer syntax.Forget()
	if err != nil {
		return frontend.Invalid, ""
	}
	return frontend.Complete, ""
}

// A spot is an identifier in checked code.
type spot struct {
	unit  *check.Unit
	ident *ast.Ident
	path  []ast.Node // the nodes around it, outermost first
}

func (s spot) parent() ast.Node { return s.path[len(s.path)-1] }

// probe calls look with the identifier at [start, end) of src, once that has
// checked as far as it can. It tries the whole cell, then the cell up to there,
// then only the expression, until look is satisfied.
func probe(ns *check.Namespace, src string, start, end int, look func(spot) bool) {
	if len(src) > source.MaxCell {
		return
	}
	from := expressionStart(src, start)
	if !probeText(ns, src, start, look) && !probeText(ns, src[:end]+closers(src[:end], ""), start, look) &&
		!probeText(ns, src[:end]+closers(src[:end], " {}"), start, look) {
		probeText(ns, src[from:end], start-from, look)
	}
}

func probeText(ns *check.Namespace, text string, offset int, look func(spot) bool) (satisfied bool) {
	// Broken syntax can be more than the checker expects, and then there is no answer.
	defer func() { _ = recover() }()
	syntax, _ := ns.Sources.Parse("", text)
	defer syntax.Forget()
	positions := syntax.Positions(offset)
	ns.Probe(syntax, func(units []*check.Unit) {
		for _, u := range slices.Backward(units) {
			ast.PreorderStack(u.File, nil, func(n ast.Node, stack []ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok && !satisfied && slices.Contains(positions[:], id.Pos()) && !strings.HasPrefix(id.Name, source.Mark) {
					satisfied = look(spot{u, id, stack})
				}
				return !satisfied
			})
		}
	})
	return satisfied
}

func openBrackets(text string) (open []source.Token) {
	tokens, _ := source.Scan(text)
	for _, t := range tokens {
		if t.Nesting() > 0 {
			open = append(open, t)
		} else if t.Nesting() < 0 && len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	return open
}

// closers returns the brackets that text leaves open, with block before the first brace.
func closers(text, block string) (closing string) {
	for _, t := range slices.Backward(openBrackets(text)) {
		if t.Kind == token.LBRACE {
			closing, block = closing+block, ""
		}
		closing += (t.Kind - token.LPAREN + token.RPAREN).String()
	}
	return closing + block
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func nameStart(src string, end int) int { return len(strings.TrimRightFunc(src[:end], isNamePart)) }

// expressionStart returns where the chain such as a.b.c starts that has a name at start.
func expressionStart(src string, start int) int {
	return len(strings.TrimRightFunc(src[:start], func(r rune) bool { return r == '.' || isNamePart(r) }))
}
