// Package tablefile reads and writes tables of numbers as CSV and TSV.
//
// It reads them as spreadsheets save them, and refuses one that could mean two
// things. Its errors give the cause alone, so that a caller can put the path in front.
package tablefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/memory"
)

const maxText = 2 << 30

var errTooLarge = fmt.Errorf("it is larger than the limit of %d GiB for a table: use a .npy file", maxText>>30)

// Read returns the Float64 matrix in a file of the given size, which is negative if unknown.
func Read(file io.Reader, size int64) (*array.Array, error) {
	text, err := readText(file, size)
	if err != nil {
		return nil, err
	}
	s := split(text)
	first, heading, err := findData(s.top())
	if err != nil {
		return nil, err
	}
	if heading != nil && len(heading.cells) == 1 && (s.separator == ',' || s.separator == blanks) {
		if s, err = underOneWord(s, *heading, first); err != nil {
			return nil, err
		}
	}
	l, err := survey(s, first, heading)
	if err != nil {
		return nil, err
	}
	return l.matrix(s, first)
}

// readText leaves text with no byte order mark in its own encoding: digits are the same in all.
func readText(file io.Reader, size int64) ([]byte, error) {
	if size > maxText {
		return nil, errTooLarge
	}
	if err := memory.Reserve(int(size), 1); err != nil {
		return nil, err
	}
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	for {
		host.Poll()
		n, err := io.CopyN(text, decoded, 1<<20)
		switch {
		case bytes.IndexByte(text.Bytes()[text.Len()-int(n):], 0) >= 0:
			return nil, errors.New("it is neither a .npy file nor text: save it as CSV")
		case text.Len() > maxText:
			return nil, errTooLarge
		case errors.Is(err, io.EOF):
			return endLines(text.Bytes()), nil
		case err != nil:
			return nil, err
		}
	}
}

// endLines turns a lone carriage return into the line feed that encoding/csv wants.
func endLines(text []byte) []byte {
	for i, c := range text {
		if c == '\r' && !bytes.HasPrefix(bytes.TrimLeft(text[i:min(i+3, len(text))], "\r"), []byte("\n")) {
			text[i] = '\n'
		}
	}
	return text
}

// underOneWord decides whether lines such as 1,5 are one column under a header
// or two under a title.
func underOneWord(s sheet, heading, first row) (sheet, error) {
	whole := sheet{s.text, oneColumn}
	var example *spot
	someUnsplit := false
	for r := range whole.rowsFrom(first.line) {
		switch {
		case !r.isNumeric():
			return s, nil
		case !strings.ContainsRune(r.cells[0], s.separator):
			someUnsplit = true
		case example == nil:
			example = &spot{r.line, 1, r.cells[0]}
		}
	}
	switch {
	case someUnsplit || example == nil:
		return whole, nil
	case first.line > heading.line+1:
		return s, nil
	}
	return s, fmt.Errorf("%v could be one number or several: add a header that names each column, or if it is one number, a first line sep=;", example)
}

// A layout is where a table's numbers are, and how they are written.
type layout struct {
	rows     int
	from, to int // its columns, without the empty ones at the sides
	notation notation
}

// survey checks every cell, and that all rows are as wide as the table.
func survey(s sheet, first row, heading *row) (layout, error) {
	l := layout{from: len(first.cells)}
	narrowest, widest, least := 0, 0, math.MaxInt // two lines, and the cells of the first
	include := func(r row) {
		from, to := r.filled()
		if l.from = min(l.from, from); to > l.to {
			l.to, widest = to, r.line
		}
		if len(r.cells) < least {
			narrowest, least = r.line, len(r.cells)
		}
	}
	if namesColumns(s, heading, first) {
		include(*heading)
	}
	var seen evidence
	for r := range s.rowsFrom(first.line) {
		l.rows++
		include(r)
		for i, cell := range r.cells {
			if cell == "" {
				continue
			}
			if err := seen.add(spot{r.line, i + 1, cell}); err != nil {
				return l, err
			}
		}
	}
	if l.to == 0 {
		return l, errors.New("it has no row of numbers")
	}
	if least < l.to {
		return l, fmt.Errorf("its rows differ in length: row %d ends at column %d, and row %d at column %d", narrowest, least, widest, l.to)
	}
	var err error
	l.notation, err = seen.verdict(s.separator)
	return l, err
}

// namesColumns tells a header from a title. Between blanks, a name may be several words.
func namesColumns(s sheet, heading *row, first row) bool {
	if heading == nil || s.separator == blanks || s.separator == oneColumn {
		return false
	}
	from, to := heading.filled()
	return to-from > 1 && (first.line == heading.line+1 || len(heading.cells) == len(first.cells))
}

func (l layout) matrix(s sheet, first row) (*array.Array, error) {
	t := array.Type{DType: array.Float64, Shape: []int{l.rows, l.to - l.from}}
	if err := memory.Reserve(t.Size(), t.DType.Bytes()); err != nil {
		return nil, err
	}
	numbers := make([]float64, 0, t.Size())
	for r := range s.rowsFrom(first.line) {
		for _, cell := range r.cells[l.from:l.to] {
			x := math.NaN()
			if cell != "" {
				x, _ = l.notation.parse(cell) // survey has checked it
			}
			numbers = append(numbers, x)
		}
	}
	return &array.Array{Type: t, Data: numbers}, nil
}
