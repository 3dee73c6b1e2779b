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

// isSpecialNumber is isSpecialCase in a form that machine code can do.
func isSpecialNumber(function string, a, b float64) bool {
	return fixed(a) == fixed(b) && isSpecialCase(function, a, b)
}

// isOrdinary reports whether the root of a sum of squares has its derivatives with no care for overflow
// or for a length of 0. A loop can then stay machine code, which it leaves for a tensor operation.
func isOrdinary(squares float64) bool { return 1e-30 < squares && squares < 1e30 }
