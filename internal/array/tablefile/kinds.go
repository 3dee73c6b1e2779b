package tablefile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// sheetError matches what a spreadsheet shows where a formula failed, in any of its languages.
const sheetError = `#(N/?[ADV]|NULL|[\p{Lu}¡¿/0]+[!?])$`

// failedNumber matches what stands where a number should: a number with more
// to it, a word for a missing one, or a spreadsheet's error.
var failedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+<>~$€£ ]*[.,]?\d|^<|^` + sheetError +
		`|^(N/?[AD]|n/?[ad]|(?i:n\.[ad]\.?|bdl|null|none|nil|missing|unknown|undefined|error|err:\d+|true|false))$`)
})

// hashedValue matches the cells that start with # and are no comment.
var hashedValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#\d|^` + sheetError) })

func isName(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsLetter) && !isNumber(cell) && !failedNumber().MatchString(cell)
}

// isUnitSign holds for the units that do not look like names.
func isUnitSign(cell string) bool {
	per, isRate := strings.CutPrefix(cell, "1/")
	return isRate && isName(per) || slices.Contains([]string{"%", "‰", "°", "-"}, cell)
}

// isBracketed holds for (m) and [kg], but not for (5), which is how accountants write -5.
func isBracketed(cell string) bool {
	return strings.IndexAny(cell, "([") == 0 && !isNumber(strings.Trim(cell, "()[]"))
}

// isHeading holds for a title, a header or a row of units.
func (r row) isHeading() bool {
	return !r.has(isNumber) && (r.has(isName) || isBracketed(r.first().text))
}

// isComment also holds for a comment that a spreadsheet has put in quotes.
func (r row) isComment() bool {
	if !r.hashed {
		return strings.HasPrefix(r.cells[0], "# ")
	}
	isOverflow := strings.HasPrefix(r.cells[0], "###") && strings.Trim(r.cells[0], "#") == "" && r.end() > 1
	if isOverflow && r.count(isNumber) == r.end()-1 {
		return false // a spreadsheet shows so a number that is too wide for its column
	}
	return !hashedValue().MatchString(r.cells[0])
}

// isRule holds for a line drawn with signs, such as ----+----. Shorter ones stand for missing numbers.
func (r row) isRule() bool {
	const shortest = 3
	hasOtherSigns := func(cell string) bool { return strings.Trim(cell, "-=_*~+|: ─━═┼") != "" }
	return !r.has(hasOtherSigns) && r.has(func(cell string) bool { return len(cell) >= shortest })
}

// isRemark holds for "Source: a survey".
func (r row) isRemark() bool {
	return r.has(func(cell string) bool { return strings.HasSuffix(cell, ":") || strings.Contains(cell, ": ") })
}
