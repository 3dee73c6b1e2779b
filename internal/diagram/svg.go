package diagram

import (
	"encoding/xml"
	"fmt"
	"strings"
)

const (
	inkColour    = "#1f2328"
	detailColour = "#4b535d"
	arrowColour  = "#6e7781"
	arrowLength  = 7
)

var looks = map[Style]string{
	Step:     `fill="#f6f8fa" stroke="#8c959f"`,
	Input:    `fill="#ddf0ff" stroke="#2f7fd1"`,
	Constant: `fill="#ffffff" stroke="#c4cbd3"`,
	Output:   `fill="#dcf7e3" stroke="#2c9a4e"`,
	Derived:  `fill="#ffeede" stroke="#d9822b"`,
	Omission: `fill="#fff8dc" stroke="#b08800" stroke-dasharray="4 3"`,
}

// svg paints its own background, since a picture cannot see the page's theme.
func (d *drawing) svg() string {
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" text-anchor="middle">`+"\n", d.width, d.height)
	fmt.Fprintf(&b, `<marker id="tip" markerUnits="userSpaceOnUse" markerWidth="%[1]d" markerHeight="%[1]d" viewBox="0 0 2 2" refY="1" orient="auto">`+
		`<path d="M0 0L2 1L0 2z" fill="%s"/></marker>`+"\n", arrowLength, arrowColour)
	b.WriteString(`<rect width="100%" height="100%" rx="6" fill="#ffffff"/>` + "\n")
	fmt.Fprintf(&b, `<g fill="none" stroke="%s" stroke-width="1.2">`+"\n", arrowColour)
	for s := range d.slots {
		for _, to := range s.after {
			d.arrow(&b, s, to)
		}
	}
	b.WriteString("</g>\n")
	for s := range d.slots {
		if !s.lane {
			d.box(&b, s)
		}
	}
	if d.graph.Caption != "" {
		label(&b, d.graph.Caption, d.width/2, d.height-margin, detailSize, detailColour)
	}
	return b.String() + "</svg>\n"
}

// span returns where s starts and ends along the flow.
func (d *drawing) span(s *slot) (start, end float64) {
	along, _ := d.extent(s)
	middle := (d.bands[s.layer].start + d.bands[s.layer].end) / 2
	return middle - along/2, middle + along/2
}

// arrow bends only between the bands, where there is no box to run into.
func (d *drawing) arrow(b *strings.Builder, from, to *slot) {
	point := func(along, across float64) string {
		x, y := d.turn(along, across)
		return fmt.Sprintf("%.1f %.1f", x, y)
	}
	_, start := d.span(from)
	end, _ := d.span(to)
	leave, enter := d.bands[from.layer].end, d.bands[to.layer].start
	landing, tip := to.across, ""
	if !to.lane {
		end, enter, tip = end-arrowLength, enter-arrowLength-1, ` marker-end="url(#tip)"`
		landing += d.port(from, to)
	}
	bend := (leave + enter) / 2
	fmt.Fprintf(b, `<path d="M%sL%sC%s %s %sL%s"%s/>`+"\n", point(start, from.across), point(leave, from.across),
		point(bend, from.across), point(bend, landing), point(enter, landing), point(end, landing), tip)
}

// port spreads the arrows into a box along its side, in the order they come.
func (d *drawing) port(from, to *slot) float64 {
	rank := 0.5
	for _, other := range to.before {
		if other.across < from.across {
			rank++
		}
	}
	_, breadth := d.extent(to)
	count := float64(len(to.before))
	return (rank/count - 0.5) * min(breadth-padding, count*2*padding)
}

func (d *drawing) box(b *strings.Builder, s *slot) {
	node := d.graph.Nodes[s.node]
	start, end := d.span(s)
	x, y := d.turn((start+end)/2, s.across)
	width, height := node.size()
	top := y - height/2
	fmt.Fprintf(b, `<rect x="%.1f" y="%.1f" width="%.0f" height="%.0f" rx="6" %s/>`+"\n", x-width/2, top, width, height, looks[node.Style])
	baseline := top + padding + lineHeight - 3
	label(b, node.Title, x, baseline, titleSize, inkColour)
	for i, line := range node.Details {
		label(b, line, x, baseline+float64(i+1)*lineHeight+1, detailSize, detailColour)
	}
}

func label(b *strings.Builder, text string, x, y float64, size int, colour string) {
	fmt.Fprintf(b, `<text x="%.1f" y="%.1f" font-size="%d" fill="%s">`, x, y, size, colour)
	_ = xml.EscapeText(b, []byte(text)) // a Builder never fails
	b.WriteString("</text>\n")
}
