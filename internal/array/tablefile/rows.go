package tablefile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
)

const (
	// blanks as a separator stands for any run of white space.
	blanks = ' '
	// oneColumn is a separator that no text has.
	oneColumn = '\x1f'
)

// separators are in the order in which they win a tie.
var separators = []rune{'\t', ';', '|', ',', blanks}

// A row is a line that has something in a cell.
type row struct {
	line  int
	cells []string
	// afterGap is set if an empty row is right above.
	afterGap bool
	// hashed is set if the line starts with #.
	hashed bool
}

// filled returns the stretch from the first cell that has something to the last.
func (r row) filled() (from, to int) {
	to = len(r.cells)
	for to > 0 && r.cells[to-1] == "" {
		to--
	}
	for from < to && r.cells[from] == "" {
		from++
	}
	return from, to
}

// end returns how many cells there are up to the last that has something.
func (r row) end() int {
	_, to := r.filled()
	return to
}

// first returns the first cell that has something, and where it is.
func (r row) first() spot {
	from, _ := r.filled()
	return r.at(min(from, len(r.cells)-1))
}

// at returns a cell, counted from 0. A cell past the row's end is empty.
func (r row) at(column int) spot {
	cell := spot{row: r.line, column: column + 1}
	if column < len(r.cells) {
		cell.text = r.cells[column]
	}
	return cell
}

func (r row) count(such func(cell string) bool) (n int) {
	for _, cell := range r.cells {
		if cell != "" && such(cell) {
			n++
		}
	}
	return n
}

func (r row) has(such func(cell string) bool) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && such(cell) })
}

func (r row) isNumeric() bool { return !r.has(func(cell string) bool { return !isNumber(cell) }) }

// words returns the row split at white space.
func (r row) words() row {
	if r.end() > 0 {
		r.cells = strings.Fields(strings.Join(r.cells, " "))
	}
	return r
}

// A sheet is a text, with how to split it into cells.
type sheet struct {
	text      []byte
	separator rune
}

// rows yields each row in turn, in the same memory.
func (s sheet) rows(yield func(row) bool) {
	next := row{line: 1}
	for source, cells := range s.records {
		host.Poll()
		record := bytes.TrimLeft(source, "\r\n")
		skipped := bytes.Count(source[:len(source)-len(record)], newline)
		next.line += skipped
		next.afterGap = next.afterGap || skipped > 0
		next.hashed = startsWithHash(record)
		next.cells = cells
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		// In one column, "" in quotes is how an empty cell differs from an empty row.
		isEmptyCell := s.separator == oneColumn && string(bytes.TrimSpace(record)) == `""`
		isEmpty := next.end() == 0 && !isEmptyCell
		if s.separator == blanks {
			next.cells = cells[:next.end()]
		}
		if !isEmpty && !yield(next) {
			return
		}
		next.afterGap = isEmpty
		next.line += bytes.Count(record, newline)
	}
}

var newline = []byte("\n")

func startsWithHash(record []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(record, " \t"), []byte("#"))
}

// records yields the text and the cells of each record. A cell runs over several lines only where
// its quotes are as CSV has them, so that a stray quote in a title or a comment swallows no rows.
func (s sheet) records(yield func(source []byte, cells []string) bool) {
	rest := s.text
	reader := s.reader(rest)
	for {
		before := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		source := rest[:reader.InputOffset()-before]
		record := bytes.TrimLeft(source, "\r\n")
		if err != nil || startsWithHash(record) && bytes.Count(record, newline) > 1 {
			line, _, _ := bytes.Cut(record, newline)
			source = source[:min(len(source), len(source)-len(record)+len(line)+1)]
			lenient := s.reader(line)
			lenient.LazyQuotes = true
			cells, _ = lenient.Read() // with lazy quotes, any line can be read
			reader = s.reader(rest[len(source):])
		}
		rest = rest[len(source):]
		if !yield(source, cells) {
			return
		}
	}
}

func (s sheet) reader(text []byte) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = s.separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = s.separator != '\t'
	return reader
}

// rowsFrom yields the rows that start at a line or later.
func (s sheet) rowsFrom(line int) iter.Seq[row] {
	return func(yield func(row) bool) {
		for r := range s.rows {
			if r.line >= line && !yield(r) {
				return
			}
		}
	}
}

// top returns the rows among which the numbers must start.
func (s sheet) top() []row {
	const maxCells = 1 << 20 // a few rows of a very wide table tell as much
	var rows []row
	cells := 0
	counted := 0
	for r := range s.rows {
		r.cells = slices.Clone(r.cells)
		rows = append(rows, r)
		cells += len(r.cells)
		if !r.isComment() {
			counted++
		}
		if counted > maxHeadings || cells > maxCells && counted > 3 || len(rows) > maxCells {
			break
		}
	}
	return rows
}

// declared returns the sheet of a text whose first line, such as "sep=;", names the separator for Excel.
func declared(text []byte) (s sheet, ok bool) {
	first, _, _ := bytes.Cut(text, newline)
	named, ok := bytes.CutPrefix(bytes.Trim(first, "\"\r"), []byte("sep="))
	if !ok || len(named) != 1 || !slices.Contains(separators, rune(named[0])) {
		return sheet{}, false
	}
	return sheet{text[len(first):], rune(named[0])}, true
}

// split chooses the separator that makes the most rows of numbers, and then the most with any number.
func split(text []byte) sheet {
	if s, ok := declared(text); ok {
		return s
	}
	best := sheet{text, oneColumn}
	most := 0
	for _, separator := range separators {
		s := sheet{text, separator}
		score := 0
		for _, r := range s.top() {
			switch {
			case len(r.cells) == 1 || r.isComment():
			case r.isNumeric():
				score += maxHeadings
			case separator != blanks && r.has(isNumber): // any title has blanks
				score++
			}
		}
		if score > most {
			best = s
			most = score
		}
	}
	return best
}
