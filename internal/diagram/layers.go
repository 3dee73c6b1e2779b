package diagram

import (
	"cmp"
	"slices"
	"sort"
)

// A slot is a place in a layer: a node's box, or a lane by which a node's
// arrows pass the layer. All of one node's arrows share their lanes.
type slot struct {
	node          int
	lane          bool
	layer         int
	before, after []*slot // neighbours in the adjacent layers
	across        float64 // of the centre, within the layer
}

type layout struct {
	graph  Graph
	layers [][]*slot
}

func newLayout(g Graph) *layout {
	l := &layout{graph: g}
	add := func(s *slot) *slot {
		for len(l.layers) <= s.layer {
			l.layers = append(l.layers, nil)
		}
		l.layers[s.layer] = append(l.layers[s.layer], s)
		return s
	}
	link := func(from, to *slot) {
		if !slices.Contains(to.before, from) {
			from.after, to.before = append(from.after, to), append(to.before, from)
		}
	}
	trails := make([][]*slot, len(g.Nodes)) // a node's box, then its lanes
	for i, layer := range assignLayers(g.Nodes) {
		box := add(&slot{node: i, layer: layer})
		trails[i] = []*slot{box}
		for _, from := range g.Nodes[i].From {
			trail := trails[from]
			for last := trail[len(trail)-1]; last.layer < layer-1; last = trail[len(trail)-1] {
				lane := add(&slot{node: from, lane: true, layer: last.layer + 1})
				link(last, lane)
				trail = append(trail, lane)
			}
			link(trail[layer-1-trail[0].layer], box)
			trails[from] = trail
		}
	}
	return l
}

// assignLayers puts each node as early as it can stand, except that a constant
// stands just before its first use.
func assignLayers(nodes []Node) []int {
	layers := make([]int, len(nodes))
	for i, node := range nodes {
		for _, from := range node.From {
			layers[i] = max(layers[i], layers[from]+1)
		}
	}
	firstUse := make([]int, len(nodes)) // 0 if there is none
	for i, node := range slices.Backward(nodes) {
		if firstUse[i] > 0 && node.Style != Input && len(node.From) == 0 {
			layers[i] = firstUse[i] - 1
		}
		for _, from := range node.From {
			if firstUse[from] == 0 || layers[i] < firstUse[from] {
				firstUse[from] = layers[i]
			}
		}
	}
	return layers
}

// order sorts each layer by the mean place of its neighbours, sweeping back
// and forth, and keeps the order with the fewest crossings.
func (l *layout) order() {
	const sweeps = 12
	for _, layer := range l.layers {
		number(layer)
	}
	best, fewest := l.snapshot(), l.crossings()
	for sweep := 0; sweep < sweeps && fewest > 0; sweep++ {
		for i := range l.layers {
			if sweep%2 == 0 {
				sortBy(l.layers[i], func(s *slot) []*slot { return s.before })
			} else {
				sortBy(l.layers[len(l.layers)-1-i], func(s *slot) []*slot { return s.after })
			}
		}
		if n := l.crossings(); n < fewest {
			best, fewest = l.snapshot(), n
		}
	}
	l.layers = best
}

func number(layer []*slot) {
	for i, s := range layer {
		s.across = (float64(i) + 0.5) / float64(len(layer))
	}
}

func sortBy(layer []*slot, neighbours func(*slot) []*slot) {
	for _, s := range layer {
		sum := 0.0
		for _, n := range neighbours(s) {
			sum += n.across
		}
		if count := len(neighbours(s)); count > 0 {
			s.across = sum / float64(count)
		}
	}
	slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(a.across, b.across) })
	number(layer)
}

func (l *layout) snapshot() [][]*slot {
	layers := make([][]*slot, len(l.layers))
	for i, layer := range l.layers {
		layers[i] = slices.Clone(layer)
	}
	return layers
}

func (l *layout) crossings() int {
	count := 0
	for _, layer := range l.layers {
		var ends []float64 // of the arrows from the slots so far, in order
		for _, s := range layer {
			for _, to := range s.after {
				count += len(ends) - firstPast(ends, to.across)
			}
			for _, to := range s.after {
				ends = slices.Insert(ends, firstPast(ends, to.across), to.across)
			}
		}
	}
	return count
}

func firstPast(sorted []float64, x float64) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i] > x })
}
