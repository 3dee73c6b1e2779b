package frontend

// A Renderer turns a cell's values into outputs.
type Renderer interface {
	// Value returns v as plain text and in the richer forms that its type has.
	// It returns no Data for a value that is on the page already.
	Value(v any) Bundle
	// Text returns v as plain text alone.
	Text(v any) string
}

// Render is set by package display as the program starts. It is a hook because
// drawing a value needs the public packages, which nothing in internal may import.
var Render Renderer
