package bundle

import "strings"

// Understudy returns the source that runs in place of a compiled package, or of one
// internal to it, when a traced value reaches it. It is "" if there is none.
func Understudy(path string) string {
	if !strings.HasPrefix(path, "gonum.org/") {
		return ""
	}
	text, _ := gonumGroup.read(path + ".go") // most packages have none
	return string(text)
}
