// Package ivp steps through initial value problems: by an explicit method of order 8,
// and where that finds the equation stiff, by an implicit one of order 9.
package ivp

import (
	"errors"
	"math"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// A System is y' = f(s, y), where s only rises.
type System interface {
	Slope(s Instant, y, dst []float64)
	// Jacobian returns the derivative of the slope's first elements in the state's, as many as are coupled.
	Jacobian(s float64, y []float64) linear.Operator
}

// An Instant is a time, with what rounding has taken from it. A system that reads another solution needs
// that: late in a long solve, a sudden turn may last for only a few million units in the last place.
type Instant struct {
	Rounded, Rest float64
	// Nudge is not 0 while rounding is being measured. What the system reads should then be off by that fraction.
	Nudge float64
}

// After returns the instant at a short time after s.
func After(s, wait float64) Instant {
	rounded := s + wait
	return Instant{Rounded: rounded, Rest: wait - (rounded - s)}
}

// The reasons why a step cannot be taken.
var (
	ErrNotFinite = errors.New("f is NaN or infinite")
	ErrBlowUp    = errors.New("the solution blows up")
	ErrStalled   = errors.New("the steps shrink to nothing")
)

// A Stepper follows one solution.
type Stepper struct {
	// S and Y are where it has got to.
	S float64
	Y []float64
	// Origin is how far from 0 the time at s = 0 lies, which says how the time is rounded.
	Origin float64
	// Coupled is how many elements of the state the slope depends on. They are the first.
	Coupled int
	// Blocks is how many like parts those have, if they are a solution and its derivatives.
	Blocks linear.Weave
	// Steps and StiffSteps count all steps, and the implicit ones.
	Steps, StiffSteps int

	system System
	control
	slope      []float64 // at S
	next       []float64 // the state that a step proposes
	last       []float64 // and that before the last step
	h          float64   // the length to try next
	from, took float64   // of the last step
	explicit   explicit
	implicit   *implicit
	stiff      bool
	votes      int // recent steps that speak for the other method
	patience   int // and how many it takes
	forced     int // steps in a row that were too short to be made shorter
	growth     growth
	dense      Dense
	hasDense   bool
	lastStiff  bool
}

// New returns a stepper for n numbers, with a relative tolerance for each step. Start comes next.
func New(system System, n int, tolerance float64) *Stepper {
	s := &Stepper{system: system, Coupled: n, control: newControl(n, tolerance), patience: 12}
	vectors(n, &s.Y, &s.slope, &s.next, &s.last)
	s.explicit.allocate(n)
	return s
}

// vectors makes several at once.
func vectors(n int, all ...*[]float64) {
	room := make([]float64, n*len(all))
	for i, v := range all {
		*v = room[i*n : (i+1)*n : (i+1)*n]
	}
}

// Start goes on from a new state, or with a new slope.
func (s *Stepper) Start(at float64, y []float64) {
	s.S = at
	copy(s.Y, y)
	s.system.Slope(Instant{Rounded: at}, s.Y, s.slope)
	if s.implicit != nil {
		s.implicit.forget()
	}
}

// Last returns where the last step began.
func (s *Stepper) Last() (at float64, y []float64) { return s.from, s.last }

// Stiffness returns the length of the last step over the equation's shortest time, or 0 if it was explicit.
func (s *Stepper) Stiffness() float64 {
	if !s.lastStiff {
		return 0
	}
	return s.took * s.implicit.radius
}

// Back takes back the last step.
func (s *Stepper) Back() { s.Start(s.from, s.last) }

// Step takes one step, which ends at the limit or before it.
func (s *Stepper) Step(limit float64) error {
	if !linear.Finite(s.slope) {
		return ErrNotFinite
	}
	// The end of a step counts only now, since a switch may have cut it off.
	s.remember(s.Y)
	s.measureNoise()
	if s.h == 0 {
		s.h = s.firstLength(limit - s.S)
	}
	shortest := max(0x1p-50*math.Abs(s.S), 1e-300)
	for grow := 6.0; ; grow = 1 {
		end := min(s.S+max(s.h, shortest), limit)
		h := end - s.S
		excess, exponent := s.attempt(h)
		factor := min(max(0.85*math.Pow(excess, -exponent), 0.2), grow)
		switch {
		case excess <= 1:
			s.forced = 0
			if end < limit || factor < 1 {
				s.h = h * factor
			}
			s.accept(end)
			return nil
		case s.h > shortest && h > shortest:
			if s.h = h * factor; math.IsNaN(factor) {
				s.h = h / 4
			}
			s.measureNoise()
		case !linear.Finite(s.next) || math.IsNaN(excess):
			return s.failure(ErrNotFinite)
		case s.forced > 200 || !s.tolerable(s.Y, s.slope):
			return s.failure(ErrStalled)
		default:
			s.forced++
			s.h = 2 * shortest
			s.accept(end)
			return nil
		}
	}
}

// attempt computes a step, and returns its error as a multiple of what is allowed.
// That goes as the step's length to the power of one over the exponent.
func (s *Stepper) attempt(h float64) (excess, exponent float64) {
	if s.stiff {
		return s.attemptImplicit(h), 1.0 / (nodes + 1)
	}
	return s.attemptExplicit(h), 1.0 / 8
}

func (s *Stepper) failure(otherwise error) error {
	if s.growth.runaway() {
		return ErrBlowUp
	}
	return otherwise
}

// firstLength is a small part of the time in which an element would change by its own size.
func (s *Stepper) firstLength(span float64) float64 {
	h := span / 16
	for i, y := range s.Y {
		if own := math.Abs(y / s.slope[i]); own > 0 {
			h = min(h, own/16)
		}
	}
	return max(h, 1e-9*span)
}

func (s *Stepper) accept(end float64) {
	s.from, s.took, s.S = s.S, end-s.S, end
	s.last, s.Y, s.next = s.Y, s.next, s.last
	s.hasDense, s.lastStiff = false, s.stiff
	s.Steps++
	var other bool
	if s.stiff {
		s.StiffSteps++
		other = s.acceptImplicit()
	} else {
		other = s.acceptExplicit()
	}
	s.vote(other)
	s.growth.add(linear.Largest(s.Y), s.took)
}

// Runaway reports whether the solution is so near to a blow-up that an error in the
// time of that would be all of its value.
func (s *Stepper) Runaway() bool {
	return s.growth.runaway() && linear.Largest(s.slope)*s.tolerance*s.growth.time > s.growth.size/10
}

// vote changes the method after enough steps that speak for it. Each change makes the next one harder.
func (s *Stepper) vote(other bool) {
	if !other {
		s.votes = max(s.votes-1, 0)
		return
	}
	if s.votes++; s.votes < s.patience {
		return
	}
	s.stiff, s.votes = !s.stiff, 0
	s.patience += s.patience / 4
	if s.implicit == nil {
		s.implicit = newImplicit(len(s.Y))
	}
	s.implicit.forget()
}

// A growth follows a run of steps, each of which has made the state larger.
type growth struct{ first, size, time float64 }

func (g *growth) add(size, h float64) {
	if size <= g.size || g.first == 0 {
		*g = growth{first: size}
	}
	g.size = size
	g.time += h
}

func (g *growth) runaway() bool { return g.size > 1e6*g.first }

// Dense returns the polynomial of the last step. The next step overwrites it.
func (s *Stepper) Dense() *Dense {
	if !s.hasDense {
		s.dense.From, s.dense.Length, s.dense.n = s.from, s.took, len(s.Y)
		if s.lastStiff {
			s.denseImplicit()
		} else {
			s.denseExplicit()
		}
		s.hasDense = true
	}
	return &s.dense
}
