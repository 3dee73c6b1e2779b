package ivp

import "math"

// explicit holds the work of a step by Dormand and Prince's method.
type explicit struct {
	// slopes has those of all stages for each element, so that a weighted sum reads them in a row.
	slopes       [][allStages]float64
	state, slope []float64 // of a stage
}

func (e *explicit) allocate(n int) {
	e.slopes = make([][allStages]float64, n)
	vectors(n, &e.state, &e.slope)
}

func weighted(weights, slopes *[allStages]float64, count int) float64 {
	var even, odd float64
	// A weight beyond the count is 0, but its slope may be left over from a step that overflowed.
	for k := 0; k < count-1; k += 2 {
		even += weights[k] * slopes[k]
		odd += weights[k+1] * slopes[k+1]
	}
	if count%2 == 1 {
		even += weights[count-1] * slopes[count-1]
	}
	return even + odd
}

// stage computes a stage of the step of length h from y at a time, and leaves its state in dst.
func (s *Stepper) stage(k int, from, h float64, y, dst []float64) {
	e := &s.explicit
	weights := stageWeights[k][:k]
	i := 0
	// Two sums at a time share the weights, and do not wait for each other.
	for ; i+1 < len(dst); i += 2 {
		first, second := e.slopes[i][:len(weights)], e.slopes[i+1][:len(weights)]
		var a, b float64
		for j, weight := range weights {
			a += weight * first[j]
			b += weight * second[j]
		}
		dst[i], dst[i+1] = y[i]+h*a, y[i+1]+h*b
	}
	if i < len(dst) {
		dst[i] = y[i] + h*weighted(&stageWeights[k], &e.slopes[i], k)
	}
	s.system.Slope(After(from, h*stageTimes[k]), dst, e.slope)
	for i, slope := range e.slope {
		e.slopes[i][k] = slope
	}
}

func (s *Stepper) attemptExplicit(h float64) (excess float64) {
	e := &s.explicit
	for i, slope := range s.slope {
		e.slopes[i][0] = slope
	}
	for k := 1; k < stages; k++ {
		s.stage(k, s.S, h, s.Y, e.state)
	}
	s.stage(stages, s.S, h, s.Y, s.next)
	// The two estimates are combined as norms: for one element, either may be near 0 by chance.
	var fifth, third float64
	for i, y := range s.Y {
		if !(math.Abs(s.next[i])+math.Abs(e.slope[i]) <= math.MaxFloat64) {
			return math.NaN()
		}
		allowed := s.allowed(i, y, s.next[i], 4*h*s.noise[i])
		s.errors[i] = h * math.Abs(weighted(&errorWeights[0], &e.slopes[i], stages))
		fifth = greater(fifth, s.errors[i]/allowed)
		third = greater(third, h*math.Abs(weighted(&errorWeights[1], &e.slopes[i], stages))/allowed)
	}
	if fifth == 0 {
		return 0
	}
	return fifth / math.Hypot(1, 0.1*third/fifth)
}

// acceptExplicit reports whether stability, and not accuracy, seems to have bounded the step.
// The last two stages are at one time, and so show how fast the slope changes with the state.
func (s *Stepper) acceptExplicit() (stiff bool) {
	e := &s.explicit
	copy(s.slope, e.slope)
	var slopes, states, speed, turn float64
	for i := range s.Coupled {
		size := greater(math.Abs(s.Y[i]), s.recent[i]) + s.floor
		slopes = greater(slopes, math.Abs(e.slopes[i][stages]-e.slopes[i][stages-1])/size)
		states = greater(states, math.Abs(s.Y[i]-e.state[i])/size)
		speed = greater(speed, math.Abs(e.slopes[i][stages])/size)
		turn = greater(turn, math.Abs(e.slopes[i][stages]-e.slopes[i][0])/size)
	}
	stiffness := s.took * slopes / states
	// At a fine tolerance the steps never get near to instability. But the solution is then far slower than they are.
	return stiffness > 2.5 || (stiffness > 0.2 && stiffness*speed > 200*turn)
}

func (s *Stepper) denseExplicit() {
	const terms = 8
	e, h := &s.explicit, s.took
	for k := stages + 1; k < allStages; k++ {
		s.stage(k, s.from, h, s.last, e.state)
	}
	s.dense.resize(terms)
	for i, y := range s.last {
		slopes, change := &e.slopes[i], s.Y[i]-y
		var f [7]float64
		f[0] = change
		f[1] = h*slopes[0] - change
		f[2] = 2*change - h*(slopes[0]+slopes[stages])
		for k := range denseWeights {
			f[3+k] = h * weighted(&denseWeights[k], slopes, allStages)
		}
		// This is y + x(f0 + (1-x)(f1 + x(f2 + (1-x)(f3 + x(f4 + (1-x)(f5 + x·f6)))))), multiplied out.
		*(*[terms]float64)(s.dense.element(i)) = [terms]float64{
			y,
			h * slopes[0],
			f[2] + f[3] - f[1],
			f[4] + f[5] - f[2] - 2*f[3],
			f[3] + f[6] - 2*f[4] - 3*f[5],
			f[4] + 3*f[5] - 3*f[6],
			3*f[6] - f[5],
			-f[6],
		}
	}
}
