package tablefile

import (
	"bytes"
	"encoding/csv"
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

// A row is a line that has something in a cell.
type row struct {
	line  int
	cells []string
}

// filled returns the stretch from the first cell that has something to the last.
func (r row) filled() (from, to int) {
	for to = len(r.cells); to > 0 && r.cells[to-1] == ""; {
		to--
	}
	for from < to && r.cells[from] == "" {
		from++
	}
	return from, to
}

func (r row) firstCell() string {
	from, _ := r.filled()
	return r.cells[min(from, len(r.cells)-1)]
}

func (r row) count(such func(cell string) bool) (n int) {
	for _, cell := range r.cells {
		if cell != "" && such(cell) {
			n++
		}
	}
	return n
}

func (r row) isNumeric() bool { return r.count(func(cell string) bool { return !isNumber(cell) }) == 0 }

// A sheet is a text, with how to split it into cells.
type sheet struct {
	text      []byte
	separator rune
}

// rows yields each row in turn, in the same memory.
func (s sheet) rows(yield func(row) bool) {
	r := csv.NewReader(bytes.NewReader(s.text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = s.separator, -1, true, true
	r.TrimLeadingSpace = s.separator != '\t'
	for {
		host.Poll()
		cells, err := r.Read()
		if err != nil {
			return // with these settings, the only error is the end
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		line, _ := r.FieldPos(0)
		next := row{line, cells}
		// In one column, "" in quotes is how an empty cell differs from an empty row.
		isEmptyCell := s.separator == oneColumn && bytes.HasSuffix(bytes.TrimRight(s.text[:r.InputOffset()], "\r\n"), []byte(`""`))
		if _, to := next.filled(); (to > 0 || isEmptyCell) && !yield(next) {
			return
		}
	}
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
	for r := range s.rows {
		rows, cells = append(rows, row{r.line, slices.Clone(r.cells)}), cells+len(r.cells)
		if len(rows) > maxHeadings || cells > maxCells && len(rows) > 3 {
			break
		}
	}
	return rows
}

// split chooses the separator that makes the most rows of numbers, and then the
// most with any number, unless a first line such as "sep=;" names it for Excel.
func split(text []byte) sheet {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	if named, ok := bytes.CutPrefix(bytes.Trim(first, `"`), []byte("sep=")); ok && len(named) == 1 && strings.Contains("\t;|, ", string(named)) {
		return sheet{text[len(first):], rune(named[0])}
	}
	best, most := sheet{text, oneColumn}, 0
	for _, separator := range []rune{'\t', ';', '|', ',', blanks} {
		s, score := sheet{text, separator}, 0
		for _, r := range s.top() {
			switch {
			case len(r.cells) == 1:
			case r.isNumeric():
				score += maxHeadings
			case separator != blanks && slices.ContainsFunc(r.cells, isNumber): // any title has blanks
				score++
			}
		}
		if score > most {
			best, most = s, score
		}
	}
	return best
}
