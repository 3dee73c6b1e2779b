package frontend

import (
	"strings"
	"testing"
)

func TestTypesetTextStaysTextAndKeepsItsSigns(t *testing.T) {
	got := Typeset("\\end{Verbatim}\x00\n∂f × θ\n" + strings.Repeat("word ", 25))
	want := []string{
		`\symbol{92}end\symbol{123}Verbatim\symbol{125}?`,
		`\ensuremath{{∂}}f × \ensuremath{{θ}}`,
		strings.Repeat("word ", 19),
		strings.Repeat("word ", 6),
		`\end{Verbatim}`,
	}
	if _, body, _ := strings.Cut(got, "\n"); body != strings.Join(want, "\n") {
		t.Error(got)
	}
}
