package diagram

import (
	"encoding/xml"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func layOut(t *testing.T, g Graph) *Drawing {
	t.Helper()
	d, err := g.Layout()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestBoxesKeepApartAndArrowsJoinTheirOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		var g Graph
		for i := range 1 + random.IntN(40) {
			g.Nodes = append(g.Nodes, Node{Title: strings.Repeat("w", random.IntN(20)), Notes: make([]Note, random.IntN(3))})
			for range min(i, 2) {
				g.Edges = append(g.Edges, Edge{random.IntN(i), i, Note{Text: strings.Repeat("1", random.IntN(4))}})
			}
		}
		d := layOut(t, g)
		// gap is negative inside the box.
		gap := func(i int, p, size point) float64 {
			return max(math.Abs(p.x-d.centres[i].x)-(g.Nodes[i].size().x+size.x)/2, math.Abs(p.y-d.centres[i].y)-(g.Nodes[i].size().y+size.y)/2)
		}
		for i, n := range g.Nodes {
			for j := range i {
				if gap(j, d.centres[i], n.size()) < 0 {
					t.Errorf("boxes %d and %d overlap", i, j)
				}
			}
		}
		for i, e := range g.Edges {
			spline := d.routes[i].spline
			if gap(e.From, spline[0], point{}) > 2 || gap(e.To, spline[len(spline)-1], point{}) > 12 {
				t.Errorf("arrow %d does not join boxes %d and %d", i, e.From, e.To)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = `"]; </text><script>&\N`
	d := layOut(t, Graph{[]Node{{Title: hostile}, {Title: "\x00"}}, []Edge{{0, 1, Note{Text: hostile}}}})
	var picture struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(d.Whole().SVG()), &picture); err != nil || !slices.Equal(picture.Texts, []string{hostile, "\uFFFD", hostile}) {
		t.Error(picture, err)
	}
}
