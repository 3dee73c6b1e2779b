package minima

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// settle makes sure of a minimum that lies in a valley whose floor is level to rounding.
// That may be a line of minima, but it may also fall ever more gently without end.
func (s *search) settle() *Failure {
	for range 2 {
		direction := s.valley()
		switch {
		case direction == nil:
			return nil
		case s.steps > 100 && linear.Largest(s.x) > 20*max(linear.Largest(s.start), 1):
			return s.failure("it only levels off as the unknowns run away")
		case !s.follow(direction):
			return nil
		}
		if failure := s.run(1000); failure != nil {
			return failure
		}
	}
	return s.failure("it keeps falling along a level valley")
}

// valley returns a direction in which the model is level, or nil.
func (s *search) valley() []float64 {
	s.survey()
	m, free, scale := s.present()
	formed, is := m.(*spectral)
	if !is {
		return nil
	}
	along := linear.Irregular(len(free))
	for k, c := range formed.curvatures {
		if c > 1e-11*linear.Largest(formed.curvatures) {
			along[k] = 0
		}
	}
	if linear.Largest(along) == 0 {
		return nil
	}
	return spread(formed.fromAxes(along), free, scale)
}

// follow goes some way along a valley, if that leads lower. A straight step climbs
// its side, so a search comes after it.
func (s *search) follow(direction []float64) bool {
	for _, fraction := range []float64{0.2, -0.2} {
		step := slices.Clone(direction)
		floats.Scale(fraction*linear.Largest(s.x)/linear.Largest(direction), step)
		other := newSearch(s.Limits, s.landscape, style{s.measure, 0.01}, s.after(step))
		other.run(100)
		if s.lower(other.f) {
			s.x, s.f, s.radius = other.x, other.f, 0.01
			return true
		}
	}
	return false
}
