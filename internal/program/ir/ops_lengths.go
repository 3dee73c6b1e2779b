package ir

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

var (
	OpHypot = newOp()
	// OpNorm removes Axes, which are sorted, from a real operand.
	OpNorm = newOp()
)

// The Euclidean lengths never overflow early. At the origin their gradient is
// 0, and with an infinite operand it is NaN.
func init() {
	define(OpHypot, Entry{
		Name: "hypot", Arity: 2, Kernel: binary(math.Hypot, vecmath.Hypot), Kink: true,
		Device: onReals("hypot(a, b)"), Go: inMath("Hypot"),
		Formula: rewritten(func(a Algebra, x []Term) Term {
			two := a.Number(2)
			return a.Of(OpSqrt, a.Of(OpAdd, a.Of(OpPow, x[0], two), a.Of(OpPow, x[1], two)))
		}),
		Partials: []Partial{
			func(x []Value, h Value) Value { return cosine(x[0], h) },
			func(x []Value, h Value) Value { return cosine(x[1], h) },
		},
		Series: func(j *Jet) recurrence { return lengthSeries(j, nil, hypotSeries) },
	})
	define(OpNorm, Entry{
		Name: "norm", Arity: 1, Batch: batchAxes, Kink: true,
		Lower: scaledNorm,
		Shape: func(in *Instr, x []Type) Type {
			in.require(x[0].DType.Kind() == array.Real, "%v is not real", x[0])
			return reducedShape(in, x)
		},
		Eval: func(u *Use) *array.Array {
			return scaledNorm(&Use{Instr: u.Instr, X: []Value{u.X[0].Concrete()}}).Array()
		},
		JVP: func(u *Use, dx []Value) Value {
			return cosine(u.X[0], u.Y.Unreduce(u.Params.Axes)).Mul(dx[0]).Sum(u.Params.Axes...)
		},
		Series: func(j *Jet) recurrence { return lengthSeries(j, j.Params.Axes, byFormula) },
	})
}

// finite is h, but NaN where h is infinite.
func finite(h Value) Value { return within(h, h.Sub(h)) }

func cosine(side, h Value) Value { return Select(h.Equal(Lit(0)), Lit(0), side.Div(finite(h))) }

// scaledNorm scales by a power of two, which is exact.
func scaledNorm(u *Use) Value {
	x, axes := u.X[0], u.Params.Axes
	peak := Apply(OpAbs, x).Along(OpReduceMax, axes...)
	scale := Select(peak.Equal(Lit(0)).Or(Apply(OpIsInf, peak)), Lit(1), Apply(OpExp2, Apply(OpLogb, peak)))
	x = x.Div(scale.Unreduce(axes))
	return scale.Mul(Apply(OpSqrt, x.Mul(x).Sum(axes...)))
}

// lengthSeries is t times the length of x/t at the origin, and regular elsewhere.
func lengthSeries(j *Jet, axes []int, regular func(*Jet) recurrence) recurrence {
	origin := j.Y.At(0).Equal(Lit(0))
	if !Somewhere(origin) {
		return regular(j)
	}
	parts := make([]*Series, len(j.X))
	for i, x := range j.X {
		parts[i] = j.op(OpSelect, Constant(origin.Unreduce(axes)), x.shifted(), Constant(x.scalar(1)))
	}
	inner := j.apply(j.Instr, parts...)
	return either(origin, func(k int) Value { return inner.At(k - 1) }, regular(j))
}

// hypotSeries turns the unit vector (c, s) by its angle. Dividing a and b by
// the length would cancel where one of them is nearly all of it.
func hypotSeries(j *Jet) recurrence {
	a, b, h := j.X[0], j.X[1], finite(j.Y.At(0))
	da, db, back := a.derivative(), b.derivative(), j.op(OpNeg, a).derivative()
	c, s := NewSeries(a.At(0).Div(h), nil), NewSeries(b.At(0).Div(h), nil)
	turn := &Series{like: j.Type}
	turn.next = func(k int) Value {
		across := j.convolve(k, 0, k, c, db, s, back)
		return divided(minus(across, j.convolve(k, 1, k, j.Y, turn)), h)
	}
	c.next = func(k int) Value { return Over(minus(Absent, j.convolve(k-1, 0, k-1, s, turn)), k) }
	s.next = func(k int) Value { return Over(j.convolve(k-1, 0, k-1, c, turn), k) }
	return func(k int) Value { return Over(j.convolve(k-1, 0, k-1, c, da, s, db), k) }
}
