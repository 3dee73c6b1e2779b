package source

import (
	"regexp"
	"strings"
	"unicode"
)

// habits are lines that people bring from Python, with Go's way to say them.
var habits = []struct {
	line   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^def\s|\blambda\s`), "Cells are Go: write func f(x float64) float64 { return x * x }."},
	{regexp.MustCompile(`^(import|from)\s+\w+(\.\w+)*(\s+(as|import)\s.*)?$`), `Cells are Go, and bundled packages such as math and tensor need no import.`},
	{regexp.MustCompile(`^for\s+\w+\s+in\s`), "Write for i := range n { … }, or for i, x := range xs { … }."},
	{regexp.MustCompile(`[=(]\s*\[[^\[\]]*,`), "A list is a slice, and names its type: []float64{1, 2, 3}."},
	{regexp.MustCompile(`\w\s*@\s*\w`), "The matrix product is a.MatMul(b)."},
	{regexp.MustCompile(`^while\s`), "Go's only loop is for: write for x < 3 { … }."},
	{regexp.MustCompile(`^!\s*[a-z]+\s+\S`), "Cells run no shell commands. Use a terminal, or os/exec."},
	{regexp.MustCompile(`^#`), "A comment starts with //."},
}

// juxtaposed matches code that ends in a number.
var juxtaposed = regexp.MustCompile(`\b\d[\d.]* ?$`)

// adviceFor returns what to do about a syntax error, or "".
func adviceFor(message string, at Position) string {
	switch {
	case strings.HasSuffix(message, "expected 1 expression"):
		return "A cell shows one value. For several, use fmt.Println(a, b)."
	case strings.HasSuffix(message, "illegal rune literal"):
		return `A string goes between double quotes.`
	}
	before, after := at.Line()
	endsLine := braceBelow.MatchString(at.Text[at.Offset:])
	if endsLine || strings.TrimSpace(before) == "" && strings.HasPrefix(after, "{") {
		return braceAdvice
	}
	if juxtaposed.MatchString(before) && strings.IndexFunc(after, unicode.IsLetter) == 0 {
		return "A product needs its star, as in 2*x."
	}
	for _, h := range habits {
		if h.line.MatchString(strings.TrimSpace(before + after)) {
			return h.advice
		}
	}
	return ""
}
