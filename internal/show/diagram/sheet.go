package diagram

import (
	"math"
	"strings"
	"unicode"
)

const (
	ink       = "#1f2430"
	arrowInk  = "#7b8494"
	spotlight = "#fff3a3"
	white     = "#ffffff"
)

// A Window is the part of a drawing that a sheet shows.
type Window struct{ Left, Top, Width, Height float64 }

// meets reports whether any of the box between two corners is in w.
func (w Window) meets(low, high point) bool {
	return high.x >= w.Left && low.x <= w.Left+w.Width && high.y >= w.Top && low.y <= w.Top+w.Height
}

// Follow returns w if the box of a node is well inside it, and else w moved to have that box in its middle.
func (d *Drawing) Follow(w Window, node int) Window {
	follow := func(start, length, centre, size, whole float64) float64 {
		const clearance = 30
		if centre-size/2 >= start+clearance && centre+size/2 <= start+length-clearance {
			return start
		}
		return math.Round(max(0, min(centre-length/2, whole-length)))
	}
	size := d.Nodes[node].size()
	w.Left = follow(w.Left, w.Width, d.centres[node].x, size.x, d.Width)
	w.Top = follow(w.Top, w.Height, d.centres[node].y, size.y, d.Height)
	return w
}

// A Sheet is shapes to be written as SVG or as a picture. It is clear
// where nothing is drawn, so sheets can lie on one another.
type Sheet struct {
	d      *Drawing
	window Window
	shapes []shape
}

// Sheet returns a clear sheet. What falls outside the window is left out.
func (d *Drawing) Sheet(w Window) *Sheet { return &Sheet{d: d, window: w} }

// A Key explains the colour of some boxes or notes.
type Key struct{ Colour, Meaning string }

// Whole draws everything, and under it a line of keys.
func (d *Drawing) Whole(keys ...Key) *Sheet {
	const swatch, gap = 10, 14
	s := d.Sheet(Window{Width: d.Width, Height: d.Height})
	var line []shape
	left := float64(margin)
	for _, key := range keys {
		y := d.Height + lineHeight/2
		width := textWidth(key.Meaning)
		line = append(line,
			box{centre: point{left + swatch/2, y}, size: point{swatch, swatch}, fill: key.Colour, border: arrowInk},
			words{centre: point{left + swatch + 4 + width/2, y}, text: key.Meaning, colour: string(Quiet)})
		left += swatch + width + gap
		s.window.Width = max(s.window.Width, left)
		s.window.Height = d.Height + lineHeight + margin
	}
	s.Cover(func(node int) int { return len(d.Nodes[node].Notes) })
	for i := range d.Edges {
		s.label(i)
	}
	s.shapes = append(s.shapes, line...)
	return s
}

// Cover paints the window white, and draws plain arrows, and each box with so many of its notes.
func (s *Sheet) Cover(notes func(node int) int) {
	w := s.window
	middle := point{w.Left + w.Width/2, w.Top + w.Height/2}
	s.shapes = append(s.shapes, box{centre: middle, size: point{w.Width + 2, w.Height + 2}, fill: white, border: white})
	for i := range s.d.Edges {
		s.arrow(i, arrowInk)
	}
	for i := range s.d.Nodes {
		s.Box(i, notes(i), false)
	}
}

// Box draws a node with its first notes, in the spotlight or not.
func (s *Sheet) Box(i, notes int, lit bool) {
	n := s.d.Nodes[i]
	centre := s.d.centres[i]
	size := n.size()
	top := centre.y - size.y/2
	if !s.window.meets(point{centre.x - size.x/2, top}, point{centre.x + size.x/2, top + size.y}) {
		return
	}
	colour := colours[n.Style]
	if lit {
		colour.fill = spotlight
	}
	s.shapes = append(s.shapes,
		box{centre: centre, size: size, radius: 5, fill: colour.fill, border: colour.border},
		words{centre: point{centre.x, top + 13}, text: printable(n.Title), colour: ink, bold: true})
	for line, note := range n.Notes[:min(notes, len(n.Notes))] {
		at := point{centre.x, top + 13 + float64(line+1)*lineHeight}
		s.shapes = append(s.shapes, words{centre: at, text: printable(note.Text), colour: string(note.Tone)})
	}
}

// Arrow draws an edge with its label, both in the label's tone.
func (s *Sheet) Arrow(i int) {
	s.arrow(i, string(s.d.Edges[i].Label.Tone))
	s.label(i)
}

func (s *Sheet) label(i int) {
	label := s.d.Edges[i].Label
	at := s.d.routes[i].label
	half := textWidth(label.Text) / 2
	if label.Text != "" && s.window.meets(point{at.x - half, at.y - lineHeight}, point{at.x + half, at.y + lineHeight}) {
		s.shapes = append(s.shapes, words{centre: at, text: printable(label.Text), colour: string(label.Tone), haloed: true})
	}
}

// printable replaces control characters, which XML has no way to write.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

func (s *Sheet) arrow(i int, colour string) {
	spline := s.d.routes[i].spline
	if len(spline) < 4 {
		return
	}
	low := spline[0]
	high := spline[0]
	for _, p := range spline {
		low = point{min(low.x, p.x-headLength), min(low.y, p.y-headLength)}
		high = point{max(high.x, p.x+headLength), max(high.y, p.y+headLength)}
	}
	if s.window.meets(low, high) {
		s.shapes = append(s.shapes, arrow{spline, colour})
	}
}
