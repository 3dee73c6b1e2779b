// The files of this folder are the rules for gonum's source: see ../understudies.go. This one goes into every package.
package all

import "github.com/nabla-go/nabla/interp/internal/traced"

func fixed(x float64) float64 { return traced.Fixed(x) }

// takesShortcut is a == b, but never for a traced value.
func takesShortcut(a, b float64) bool { return !traced.Is(a, b) && a == b }

func takesShortcutOf[T comparable](a, b T) bool { return !traced.Is(traced.Parts(a, b)...) && a == b }

// isSpecialCase is a == b, but fails if that holds for a value that is being differentiated.
func isSpecialCase[T comparable](function string, a, b T) bool {
	parts := traced.Parts(a, b)
	half := len(parts) / 2
	for i := range half {
		if fixed(parts[i]) != fixed(parts[half+i]) {
			return false
		}
	}
	traced.RefuseSpecial(function, parts...)
	return a == b
}
