// Package source parses cells, and maps positions back to what the user typed.
package source

import (
	"fmt"
	"go/token"
	"strings"
	"sync"
	"unicode/utf8"
)

// Mark is a letter that stands in every name that nabla makes up.
const Mark = "ǁ"

// A Set holds the cells of a session. It is safe for concurrent use.
type Set struct {
	Files   *token.FileSet
	origins sync.Map // *token.File to origin
}

// An origin is the cell that a file was made from. Its text starts at shift.
type origin struct {
	name, text string
	shift      int
}

// A Position is a place in a cell.
type Position struct {
	Cell, Text string
	Offset     int
}

// Locate returns where pos is, if that is in a cell.
func (s *Set) Locate(pos token.Pos) (Position, bool) {
	file := s.Files.File(pos)
	found, ok := s.origins.Load(file)
	if !ok {
		return Position{}, false
	}
	o := found.(origin)
	offset := min(max(file.Offset(pos)-o.shift, 0), len(strings.TrimRight(o.text, " \t\r\n")))
	return Position{o.name, o.text, offset}, true
}

// CellOf returns the name of the cell that pos is in, such as "In[3]".
func (s *Set) CellOf(pos token.Pos) string {
	p, _ := s.Locate(pos)
	return p.Cell
}

// Line returns the line of the position, cut in two there.
func (p Position) Line() (before, after string) {
	before = p.Text[strings.LastIndexByte(p.Text[:p.Offset], '\n')+1 : p.Offset]
	after, _, _ = strings.Cut(p.Text[p.Offset:], "\n")
	return before, strings.TrimRight(after, " \t\r")
}

// LineNumber counts from 1.
func (p Position) LineNumber() int { return 1 + strings.Count(p.Text[:p.Offset], "\n") }

// String gives the position as "In[3]:2:7". Columns count code points.
func (p Position) String() string {
	before, _ := p.Line()
	return fmt.Sprintf("%s:%d:%d", p.Cell, p.LineNumber(), 1+utf8.RuneCountInString(before))
}

// An Error is a reason why a cell cannot run.
type Error struct {
	Pos             token.Pos
	Message, Advice string
}

// Errors are the mistakes in a cell.
type Errors []Error

func (e Errors) Error() string { return e[0].Message }
