package frontend

import (
	"fmt"
	"strings"
	"unicode"
)

// lineLength is how many characters of small type fit across nbconvert's page.
const lineLength = 96

// Typeset returns plain text as LaTeX for nbconvert's PDF, whose typewriter font has no ∂ or
// Greek. It is no formula, so it goes only beside HTML, which every browser prefers.
func Typeset(text string) string {
	var b strings.Builder
	b.WriteString(`\begin{Verbatim}[commandchars=\\\{\},fontsize=\footnotesize]` + "\n")
	for line := range strings.Lines(strings.ReplaceAll(text, "\t", "    ")) {
		for _, piece := range wrapped([]rune(strings.TrimSuffix(line, "\n"))) {
			for _, r := range piece {
				b.WriteString(typesetRune(r))
			}
			b.WriteByte('\n')
		}
	}
	return b.String() + `\end{Verbatim}`
}

// wrapped breaks a line at spaces, where it can.
func wrapped(line []rune) (pieces [][]rune) {
	for len(line) > lineLength {
		end := lineLength
		for end > lineLength/2 && line[end-1] != ' ' {
			end--
		}
		if line[end-1] != ' ' {
			end = lineLength
		}
		pieces = append(pieces, line[:end])
		line = line[end:]
	}
	return append(pieces, line)
}

func typesetRune(r rune) string {
	switch {
	case r == '\\' || r == '{' || r == '}':
		return fmt.Sprintf(`\symbol{%d}`, r)
	case !unicode.IsGraphic(r):
		return "?"
	case r > unicode.MaxLatin1 && unicode.In(r, unicode.Greek, unicode.Sm, unicode.No):
		return fmt.Sprintf(`\ensuremath{{%c}}`, r)
	}
	return string(r)
}
