package roots

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// A search is Newton's method for several unknowns, with Powell's dogleg in a trust region.
type search struct {
	*Problem
	guess, x, y []float64
	first       float64 // the length of f at the guess
	radius      float64
	// weights scale the equations when steps are judged, so that their units do not matter.
	weights []float64

	apply, transposed linear.Operator
	newton            []float64 // the full step, or nil if the Jacobian is singular
	everRegular       bool
}

const mostSteps = 500

func (p *Problem) solveSystem(guess []float64) []float64 {
	y := make([]float64, len(guess))
	p.F(guess, y)
	if !linear.Finite(y) {
		panic(fault.New("Root: f is %s at the guess, %s", linear.Text(y), linear.Text(guess)).
			Advise("Start where f has a finite value."))
	}
	var failure *fault.Error
	// Each way of measuring f has local minima of its own, so a search that is stuck may get through with another.
	for _, way := range []func(*search) *fault.Error{(*search).descend, (*search).descendWeighted, (*search).leap} {
		s := &search{Problem: p, guess: guess, x: slices.Clone(guess), y: slices.Clone(y), first: linear.Norm(y)}
		s.weights = slices.Repeat([]float64{1}, len(y))
		s.radius = 100 * max(linear.Norm(guess), 1)
		err := way(s)
		if err == nil {
			return s.x
		}
		if failure == nil {
			failure = err
		}
	}
	panic(failure)
}

func (s *search) linearise() {
	s.Progress(func() string { return fmt.Sprintf("|f| = %.3g", linear.Norm(s.y)) })
	s.apply, s.transposed = s.Jacobian(s.x)
	s.newton = slices.Clone(s.y)
	floats.Scale(-1, s.newton)
	jacobian := linear.ProbeOrRead(len(s.x), s.apply, func() []float64 { return s.Columns(s.x) })
	if jacobian.Solver()(s.newton) {
		s.everRegular = true
	} else {
		s.newton = nil
	}
}

func (s *search) descend() *fault.Error {
	for range mostSteps {
		s.linearise()
		if s.converged() {
			return s.finish()
		}
		if !s.advance() {
			return s.stalled("no step brings f nearer to 0")
		}
	}
	return s.stalled(fmt.Sprintf("it has not converged in %d steps", mostSteps))
}

// descendWeighted is descend with each equation divided by how much it changes with the unknowns at the guess.
func (s *search) descendWeighted() *fault.Error {
	s.apply, _ = s.Jacobian(s.x)
	for i, size := range s.changes(1) {
		if size += math.Abs(s.y[i]); size > 0 && size <= math.MaxFloat64 {
			s.weights[i] = 1 / size
		}
	}
	return s.descend()
}

// leap takes Newton's steps whether or not f falls, and so may leave a valley that has no root.
func (s *search) leap() *fault.Error {
	for range mostSteps / 5 {
		s.linearise()
		if s.converged() {
			return s.finish()
		}
		if s.newton == nil {
			break
		}
		x, y := s.trial(s.newton)
		for tries := 0; !linear.Finite(y) && tries < 30; tries++ {
			floats.Scale(0.5, s.newton)
			x, y = s.trial(s.newton)
		}
		s.x, s.y = x, y
	}
	return s.stalled("it does not converge")
}

// changes returns about how much each equation changes if all unknowns change by their own size plus a margin.
func (s *search) changes(margin float64) []float64 {
	n := len(s.x)
	sizes, product := make([]float64, n), make([]float64, n)
	for turn := range 3 {
		v := linear.Irregular(n + turn)[turn:]
		for i, x := range s.x {
			v[i] *= math.Abs(x) + margin
		}
		s.apply(v, product)
		for i, x := range product {
			sizes[i] = max(sizes[i], math.Abs(x))
		}
	}
	return sizes
}

// converged reports whether Newton's step is within the tolerance of each unknown.
func (s *search) converged() bool {
	if linear.Largest(s.y) == 0 {
		return true
	}
	for i, step := range s.newton {
		if math.Abs(step) > s.Tolerance*math.Abs(s.x[i]) {
			return false
		}
	}
	return s.newton != nil && s.small()
}

// small reports whether f has all but vanished, which a short step beside a pole or a cusp does not show.
func (s *search) small() bool {
	if linear.Norm(s.y) <= 1e-6*s.first {
		return true
	}
	for i, change := range s.changes(0) {
		if !(math.Abs(s.y[i]) <= 10*s.Tolerance*change) && s.y[i] != 0 {
			return false
		}
	}
	return true
}

