package tablefile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

const (
	// maxHeadings is how many rows, other than comments, may stand above the numbers.
	maxHeadings = 200
	// sentenceWords is the fewest words that make a line a sentence, and not a cell.
	sentenceWords = 3
)

// A start is where a table's numbers begin.
type start struct {
	first row
	// heading is the row just above, if it is a title or a header.
	heading *row
	// ruled is set if a rule stands above, so that another may close the table.
	ruled bool
}

// findData passes over what describes a table. Any other row is data, so that a bad cell in it is
// reported and not dropped.
func findData(s sheet) (start, error) {
	top := s.top()
	rows := slices.DeleteFunc(slices.Clone(top), func(r row) bool { return r.isComment() || r.isRule() })
	switch {
	case len(top) == 0:
		return start{}, errors.New("it is empty")
	case len(rows) == 0:
		return start{}, fmt.Errorf("it has no row of numbers: it ends at %v", top[len(top)-1].first())
	}
	p, err := newPreamble(rows, s.separator)
	if err != nil {
		return start{}, err
	}
	if p.lastHeading < 0 {
		p.headWithComment(top)
	}
	at := p.firstOfData()
	if err := p.checkNoTable(at); err != nil {
		return start{}, err
	}
	found := start{first: rows[at]}
	found.ruled = slices.ContainsFunc(top, func(r row) bool { return r.line < found.first.line && r.isRule() })
	if at > 0 && (rows[at-1].isHeading() || isIndexed(rows)) {
		found.heading = &rows[at-1]
	}
	return found, nil
}

// A preamble is the rows above the first row of numbers.
type preamble struct {
	// rows also holds the first row of numbers, at numbers, and those after it.
	rows    []row
	numbers int
	// split is rows, but word by word where nothing except white space tells cells from prose.
	split []row
	loose bool
	// lastHeading is the last row above numbers that has no number, or -1.
	lastHeading int
}

func newPreamble(rows []row, separator rune) (*preamble, error) {
	p := &preamble{rows: rows, split: rows, lastHeading: -1}
	p.numbers = slices.IndexFunc(rows, row.isNumeric)
	if isIndexed(rows) {
		p.numbers = 1
		p.lastHeading = 0
		return p, nil
	}
	if p.numbers < 0 {
		// Every row has text, and the one to report is under the headings.
		p.numbers = slices.IndexFunc(rows, func(r row) bool { return !r.isHeading() })
	}
	switch {
	case p.numbers < 0 && len(rows) > maxHeadings:
		return nil, fmt.Errorf("it has no row of numbers among its first %d", maxHeadings)
	case p.numbers < 0:
		return nil, fmt.Errorf("it has no row of numbers: it ends at %v", rows[len(rows)-1].first())
	}
	p.loose = separator == blanks || len(rows[p.numbers].cells) == 1
	if p.loose {
		p.split = make([]row, len(rows))
		for i, r := range rows {
			p.split[i] = r.words()
		}
		p.split[p.numbers] = rows[p.numbers]
	}
	for i, r := range rows[:p.numbers] {
		if r.isHeading() {
			p.lastHeading = i
		}
	}
	return p, nil
}

