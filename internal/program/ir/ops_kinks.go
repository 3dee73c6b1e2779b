package ir

import (
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array"
)

func init() {
	defineSigns()
	defineBounds()
	rounding := func(op Op, name string, f func(float64) float64) {
		table[op] = Entry{Name: name, Arity: 1, Kernel: unary(f, nil), Flat: true}
		table[op].Int = func(n, _, _ int64) int64 { return n }
	}
	rounding(OpFloor, "floor", math.Floor)
	rounding(OpCeil, "ceil", math.Ceil)
	rounding(OpTrunc, "trunc", math.Trunc)
	rounding(OpRound, "round", math.Round)
	rounding(OpRoundToEven, "roundtoeven", math.RoundToEven)
	table[OpLogb] = Entry{Name: "logb", Arity: 1, Kernel: unary(math.Logb, nil), Flat: true}
}

func sign[T float64 | int64](x, _, _ T) T {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	case x == 0:
		return 0
	}
	return x
}

func defineSigns() {
	table[OpAbs] = Entry{
		Name: "abs", Arity: 1, Result: realPart, Series: absSeries, Kink: true,
		Kernel: unary(math.Abs, func(z complex128) complex128 { return complex(cmplx.Abs(z), 0) }),
		JVP:    func(u *Use, dx []Value) Value { return Apply(OpSign, u.X[0]).Conj().Mul(dx[0]).Real() },
	}
	table[OpAbs].Int = func(n, _, _ int64) int64 { return max(n, -n) }
	table[OpSign] = Entry{
		Name: "sign", Arity: 1,
		Kernel: kernelOf(sign, sign, func(z, _, _ complex128) complex128 {
			if z == 0 {
				return 0
			}
			length := cmplx.Abs(z)
			return complex(real(z)/length, imag(z)/length)
		}, nil),
		// Only the part of dz across z turns z/|z|.
		JVP: func(u *Use, dx []Value) Value {
			z, d := u.X[0], u.Type.DType
			if !z.IsComplex() {
				return Absent
			}
			across := dx[0].Sub(u.Y.Mul(u.Y.Conj().Mul(dx[0]).Real().As(d)))
			return Select(z.Equal(Lit(0)), Lit(0), across.Div(Apply(OpAbs, z).As(d)))
		},
	}
	table[OpCopysign] = Entry{
		Name: "copysign", Arity: 2, Kernel: binary(math.Copysign), Series: copysignSeries, Kink: true,
		Partials: []Partial{func(x []Value, y Value) Value { return Apply(OpSign, x[0]).Mul(Apply(OpSign, y)) }, nil},
	}
}

// signAhead tells, for k = 1, 2, … in turn, the sign of the first coefficient up to k that is not zero.
func signAhead(x *Series) recurrence {
	sign := Apply(OpSign, x.At(0))
	return func(k int) Value {
		if open := sign.Equal(Lit(0)); x.At(k).Present() && !uniform(open, false) {
			sign = Select(open, Apply(OpSign, x.At(k)), sign)
		}
		return sign
	}
}

func absSeries(j *Jet) recurrence {
	x := j.X[0]
	if x.like.DType.Kind() == array.Complex {
		return j.op(OpHypot, j.op(OpReal, x), j.op(OpImag, x)).At
	}
	sign := signAhead(x)
	return func(k int) Value { return scaled(x.At(k), sign(k)) }
}

// copysignSeries lets the sign change at t = 0 only where the result does not jump.
func copysignSeries(j *Jet) recurrence {
	size, ahead := j.op(OpAbs, j.X[0]), signAhead(j.X[1])
	now, zero := Apply(OpCopysign, Lit(1), j.X[1].At(0)), size.At(0).Equal(Lit(0))
	return func(k int) Value {
		sign := ahead(k)
		return scaled(size.At(k), Select(zero.And(Apply(OpAbs, sign).Equal(Lit(1))), sign, now))
	}
}

// boundSeries takes the operand that wins at the first coefficient in which the two differ.
func boundSeries(greatest bool) func(*Jet) recurrence {
	return func(j *Jet) recurrence {
		a, b := j.X[0], j.X[1]
		shareOfA := func(k int) Value {
			if greatest {
				return Apply(OpShare, a.number(k), b.number(k))
			}
			return Apply(OpShare, b.number(k), a.number(k))
		}
		share := shareOfA(0)
		return func(k int) Value {
			if tied := share.Equal(Lit(0.5)); !uniform(tied, false) {
				share = Select(tied, shareOfA(k), share)
			}
			mean := func(k int) Value { return scaled(Plus(a.At(k), b.At(k)), share) }
			return either(share.Equal(Lit(1)), a.At, either(share.Equal(Lit(0)), b.At, mean))(k)
		}
	}
}

func greater[T float64 | int64](a, b, _ T) T { return max(a, b) }
func lesser[T float64 | int64](a, b, _ T) T  { return min(a, b) }
func clamp[T float64 | int64](x, lo, hi T) T { return min(max(x, lo), hi) }

func defineBounds() {
	// Share(a, b) is a's share of the derivative of Max(a, b).
	table[OpShare] = Entry{Name: "share", Arity: 2, Flat: true, Kernel: binary(func(a, b float64) float64 {
		switch {
		case a > b:
			return 1
		case a < b:
			return 0
		case a == b:
			return 0.5
		}
		return math.NaN()
	})}
	first := func(x []Value, _ Value) Value { return Apply(OpShare, x[0], x[1]) }
	second := func(x []Value, _ Value) Value { return Apply(OpShare, x[1], x[0]) }
	ofMax, ofMin := []Partial{first, second}, []Partial{second, first}
	table[OpMax] = Entry{Name: "max", Arity: 2, Booleans: true, Kernel: kernelOf(greater, greater, nil, nil), Partials: ofMax}
	table[OpMin] = Entry{Name: "min", Arity: 2, Booleans: true, Kernel: kernelOf(lesser, lesser, nil, nil), Partials: ofMin}
	// Unlike the builtins, these let an infinity win over NaN.
	table[OpMathMax] = Entry{Name: "mathmax", Arity: 2, Kernel: binary(math.Max), Partials: ofMax}
	table[OpMathMin] = Entry{Name: "mathmin", Arity: 2, Kernel: binary(math.Min), Partials: ofMin}
	for op, greatest := range map[Op]bool{OpMax: true, OpMathMax: true, OpMin: false, OpMathMin: false} {
		table[op].Series, table[op].Kink = boundSeries(greatest), true
	}

	indicator := func(c, y Value) Value { return Apply(OpTaint, c.As(y.DType()), y) }
	table[OpClamp] = Entry{
		Name: "clamp", Arity: 3, Kernel: kernelOf(clamp, clamp, nil, nil), Kink: true,
		Series: func(j *Jet) recurrence { return j.op(OpMin, j.op(OpMax, j.X[:2]...), j.X[2]).At },
		Partials: []Partial{
			func(x []Value, y Value) Value { return indicator(x[1].Less(x[0]).And(x[0].Less(x[2])), y) },
			func(x []Value, y Value) Value { return indicator(x[0].Less(x[1]).And(x[1].Less(x[2])), y) },
			func(x []Value, y Value) Value { return indicator(x[2].Less(Apply(OpMax, x[0], x[1])), y) },
		},
	}
}

// StopGrad returns v with no derivative: as plain numbers, where those cannot change.
func (v Value) StopGrad() Value {
	switch {
	case !v.MayChange():
		return v.Concrete()
	case !v.DType().Inexact():
		return v
	}
	return Apply(OpStopGrad, v)
}
