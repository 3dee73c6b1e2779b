package diagram

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/show/diagram/graphviz"
)

// Lengths are in pixels, which Graphviz takes for points.
const (
	inch       = 72
	letter     = 7.3 // the width of one at fontSize
	fontSize   = 12
	lineHeight = 16
	padding    = 7
	margin     = 10
)

type point struct{ x, y float64 }

// A Drawing is a graph whose parts have their places.
type Drawing struct {
	Graph
	Width, Height float64
	centres       []point
	routes        []route
}

// A route is a cubic spline, and the centre of its label.
type route struct {
	spline []point
	label  point
}

func textWidth(text string) (width float64) {
	for _, r := range text {
		if width += letter; r >= 0x2e80 { // East Asian scripts are twice as wide
			width += letter
		}
	}
	return width
}

func (n Node) size() point {
	width := textWidth(n.Title)
	for _, note := range n.Notes {
		width = max(width, textWidth(note.Text))
	}
	return point{max(width+2*padding, 32), float64(1+len(n.Notes))*lineHeight + 10}
}

func (g Graph) dot(direction string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "digraph { rankdir=%s; nodesep=0.22; ranksep=0.36; nslimit=4; node [shape=box fixedsize=true label=\"\"]\n", direction)
	b.WriteString("edge [arrowsize=0.7 fontname=Courier fontsize=12]\n")
	for i, n := range g.Nodes {
		fmt.Fprintf(&b, "%d [width=%.3f height=%.3f]\n", i, n.size().x/inch, n.size().y/inch)
	}
	for i, e := range g.Edges {
		// The plain format lists edges in an order of its own, but gives their colour back.
		fmt.Fprintf(&b, `%d -> %d [color="#%06d"`, e.From, e.To, i)
		if e.Label.Text != "" {
			fmt.Fprintf(&b, " label=%s", strings.Repeat("m", int(textWidth(e.Label.Text)/letter)+1))
		}
		b.WriteString("]\n")
	}
	return b.String() + "}"
}

func (g Graph) layout(direction string) (*Drawing, error) {
	plain, err := graphviz.Plain(g.dot(direction))
	if err != nil {
		return nil, fmt.Errorf("the graph could not be laid out: %w", err)
	}
	d := &Drawing{Graph: g, centres: make([]point, len(g.Nodes)), routes: make([]route, len(g.Edges))}
	for line := range strings.Lines(strings.ReplaceAll(plain, "\\\n", "")) {
		d.read(strings.Fields(line))
	}
	return d, nil
}

// read takes in a line of the plain format.
func (d *Drawing) read(fields []string) {
	number := func(i int) float64 {
		x, _ := strconv.ParseFloat(strings.Trim(fields[i], `"#`), 64)
		return x
	}
	at := func(i int) point { return point{margin + inch*number(i), d.Height - margin - inch*number(i+1)} }
	switch fields[0] {
	case "graph":
		d.Width, d.Height = inch*number(2)+2*margin, inch*number(3)+2*margin
	case "node":
		d.centres[int(number(1))] = at(2)
	case "edge":
		r, count := &d.routes[int(number(len(fields)-1))], int(number(3))
		for i := range count {
			r.spline = append(r.spline, at(4+2*i))
		}
		if rest := 4 + 2*count; len(fields) > rest+2 {
			r.label = at(rest + 1)
		}
	}
}
