// Package minima finds minima of smooth functions and of sums of squares, within bounds.
//
// Both take steps of a quadratic model inside a trust region: Newton's for a function,
// and for squares that of Gauss and Newton, which makes it Levenberg and Marquardt's method.
// An unknown that presses against its bound is held there, and a step is cut off at the others.
package minima

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// Limits are what every search is told.
type Limits struct {
	// Lo and Hi bound the unknowns, and may be infinite.
	Lo, Hi    []float64
	Tolerance float64
	// Progress is called at every step.
	Progress func(state func() string)
}

// A Failure says why and where a search gave up.
type Failure struct {
	Why   string
	X     []float64
	Value float64
}

// A landscape is what is being minimised.
type landscape interface {
	value(x []float64) float64
	// expand makes the model at x, where value was last asked for, and returns the gradient.
	expand(x []float64) []float64
	// curvature returns the model's second derivative along a step.
	curvature(step []float64) float64
	// steepness returns the root of the model's second derivative along each unknown.
	steepness() []float64
	// restrict returns the model in some of the unknowns, each multiplied by its scale.
	restrict(free []int, scale []float64) model
}

// A model is a quadratic function of a step.
type model interface {
	// step returns the best one up to a length, and whether that length was no limit to it.
	step(radius float64) (step []float64, inside bool)
	// newton returns the step to the minimum, but for the directions in which the model is level to rounding
	// and has a slope of at most level times its greatest curvature. It is nil if there is no minimum.
	newton(level float64) []float64
	// weakest returns the direction of least curvature, or nil.
	weakest() []float64
}

// A measure says what the length of a step is.
type measure uint8

const (
	byEffect measure = iota // how much it changes f
	relative                // its size beside the unknowns themselves
	absolute
)

// A style is a way to shape the trust region. Each has problems on which it goes astray.
type style struct {
	measure measure
	// radius is the first one, as a fraction of the length of the start.
	radius float64
}

type search struct {
	Limits
	landscape
	style
	start, x, gradient []float64
	f                  float64
	// scale shapes the trust region, and greatest has the greatest steepness so far.
	scale, greatest []float64
	// slow says that the steps have not been shrinking as they do at a minimum with curvature.
	slow  bool
	steps int
}

func newSearch(limits Limits, l landscape, how style, start []float64) *search {
	n := len(start)
	s := &search{Limits: limits, landscape: l, style: how, start: start, x: slices.Clone(start)}
	s.scale, s.greatest = make([]float64, n), make([]float64, n)
	s.f = s.value(s.x)
	return s
}

// run leaves a minimum in x, or says why not.
func (s *search) run(steps int) *Failure {
	last := math.Inf(1) // the length of the last step that nothing limited
	for count := range steps {
		s.steps++
		s.Progress(func() string { return fmt.Sprintf("step %d, value %.9g", s.steps, s.f) })
		if why := s.survey(); why != "" {
			return s.failure(why)
		}
		if count == 0 {
			s.radius *= s.length(s.x)
			if s.radius == 0 {
				s.radius = max(math.Sqrt(math.Abs(s.f)), 1)
			}
		}
		var moved bool
		if moved, last = s.advance(last); moved {
			continue
		}
		if !s.arrived() {
			return s.failure("no step leads lower, though the slope is not 0")
		}
		if !s.slow || !s.escape() {
			return nil
		}
		last = math.Inf(1)
	}
	s.survey()
	if s.arrived() && !s.escape() {
		return nil
	}
	return s.failure(fmt.Sprintf("it has not converged in %d steps", steps))
}

func (s *search) failure(why string) *Failure { return &Failure{why, s.x, s.f} }

// survey makes the model at x, or says what is wrong there.
func (s *search) survey() (why string) {
	if s.f < -1e300 || linear.Largest(s.x) > 1e150 {
		return "it falls without end"
	}
	s.gradient = s.expand(s.x)
	steepness := s.steepness()
	if !linear.Finite(s.gradient) || !linear.Finite(steepness) {
		return "its derivatives are not finite"
	}
	for i, steep := range steepness {
		if steep > 0 && steep < 1e-140*min(s.greatest[i], 1) && math.Abs(s.x[i]) > 1e-9*math.Abs(s.start[i]) {
			return "it only levels off as the unknowns run away"
		}
		s.greatest[i] = max(s.greatest[i], steep)
		switch s.measure {
		case byEffect:
			s.scale[i] = s.greatest[i]
		case relative:
			s.scale[i] = 1 / max(math.Abs(s.x[i]), 1e-3*math.Abs(s.start[i]))
		}
		if s.scale[i] == 0 || math.IsInf(s.scale[i], 0) {
			s.scale[i] = 1
		}
	}
	return ""
}

func (s *search) length(v []float64) float64 {
	return linear.Norm(floats.MulTo(make([]float64, len(v)), v, s.scale))
}

// presses reports whether going in a direction would take an unknown out of its bounds at once.
func (s *search) presses(i int, direction float64) bool {
	return (s.x[i] <= s.Lo[i] && direction < 0) || (s.x[i] >= s.Hi[i] && direction > 0) || s.Lo[i] == s.Hi[i]
}

// free returns the unknowns that no bound holds.
func (s *search) free() (free []int) {
	for i, slope := range s.gradient {
		if !s.presses(i, -slope) {
			free = append(free, i)
		}
	}
	return free
}

// spread turns a step of a restricted model into one of all unknowns.
func spread(step []float64, free []int, scale []float64) []float64 {
	all := make([]float64, len(scale))
	for k, i := range free {
		all[i] = step[k] / scale[i]
	}
	return all
}

