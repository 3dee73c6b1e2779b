package ir

import (
	"fmt"
	"math"
)

// The Bessel functions of whole order, of the first kind and of the second.
// OpJn and OpYn take the order first, as package math does, and are flat in it.
var (
	OpJ0 = newOp()
	OpJ1 = newOp()
	OpJn = newOp()
	OpY0 = newOp()
	OpY1 = newOp()
	OpYn = newOp()
)

func init() {
	define(OpJ0, Entry{
		Name: "j0", Arity: 1, Entire: true, Go: inMath("J0"), Formula: written(Function, `J_{0}`),
		Kernel:   unary(math.J0, nil, nil),
		Device:   hostOnly,
		Partials: slope(func(x, _ Value) Value { return Apply(OpJ1, x).Neg() }),
		Series:   func(j *Jet) recurrence { return firstKindSeries(j, Lit(0), j.X[0]) },
	})
	define(OpJ1, Entry{
		Name: "j1", Arity: 1, Entire: true, Go: inMath("J1"), Formula: written(Function, `J_{1}`),
		Kernel:   unary(math.J1, nil, nil),
		Device:   hostOnly,
		Partials: slope(func(x, _ Value) Value { return besselSlope(OpJn, Lit(1), x) }),
		Series:   func(j *Jet) recurrence { return firstKindSeries(j, Lit(1), j.X[0]) },
	})
	define(OpJn, Entry{
		Name: "jn", Arity: 2, Entire: true, Whole: 1, Go: inMath("Jn"), Formula: withOrder("J"),
		Kernel:   binary(func(n, x float64) float64 { return math.Jn(int(n), x) }, nil),
		Device:   hostOnly,
		Partials: []Partial{nil, func(x []Value, _ Value) Value { return besselSlope(OpJn, x[0], x[1]) }},
		Series:   func(j *Jet) recurrence { return firstKindSeries(j, j.X[0].At(0).StopGrad(), j.X[1]) },
	})
	define(OpY0, Entry{
		Name: "y0", Arity: 1, Go: inMath("Y0"), Formula: written(Function, `Y_{0}`),
		Kernel:   unary(math.Y0, nil, nil),
		Device:   hostOnly,
		Partials: slope(func(x, _ Value) Value { return Apply(OpY1, x).Neg() }),
		Series:   func(j *Jet) recurrence { return secondKindSeries(j, Lit(0), j.X[0]) },
	})
	define(OpY1, Entry{
		Name: "y1", Arity: 1, Go: inMath("Y1"), Formula: written(Function, `Y_{1}`),
		Kernel:   unary(math.Y1, nil, nil),
		Device:   hostOnly,
		Partials: slope(func(x, _ Value) Value { return besselSlope(OpYn, Lit(1), x) }),
		Series:   func(j *Jet) recurrence { return secondKindSeries(j, Lit(1), j.X[0]) },
	})
	define(OpYn, Entry{
		Name: "yn", Arity: 2, Whole: 1, Go: inMath("Yn"), Formula: withOrder("Y"),
		Kernel:   binary(func(n, x float64) float64 { return math.Yn(int(n), x) }, nil),
		Device:   hostOnly,
		Partials: []Partial{nil, func(x []Value, _ Value) Value { return besselSlope(OpYn, x[0], x[1]) }},
		Series:   func(j *Jet) recurrence { return secondKindSeries(j, j.X[0].At(0).StopGrad(), j.X[1]) },
	})
}

func withOrder(letter string) Formula {
	return rewritten(func(a Algebra, x []Term) Term {
		n, known := a.NumberOf(x[0])
		if !known {
			return nil
		}
		return a.Write(Notation{fmt.Sprintf("%s_{%.0f}", letter, n), Function}, x[1])
	})
}

// besselSlope is half the difference of the neighbouring orders. The other identities divide by x, and fail at 0.
func besselSlope(kind Op, n, x Value) Value {
	n = n.As(x.DType())
	below := Apply(kind, n.Sub(Lit(1)), x)
	above := Apply(kind, n.Add(Lit(1)), x)
	return below.Sub(above).Mul(Lit(0.5))
}

// firstKindSeries integrates besselSlope, for which coefficient k draws on the k orders to either side.
// Bessel's equation would be cheaper, but its rounding grows as the second kind does. Unless x is a line, this costs K³.
func firstKindSeries(j *Jet, n Value, x *Series) recurrence {
	n = n.As(j.Type.DType)
	dx := x.derivative()
	ladder := map[int]*Series{0: j.Y}
	var rung func(offset int) *Series
	integral := func(offset int) recurrence {
		twiceSlope := &Series{like: j.Type, next: func(k int) Value {
			return minus(rung(offset-1).At(k), rung(offset+1).At(k))
		}}
		return func(k int) Value { return divided(j.convolve(k-1, 0, k-1, twiceSlope, dx), Lit(float64(2*k))) }
	}
	rung = func(offset int) *Series {
		if ladder[offset] == nil {
			value := Apply(OpJn, n.Add(Lit(float64(offset))), x.At(0))
			ladder[offset] = NewSeries(value, integral(offset))
		}
		return ladder[offset]
	}
	return integral(0)
}

// secondKindSeries solves y' = (n/x)·y - z and z' = y - ((n+1)/x)·z, in which z has the next order.
// Higher orders would overflow long before the coefficients do.
func secondKindSeries(j *Jet, n Value, x *Series) recurrence {
	n = n.As(j.Type.DType)
	next := n.Add(Lit(1))
	dx := x.derivative()
	dlog := j.op(OpDiv, dx, x)
	y, z := j.Y, NewSeries(Apply(OpYn, next, x.At(0)), nil)
	product := func(k int, a, b *Series) Value { return j.convolve(k-1, 0, k-1, a, b) }
	z.next = func(k int) Value { return Over(minus(product(k, y, dx), scaled(product(k, z, dlog), next)), k) }
	return func(k int) Value { return Over(minus(scaled(product(k, y, dlog), n), product(k, z, dx)), k) }
}
