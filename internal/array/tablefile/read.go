// Package tablefile reads and writes tables of numbers as CSV and TSV.
//
// It reads them as spreadsheets save them, and refuses one that could mean two
// things. No row that may be data is passed over in silence. Its errors give
// the cause alone, so that a caller can put the path in front.
package tablefile

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/memory"
)

const tryColumns = "; LoadColumns takes columns by name, whatever the others hold"

// Read returns the Float64 matrix in a file of the given size, which is negative if unknown.
func Read(file io.Reader, size int64) (*array.Array, error) {
	text, err := readText(file, size)
	if err != nil {
		return nil, err
	}
	s := split(text)
	at, err := findData(s)
	if err != nil {
		return nil, err
	}
	if at.heading != nil && len(at.heading.cells) == 1 && (s.separator == ',' || s.separator == blanks) {
		if s, err = underOneWord(s, at); err != nil {
			return nil, err
		}
	}
	l, err := survey(s, at)
	if err != nil {
		return nil, err
	}
	return l.matrix(s.body(at, row.isComment))
}

// body yields the rows of data: all from the first, but for comments and a closing rule.
func (s sheet) body(at start, isComment func(row) bool) iter.Seq[row] {
	return func(yield func(row) bool) {
		var rule *row // held back until it is known whether it is the last row
		for r := range s.rowsFrom(at.first.line) {
			switch {
			case isComment(r):
			case rule != nil:
				yield(*rule) // which is no number, and so ends the reading
				return
			case at.ruled && r.isRule():
				rule = &row{line: r.line, cells: slices.Clone(r.cells)}
			case !yield(r):
				return
			}
		}
	}
}

// underOneWord decides whether lines such as 1,5 are one column under a header
// or two under a title.
func underOneWord(s sheet, at start) (sheet, error) {
	whole := sheet{s.text, oneColumn}
	var example *spot
	someUnsplit := false
	for r := range whole.body(at, row.isComment) {
		switch {
		case !r.isNumeric():
			return s, nil
		case !strings.ContainsRune(r.cells[0], s.separator):
			someUnsplit = true
		case example == nil:
			example = new(r.at(0))
		}
	}
	switch {
	case someUnsplit || example == nil:
		return whole, nil
	case at.first.afterGap:
		return s, nil
	}
	return s, fmt.Errorf("%v could be one number or several: add a header that names each column, "+
		"or if it is one number, a first line sep=;", example)
}

// A layout is where a table's numbers are, and how they are written.
type layout struct {
	rows     int
	columns  []int
	notation notation
}

// An extent gathers how wide the rows of a table are.
type extent struct {
	from, to int // the columns, without the empty ones at the sides
	least    int // the cells of the narrowest row
	// narrowest and widest are lines.
	narrowest, widest int
}

func newExtent() *extent { return &extent{from: math.MaxInt, least: math.MaxInt} }

func (e *extent) include(r row) {
	from, to := r.filled()
	e.from = min(e.from, from)
	if to > e.to {
		e.to = to
		e.widest = r.line
	}
	if len(r.cells) < e.least {
		e.least = len(r.cells)
		e.narrowest = r.line
	}
}

func (e *extent) check() error {
	switch {
	case e.to == 0:
		return errors.New("it has no row of numbers")
	case e.least < e.to:
		return fmt.Errorf("its rows differ in length: row %d ends at column %d, and row %d at column %d",
			e.narrowest, e.least, e.widest, e.to)
	}
	return nil
}

// survey checks every cell, and that all rows are as wide as the table.
func survey(s sheet, at start) (layout, error) {
	var l layout
	width := newExtent()
	if namesColumns(s, at) {
		width.include(*at.heading)
	}
	var seen evidence
	for r := range s.body(at, row.isComment) {
		l.rows++
		width.include(r)
		for i, cell := range r.cells {
			if cell == "" {
				continue
			}
			if err := seen.add(r.at(i)); err != nil {
				return l, withAdvice(err, s, at, i)
			}
		}
	}
	if err := width.check(); err != nil {
		return l, err
	}
	for column := width.from; column < width.to; column++ {
		l.columns = append(l.columns, column)
	}
	var err error
	l.notation, err = seen.verdict(s.separator)
	return l, err
}

// withAdvice points to LoadColumns if a column starts with text alone, beside one with numbers.
func withAdvice(err error, s sheet, at start, column int) error {
	hasNumber := func(r row) bool { return r.line >= at.first.line && isNumber(r.at(column).text) }
	if at.first.has(isNumber) && !slices.ContainsFunc(s.top(), hasNumber) {
		return fmt.Errorf("%w%s", err, tryColumns)
	}
	return err
}

// namesColumns tells a header from a title. Between blanks, a name may be several words.
func namesColumns(s sheet, at start) bool {
	if at.heading == nil || s.separator == blanks || s.separator == oneColumn {
		return false
	}
	from, to := at.heading.filled()
	return to-from > 1 && (!at.first.afterGap || len(at.heading.cells) == len(at.first.cells))
}

// matrix reads rows whose cells have been checked.
func (l layout) matrix(rows iter.Seq[row]) (*array.Array, error) {
	t := array.Type{DType: array.Float64, Shape: []int{l.rows, len(l.columns)}}
	if err := memory.Reserve(t.Size(), t.DType.Bytes()); err != nil {
		return nil, err
	}
	numbers := make([]float64, 0, t.Size())
	for r := range rows {
		for _, column := range l.columns {
			x, ok := l.notation.parse(r.cells[column])
			if !ok {
				x = math.NaN()
			}
			numbers = append(numbers, x)
		}
	}
	return &array.Array{Type: t, Data: numbers}, nil
}