// isIndexed holds for rows that pandas has numbered from 0, under its header ",0,1,2".
func isIndexed(rows []row) bool {
	for i, cell := range rows[0].cells[1:] {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	for i, r := range rows[1:] {
		if r.cells[0] != strconv.Itoa(i) {
			return false
		}
	}
	return rows[0].cells[0] == "" && len(rows) > 2
}

// headWithComment lets a comment such as "# time volts" end the details, in a file with no other heading.
func (p *preamble) headWithComment(top []row) {
	at := slices.IndexFunc(top, func(r row) bool { return r.line == p.rows[p.numbers].line })
	if at > 0 && top[at-1].isComment() {
		p.lastHeading = p.numbers
	}
}

// firstOfData returns the first row that does not describe the table.
func (p *preamble) firstOfData() int {
	for i := range p.numbers {
		switch {
		case i < p.lastHeading && !p.isDetail(i):
			return i
		case i == p.lastHeading && p.isLoneWord(i):
			return i
		case i > p.lastHeading && !p.isDescription(i):
			return i
		}
	}
	return p.numbers
}

// fits reports whether a row is as wide as the table.
func (p *preamble) fits(i int) bool {
	r := p.split[i]
	table := p.split[p.numbers]
	return len(r.cells) == len(table.cells) || r.end() == table.end()
}

// isHeader reports whether a row could name the table's columns.
func (p *preamble) isHeader(i int) bool {
	r := p.split[i]
	table := p.split[p.numbers]
	spans := r.end() >= table.end() && r.end() <= len(table.cells)
	return spans && r.isHeading() && !r.isRemark() && r.count(isName) >= min(2, table.count(isNumber))
}

// isDetail holds for "Gain,20" and "14 Observations", where a heading follows.
func (p *preamble) isDetail(i int) bool {
	r := p.split[i]
	first := r.first().text
	switch {
	case p.rows[i].isHeading() || isName(first):
		return true
	case p.loose:
		words := r.count(isName)
		return words >= r.count(isNumber) && words > 0 && (i > 0 || !p.fits(i))
	}
	return !isNumber(first) && !p.fits(i)
}

// isDescription holds for "Measured on 3 March", where only numbers follow.
func (p *preamble) isDescription(i int) bool {
	gap := slices.ContainsFunc(p.rows[i+1:p.numbers+1], func(r row) bool { return r.afterGap })
	if p.lastHeading >= 0 && p.isHeader(p.lastHeading) && (!p.loose || !gap) {
		return false
	}
	r := p.rows[i].words()
	words := r.count(isName)
	isSentence := words >= sentenceWords
	if words < r.count(isNumber) || !isSentence && !isName(r.first().text) {
		return false
	}
	return !p.fits(i) || p.loose && (r.isRemark() || gap && isSentence)
}

// isLoneWord holds for a row with one word, right under a header: that is a bad cell, and no heading.
func (p *preamble) isLoneWord(i int) bool {
	r := p.rows[i]
	if i == 0 || r.line != p.rows[i-1].line+1 {
		return false
	}
	above := p.rows[i-1]
	isFull := len(above.cells) == len(p.rows[p.numbers].cells) && !slices.Contains(above.cells, "")
	if !isFull || !above.isHeading() || above.isRemark() {
		return false
	}
	isUnit := r.has(isUnitSign) || isBracketed(r.first().text)
	return r.count(isName) == 1 && r.words().count(isName) <= sentenceWords && !isUnit
}

// checkNoTable refuses to pass over the rows before end if they are a table themselves.
func (p *preamble) checkNoTable(end int) error {
	for i := range end {
		if !p.split[i].isHeading() {
			continue
		}
		under := p.rowsUnder(i, end)
		if len(under) == 0 {
			continue
		}
		// A table of another width is a list of settings, unless what follows is shorter, as a summary is.
		outweighs := !p.loose && len(under) > len(p.rows)-end && fillsColumns(under)
		if outweighs || p.isHeader(i) && (fillsColumns(under) || p.looksMeasured(under)) {
			return fmt.Errorf("%v is not a number, in a table that starts at row %d and is followed by "+
				"numbers at row %d: mend its cells, or keep one table in a file%s",
				firstText(under), p.rows[i].line, p.rows[end].line, tryColumns)
		}
	}
	return nil
}

// rowsUnder returns the rows that follow a heading and are as wide as it is.
func (p *preamble) rowsUnder(heading, end int) []row {
	header := p.split[heading]
	under := p.split[heading+1 : end]
	for i, r := range under {
		isWider := r.end() > max(header.end(), 2) // under one name, "12 kg" is one cell
		isNarrower := len(r.cells) < header.end()
		if isWider || isNarrower || p.loose && i > 0 && r.afterGap {
			return under[:i]
		}
	}
	return under
}

// fillsColumns reports whether numbers stand in more than one column.
func fillsColumns(rows []row) bool {
	column := -1
	for _, r := range rows {
		for i, cell := range r.cells {
			if cell == "" || !isNumber(cell) {
				continue
			}
			if column >= 0 && column != i {
				return true
			}
			column = i
		}
	}
	return false
}

// looksMeasured reports whether a word recurs among rows, as ND does, or a row starts with a number.
func (p *preamble) looksMeasured(rows []row) bool {
	type place struct {
		word   string
		column int
	}
	seenAt := map[place]int{}
	for i, r := range rows {
		if isNumber(r.first().text) {
			return true
		}
		// Right under a header, "m,m" gives units.
		isOneWord := r.end() > 1 && len(slices.Compact(slices.Clone(r.cells))) == 1
		if isOneWord && i > 0 && !rows[i-1].isHeading() {
			return true
		}
		for column, cell := range r.cells {
			if cell == "" || isNumber(cell) {
				continue
			}
			key := place{word: cell}
			if p.loose {
				key.column = column // words recur in any prose, but seldom one above the other
			}
			if line, seen := seenAt[key]; seen && line != r.line {
				return true
			}
			seenAt[key] = r.line
		}
	}
	return false
}

// firstText returns the first cell that is no number, of rows that have one.
func firstText(rows []row) spot {
	for _, r := range rows {
		if i := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) }); i >= 0 {
			return r.at(i)
		}
	}
	return rows[0].first()
}
