package display

import (
	"fmt"
	"html"
	"strings"

	"github.com/nabla-go/nabla/display/internal/answer"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/jupyter/page"
)

// Grade shows whether the answer to an exercise is right. If not, it names the first element
// that is off, and keeps the right value to itself. No verdict fails the cell: a test needs [Assert].
//
// Both got and want are numbers, slices, tensors, or structs and maps of them. Each element is held
// to the tolerance relative to itself, with room for rounding in the largest. If all of want is zero,
// the tolerance is absolute. An answer of NaN counts as not yet given while the cell has math.NaN() in it.
func Grade(got, want any, tolerance float64) { Show(grade(got, want, tolerance)) }

// Assert fails the cell unless [Grade] would call got correct, so a NaN fails it too.
// It shows nothing otherwise. It is what a test cell of nbgrader calls.
func Assert(got, want any, tolerance float64) {
	if miss := answer.Compare("display.Assert", got, want, tolerance); miss != nil {
		panic(fault.New("display.Assert: %s", miss.Report()))
	}
}

type verdict struct{ word, reason, colour string }

func (v verdict) String() string { return v.word + " " + v.reason }

// HTML uses inline styles, which an untrusted notebook keeps.
func (v verdict) HTML() string {
	const box = "padding:4px 10px;background-color:rgba(128,128,128,0.1)"
	return fmt.Sprintf(`<div style="border-left:4px solid %s;%s"><b>%s</b> %s</div>`,
		v.colour, box, v.word, html.EscapeString(v.reason))
}

func grade(got, want any, tolerance float64) verdict {
	miss := answer.Compare("display.Grade", got, want, tolerance)
	switch {
	case miss == nil:
		return verdict{"Correct.", "Well done.", "#009e73"}
	case miss.AllNaN && hasStub():
		return verdict{"Your turn.", "The answer is still NaN. Change the code, and run this cell again.", "#0072b2"}
	}
	return verdict{"Not yet.", miss.Hint(), "#e69f00"}
}

// hasStub tells an exercise that is not yet done from an attempt that gave NaN, whose bits are the same.
func hasStub() bool {
	cell := page.Current()
	return cell == nil || strings.Contains(strings.Join(words(cell.Source), ""), "NaN()")
}
