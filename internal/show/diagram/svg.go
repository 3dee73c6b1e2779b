package diagram

import (
	"fmt"
	"html"
	"math"
	"strings"
	"unicode"
)

const (
	ink       = "#1f2430"
	arrowInk  = "#7b8494"
	spotlight = "#fff3a3"
)

// A Sheet is a picture the size of a drawing. It is clear where nothing is
// drawn, so sheets can lie on one another.
type Sheet struct {
	d    *Drawing
	body strings.Builder
}

// Sheet returns a clear sheet.
func (d *Drawing) Sheet() *Sheet { return &Sheet{d: d} }

// SVG draws everything.
func (d *Drawing) SVG() string { return d.draw(true) }

// Outline draws the boxes and arrows without their notes and labels.
func (d *Drawing) Outline() string { return d.draw(false) }

func (d *Drawing) draw(notes bool) string {
	s := d.Sheet()
	s.body.WriteString(`<rect width="100%" height="100%" fill="#fff"/>`)
	for i := range d.Edges {
		if s.arrow(i, arrowInk); notes {
			s.label(i)
		}
	}
	for i, n := range d.Nodes {
		if notes {
			s.Box(i, len(n.Notes), false)
		} else {
			s.Box(i, 0, false)
		}
	}
	return s.SVG()
}

// SVG returns what has been drawn.
func (s *Sheet) SVG() string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="%[3]d" text-anchor="middle">%s</svg>`,
		s.d.Width, s.d.Height, fontSize, &s.body)
}

// Box draws a node with its first notes, in the spotlight or not.
func (s *Sheet) Box(i, notes int, lit bool) {
	n, centre := s.d.Nodes[i], s.d.centres[i]
	size, colour := n.size(), colours[n.Style]
	if lit {
		colour.fill = spotlight
	}
	top := centre.y - size.y/2
	fmt.Fprintf(&s.body, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="5" fill="%s" stroke="%s"/>`,
		centre.x-size.x/2, top, size.x, size.y, colour.fill, colour.border)
	s.text(point{centre.x, top + 13}, n.Title, `font-weight="bold"`, ink)
	for line, note := range n.Notes[:min(notes, len(n.Notes))] {
		s.text(point{centre.x, top + 13 + float64(line+1)*lineHeight}, note.Text, "", string(note.Tone))
	}
}

// Arrow draws an edge with its label, both in the label's tone.
func (s *Sheet) Arrow(i int) {
	s.arrow(i, string(s.d.Edges[i].Label.Tone))
	s.label(i)
}

func (s *Sheet) label(i int) {
	if label := s.d.Edges[i].Label; label.Text != "" {
		s.text(s.d.routes[i].label, label.Text, `stroke="#fff" stroke-width="4" paint-order="stroke"`, string(label.Tone))
	}
}

func (s *Sheet) text(centre point, text, attributes, colour string) {
	printable := strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar // XML has no way to write a control character
	}, text)
	fmt.Fprintf(&s.body, `<text x="%.1f" y="%.1f" fill="%s" %s>%s</text>`, centre.x, centre.y+4, colour, attributes, html.EscapeString(printable))
}

func (s *Sheet) arrow(i int, colour string) {
	spline := s.d.routes[i].spline
	if len(spline) < 4 {
		return
	}
	fmt.Fprintf(&s.body, `<path fill="none" stroke="%s" stroke-width="1.2" d="M%.1f %.1fC`, colour, spline[0].x, spline[0].y)
	for _, p := range spline[1:] {
		fmt.Fprintf(&s.body, " %.1f %.1f", p.x, p.y)
	}
	// The spline stops short of its box, to leave room for the head.
	end, before := spline[len(spline)-1], spline[len(spline)-2]
	sin, cos := math.Sincos(math.Atan2(end.y-before.y, end.x-before.x))
	fmt.Fprintf(&s.body, `"/><path fill="%s" d="M%.1f %.1fL%.1f %.1f %.1f %.1fZ"/>`, colour,
		end.x+8*cos, end.y+8*sin, end.x-3.5*sin, end.y+3.5*cos, end.x+3.5*sin, end.y-3.5*cos)
}
