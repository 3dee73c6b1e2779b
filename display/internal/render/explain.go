package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/show/diagram"
)

// maxDrawnSteps is the most steps whose graph can still be read.
const maxDrawnSteps = 40

func explanationForms(e explain.Explanation) map[string]any {
	if len(e.Steps()) == 0 {
		return map[string]any{}
	}
	markup := `<div style="font-family:monospace;font-weight:bold;margin-bottom:6px">` + escape(strings.Join(e.Summary(), "\n")) + "</div>" + findingsHTML(e.Findings())
	if len(e.Steps()) > maxDrawnSteps || skips(e.Steps()) {
		markup += quiet(fmt.Sprintf("A call of more than %d steps is not drawn.", maxDrawnSteps))
	} else if drawing, err := sweepGraph(e.Steps()).Layout(); err != nil {
		markup += quiet(err.Error())
	} else {
		markup += svgImage(drawing.SVG(), "graph of both sweeps", "max-width:100%") +
			`<div style="margin-top:4px;margin-bottom:4px">` + swatch(string(diagram.Forward), "value") +
			swatch(string(diagram.Backward), "adjoint ∂, and on an arrow the local derivative") + "</div>" +
			folded(false, "Step through the sweeps", stepper(drawing, e.Steps()))
	}
	table := func(rows [][]string, flagged []bool) string { return textTable(rows, flagged, caution) }
	markup += heading("Forward sweep") + table(e.Forward()) + heading("Reverse sweep") + table(e.Reverse())
	return map[string]any{htmlType: markup}
}

func skips(steps []explain.Step) bool {
	return slices.ContainsFunc(steps, func(s explain.Step) bool { return s.Skipped > 0 })
}

func findingsHTML(findings []explain.Finding) (markup string) {
	for _, f := range findings {
		colour, body := caution, "<b>"+escape(f.Title)+"</b>"
		if f.Grave {
			colour = bad
		}
		for _, line := range f.Lines {
			body += `<div style="font-family:monospace;margin-top:3px">` + escape(line) + "</div>"
		}
		markup += callout(colour, body+`<div style="margin-top:3px">`+escape(f.Advice)+"</div>")
	}
	return markup
}

func sweepGraph(steps []explain.Step) (g diagram.Graph) {
	const longest = 30
	for i, s := range steps {
		node := diagram.Node{Title: naming.Clip(s.Title(), longest), Notes: []diagram.Note{{Text: naming.Clip(s.Value, longest), Tone: diagram.Forward}}}
		if s.Adjoint != "" {
			node.Notes = append(node.Notes, diagram.Note{Text: "∂ " + naming.Clip(s.Adjoint, longest), Tone: diagram.Backward})
		}
		switch {
		case s.Flagged:
			node.Style = diagram.Faulty
		case s.Input:
			node.Style = diagram.Input
		case s.Output:
			node.Style = diagram.Output
		case s.Branch:
			node.Style = diagram.Guard
		case s.Derived:
			node.Style = diagram.Derived
		}
		g.Nodes = append(g.Nodes, node)
		for _, link := range s.Operands {
			label := diagram.Note{Tone: diagram.Backward}
			if _, err := strconv.ParseFloat(link.Local, 64); err == nil && s.Adjoint != "" {
				label.Text = link.Local
			}
			if link.Step >= 0 {
				g.Edges = append(g.Edges, diagram.Edge{From: link.Step, To: i, Label: label})
			}
		}
	}
	return g
}

// A frame is what one step adds to the picture, and its caption.
type frame struct{ svg, caption string }

func frames(d *diagram.Drawing, steps []explain.Step) (all []frame) {
	last, lastNotes := -1, 0
	add := func(i, notes int, caption string) {
		sheet := d.Sheet()
		if last >= 0 {
			sheet.Box(last, lastNotes, false)
		}
		for k, e := range d.Edges {
			if notes == 2 && e.From == i && steps[e.To].Adjoint != "" {
				sheet.Arrow(k)
			}
		}
		sheet.Box(i, notes, true)
		all, last, lastNotes = append(all, frame{sheet.SVG(), caption}), i, notes
	}
	for i, s := range steps {
		add(i, 1, strings.TrimSuffix(fmt.Sprintf("forward: %s = %s, at %s", s.Title(), s.Value, s.Position), ", at "))
	}
	for i, s := range slices.Backward(steps) {
		if s.Adjoint != "" {
			add(i, 2, strings.TrimSuffix(fmt.Sprintf("reverse: the adjoint of %s is %s = %s", s.Name, s.Adjoint, s.Terms), " = "))
		}
	}
	return all
}

// stepper gives the frames a Back and a Next button, with no script or style sheet.
//
// Each frame is a details element inside that of the frame before, with an unseen
// summary. It hangs from the right edge of the buttons. Closed, it is one button wide,
// and its summary lies on Next. Open, it is two wide, so the summary lies on Back.
func stepper(d *diagram.Drawing, steps []explain.Step) string {
	const button, bar = 70, 46
	shrink := min(1, diagram.PageWidth/d.Width)
	size := fmt.Sprintf("margin:0;max-width:none;width:%.0fpx;height:%.0fpx", d.Width*shrink, d.Height*shrink)
	width := max(int(d.Width*shrink), 640)
	caption := func(text string) string {
		return fmt.Sprintf(`<div style="position:absolute;top:4px;left:%dpx;width:%dpx;height:%dpx;overflow:hidden;background-color:#ffffff;font-family:monospace;font-size:12px">%s</div>`,
			2*button+10, width-2*button-10, bar-8, escape(text))
	}
	var b strings.Builder
	fmt.Fprintf(&b, `<div style="overflow-x:auto"><div style="width:%dpx;background-color:#ffffff;color:#1f2430"><div style="position:relative;width:%dpx;height:%dpx">`, width, 2*button, bar)
	for i, name := range []string{"‹ Back", "Next ›"} {
		fmt.Fprintf(&b, `<div style="position:absolute;top:6px;left:%dpx;width:%dpx;line-height:26px;text-align:center;border-radius:4px;color:#ffffff;background-color:#0b5cad">%s</div>`,
			i*button+6, button-8, name)
	}
	b.WriteString(caption("Press Next to start the forward sweep."))
	all := frames(d, steps)
	for i, f := range all {
		fmt.Fprintf(&b, `<details style="position:absolute;top:0px;right:0px;margin:0"><summary style="display:block;opacity:0;cursor:pointer;overflow:hidden;width:%dpx;height:%dpx">step %d</summary>`+
			`<div style="width:%dpx"></div>%s%s`, button, bar-8, i+1, 2*button, caption(fmt.Sprintf("%d of %d, %s", i+1, len(all), f.caption)),
			svgImage(f.svg, fmt.Sprint("step ", i+1), fmt.Sprintf("position:absolute;left:0px;top:%dpx;%s", bar, size)))
	}
	return b.String() + strings.Repeat("</details>", len(all)) + "</div>" + svgImage(d.Outline(), "graph to step through", "display:block;"+size) + "</div></div>"
}
