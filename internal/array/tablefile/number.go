package tablefile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A notation is one way to write fractions and thousands.
type notation int

const (
	decimalPoint notation = iota // 1,234.5
	decimalComma                 // 1.234,5
)

// separatesThousands lists what may stand between thousands in either notation.
const separatesThousands = " \u00a0\u202f\u2009'’"

var grouped = sync.OnceValue(func() [2]*regexp.Regexp {
	pattern := func(group, decimal string) *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([` + separatesThousands + group + `]\d{3})+([` + decimal + `]\d*)?$`)
	}
	return [2]*regexp.Regexp{decimalPoint: pattern(",", "."), decimalComma: pattern(".", ",")}
})

func (n notation) parse(cell string) (float64, bool) {
	marks := separatesThousands + [...]string{decimalPoint: ",", decimalComma: "."}[n]
	cell = strings.ReplaceAll(cell, "−", "-")
	if !isPlain(cell, n) {
		if strings.ContainsAny(cell, "xX_") { // ParseFloat would take Go's own spellings
			return 0, false
		}
		if strings.ContainsAny(cell, marks) && !grouped()[n].MatchString(cell) {
			return 0, false
		}
		cell = strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(marks, r) }), "")
	}
	if n == decimalComma {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(cell, 64)
	return x, err == nil
}

// isPlain spares most cells the search for marks between thousands.
func isPlain(cell string, n notation) bool {
	for _, c := range []byte(cell) {
		if (c < '0' || c > '9') && c != ".,"[n] && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return false
		}
	}
	return true
}

func isNumber(cell string) bool {
	_, ok := decimalPoint.parse(cell)
	if !ok {
		_, ok = decimalComma.parse(cell)
	}
	return ok
}

// A spot is a cell and where it is, counted from 1 as a spreadsheet does.
type spot struct {
	row, column int
	text        string
}

func (s spot) String() string {
	const maxQuoted = 40
	text := s.text
	if runes := []rune(text[:min(len(text), 4*maxQuoted+1)]); len(runes) > maxQuoted {
		text = string(runes[:maxQuoted]) + "…"
	}
	return fmt.Sprintf("row %d, column %d: %q", s.row, s.column, text)
}

// evidence gathers which notation a whole table is in.
type evidence struct {
	only      [2]*spot // the first cell that can be read in just this notation
	ambiguous *spot    // the first that is a different number in each
}

func (e *evidence) add(cell spot) error {
	x, withPoint := decimalPoint.parse(cell.text)
	if withPoint && e.only[decimalPoint] != nil {
		return nil
	}
	y, withComma := decimalComma.parse(cell.text)
	first := func(place **spot) {
		if *place == nil {
			*place = new(cell)
		}
	}
	switch {
	case !withPoint && !withComma:
		return fmt.Errorf("%v is not a number", cell)
	case !withComma:
		first(&e.only[decimalPoint])
	case !withPoint:
		first(&e.only[decimalComma])
	case x != y && strings.ContainsAny(cell.text, ".,"):
		first(&e.ambiguous)
	}
	if point, comma := e.only[decimalPoint], e.only[decimalComma]; point != nil && comma != nil {
		return fmt.Errorf("it mixes decimal points (%v) and decimal commas (%v)", point, comma)
	}
	return nil
}

// verdict falls back on the custom that goes with a separator: semicolons with
// decimal commas, and all others with decimal points.
func (e *evidence) verdict(separator rune) (notation, error) {
	switch {
	case e.only[decimalComma] != nil:
		return decimalComma, nil
	case e.only[decimalPoint] != nil || e.ambiguous == nil:
		return decimalPoint, nil
	}
	customary := decimalPoint
	if separator == ';' {
		customary = decimalComma
	}
	if !isPlain(e.ambiguous.text, customary) {
		x, _ := decimalPoint.parse(e.ambiguous.text)
		y, _ := decimalComma.parse(e.ambiguous.text)
		return 0, fmt.Errorf("%v could be %v or %v: save the table with no mark between thousands, or with other than three decimals",
			e.ambiguous, min(x, y), max(x, y))
	}
	return customary, nil
}
