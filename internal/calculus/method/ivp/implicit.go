package ivp

import (
	"math"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// implicit holds the work of a step by the Radau method.
type implicit struct {
	*radau
	jacobian *linear.Matrix
	fresh    bool    // the Jacobian is of the present state
	radius   float64 // about the size of its largest eigenvalue
	solvers  [modes]func([]complex128) bool
	length   float64 // for which the solvers were made
	rate     float64 // at which Newton's method last converged
	guessed  bool    // the last step's polynomial leads to the present state

	z, residuals           [][nodes]float64
	inModes                [modes][]complex128
	state, slope, rounding []float64
}

func newImplicit(n int) *implicit {
	m := &implicit{radau: radauMethod(), z: make([][nodes]float64, n), residuals: make([][nodes]float64, n)}
	for k := range m.inModes {
		m.inModes[k] = make([]complex128, n)
	}
	vectors(n, &m.state, &m.slope, &m.rounding)
	return m
}

func (m *implicit) forget() { m.jacobian, m.guessed = nil, false }

func dot(a, b *[nodes]float64) (sum float64) {
	for k := range nodes {
		sum += a[k] * b[k]
	}
	return sum
}

// attemptImplicit gives a step at which Newton's method fails an error that halves the next.
func (s *Stepper) attemptImplicit(h float64) (excess float64) {
	m := s.implicit
	for {
		s.prepareNewton(h)
		if s.newton(h) {
			return s.implicitError(h)
		}
		if m.fresh {
			break
		}
		m.jacobian = nil
	}
	// Where f has no derivative, as at a root of 0, the explicit method may get past.
	if h < 1e-12*math.Abs(s.S) || math.IsNaN(m.radius) {
		s.stiff = false
		return s.attemptExplicit(h)
	}
	return math.Exp2(nodes)
}

func (s *Stepper) prepareNewton(h float64) {
	m := s.implicit
	if m.jacobian == nil {
		m.jacobian = linear.Probe(s.Coupled, s.Blocks.Operator(s.Coupled, s.system.Jacobian(s.S, s.Y)))
		m.fresh, m.length, m.radius = true, 0, spectralRadius(m.jacobian)
	}
	if math.Abs(h-m.length) > 1e-3*h {
		m.length = h
		for k, value := range m.eigenvalues {
			m.solvers[k] = s.Blocks.Solver(s.Coupled, m.jacobian.ShiftedSolver(value/complex(h, 0)))
		}
	}
	if s.filter(s.change, m.rounding) {
		for i := range m.rounding {
			m.rounding[i] *= 16
		}
	}
	clear(m.z)
	for k := 0; m.guessed && k < nodes; k++ {
		s.Dense().Exactly(After(s.S, h*m.times[k]), m.state)
		for i, y := range s.Y {
			m.z[i][k] = m.state[i] - y
		}
	}
}

// spectralRadius takes a few steps of the power method.
func spectralRadius(a *linear.Matrix) (radius float64) {
	v, w := linear.Irregular(a.N), make([]float64, a.N)
	for range 3 {
		a.Apply(v, w)
		first := linear.Largest(w)
		if first == 0 {
			return 0
		}
		for i := range w {
			w[i] /= first
		}
		a.Apply(w, v)
		second := linear.Largest(v)
		radius = math.Sqrt(first) * math.Sqrt(second)
		for i := 0; i < len(v) && second > 0; i++ {
			v[i] /= second
		}
	}
	return radius
}

// solveMode replaces v by the solution of Newton's system for a mode.
func (s *Stepper) solveMode(mode int, v []complex128) bool {
	m := s.implicit
	inverse := complex(m.length, 0) / m.eigenvalues[mode]
	for i := s.Coupled; i < len(v); i++ {
		v[i] *= inverse
	}
	return m.solvers[mode](v[:s.Coupled])
}

// filter writes the size of the error that a defect in the slope brings about. A stiff equation damps most of it.
func (s *Stepper) filter(defect, dst []float64) bool {
	v := s.implicit.inModes[0]
	for i, x := range defect {
		v[i] = complex(x, 0)
	}
	solved := s.solveMode(0, v)
	for i, x := range v {
		dst[i] = math.Abs(real(x))
	}
	return solved
}

// newton solves for the changes at the nodes, and reports whether it could.
func (s *Stepper) newton(h float64) bool {
	const iterations, enough = 10, 0.02
	m, last := s.implicit, math.Inf(1)
	m.rate = 0
	for range iterations {
		coupled, rest, ok := s.correct(h)
		if !ok {
			return false
		}
		rate := coupled / last
		switch left := greater(coupled, rest); {
		case left <= enough || (rate > 0 && rate < 0.5 && left*rate <= enough && rest <= 1):
			m.rate = rate
			return true
		case rate >= 0.9 && coupled > enough:
			// Rounding in f may be all that is left.
			m.rate = rate
			return left <= 0.5
		}
		last = coupled
	}
	return false
}

// correct takes one of Newton's steps, and returns its size over what is allowed, for
// the coupled elements and the rest.
func (s *Stepper) correct(h float64) (coupled, rest float64, ok bool) {
	m := s.implicit
	for k := range nodes {
		for i, y := range s.Y {
			m.state[i] = y + m.z[i][k]
		}
		s.system.Slope(After(s.S, h*m.times[k]), m.state, m.slope)
		for i, slope := range m.slope {
			m.residuals[i][k] = slope - dot(&m.slopes[k], &m.z[i])/h
		}
	}
	for mode, v := range m.inModes {
		for i := range v {
			var re, im float64
			for k, weight := range &m.toModes[mode] {
				re += real(weight) * m.residuals[i][k]
				im += imag(weight) * m.residuals[i][k]
			}
			v[i] = complex(re, im)
		}
		if !s.solveMode(mode, v) {
			return 0, 0, false
		}
	}
	for i, y := range s.Y {
		size := 0.0
		for k := range nodes {
			change := 0.0
			for mode := range modes {
				change += real(m.fromMode[mode][k] * m.inModes[mode][i])
			}
			m.z[i][k] += change
			size += math.Abs(change)
		}
		s.next[i] = y + m.z[i][nodes-1]
		size /= s.allowed(i, y, s.next[i], m.rounding[i]) * nodes
		if i < s.Coupled {
			coupled = max(coupled, size)
		} else {
			rest = max(rest, size)
		}
	}
	return coupled, rest, !math.IsNaN(coupled + rest)
}

// implicitError tests the collocation polynomial against f in the middle of the step, between nodes.
// The end is more accurate than that, but any time in the step may be asked for.
func (s *Stepper) implicitError(h float64) (excess float64) {
	m := s.implicit
	x := (m.times[nodes/2-1] + m.times[nodes/2]) / 2
	var values, slopes [nodes]float64
	for k, power := 0, 1.0; k < nodes; k, power = k+1, power*x {
		for j, weight := range m.powers[k] {
			values[j] += power * x * weight
			slopes[j] += power * float64(k+1) * weight
		}
	}
	for i, y := range s.Y {
		m.state[i] = y + dot(&values, &m.z[i])
	}
	s.system.Slope(After(s.S, h*x), m.state, m.slope)
	for i := range m.slope {
		m.slope[i] -= dot(&slopes, &m.z[i]) / h
	}
	if !s.filter(m.slope, s.errors) {
		return math.NaN()
	}
	for i, y := range s.Y {
		excess = max(excess, s.errors[i]/s.allowed(i, y, s.next[i], m.rounding[i]))
	}
	return excess
}

// acceptImplicit reports whether an explicit step of this length would have been stable with ease.
func (s *Stepper) acceptImplicit() (mild bool) {
	m := s.implicit
	s.system.Slope(Instant{Rounded: s.S}, s.Y, s.slope)
	s.Dense() // before the next step overwrites z
	m.guessed, m.fresh = true, false
	if m.rate > 0.01 || s.StiffSteps%16 == 0 {
		m.jacobian = nil
	} else if s.h >= s.took && s.h < 1.25*s.took {
		s.h = s.took // the factors serve again
	}
	return s.took*m.radius < 1
}

func (s *Stepper) denseImplicit() {
	m := s.implicit
	s.dense.resize(nodes + 1)
	for i, y := range s.last {
		coeffs := s.dense.element(i)
		coeffs[0] = y
		for k := range nodes {
			coeffs[k+1] = dot(&m.powers[k], &m.z[i])
		}
	}
}