// propose returns the model's step. If that pushes against bounds, it takes one in the
// other unknowns where that gains more.
func (s *search) propose(m model, free []int) (step []float64, inside bool) {
	step, inside = m.step(s.radius)
	step = spread(step, free, s.scale)
	rest := slices.DeleteFunc(slices.Clone(free), func(i int) bool { return s.presses(i, step[i]) })
	if len(rest) == len(free) || len(rest) == 0 {
		return step, inside
	}
	other, _ := s.restrict(rest, s.scale).step(s.radius)
	if other = spread(other, rest, s.scale); s.expected(s.after(other)) > s.expected(s.after(step)) {
		return other, false
	}
	return step, false
}

// after returns the point to which a step leads, within the bounds.
func (s *search) after(step []float64) []float64 {
	x := make([]float64, len(step))
	for i := range x {
		x[i] = min(max(s.x[i]+step[i], s.Lo[i]), s.Hi[i])
	}
	return x
}

// expected returns how much lower the model is at a point.
func (s *search) expected(x []float64) float64 {
	step := floats.SubTo(make([]float64, len(x)), x, s.x)
	return -floats.Dot(s.gradient, step) - s.curvature(step)/2
}

// advance takes a step, unless none is worth taking. It is given, and returns, the length of the last full step.
func (s *search) advance(last float64) (moved bool, length float64) {
	free := s.free()
	if len(free) == 0 {
		return false, last
	}
	m := s.restrict(free, s.scale)
	for range 150 {
		step, inside := s.propose(m, free)
		x, length := s.after(step), s.length(step)
		if inside {
			s.slow = length > 0.1*last || length == 0
		}
		if slices.Equal(x, s.x) || (inside && s.within(step, s.Tolerance, 1e-6*s.Tolerance) && s.arrived()) {
			return false, last
		}
		f, expected := s.value(x), s.expected(x)
		ratio := (s.f - f) / expected
		// Near the minimum, rounding hides what a step gains long before the steps stop shrinking.
		hidden := inside && length < 0.95*last && max(expected, math.Abs(s.f-f)) <= 1e-9*math.Abs(s.f)
		switch {
		case hidden:
		case !(ratio > 0.25 && expected > 0):
			s.radius = min(s.radius, length) / 3
		case ratio > 0.75:
			s.radius = max(s.radius, 2*length)
		}
		if hidden || (ratio > 1e-4 && f < s.f) {
			s.x, s.f = x, f
			if !inside {
				length = math.Inf(1)
			}
			return true, length
		}
	}
	return false, last
}

// within reports whether each element of a step is small beside its unknown, or else beside all of them.
func (s *search) within(step []float64, ofOwn, ofAll float64) bool {
	whole := s.size()
	for i, d := range step {
		if !(math.Abs(d) <= ofOwn*math.Abs(s.x[i]) || math.Abs(d)*s.greatest[i] <= ofAll*whole) {
			return false
		}
	}
	return true
}

// size measures x by how much f depends on it. The start counts a little, for a minimum that lies at 0.
func (s *search) size() (size float64) {
	for i, steep := range s.greatest {
		size = max(size, steep*math.Abs(s.x[i]), 1e-6*steep*math.Abs(s.start[i]))
	}
	if _, squares := s.landscape.(*squares); squares {
		size = max(size, math.Sqrt(s.f))
	}
	return size
}

// present returns the model in the free unknowns, scaled by their present steepness. An unknown that has
// come to matter little is then as well seen as the others.
func (s *search) present() (m model, free []int, scale []float64) {
	free, scale = s.free(), s.steepness()
	if len(free) == 0 {
		return nil, nil, nil
	}
	for i := range scale {
		if scale[i] == 0 {
			scale[i] = s.scale[i]
		}
	}
	return s.restrict(free, scale), free, scale
}

// arrived reports whether x is a minimum, as nearly as rounding or noise in f lets the
// model tell. If so, it takes the last step.
func (s *search) arrived() bool {
	m, free, scale := s.present()
	if m == nil {
		return true
	}
	loose := max(1e-7, 10*s.Tolerance)
	step := m.newton(1e-12 * linear.Norm(floats.MulTo(make([]float64, len(scale)), scale, s.x)))
	if step == nil {
		return false
	}
	if step = spread(step, free, scale); !s.within(step, loose, loose) {
		return false
	}
	x := s.after(step)
	if f := s.value(x); f <= s.f+1e-9*math.Abs(s.f) {
		s.x, s.f = x, f
	}
	return true
}

// lower reports whether a value is below that at x by more than rounding, which may
// also be all there is of a value near 0.
func (s *search) lower(f float64) bool { return f < s.f-1e-9*math.Abs(s.f)-math.Pow(1e-12*s.size(), 2) }

// escape looks for a lower point in the direction of least curvature, as there is beside an inflection, and goes there.
func (s *search) escape() bool {
	m, free, scale := s.present()
	if m == nil || m.weakest() == nil {
		return false
	}
	direction := spread(m.weakest(), free, scale)
	size := max(linear.Largest(s.x), linear.Largest(s.start))
	if size == 0 {
		size = 1
	}
	for _, fraction := range []float64{1e-6, -1e-6, 1e-4, -1e-4, 1e-2, -1e-2} {
		x := s.after(floats.ScaleTo(make([]float64, len(direction)), fraction*size/linear.Largest(direction), direction))
		if f := s.value(x); s.lower(f) {
			s.x, s.f = x, f
			s.survey()
			s.radius = s.length(direction) * math.Abs(fraction) * size / linear.Largest(direction)
			return true
		}
	}
	return false
}
