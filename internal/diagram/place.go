package diagram

import (
	"math"
	"unicode/utf8"
)

// Sizes are in pixels. The font is monospaced, so text needs no measuring.
const (
	titleSize  = 14
	detailSize = 11
	glyphWidth = 0.61 // of the font's size
	lineHeight = 14
	padding    = 8
	slotGap    = 14
	layerGap   = 34
	margin     = 14
)

type direction bool

const (
	rightward direction = false
	downward  direction = true
)

// turn converts between x and y, and along and across the flow.
func (d direction) turn(a, b float64) (float64, float64) {
	if d == downward {
		return b, a
	}
	return a, b
}

func textWidth(text string, size float64) float64 {
	return float64(utf8.RuneCountInString(text)) * size * glyphWidth
}

func (n Node) size() (width, height float64) {
	width = textWidth(n.Title, titleSize)
	for _, line := range n.Details {
		width = max(width, textWidth(line, detailSize))
	}
	return math.Ceil(width) + 2*padding, float64(1+len(n.Details))*lineHeight + 2*padding
}

// A band is the stretch of the flow that one layer takes.
type band struct{ start, end float64 }

// A drawing is a layout with its coordinates.
type drawing struct {
	*layout
	direction
	bands         []band
	width, height float64
}

func (d *drawing) extent(s *slot) (along, across float64) {
	if s.lane {
		return 0, 0
	}
	return d.turn(d.graph.Nodes[s.node].size())
}

func (l *layout) place(flow direction) *drawing {
	d := &drawing{layout: l, direction: flow}
	length := float64(margin - layerGap)
	for _, layer := range l.layers {
		b := band{start: length + layerGap}
		for _, s := range layer {
			along, _ := d.extent(s)
			b.end, s.across = max(b.end, b.start+along), 0
		}
		b.end = max(b.end, b.start)
		d.bands, length = append(d.bands, b), b.end
	}
	const rounds = 30
	for range rounds {
		for _, layer := range l.layers {
			d.straighten(layer)
		}
	}
	d.width, d.height = d.turn(max(length, margin)+margin, d.frame())
	if l.graph.Caption != "" {
		d.width = max(d.width, textWidth(l.graph.Caption, detailSize)+2*margin)
		d.height += lineHeight + padding
	}
	return d
}

// straighten puts a layer's slots as near to their neighbours as their order
// and sizes allow, by least squares: runs that would overlap move as one.
func (d *drawing) straighten(layer []*slot) {
	type run struct {
		first       int
		sum, weight float64
	}
	var runs []run
	offsets := make([]float64, len(layer)) // where each slot is if all are packed
	edge := 0.0
	for i, s := range layer {
		_, breadth := d.extent(s)
		offsets[i], edge = edge+breadth/2, edge+breadth+slotGap
		want, weight := s.pull()
		r := run{i, (want - offsets[i]) * weight, weight}
		for len(runs) > 0 {
			last := runs[len(runs)-1]
			if last.sum/last.weight <= r.sum/r.weight {
				break
			}
			r, runs = run{last.first, last.sum + r.sum, last.weight + r.weight}, runs[:len(runs)-1]
		}
		runs = append(runs, r)
	}
	for i, s := range layer {
		if len(runs) > 1 && runs[1].first == i {
			runs = runs[1:]
		}
		s.across = runs[0].sum/runs[0].weight + offsets[i]
	}
}

// pull returns where s's neighbours would have it, and how strongly.
func (s *slot) pull() (place, weight float64) {
	weight = 0.01 // keeps a slot with no neighbours where it is
	sum := s.across * weight
	for _, side := range [][]*slot{s.before, s.after} {
		for _, n := range side {
			w := 1.0
			if s.lane && n.lane {
				w = 6 // a long arrow should run straight
			}
			sum, weight = sum+w*n.across, weight+w
		}
	}
	return sum / weight, weight
}

// frame moves the slots inside the margin, and returns the breadth of the picture.
func (d *drawing) frame() float64 {
	if len(d.layers) == 0 {
		return 2 * margin
	}
	low, high := math.Inf(1), math.Inf(-1)
	for s := range d.slots {
		_, breadth := d.extent(s)
		low, high = min(low, s.across-breadth/2), max(high, s.across+breadth/2)
	}
	for s := range d.slots {
		s.across += margin - low
	}
	return high - low + 2*margin
}

func (l *layout) slots(yield func(*slot) bool) {
	for _, layer := range l.layers {
		for _, s := range layer {
			if !yield(s) {
				return
			}
		}
	}
}
