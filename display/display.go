// Package display shows values in a notebook.
//
// A cell's last value is shown with no help from this package: a tensor as a
// table, a program as a graph, a gonum plot or an image as a picture, and
// anything else as text. A type chooses its own look by having a method HTML,
// SVG, Markdown or LaTeX that returns a string.
//
// In a compiled program, values are printed to standard output as plain text.
package display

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
