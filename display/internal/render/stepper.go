package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/show/diagram"
)

// The lengths of a stepper, in pixels.
const (
	buttonWidth  = 70
	buttonHeight = 38
	// viewHeight lets the buttons, the caption and the current box share a small window.
	viewHeight  = 380
	captionLine = 16
)

// A frame is what one step adds to the picture, and its caption.
type frame struct{ svg, caption string }

// A walk makes the frames of both sweeps, in a window that follows the current box.
type walk struct {
	drawing *diagram.Drawing
	steps   []explain.Step
	window  diagram.Window
	// notes counts the lines that each box shows so far: its value, and then its adjoint.
	notes []int
	// arrows are those whose local derivatives have been used.
	arrows []int
	lit    int
	frames []frame
}

func newWalk(d *diagram.Drawing, steps []explain.Step) *walk {
	window := diagram.Window{Width: min(d.Width, diagram.PageWidth), Height: min(d.Height, viewHeight)}
	return &walk{drawing: d, steps: steps, window: d.Follow(window, 0), notes: make([]int, len(steps))}
}

// cover draws all that the steps so far have shown.
func (w *walk) cover() *diagram.Sheet {
	sheet := w.drawing.Sheet(w.window)
	sheet.Cover(func(node int) int { return w.notes[node] })
	for _, k := range w.arrows {
		sheet.Arrow(k)
	}
	return sheet
}

// visit adds the frame that shows one more line of a box.
func (w *walk) visit(node int, caption string) {
	sheet := w.drawing.Sheet(w.window)
	if moved := w.drawing.Follow(w.window, node); moved != w.window {
		w.window = moved
		sheet = w.cover()
	} else {
		sheet.Box(w.lit, w.notes[w.lit], false)
	}
	w.notes[node]++
	for k, e := range w.drawing.Edges {
		if w.notes[node] == 2 && e.From == node && w.steps[e.To].Adjoint != "" {
			sheet.Arrow(k)
			w.arrows = append(w.arrows, k)
		}
	}
	sheet.Box(node, w.notes[node], true)
	w.lit = node
	w.frames = append(w.frames, frame{sheet.SVG(), caption})
}

func (w *walk) sweep() {
	for i, s := range w.steps {
		w.visit(i, strings.TrimSuffix(fmt.Sprintf("forward: %s = %s, at %s", s.Title(), s.Value, s.Position), ", at "))
	}
	for i, s := range slices.Backward(w.steps) {
		if s.Adjoint != "" {
			w.visit(i, strings.TrimSuffix(fmt.Sprintf("reverse: the adjoint of %s is %s = %s", s.Name, s.Adjoint, s.Terms), " = "))
		}
	}
}

// stepper gives the frames a Back and a Next button, with no script or style sheet.
//
// Each frame is a details element inside that of the frame before, with an unseen
// summary. It hangs from the right edge of the buttons. Closed, it is one button wide,
// and its summary lies on Next. Open, it is two wide, so the summary lies on Back.
// All else is inert, which keeps quick clicks from selecting it even in an untrusted notebook.
func stepper(d *diagram.Drawing, steps []explain.Step) string {
	w := newWalk(d, steps)
	start := w.cover().SVG()
	w.sweep()
	width := max(int(w.window.Width), 640)
	bar := barHeight(w.frames, width)
	size := fmt.Sprintf("display:block;margin:0;max-width:none;width:%.0fpx;height:%.0fpx", w.window.Width, w.window.Height)
	layer := func(caption, svg, description string) string {
		const captionStyle = "box-sizing:border-box;overflow:hidden;background-color:#ffffff;font-family:monospace;font-size:12px"
		return fmt.Sprintf(`<div inert style="position:absolute;top:0px;left:0px">`+
			`<div style="margin-left:%dpx;width:%dpx;height:%dpx;padding-top:4px;line-height:%dpx;%s">%s</div>%s</div>`,
			2*buttonWidth+10, captionWidth(width), bar, captionLine, captionStyle, escape(caption),
			imageTag(svgType, []byte(svg), description, size))
	}

	var b strings.Builder
	b.WriteString(`<details><summary style="cursor:pointer;display:list-item">Step through the sweeps</summary>`)
	fmt.Fprintf(&b, `<div style="overflow-x:auto;user-select:none"><div style="width:%dpx;height:%.0fpx;background-color:#ffffff;color:#1f2430">`,
		width, float64(bar)+w.window.Height)
	fmt.Fprintf(&b, `<div style="position:relative;width:%dpx">`, 2*buttonWidth)
	for i, name := range []string{"‹ Back", "Next ›"} {
		const look = "line-height:26px;text-align:center;border-radius:4px;color:#ffffff;background-color:#0b5cad"
		fmt.Fprintf(&b, `<div inert style="position:absolute;top:6px;left:%dpx;width:%dpx;%s">%s</div>`,
			i*buttonWidth+6, buttonWidth-8, look, name)
	}
	b.WriteString(layer("Press Next to start the forward sweep.", start, "graph to step through"))
	for i, f := range w.frames {
		b.WriteString(`<details style="position:absolute;top:0px;right:0px;margin:0">`)
		fmt.Fprintf(&b, `<summary style="display:block;opacity:0;cursor:pointer;overflow:hidden;width:%dpx;height:%dpx">step %d</summary>`,
			buttonWidth, buttonHeight, i+1)
		fmt.Fprintf(&b, `<div style="width:%dpx"></div>`, 2*buttonWidth)
		b.WriteString(layer(fmt.Sprintf("%d of %d, %s", i+1, len(w.frames), f.caption), f.svg, fmt.Sprint("step ", i+1)))
	}
	return b.String() + strings.Repeat("</details>", len(w.frames)) + "</div></div></div></details>"
}

func captionWidth(width int) int { return width - 2*buttonWidth - 10 }

// barHeight has room for the longest caption, whose lines end up to a number's length early.
func barHeight(frames []frame, width int) int {
	const letterWidth, slack, counter = 7.3, 12, len("10 of 80, ")
	perLine := int(float64(captionWidth(width))/letterWidth) - slack
	lines := 2
	for _, f := range frames {
		lines = max(lines, (counter+utf8.RuneCountInString(f.caption))/perLine+1)
	}
	return lines*captionLine + 12
}
