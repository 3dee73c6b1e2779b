package verify

import (
	"math"
	"slices"
)

// A ladder has a function's values on both sides of a point, at steps that grow
// from the last place of the point. So it sees the function at every scale.
type ladder struct {
	centre float64
	rungs  []rung
	// rounding is the error of the centre, and epsilon the last place of 1 in the result.
	rounding, epsilon float64
	// blur is the last place of the point.
	blur float64
}

type rung struct{ step, below, above float64 }

// An estimate is a limit as the step goes to 0.
type estimate struct {
	value, err float64
	step       float64 // the smallest that it came from
	reach      float64 // and the largest
}

var noEstimate = estimate{value: math.NaN(), err: math.Inf(1)}

// A number is taken to be within safety times its estimated error.
const safety = 8

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (r rung) central() float64 { return (r.above - r.below) / (2 * r.step) }

func (l ladder) bend(r rung) float64 { return (r.above - l.centre) + (r.below - l.centre) }

// curvature returns the size of the second derivative, from the first three rungs that agree on it, or 0.
func (l ladder) curvature() float64 {
	agreeing, last := 0, 0.0
	for _, r := range l.rungs {
		now := l.bend(r) / r.step / r.step
		if agreeing++; !(math.Abs(now-last) < math.Abs(now)/50) {
			agreeing = 0
		}
		if last = now; agreeing == 2 {
			return math.Abs(now)
		}
	}
	return 0
}

// noise estimates the error of the values from how far the rungs up to a step stray from a smooth curve.
func (l ladder) noise(upTo float64) (noise float64) {
	for k := 0; k+2 < len(l.rungs) && l.rungs[k+2].step <= upTo; k++ {
		r := l.rungs[k : k+3]
		odd := extrapolated(r[0].central(), r[1].central(), r[1].step/r[0].step, 2) - extrapolated(r[1].central(), r[2].central(), r[2].step/r[1].step, 2)
		even := extrapolated(l.bend(r[0]), l.bend(r[1]), r[1].step/r[0].step, 2)
		if stray := max(math.Abs(odd)*r[0].step, math.Abs(even)/2); finite(stray) {
			noise = max(noise, stray)
		}
	}
	return noise
}

// extrapolated removes an error that goes as a power of the step, from values at two steps in some ratio.
func extrapolated(fine, coarse, ratio, power float64) float64 {
	return fine + (fine-coarse)/(math.Pow(ratio, power)-1)
}

// estimates returns, for each rung, the best of Richardson's extrapolations of a difference
// quotient from there upward. The quotient's error is a series in the step to a power.
func (l ladder) estimates(noise, power float64, quotient func(rung) float64) []estimate {
	const maxOrder = 6
	var column []float64
	for _, r := range l.rungs {
		if !finite(quotient(r)) {
			break
		}
		column = append(column, quotient(r))
	}
	best := slices.Repeat([]estimate{noEstimate}, max(len(column)-1, 0))
	for order := 1; order <= maxOrder && len(column) > 1; order++ {
		next := make([]float64, len(column)-1)
		for k := range next {
			r, top := l.rungs[k], l.rungs[k+order].step
			next[k] = extrapolated(column[k], column[k+1], top/r.step, power)
			err := math.Abs(next[k] - column[k+1])
			if k > 0 {
				err = max(err, math.Abs(next[k]-next[k-1])/2)
			}
			if err += l.valueError(r, noise) * 2 / (power * power * r.step); err < best[k].err {
				best[k] = estimate{next[k], err, r.step, top}
			}
		}
		column = next
	}
	return best
}

// valueError bounds what noise, rounding and the blur of the point do to a rung.
func (l ladder) valueError(r rung, noise float64) float64 {
	err := max(noise, l.rounding, l.epsilon*math.Abs(l.centre), math.SmallestNonzeroFloat64)
	for _, side := range []float64{r.above, r.below} {
		if finite(side) {
			err = max(err, l.epsilon*math.Abs(side))
		}
	}
	if bend := math.Abs(l.bend(r)); finite(bend) {
		err += l.blur * bend / r.step
	}
	return err
}

// limit climbs from the smallest step, and returns the sharpest estimate that
// agrees with all below it. A larger step can look sharper and be wrong, by
// reaching across a pole, a kink or a narrow peak.
func (l ladder) limit(noise, power float64, quotient func(rung) float64) estimate {
	best, low, high := noEstimate, math.Inf(-1), math.Inf(1)
	for _, e := range l.estimates(noise, power, quotient) {
		low, high = max(low, e.value-safety*e.err), min(high, e.value+safety*e.err)
		if !(low <= high) || e.err > 100*best.err {
			break
		}
		if e.err < best.err {
			best = e
		}
	}
	return best
}

// A reading is what a ladder says of the slope at its point.
type reading struct {
	estimate
	left, right          estimate
	kink, jump, oneSided bool
}

func (l ladder) read(noise float64) reading {
	r := reading{
		estimate: l.limit(noise, 2, rung.central),
		left:     l.limit(noise, 1, func(r rung) float64 { return (l.centre - r.below) / r.step }),
		right:    l.limit(noise, 1, func(r rung) float64 { return (r.above - l.centre) / r.step }),
		jump:     l.jumps(func(r rung) float64 { return r.above }) || l.jumps(func(r rung) float64 { return r.below }),
	}
	if !finite(r.value) {
		if r.estimate, r.oneSided = r.left, true; r.right.err < r.left.err {
			r.estimate = r.right
		}
		return r
	}
	turn := l.limit(2*noise, 1, func(r rung) float64 { return l.bend(r) / r.step })
	r.kink = math.Abs(turn.value) > 2*safety*turn.err+tolerance*math.Abs(r.value)
	// Where two smooth pieces join with one slope, each side is sharper than both together.
	if err := max(r.left.err, r.right.err, math.Abs(r.left.value-r.right.value)); err < r.err/10 {
		r.value, r.err = (r.left.value+r.right.value)/2, err
	}
	return r
}

// jumps reports whether one side stays the same distance from the centre as the step vanishes.
func (l ladder) jumps(side func(rung) float64) bool {
	const rungs = 5
	if len(l.rungs) < rungs {
		return false
	}
	gap := side(l.rungs[0]) - l.centre
	return math.Abs(gap) > 1000*max(l.rounding, l.epsilon*math.Abs(l.centre)) &&
		!slices.ContainsFunc(l.rungs[:rungs], func(r rung) bool { return !(math.Abs(side(r)-l.centre-gap) <= 1e-3*math.Abs(gap)) })
}
