package source

import (
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// A Token is a token of a cell.
type Token struct {
	Kind       token.Token
	Start, End int // a semicolon that Go inserts is empty
}

// Scan returns the tokens of text without its comments, and whether text ends
// within a comment or a raw string.
func Scan(text string) (tokens []Token, unclosed bool) {
	unclosed = scan(text, func(t Token) { tokens = append(tokens, t) })
	return tokens, unclosed
}

// outline returns the brackets of text and the tokens outside them, which is little of a large literal.
func outline(text string) (tokens []Token) {
	depth := 0
	scan(text, func(t Token) {
		if depth <= 0 || t.Nesting() != 0 {
			tokens = append(tokens, t)
		}
		depth += t.Nesting()
	})
	return tokens
}

func scan(text string, visit func(Token)) (unclosed bool) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), func(_ token.Position, message string) {
		unclosed = unclosed || message == "raw string literal not terminated" || message == "comment not terminated"
	}, 0)
	for {
		pos, kind, literal := s.Scan()
		if kind == token.EOF {
			return unclosed
		}
		start := file.Offset(pos)
		end := start + len(literal)
		switch {
		case kind == token.SEMICOLON && literal == "\n":
			end = start
		case literal == "":
			end = start + len(kind.String())
		case kind == token.STRING && literal[0] == '`':
			// The literal has lost its carriage returns.
			body, _, _ := strings.Cut(text[start+1:], "`")
			end = start + 2 + len(body)
		}
		visit(Token{kind, start, min(end, len(text))})
	}
}

// Nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func (t Token) Nesting() int {
	switch t.Kind {
	case token.LPAREN, token.LBRACK, token.LBRACE:
		return 1
	case token.RPAREN, token.RBRACK, token.RBRACE:
		return -1
	}
	return 0
}

// split returns two copies of text, one with all but the declarations blanked
// and one with all but the statements, so that offsets hold in both. A var
// declaration counts as a statement.
func split(text string, tokens []Token) (declarations, statements []byte) {
	declarations, statements = []byte(text), []byte(text)
	for len(tokens) > 0 {
		chunk := tokens[:outermost(tokens, token.SEMICOLON)]
		tokens = tokens[len(chunk):]
		start, end := chunk[0].Start, chunk[len(chunk)-1].End
		isClause := len(chunk) == 3 && chunk[0].Kind == token.PACKAGE && chunk[1].Kind == token.IDENT
		if isClause || declares(chunk) {
			blank(statements[start:end])
		}
		if !declares(chunk) {
			blank(declarations[start:end])
		}
	}
	return declarations, statements
}

// outermost counts the tokens up to and with the first of a kind that leaves no bracket open.
func outermost(tokens []Token, kind token.Token) int {
	depth := 0
	for i, t := range tokens {
		if depth += t.Nesting(); depth <= 0 && t.Kind == kind {
			return i + 1
		}
	}
	return len(tokens)
}

func declares(chunk []Token) bool {
	startsWith := func(tokens []Token, kinds ...token.Token) bool {
		return slices.EqualFunc(tokens[:min(len(kinds), len(tokens))], kinds, func(t Token, k token.Token) bool { return t.Kind == k })
	}
	switch chunk[0].Kind {
	case token.IMPORT, token.CONST, token.TYPE:
		return true
	case token.FUNC:
		// A method has a name and parameters where a func literal has its result.
		rest := chunk[outermost(chunk, token.RPAREN):]
		if startsWith(rest, token.IDENT, token.LBRACK) {
			rest = rest[outermost(rest, token.RBRACK)-1:]
			return startsWith(chunk, token.FUNC, token.IDENT) || startsWith(rest, token.RBRACK, token.LPAREN)
		}
		return startsWith(chunk, token.FUNC, token.IDENT) || startsWith(rest, token.IDENT, token.LPAREN)
	}
	return false
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}
