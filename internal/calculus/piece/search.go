package piece

import (
	"math"
	"slices"
)

// A Switch lies between two neighbouring points of a curve.
type Switch struct{ Before, After float64 }

// patience is how many stretches may be split for one margin. One whose bounds are so
// loose, such as the difference of two states that move together, is sampled instead.
const patience, samples = 128, 16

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
	if !w.f.Encloses() {
		for i := range w.undecided {
			w.undecided[i] = patience
		}
		return w.sample(a, b)
	}
	clear(w.undecided)
	end := b
	if endsAtSwitch {
		end = b - (b-a)*0x1p-30
	}
	if s, found = w.subdivide(a, end); found || slices.Max(w.undecided) < patience {
		return s, found
	}
	return w.sample(a, b)
}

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
	settled := true
	for i := range w.margins {
		above, below := w.least[i], w.most[w.margins+i]
		if w.undecided[i] < patience && !(above >= below || above-below > -0x1p-51*math.Abs(above)) {
			w.undecided[i]++
			settled = false
		}
	}
	middle := a + (b-a)/2
	if settled || middle == a || middle == b {
		return 0, false
	}
	if w.negativeAt(middle) {
		return middle, true
	}
	if s, found = w.subdivide(a, middle); found {
		return s, true
	}
	return w.subdivide(middle, b)
}

// sample looks at even points, and closely at each dip of a margin that bounds have left undecided.
func (w *Watch) sample(a, b float64) (s float64, found bool) {
	at := func(k int) float64 { return a + (b-a)*float64(min(max(k, 0), samples))/samples }
	var rows [samples + 1][]float64
	for k := range rows {
		if w.negativeAt(at(k)) && k > 0 {
			return at(k), true
		}
		for i := range w.margins {
			margin, _ := w.margin(i)
			rows[k] = append(rows[k], margin)
		}
	}
	for k := range rows {
		middle := min(max(k, 1), samples-1)
		for i, here := range rows[k] {
			lowest := here <= rows[max(k-1, 0)][i] && here <= rows[min(k+1, samples)][i]
			bend := rows[middle-1][i] - 2*rows[middle][i] + rows[middle+1][i]
			if w.undecided[i] < patience || !lowest || !(here < bend) {
				continue
			}
			if s, found = w.descend(i, at(k-1), at(k+1)); found {
				return s, true
			}
		}
	}
	return 0, false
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