// finish takes the last step, which gives the digits that remain.
func (s *search) finish() *fault.Error {
	switch {
	case s.newton != nil:
		if x, y := s.trial(s.newton); linear.Finite(y) {
			s.x = x
		}
	case s.underflowed():
		return s.noRoot("f only fades away")
	case !s.everRegular && !slices.Equal(s.x, s.guess):
		return fault.New("Root: the Jacobian is singular, at the guess and at the root %s, so the equations do not fix the unknowns",
			linear.Text(s.x)).
			Advise("Look for an equation that follows from the others, or an unknown that f does not use.")
	}
	return nil
}

// underflowed reports whether f, which is 0, stays so further along the way that the search has come.
func (s *search) underflowed() bool {
	onward := make([]float64, len(s.x))
	floats.SubTo(onward, s.x, s.guess)
	if linear.Largest(onward) == 0 || !s.everRegular {
		return false
	}
	for i, change := range s.changes(1) {
		if change < 1e-290 && s.y[i] == 0 && linear.Largest(s.x) > 1e-9*linear.Largest(s.guess) {
			floats.Scale(0.01, onward)
			_, y := s.trial(onward)
			return y[i] == 0
		}
	}
	return false
}

// stalled accepts a point at which only rounding is left, as where some unknowns are 0.
func (s *search) stalled(why string) *fault.Error {
	if s.newton != nil && s.small() {
		size := max(linear.Norm(s.x), 1e-3*linear.Norm(s.guess))
		if linear.Norm(s.newton) <= 10*s.Tolerance*size {
			return nil
		}
	}
	for i, change := range s.changes(0) {
		if !(math.Abs(s.y[i]) <= 1e-15*change) && s.y[i] != 0 {
			return s.noRoot(why)
		}
	}
	s.newton = nil
	return s.finish()
}

func (s *search) noRoot(why string) *fault.Error {
	return fault.New("Root: no root was found: %s at x = %s, where f is %s", why, linear.Text(s.x), linear.Text(s.y)).
		Advise("There may be none. Try another guess, or reach this problem in steps from an easier one.")
}

func (s *search) trial(step []float64) (x, y []float64) {
	x, y = make([]float64, len(step)), make([]float64, len(step))
	for i := range x {
		x[i] = min(max(s.x[i]+step[i], s.Lo[i]), s.Hi[i])
	}
	s.F(x, y)
	return x, y
}

func (s *search) weighted(y []float64) []float64 {
	return floats.MulTo(make([]float64, len(y)), y, s.weights)
}

// advance moves to a point at which f is smaller, and reports whether there is one.
func (s *search) advance() bool {
	expected, room := make([]float64, len(s.x)), make([]float64, len(s.x))
	length := func(y []float64) float64 { return linear.Norm(floats.MulTo(room, y, s.weights)) }
	size := length(s.y)
	var cauchy []float64
	for range 200 {
		step := s.newton
		if step == nil || linear.Norm(step) > s.radius {
			if cauchy == nil {
				cauchy = s.cauchy()
			}
			step = s.dogleg(cauchy)
		}
		x, y := s.trial(step)
		if slices.Equal(x, s.x) || !linear.Finite(x) {
			return false
		}
		s.apply(floats.SubTo(room, x, s.x), expected)
		floats.Add(expected, s.y)
		gain := size - length(y)
		ratio := gain / (size - length(expected))
		if !(ratio > 0.1 && gain > 0) {
			s.radius = min(s.radius, linear.Norm(step)) / 3
		} else if ratio > 0.6 {
			s.radius = max(s.radius, 2*linear.Norm(step))
		}
		if gain > 0 && !(ratio < 1e-4) {
			s.x, s.y = x, y
			return true
		}
	}
	return false
}

// cauchy returns the best step straight down the slope of the length of f.
func (s *search) cauchy() []float64 {
	gradient, change := make([]float64, len(s.x)), make([]float64, len(s.x))
	s.transposed(s.weighted(s.weighted(s.y)), gradient)
	s.apply(gradient, change)
	ratio := linear.Norm(gradient) / linear.Norm(s.weighted(change))
	floats.Scale(-ratio*ratio, gradient)
	if !linear.Finite(gradient) {
		// With no slope to go by, any direction may lead somewhere.
		gradient = linear.Irregular(len(s.x))
		floats.Scale(0.01*max(linear.Largest(s.x), 1), gradient)
	}
	return gradient
}

// dogleg follows the way from the Cauchy step to Newton's, up to the edge of the trust region.
func (s *search) dogleg(cauchy []float64) []float64 {
	step, length := slices.Clone(cauchy), linear.Norm(cauchy)
	if length >= s.radius || s.newton == nil {
		floats.Scale(min(s.radius/length, 1), step)
		return step
	}
	leg := floats.SubTo(make([]float64, len(step)), s.newton, cauchy)
	floats.AddScaled(step, linear.ToSphere(cauchy, leg, s.radius), leg)
	return step
}
