package render

import (
	"encoding/json"
	"fmt"
	"image"
	"maps"
	"slices"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/show/picture"
)

const (
	plainType    = "text/plain"
	htmlType     = "text/html"
	markdownType = "text/markdown"
	latexType    = "text/latex"
	scriptType   = "application/javascript"
	svgType      = "image/svg+xml"
	pngType      = "image/png"
	pdfType      = "application/pdf"
)

// maxOutput bounds a bundle as JSON, and leaves room in 1 MB for its message.
const maxOutput = 990_000

// forms are one output in several MIME types.
type forms = map[string]any

// A Draft is the outputs of a value, with their pictures not yet drawn. It refers to nothing
// that can change. The plain text of its first part is that of the whole value.
type Draft []part

// A part is one output. It has at most one of a drawing and pixels.
type part struct {
	data    forms
	drawing *picture.Picture
	pixels  image.Image
	// density is how many of the pixels go to one of the page's.
	density int
}

// withText makes a draft of parts. If text is "", Prepare fills in the value's own.
func withText(text string, parts ...part) Draft {
	parts[0].data[plainType] = cut(text)
	return parts
}

// prose is markup, with the text that stands for it in a PDF.
func prose(markup, text string) part {
	return part{data: forms{htmlType: markup, latexType: frontend.Typeset(cut(text)), plainType: ""}}
}

// markupOnly is markup that a PDF does without, or that is the first part and has plain letters in its text.
func markupOnly(markup string) part { return part{data: forms{htmlType: markup, plainType: ""}} }

// uncleaned is markup that needs elements which nbconvert's cleaner would print as raw tags.
// nbconvert prefers a script to markup, and drops it when it cleans. JupyterLab prefers the markup.
func uncleaned(markup string) part {
	quoted, _ := json.Marshal(markup) // a string always has a JSON form
	p := markupOnly(markup)
	// The classic notebook wraps the element in a list.
	p.data[scriptType] = fmt.Sprintf(`(element[0] || element).insertAdjacentHTML("beforeend", %s)`, quoted)
	return p
}

// IsText reports whether d has nothing but plain text.
func (d Draft) IsText() bool {
	return len(d) == 1 && len(d[0].data) == 1 && !d.HasPicture()
}

// Text returns the plain text of the whole value.
func (d Draft) Text() string {
	if len(d) == 0 {
		return ""
	}
	return d[0].data[plainType].(string)
}

// Outputs draws the pictures, and returns a bundle for each part.
func (d Draft) Outputs() []frontend.Bundle {
	outputs := make([]frontend.Bundle, len(d))
	for i, p := range d {
		outputs[i] = frontend.Bundle{Data: maps.Clone(p.data)}
		p.addPictures(&outputs[i])
		fit(outputs[i].Data)
	}
	return outputs
}

// fit drops forms until data is within maxOutput, and says so if only text is left.
func fit(data forms) {
	// nbconvert needs Inkscape for an SVG that has no PDF beside it, so the SVG goes first.
	for _, kind := range []string{svgType, pdfType, latexType, markdownType, htmlType, scriptType, pngType} {
		if len(data) == 1 || fits(data) {
			return
		}
		delete(data, kind)
		if len(data) == 1 {
			data[plainType] = fmt.Sprintf("%s\n(shown as plain text, since its %s form is larger than 1 MB)", data[plainType], kind)
		}
	}
}

func fits(data forms) bool {
	for _, form := range data {
		if text, ok := form.(string); ok && len(text) > maxOutput {
			return false
		}
	}
	encoded, err := json.Marshal(data)
	return err == nil && len(encoded) <= maxOutput
}

// Into returns exactly so many outputs, to replace those on the page. Blanks fill the
// places that are left over, and the last place takes all the outputs that have none.
func Into(places int, outputs []frontend.Bundle) []frontend.Bundle {
	outputs = slices.Clone(outputs)
	for len(outputs) < places {
		outputs = append(outputs, frontend.Plain(""))
	}
	if len(outputs) == places {
		return outputs
	}
	markup := ""
	text := ""
	for _, b := range outputs[places-1:] {
		markup += "<div>" + asMarkup(b) + "</div>"
		if line, _ := b.Data[plainType].(string); line != "" {
			text += line + "\n"
		}
	}
	merged := uncleaned(markup).data
	merged[plainType] = text[:max(0, len(text)-1)]
	return append(outputs[:places-1], frontend.Bundle{Data: merged})
}
