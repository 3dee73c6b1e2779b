package piece

import (
	"math"
	"slices"
)

// A Switch lies between two neighbouring points of a curve.
type Switch struct{ Before, After float64 }

// FirstSwitch returns the first place from a to b, where a < b, at which a margin turns negative.
func (w *Watch) FirstSwitch(curve Curve, a, b float64) (first Switch, found bool) {
	if w.margins == 0 {
		return Switch{}, false
	}
	w.curve = curve
	for {
		witness, negative := w.findNegative(a, b, found)
		if !negative {
			return first, found
		}
		// The margin that is negative there need not have been the first to turn.
		first, found = w.bracket(a, witness), true
		if b = first.Before; b <= a {
			return first, true
		}
	}
}

// findNegative returns a point at which a margin is negative beyond doubt.
// If the stretch ends at a switch, bounds cannot be expected to clear its very end.
func (w *Watch) findNegative(a, b float64, endsAtSwitch bool) (s float64, found bool) {
	if !endsAtSwitch && w.negativeAt(b) {
		return b, true
	}
	clear(w.misses)
	w.depth = 0
	if w.f.Encloses() {
		end := b
		if endsAtSwitch {
			end = b - (b-a)*0x1p-30
		}
		if s, found = w.subdivide(a, end); found || slices.Max(w.misses) < w.patience {
			return s, found
		}
	}
	return w.sample(a, b, 0)
}

// loose reports whether a margin is sampled, since it has no bounds or they have misled too often.
// They do for the difference of two states that move together.
func (w *Watch) loose(i int) bool { return !w.f.Encloses() || w.misses[i] >= w.patience }

func (w *Watch) negativeAt(s float64) bool {
	w.visit(s)
	for i := range w.margins {
		if margin, doubt := w.margin(i); margin < -doubt {
			return true
		}
	}
	return false
}

// subdivide looks, from the left, into each stretch whose bounds let a margin be negative.
func (w *Watch) subdivide(a, b float64) (s float64, found bool) {
	w.enclose(a, b)
	var suspects []int
	for i := range w.margins {
		above, below := w.least[i], w.most[w.margins+i]
		if !w.loose(i) && !w.ignored[i] && !(above >= below || above-below > -0x1p-51*math.Abs(above)) {
			suspects = append(suspects, i)
		}
	}
	// Near 0, numbers lie too close to go all the way.
	if middle := a + (b-a)/2; len(suspects) > 0 && middle != a && middle != b && w.depth < 100 {
		if w.negativeAt(middle) {
			return middle, true
		}
		w.depth++
		if s, found = w.subdivide(a, middle); !found {
			s, found = w.subdivide(middle, b)
		}
		w.depth--
	}
	for _, i := range suspects {
		w.misses[i]++
	}
	return s, found
}

// One more sample lies offGrid past the middle one, since even ones may all meet a wave in the same phase.
const samples, offGrid = 16, 2 - math.Phi

// sample looks at even points, as finely as the loose margins wave, and closely at each of their dips.
func (w *Watch) sample(a, b float64, depth int) (s float64, found bool) {
	at := func(k int) float64 { return a + (b-a)*float64(min(max(k, 0), samples))/samples }
	rows := make([][samples + 1]float64, w.margins)
	for k := range samples + 1 {
		if w.negativeAt(at(k)) && k > 0 {
			return at(k), true
		}
		for i := range rows {
			rows[i][k], _ = w.margin(i)
		}
	}
	if s = a + (b-a)*(samples/2+offGrid)/samples; w.negativeAt(s) {
		return s, true
	}
	for i := range rows {
		if between, doubt := w.margin(i); depth < 14 && w.loose(i) && wavy(&rows[i], between, doubt) {
			if s, found = w.sample(a, at(samples/2), depth+1); found {
				return s, true
			}
			return w.sample(at(samples/2), b, depth+1)
		}
	}
	for k := range samples + 1 {
		middle := min(max(k, 1), samples-1)
		for i := range rows {
			row := &rows[i]
			lowest := row[k] <= row[max(k-1, 0)] && row[k] <= row[min(k+1, samples)]
			if !w.loose(i) || !lowest || !(row[k] < row[middle-1]-2*row[middle]+row[middle+1]) {
				continue
			}
			if s, found = w.descend(i, at(k-1), at(k+1)); found {
				return s, true
			}
		}
	}
	return 0, false
}

// wavy reports whether samples of a margin lie too far apart to show its shape, where that could matter.
func wavy(row *[samples + 1]float64, between, doubt float64) bool {
	sorted := *row
	slices.Sort(sorted[:])
	least, most := sorted[0], sorted[samples]
	if len(slices.Compact(sorted[:])) < samples/2 && between >= least && between <= most {
		return false // it takes only a few values, as rounding does
	}
	allowed := max((most-least)/4, least/4, 1e3*doubt)
	for k := 4; k <= samples; k++ {
		if fourth := row[k] - 4*row[k-1] + 6*row[k-2] - 4*row[k-3] + row[k-4]; math.Abs(fourth) > allowed {
			return true
		}
	}
	return math.Abs(between-(1-offGrid)*row[samples/2]-offGrid*row[samples/2+1]) > allowed/4
}

// descend follows a margin to its least value between a and b, by thirds.
func (w *Watch) descend(i int, a, b float64) (s float64, found bool) {
	for range 48 {
		points := [2]float64{a + (b-a)/3, b - (b-a)/3}
		var margins [2]float64
		for k, point := range points {
			if w.negativeAt(point) {
				return point, true
			}
			margins[k], _ = w.margin(i)
		}
		if margins[0] < margins[1] {
			b = points[1]
		} else {
			a = points[0]
		}
	}
	return 0, false
}

// bracket narrows down where the margins that are negative at b turn so, after a.
func (w *Watch) bracket(a, b float64) Switch {
	w.visit(b)
	var turned []int
	for i := range w.margins {
		if margin, doubt := w.margin(i); margin < -doubt {
			turned = append(turned, i)
		}
	}
	// Halving ends at neighbouring numbers. Near 0 those lie too close to be worth it.
	for shortest := 0x1p-200 * (b - a); ; {
		middle := a + (b-a)/2
		if a < 0 && b > 0 {
			middle = 0
		}
		if middle == a || middle == b || b-a < shortest {
			return Switch{a, b}
		}
		w.visit(middle)
		if slices.ContainsFunc(turned, func(i int) bool { return w.values[i] < w.values[w.margins+i] }) {
			b = middle
		} else {
			a = middle
		}
	}
}
