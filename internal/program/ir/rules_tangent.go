package ir

// Tangent returns the tangent of u.Y for the operands' tangents, of which some may be Absent.
func (u *Use) Tangent(dx []Value) Value {
	e := &table[u.Op]
	if e.Several != nil || u.Op == OpResult {
		panic("ir: a pass has taken " + e.Name + " for an operation with one result")
	}
	if e.Flat || !u.Type.DType.Inexact() {
		return Absent
	}
	dy := Absent
	if e.JVP != nil {
		dy = e.JVP(u, dx)
	} else {
		for i, partial := range e.Partials {
			if partial != nil && dx[i].Present() {
				term := partial(u.X, u.Y).Mul(dx[i])
				if e.Counts != nil {
					term = Select(e.Counts(u.X, i), term, Lit(0))
				}
				dy = Plus(dy, term)
			}
		}
	}
	if !dy.Present() {
		return Absent
	}
	return dy.Broadcast(u.Type.Shape...)
}

// Plus adds two derivatives, of which either may be Absent.
func Plus(a, b Value) Value {
	switch {
	case !a.Present():
		return b
	case !b.Present():
		return a
	}
	return a.Add(b)
}

// linearInFirst is the JVP of an operation that is linear in its first operand and flat in the rest.
func linearInFirst(u *Use, dx []Value) Value { return u.replacing(0, dx[0]) }

// multilinear is the JVP of an operation that is linear in each operand by itself.
func multilinear(u *Use, dx []Value) Value {
	dy := Absent
	for i := range dx {
		dy = Plus(dy, u.replacing(i, dx[i]))
	}
	return dy
}

// replacing applies the operation with v as its i-th operand, in which it is linear.
func (u *Use) replacing(i int, v Value) Value {
	if !v.Present() {
		return Absent
	}
	var few [3]Value
	x := append(few[:0], u.X...)
	x[i] = v
	return u.With(x...)
}

func selfAdjoint(u *Use, i int, ct Value) Value { return u.replacing(i, ct) }

// minus subtracts two derivatives, of which either may be Absent.
func minus(a, b Value) Value {
	switch {
	case !b.Present():
		return a
	case !a.Present():
		return b.Neg()
	}
	return a.Sub(b)
}

func orZero(v Value) Value {
	if v.Present() {
		return v
	}
	return Lit(0)
}

// slope is the Partials of y = f(x).
func slope(f func(x, y Value) Value) []Partial {
	return []Partial{func(x []Value, y Value) Value { return f(x[0], y) }}
}
