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

func explanationDraft(e explain.Explanation) Draft {
	if len(e.Steps()) == 0 {
		return nil
	}
	summary := strings.Join(e.Summary(), "\n")
	markup := `<div style="font-family:monospace;font-weight:bold;margin-bottom:6px">` + escape(summary) + "</div>"
	graph, whyNot := sweepPictures(e.Steps())
	head := prose(markup+findingsHTML(e.Findings())+quiet(whyNot), summary+findingsText(e.Findings()))

	forward, flaggedForward := e.Forward()
	reverse, flaggedReverse := e.Reverse()
	tables := prose(
		heading("Forward sweep")+textTable(forward, flaggedForward, caution)+
			heading("Reverse sweep")+textTable(reverse, flaggedReverse, caution),
		"Forward sweep\n"+explain.Columns(forward)+"\n\nReverse sweep\n"+explain.Columns(reverse))
	return slices.Concat(Draft{head}, graph, Draft{tables})
}

// sweepPictures returns the graph and its stepper, or else says why there are none.
func sweepPictures(steps []explain.Step) (_ Draft, whyNot string) {
	if len(steps) > maxDrawnSteps || skips(steps) {
		return nil, fmt.Sprintf("A call of more than %d steps is not drawn.", maxDrawnSteps)
	}
	drawing, err := sweepGraph(steps).Layout()
	if err != nil {
		return nil, err.Error()
	}
	whole := drawing.Whole(
		diagram.Key{Colour: string(diagram.Forward), Meaning: "value"},
		diagram.Key{Colour: string(diagram.Backward), Meaning: "adjoint ∂, and on an arrow the local derivative"})
	return Draft{drawn(whole.Picture(), "graph of both sweeps"), uncleaned(stepper(drawing, steps))}, ""
}

func findingsText(findings []explain.Finding) (text string) {
	for _, f := range findings {
		text += "\n\n" + f.String()
	}
	return text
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
