package diagram

import (
	"encoding/xml"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomGraph(r *rand.Rand) Graph {
	var g Graph
	for i := range r.IntN(40) {
		node := Node{Title: strings.Repeat("w", 1+r.IntN(12)), Details: make([]string, r.IntN(3)), Style: Style(r.IntN(3))}
		for range min(i, r.IntN(4)) {
			node.From = append(node.From, r.IntN(i))
		}
		g.Nodes = append(g.Nodes, node)
	}
	return g
}

func TestNothingOverlapsAndEveryArrowIsDrawn(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		g := randomGraph(r)
		l := newLayout(g)
		l.order()
		d := l.place(trial%2 == 0)
		_, limit := d.turn(d.width, d.height)
		for _, layer := range l.layers {
			edge := 0.0
			for _, s := range layer {
				_, breadth := d.extent(s)
				if s.across-breadth/2 <= edge || s.across+breadth/2 >= limit {
					t.Fatalf("graph %d: node %d overlaps another or the border", trial, s.node)
				}
				edge = s.across + breadth/2
				want := []int{s.node}
				if !s.lane {
					want = slices.Compact(slices.Sorted(slices.Values(g.Nodes[s.node].From)))
				}
				var got []int
				for _, from := range s.before {
					got = append(got, from.node)
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Fatalf("graph %d: node %d has arrows from %v, not %v", trial, s.node, got, want)
				}
			}
		}
	}
}

func TestOrderUndoesACrossing(t *testing.T) {
	l := newLayout(Graph{Nodes: []Node{{}, {}, {From: []int{1}}, {From: []int{0}}}})
	if l.order(); l.layers[0][0].after[0] != l.layers[1][0] {
		t.Error("two separate arrows cross")
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = `</text><script>"&`
	var picture struct {
		Texts []string `xml:"text"`
	}
	svg := Graph{Nodes: []Node{{Title: hostile, Details: []string{"\x00"}}}, Caption: hostile}.SVG()
	if err := xml.Unmarshal([]byte(svg), &picture); err != nil || !slices.Equal(picture.Texts, []string{hostile, "\uFFFD", hostile}) {
		t.Errorf("read %q, %v from\n%s", picture.Texts, err, svg)
	}
}
