package ir

// A Series is the Taylor coefficients of a value along a curve, each worked out
// when it is first asked for. The k-th coefficient of a result reads those of
// its operands only up to k, so a series can be defined by its own derivative.
type Series struct {
	like   Type
	coeffs []Value
	last   int               // the last coefficient so far that is present
	next   func(k int) Value // nil once all that follow are Absent
	// results has the series in a tuple that moves.
	results []*Series
}

// Constant returns the series of a value that does not move.
func Constant(v Value) *Series { return &Series{like: v.Type(), coeffs: []Value{v}} }

// NewSeries returns the series that starts with a value. It calls next for k = 1, 2, … in turn.
func NewSeries(first Value, next func(k int) Value) *Series {
	s := Constant(first)
	s.next = next
	return s
}

// Line returns the series of x + t·v, where v may be Absent.
func Line(x, v Value) *Series {
	if !v.Present() {
		return Constant(x)
	}
	return &Series{like: x.Type(), coeffs: []Value{x, v}, last: 1}
}

// At returns a coefficient. Any but the first may be Absent.
func (s *Series) At(k int) Value {
	for len(s.coeffs) <= k && s.next != nil {
		v := s.next(len(s.coeffs))
		if v.Present() {
			v, s.last = v.As(s.like.DType).Broadcast(s.like.Shape...), len(s.coeffs)
		}
		s.coeffs = append(s.coeffs, v)
	}
	if k < len(s.coeffs) {
		return s.coeffs[k]
	}
	return Absent
}

// Truncate works out the coefficients up to an order, and lets go of all that it took to do so.
func (s *Series) Truncate(order int) {
	s.At(order)
	s.next = nil
}

// Moves reports whether any coefficient but the first may be present.
func (s *Series) Moves() bool { return s.next != nil || s.last > 0 }

// number is At, with a scalar zero for what is Absent.
func (s *Series) number(k int) Value {
	if v := s.At(k); v.Present() {
		return v
	}
	return s.scalar(0)
}

// scalar returns a number in the dtype of s.
func (s *Series) scalar(x float64) Value { return Float(x).As(s.like.DType) }

// lowered returns the series whose k-th coefficient is made of the next one of s.
func (s *Series) lowered(scale func(v Value, k int) Value) *Series {
	return &Series{like: s.like, next: func(k int) Value {
		switch v := s.At(k + 1); {
		case v.Present():
			return scale(v, k+1)
		case k == 0:
			return s.scalar(0)
		}
		return Absent
	}}
}

// shifted returns the series of (s - s(0))/t.
func (s *Series) shifted() *Series { return s.lowered(func(v Value, _ int) Value { return v }) }

// derivative returns the series of ds/dt.
func (s *Series) derivative() *Series {
	return s.lowered(func(v Value, k int) Value {
		if k == 1 {
			return v
		}
		return v.Mul(Lit(float64(k)))
	})
}

// A recurrence gives the k-th coefficient of a result, for k = 1, 2, … in turn.
type recurrence = func(k int) Value

// Over returns the k-th coefficient of a series whose derivative has v, which may be Absent, as its previous one.
func Over(v Value, k int) Value {
	if k == 1 {
		return v
	}
	return divided(v, Lit(float64(k)))
}

func divided(v, by Value) Value {
	if !v.Present() {
		return Absent
	}
	return v.Div(by)
}

func scaled(v, by Value) Value {
	if !v.Present() {
		return Absent
	}
	return v.Mul(by)
}

// Uniform reports whether the Bool c is want in all its elements, and always will be.
func Uniform(c Value, want bool) bool {
	if c.MayChange() {
		return false
	}
	if c = c.Concrete(); !want {
		c = c.Not()
	}
	return c.All().Number() != 0
}

// Somewhere reports whether the Bool c is true in any element, under a guard.
// It is for edges that are too rare and too dear to be computed everywhere.
func Somewhere(c Value) bool {
	if !c.MayChange() {
		return !Uniform(c, false)
	}
	return !c.Not().All().Decide(Mark{})
}

// either is Select for recurrences. It never runs one that no element takes.
func either(c Value, a, b recurrence) recurrence {
	switch {
	case Uniform(c, true):
		return a
	case Uniform(c, false):
		return b
	}
	return func(k int) Value { return selected(c, a(k), b(k)) }
}

// selected is Select for coefficients, of which either may be Absent.
func selected(c, a, b Value) Value {
	if !a.Present() && !b.Present() {
		return Absent
	}
	return Select(c, orZero(a), orZero(b))
}
