// Package diagram draws a directed acyclic graph as SVG, in layers.
//
// It does without Graphviz. The one build that needs no cgo, goccy/go-graphviz
// 0.2.10, compiles its WebAssembly in init, whether or not a graph is ever
// drawn. Against an empty program on linux/amd64, by time and VmRSS, that
// costs 0.8 s and 45 MB until it has filled a cache in the temporary folder,
// and 35 ms and 16 MB from then on. Only the first user can read that cache,
// so on a shared machine the program panics at start for everyone else.
package diagram

// A Graph lists its nodes so that each comes after those that point to it.
type Graph struct {
	Nodes   []Node
	Caption string
}

// A Node is a box with a title, and under it lines of detail.
type Node struct {
	Title   string
	Details []string
	Style   Style
	From    []int // the earlier nodes that point to this one
}

// A Style says what part a node plays.
type Style int

// Inputs stand in the first layer. Other nodes stand near their neighbours.
const (
	Step Style = iota
	Input
	Constant
	Output
	Derived
	Omission
)

// pageWidth is about what a notebook shows without shrinking a picture.
const pageWidth = 860

// SVG draws g from left to right if that fits a page, and else downward.
func (g Graph) SVG() string {
	l := newLayout(g)
	l.order()
	if d := l.place(rightward); d.width <= pageWidth {
		return d.svg()
	}
	return l.place(downward).svg()
}
