package tablefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A header is a row that may name a table's columns.
type header struct {
	row
	sheet sheet
	// below is the rest of the sheet's top.
	below []row
	// matches counts the wanted names that it has.
	matches int
	// heads is set if a row with a number follows that is as wide.
	heads bool
}

// findHeader returns the row that has the most of the names, with the separator that gives it.
func findHeader(text []byte, names []string) (header, error) {
	var sheets []sheet
	for _, separator := range append(slices.Clone(separators), oneColumn) {
		sheets = append(sheets, sheet{text, separator})
	}
	if s, ok := declared(text); ok {
		sheets = []sheet{s}
	}
	var best header
	for _, s := range sheets {
		// Any text splits at blanks, so they count only where no other separator gives a table.
		if s.separator == blanks && best.heads && best.end() > 1 && best.matches > 0 {
			break
		}
		if h, ok := s.bestHeader(names); ok && (best.cells == nil || h.betterThan(best)) {
			best = h
		}
	}
	if best.cells == nil {
		if len(sheets[0].top()) == 0 {
			return best, errors.New("it is empty")
		}
		return best, errors.New("it has no header that names its columns: use Load")
	}
	return best, nil
}

func (h header) betterThan(other header) bool {
	switch {
	case h.matches != other.matches:
		return h.matches > other.matches
	case h.heads != other.heads:
		return h.heads
	case h.sheet.separator == oneColumn:
		// The rows of one column may hold commas, which then are no separators.
		return h.heads && other.end() == 1
	case h.sheet.separator == blanks:
		return other.end() == 1 && h.end() > 1
	}
	return h.end() > other.end()
}

// bestHeader takes the first of equals, so that no rows are lost above a header that is repeated.
func (s sheet) bestHeader(names []string) (best header, found bool) {
	top := s.top()
	numbered := make([]bool, len(top))
	for i, r := range top {
		numbered[i] = r.has(isNumber)
	}
	for i, r := range top {
		h := header{row: s.unmarked(r), sheet: s, below: top[i+1:]}
		for _, name := range names {
			if len(h.columnsNamed(name)) > 0 {
				h.matches++
			}
		}
		if h.end() == 0 || h.matches == 0 && !h.isHeading() {
			continue
		}
		h.heads = h.headsNumbers(names, numbered[i+1:])
		if !found || h.outranks(best) {
			best = h
			found = true
		}
	}
	return best, found
}

// outranks compares a header with one further up in the same sheet.
func (h header) outranks(above header) bool {
	switch {
	case h.matches != above.matches:
		return h.matches > above.matches
	case h.heads != above.heads:
		return h.heads
	}
	return h.matches == 0 && h.count(isName) > above.count(isName)
}

// headsNumbers reports whether a row that is as wide has a number under one of the names, before
// another row has that name. With none of the names, any number will do.
func (h header) headsNumbers(names []string, numbered []bool) bool {
	var columns []int
	for _, name := range names {
		columns = append(columns, h.columnsNamed(name)...)
	}
	for i, r := range h.below {
		if len(columns) == 0 && numbered[i] && !r.isComment() {
			return h.checkWidth(r) == nil
		}
		for _, column := range columns {
			if h.checkWidth(r) == nil && isNumber(r.at(column).text) && !h.isComment(r) {
				return true
			}
			hasTheName := func(cell string) bool { return sameName(cell, h.cells[column]) }
			if slices.ContainsFunc(r.cells, hasTheName) && !slices.Equal(r.cells, h.cells) {
				return false
			}
		}
	}
	return false
}

// unmarked returns a row without the # or the "Data:" that some formats put before the names.
func (s sheet) unmarked(r row) row {
	first := r.cells[0]
	switch {
	case r.isComment() && first != "#":
		r.cells = slices.Concat([]string{strings.TrimLeft(first, "# ")}, r.cells[1:])
	case len(r.cells) > 1 && s.separator == blanks && (first == "#" || strings.HasSuffix(first, ":")):
		r.cells = r.cells[1:]
	}
	return r
}

// tidy makes one space of any run of white space, as in a name of two lines.
func tidy(name string) string { return strings.Join(strings.Fields(name), " ") }

func sameName(cell, name string) bool {
	if strings.ContainsFunc(cell, unicode.IsSpace) {
		cell = tidy(cell)
		name = tidy(name)
	}
	// The capital of ß is SS, which is more than EqualFold knows.
	return strings.EqualFold(strings.ReplaceAll(cell, "ß", "ss"), strings.ReplaceAll(name, "ß", "ss"))
}

// columnsNamed returns the columns that have a name, or failing that, have it in another letter case.
func (h header) columnsNamed(name string) []int {
	name = strings.TrimSpace(name)
	var exact, similar []int
	for i, cell := range h.cells {
		switch {
		case cell == "":
		case cell == name:
			exact = append(exact, i)
		case sameName(cell, name), i == 0 && h.hashed && sameName(cell, strings.TrimLeft(name, "# ")):
			similar = append(similar, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return similar
}

// columnsOf returns the one column that has each name.
func (h header) columnsOf(names []string) ([]int, error) {
	if len(names) == 0 {
		return nil, fmt.Errorf("no column was named: its columns are %s", h.list())
	}
	columns := make([]int, len(names))
	for i, name := range names {
		switch found := h.columnsNamed(name); len(found) {
		case 0:
			return nil, fmt.Errorf("it has no column %q: its columns are %s", name, h.list())
		case 1:
			columns[i] = found[0]
		default:
			return nil, fmt.Errorf("%q could be %v or %v: give the columns different names",
				name, h.at(found[0]), h.at(found[1]))
		}
	}
	return columns, nil
}

func (h header) list() string {
	const maxListed = 100
	var quoted []string
	for _, cell := range h.cells {
		if cell != "" {
			quoted = append(quoted, fmt.Sprintf("%.60q", tidy(cell)))
		}
	}
	if len(quoted) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted[:maxListed], ", "), len(quoted)-maxListed)
	}
	return strings.Join(quoted, ", ")
}
