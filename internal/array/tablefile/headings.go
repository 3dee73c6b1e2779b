package tablefile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// maxHeadings is how many rows may stand above the numbers.
const maxHeadings = 200

// failedNumber matches what stands where a number should: a number with more
// to it, a word for a missing one, or a spreadsheet's error.
var failedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+<>~$€£ ]*[.,]?\d|^(?i:n/?a|null|none|nil|missing|unknown|undefined|error|err:\d+|true|false)$|^#[A-Z/0]+[!?]?$`)
})

func isName(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsLetter) && !isNumber(cell) && !failedNumber().MatchString(cell)
}

// isHeading holds for a title, a comment, a header or a row of units.
func (r row) isHeading() bool {
	return r.isComment() || r.count(isNumber) == 0 && (r.count(isName) > 0 || r.isUnit())
}

func (r row) isUnit() bool {
	first := r.firstCell()
	return strings.IndexAny(first, "([") == 0 && !isNumber(strings.Trim(first, "()[]")) // accountants write -5 as (5)
}

// isUnitSign holds for the units that do not look like names.
func isUnitSign(cell string) bool {
	per, isRate := strings.CutPrefix(cell, "1/")
	return isRate && isName(per) || slices.Contains([]string{"%", "‰", "°", "-"}, cell)
}

func (r row) isComment() bool { return r.cells[0] == "#" || strings.HasPrefix(r.cells[0], "# ") }

// isIndexed holds for rows that pandas has numbered from 0, under its header ",0,1,2".
func isIndexed(top []row) bool {
	for i, cell := range top[0].cells[1:] {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	for i, r := range top[1:] {
		if r.cells[0] != strconv.Itoa(i) {
			return false
		}
	}
	return top[0].cells[0] == "" && len(top) > 2
}

// isRemark holds for "# a comment" and "Source: a survey".
func (r row) isRemark() bool {
	return r.isComment() || strings.Contains(r.cells[0], ": ")
}

// findData returns the first row of data, and the heading just above it, if
// any. It passes over headings, and details such as "Samples,40" above one.
// Any other row is data, so that a bad cell in it is reported and not dropped.
func findData(top []row) (first row, heading *row, err error) {
	start := 0
	for i, r := range top {
		if r.isHeading() || i == 0 && isIndexed(top) {
			start = i + 1
		} else if !isName(r.firstCell()) {
			break
		}
	}
	// A lone word right under a header is a bad cell, not one more heading.
	if start >= 2 && top[start-1].line == top[start-2].line+1 && top[start-2].isHeading() {
		lone, above := top[start-1], top[start-2]
		isHeader := len(above.cells) == len(top[min(start, len(top)-1)].cells) && !slices.Contains(above.cells, "") && !above.isRemark()
		if isHeader && lone.count(isName) == 1 && lone.count(isUnitSign) == 0 && !lone.isUnit() {
			start--
		}
	}
	switch {
	case len(top) == 0:
		return row{}, nil, errors.New("it is empty")
	case start > maxHeadings:
		return row{}, nil, fmt.Errorf("it has no row of numbers among its first %d", maxHeadings)
	case start == len(top):
		last := top[start-1]
		from, _ := last.filled()
		return row{}, nil, fmt.Errorf("it has no row of numbers: it ends at %v", spot{last.line, from + 1, last.cells[from]})
	case start > 0:
		heading = &top[start-1]
	}
	return top[start], heading, nil
}
