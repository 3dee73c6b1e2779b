package tablefile

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
)

// missing is how R writes a number that is not there.
const missing = "NA"

// ReadColumns returns the named columns of a table as a Float64 matrix. The others may hold anything.
func ReadColumns(file io.Reader, size int64, names []string) (*array.Array, error) {
	text, err := readText(file, size)
	if err != nil {
		return nil, err
	}
	h, err := findHeader(text, names)
	if err != nil {
		return nil, err
	}
	columns, err := h.columnsOf(names)
	if err != nil {
		return nil, err
	}
	at, err := h.start(columns)
	if err != nil {
		return nil, err
	}
	body := h.sheet.body(at, h.isComment)
	l, err := h.survey(body, columns)
	if err != nil {
		return nil, err
	}
	return l.matrix(body)
}

// survey checks the chosen cells of every row, and that each row is data.
func (h header) survey(body iter.Seq[row], columns []int) (layout, error) {
	l := layout{columns: columns}
	var seen evidence
	var last footing
	for r := range body {
		l.rows++
		if err := h.checkWidth(r); err != nil {
			return l, err
		}
		for _, column := range columns {
			cell := r.at(column)
			if cell.text == "" || cell.text == missing {
				continue
			}
			if err := seen.add(cell); err != nil {
				return l, err
			}
		}
		last.add(r)
	}
	if err := last.check(); err != nil {
		return l, err
	}
	if seen.ambiguous != nil && seen.only == [2]*spot{} {
		seen.only = marksOf(body)
	}
	var err error
	l.notation, err = seen.verdict(h.sheet.separator)
	return l, err
}

// marksOf returns the cell, in any column, that shows a table's decimal mark, unless the columns disagree.
func marksOf(body iter.Seq[row]) [2]*spot {
	var seen evidence
	for r := range body {
		for i, cell := range r.cells {
			if isNumber(cell) && seen.add(r.at(i)) != nil {
				return [2]*spot{}
			}
		}
	}
	return seen.only
}

// summaryWords start the rows that sum up a spreadsheet's table.
var summaryWords = []string{
	"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "std", "summe", "gesamt",
}

// A footing finds the totals and notes at the end of a table, whose text would pass for a label.
type footing struct {
	// start is the first cell of the rows at the end that look like no data.
	start *spot
	rows  int
	// isCategory is set if such a row stands among the data too, as Total may after Men and Women.
	isCategory bool
}

func (f *footing) add(r row) {
	label := r.first()
	isSummary := slices.ContainsFunc(summaryWords, func(word string) bool {
		return strings.EqualFold(word, strings.TrimSuffix(label.text, ":"))
	})
	isNote := label.column == r.end() && (r.afterGap || f.start != nil || r.isRemark()) && isName(label.text)
	switch {
	case !isSummary && !isNote:
		f.isCategory = f.isCategory || f.start != nil
		f.start = nil
	case f.start == nil && f.rows > 0:
		f.start = &label
	}
	f.rows++
}

func (f *footing) check() error {
	if f.start == nil || f.isCategory {
		return nil
	}
	return fmt.Errorf("%v starts a total or a note under the table: delete that row, or put \"# \" before it", f.start)
}

// checkWidth refuses a row whose cells may not be under their names.
func (h header) checkWidth(r row) error {
	if len(r.cells) >= h.end() && r.end() <= len(h.cells) {
		return nil
	}
	end := min(len(r.cells), max(r.end(), h.end()))
	return fmt.Errorf("its rows differ in length: the header in row %d ends at column %d, and row %d at column %d",
		h.line, h.end(), r.line, end)
}

// isComment takes a label such as #red, in a row as wide as the table, for data.
func (h header) isComment(r row) bool {
	if !r.isComment() {
		return false
	}
	label := strings.TrimLeft(r.cells[0], "#")
	return label == "" || label[0] == ' ' || h.checkWidth(r) != nil || !r.has(isNumber)
}

// start finds the first row of data, under the header and its rules and units.
func (h header) start(columns []int) (start, error) {
	var at start
	var rows []row
	for _, r := range h.below {
		switch {
		case h.isComment(r):
		case r.isRule() && len(rows) < 2:
			at.ruled = true
		default:
			rows = append(rows, r)
		}
	}
	if len(rows) > 1 && isUnits(rows[0], rows[1], columns) {
		rows = rows[1:]
	}
	if len(rows) == 0 {
		return start{}, errors.New("it has no row under its header")
	}
	at.first = rows[0]
	return at, nil
}

// isUnits tells a row of units from a first row of data that has words in place of numbers.
func isUnits(r, next row, columns []int) bool {
	isUnit := func(cell string) bool { return isBracketed(cell) || isUnitSign(cell) }
	isValue := func(cell string) bool { return !isName(cell) && !isUnit(cell) }
	if r.has(isValue) || !r.isHeading() {
		return false
	}
	hasLabel := false
	for i, cell := range r.cells {
		below := next.at(i).text
		if cell != "" && !isUnit(cell) && below != "" && !isNumber(below) {
			hasLabel = true
		}
	}
	isChosenBare := slices.ContainsFunc(columns, func(column int) bool { return !isBracketed(r.at(column).text) })
	isLoneWord := r.count(isName) == 1 && !r.has(isUnit)
	return !isChosenBare || !hasLabel && !isLoneWord
}
