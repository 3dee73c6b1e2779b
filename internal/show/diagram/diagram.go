// Package diagram draws a graph of boxes, as SVG and as a picture.
//
// Graphviz places the boxes and routes the arrows. It is given only their
// sizes, so no user's text reaches it, and one layout serves many frames.
package diagram

// A Graph is boxes and the arrows between them.
type Graph struct {
	Nodes []Node
	Edges []Edge
}

// A Node is a box with a title, and under it lines of notes.
type Node struct {
	Title string
	Notes []Note
	Style Style
}

// A Note is a line of text.
type Note struct {
	Text string
	Tone Tone
}

// An Edge is an arrow from one node to another.
type Edge struct {
	From, To int
	Label    Note
}

// A Style says what part a node plays.
type Style int

// The styles.
const (
	Step Style = iota
	Input
	Constant
	Output
	Derived
	Guard
	Faulty
)

// Fill is the colour of a style's boxes.
func (s Style) Fill() string { return colours[s].fill }

var colours = map[Style]struct{ fill, border string }{
	Step: {"#f4f5f7", "#6b7280"}, Input: {"#dbeafe", "#2563eb"}, Constant: {"#ffffff", "#b6bcc6"},
	Output: {"#dcfce7", "#15803d"}, Derived: {"#ffedd5", "#c2570c"}, Guard: {"#f3e8ff", "#7e22ce"}, Faulty: {"#fee2e2", "#dc2626"},
}

// A Tone is the colour of a note.
type Tone string

// The tones.
const (
	Quiet    Tone = "#5b6370"
	Forward  Tone = "#0b5cad"
	Backward Tone = "#b8430a"
)

// PageWidth is about what a notebook shows without shrinking a picture.
const PageWidth = 860

// Layout places g from left to right if that fits a page, and else downward.
func (g Graph) Layout() (*Drawing, error) {
	across, err := g.layout("LR")
	if err != nil || across.Width <= PageWidth*1.15 {
		return across, err
	}
	down, err := g.layout("TB")
	if err == nil && down.Width > across.Width {
		return across, nil
	}
	return down, err
}
