package ivp

import "math"

// A control says how large an error each element may have. That is relative to the element
// itself, whatever its unit, but never less than rounding in the slope brings about.
type control struct {
	tolerance float64
	recent    []float64 // the size of each element in the last few steps, so that crossing 0 costs nothing
	peak      []float64
	largest   float64 // of the elements
	floor     float64
	signs     uint64    // of the next nudge
	change    []float64 // of the slope, for a change of its arguments in their last bits
	noise     []float64 // the size of that in the last few steps
	errors    []float64 // of the last attempt
	nudged    []float64
}

func newControl(n int, tolerance float64) control {
	c := control{tolerance: tolerance}
	vectors(n, &c.recent, &c.peak, &c.change, &c.noise, &c.errors, &c.nudged)
	return c
}

func (s *Stepper) measureNoise() {
	const nudge = 0x1p-51
	s.largest = 0
	for i, y := range s.Y {
		s.signs = s.signs*6364136223846793005 + 1442695040888963407
		s.nudged[i] = y + y*nudge*(float64(s.signs>>60)-7.5)/4
		s.largest = greater(math.Abs(y), s.largest)
	}
	// The front of a spreading wave is ever smaller, and need not be followed all the way to underflow.
	s.floor = 1e-30*min(s.largest, 1) + 1e-307
	late := s.S + nudge*(s.Origin+math.Abs(s.S))
	s.system.Slope(Instant{Rounded: late, Rest: s.S - late, Nudge: nudge}, s.nudged, s.change)
	for i, slope := range s.slope {
		if s.change[i] -= slope; !(math.Abs(s.change[i]) <= math.MaxFloat64) {
			s.change[i] = 0
		}
		s.noise[i] = greater(math.Abs(s.change[i]), s.noise[i])
	}
}

// greater is max without its care for NaN and the sign of 0, which costs in these loops.
func greater(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

// allowed returns the error that an element may have in a step between two values, given what rounding adds to it.
func (c *control) allowed(i int, from, to, rounding float64) float64 {
	size := greater(greater(math.Abs(from), math.Abs(to)), c.recent[i])
	// Much more than this is no rounding: the nudge has crossed a jump, or comes near a pole.
	if most := 1e3*c.tolerance*greater(c.peak[i], size) + 1e-14*c.largest; rounding > most {
		if rounding > 1e3*most {
			c.noise[i] = 0
		}
		rounding = most
	}
	return c.tolerance*(size+c.floor) + rounding
}

func (c *control) remember(y []float64) {
	for i, x := range y {
		size := greater(math.Abs(x), c.recent[i]/2)
		// Noise is forgotten slowly, since a nudge may miss it, but at least as fast as the element fades.
		if c.noise[i] *= 0.9; size < c.recent[i] {
			c.noise[i] *= math.Abs(x) / c.recent[i]
		}
		c.recent[i] = size
		c.peak[i] = greater(math.Abs(x), c.peak[i])
	}
}

// tolerable reports whether the last attempt will do for a step that cannot be shorter: as where an
// element comes to rest at 0, or leaves it, or f jumps.
func (c *control) tolerable(y, slope []float64) bool {
	for i, e := range c.errors {
		atRest := y[i] == 0 && slope[i] == 0
		if !atRest && !(e <= 1e3*c.tolerance*c.peak[i]+c.floor) {
			return false
		}
	}
	return true
}
