// Package display shows values in a notebook.
//
// A cell's last value is shown with no help from this package: a tensor as a
// table, a program as a graph, a gonum plot or an image as a picture, and
// anything else as text. A type chooses its own look by having a method HTML,
// SVG, Markdown or LaTeX that returns a string.
//
// In a compiled program, values are printed to standard output as plain text.
package display

import (
	"crypto/rand"
	"fmt"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// shown keeps an Output from being shown again when it ends a cell.
type shown = render.Shown

// An Output is a place on the page where Show put a value.
type Output struct {
	shown
	id string
}

// Show shows v now, as it would be shown at the end of a cell.
func Show(v any) *Output {
	out := &Output{shown{}, rand.Text()}
	out.send(v, frontend.Frontend.Display)
	return out
}

// Update replaces what o shows with v. It also works from a later cell.
func (o *Output) Update(v any) { o.send(v, frontend.Frontend.Update) }

func (o *Output) send(v any, deliver func(frontend.Frontend, frontend.Bundle, string)) {
	bundle := render.Value(v)
	switch page := frontend.Current(); {
	case bundle.Data == nil:
	case page == nil:
		fmt.Println(bundle.Data["text/plain"])
	default:
		deliver(page, bundle, o.id)
	}
}

// Clear removes all that the running cell has shown or printed so far.
func Clear() {
	if page := frontend.Current(); page != nil {
		page.Clear(false)
	}
}

// HTML is a string that is shown as HTML. It is not escaped.
type HTML string

// HTML returns the markup.
func (h HTML) HTML() string { return string(h) }

// Markdown is a string that is shown as Markdown.
type Markdown string

// Markdown returns the markup.
func (m Markdown) Markdown() string { return string(m) }

// LaTeX is a string that is shown as a formula. It needs no dollar signs.
type LaTeX string

// LaTeX returns the markup.
func (l LaTeX) LaTeX() string { return string(l) }
