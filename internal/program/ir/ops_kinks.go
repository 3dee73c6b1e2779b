package ir

import (
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

var (
	OpAbs      = newOp()
	OpSign     = newOp()
	OpCopysign = newOp()
	OpMax      = newOp()
	OpMin      = newOp()
	// OpMathMax and OpMathMin, unlike the builtins, let an infinity win over NaN.
	OpMathMax = newOp()
	OpMathMin = newOp()
	// OpShare of a and b is a's share of the derivative of Max(a, b).
	OpShare = newOp()
	OpClamp = newOp()
)

func init() {
	defineSigns()
	defineBounds()
}

func defineSigns() {
	complexAbs := func(z complex128) complex128 { return complex(cmplx.Abs(z), 0) }
	integerAbs := func(n, _, _ int64) int64 { return max(n, -n) }
	define(OpAbs, Entry{
		Name: "abs", Arity: 1, Result: realPart, Go: inMath("Abs"), Formula: written(Template, `\left|%s\right|`),
		Kernel: withIntegers(unary(math.Abs, complexAbs, vecmath.Unary(lanes.Abs)), integerAbs),
		Device: DeviceText{Real: "fabs(a)", Int: "select(a, neg_T(a), negative_T(a))"},
		JVP:    func(u *Use, dx []Value) Value { return Apply(OpSign, u.X[0]).Conj().Mul(dx[0]).Real() },
		Series: absSeries, Kink: true,
	})
	define(OpSign, Entry{
		Name: "sign", Arity: 1, Formula: Formula{Notation: Named("sgn")},
		Go: Spelling{Helper: `func(x float64) float64 {
			if x == 0 || math.IsNaN(x) {
				return x
			}
			return math.Copysign(1, x)
		}`},
		Kernel: array.Kernel{
			Real: sign[float64], Int: sign[int64], Complex: complexSign,
			Vector: vecmath.Unary(vecmath.Sign),
		},
		Device: DeviceText{
			Real: "select(select(T(0), copysign_T(T(1), a), nonzero_T(a) != 0u), a, nan_T(a))",
			Int:  "sub_T(T_from_u32(less_T(T(0), a)), T_from_u32(less_T(a, T(0))))",
		},
		// Only the part of dz across z turns z/|z|.
		JVP: func(u *Use, dx []Value) Value {
			z, d := u.X[0], u.Type.DType
			if !z.IsComplex() {
				return Absent
			}
			across := dx[0].Sub(u.Y.Mul(u.Y.Conj().Mul(dx[0]).Real().As(d)))
			return Select(z.Equal(Lit(0)), Lit(0), across.Div(Apply(OpAbs, z).As(d)))
		},
	})
	define(OpCopysign, Entry{
		Name: "copysign", Arity: 2, Go: inMath("Copysign"),
		Kernel:   binary(math.Copysign, vecmath.Binary(vecmath.Copysign)),
		Device:   onReals("copysign(a, b)"),
		Partials: []Partial{func(x []Value, y Value) Value { return Apply(OpSign, x[0]).Mul(Apply(OpSign, y)) }, nil},
		Series:   copysignSeries, Kink: true,
	})
}

func defineBounds() {
	define(OpShare, Entry{
		Name: "share", Arity: 2, Flat: true, Chooses: true,
		Go: Spelling{Helper: `func(a, b float64) float64 { // a's share of the derivative of max(a, b)
			switch {
			case a > b:
				return 1
			case a < b:
				return 0
			case a == b:
				return 0.5
			}
			return math.NaN()
		}`},
		Formula: rewritten(func(a Algebra, x []Term) Term {
			half, side := a.Number(0.5), a.Of(OpSign, a.Of(OpSub, x[0], x[1]))
			return a.Of(OpAdd, half, a.Of(OpMul, half, side))
		}),
		Kernel: binary(shareOf, vecmath.Binary(func(x, y lanes) lanes {
			return y.Less(x).Truth().Or(x.Equal(y).And(x.Num(0.5))).Or(vecmath.EitherNaN(x, y))
		})),
		Device: onReals("select(T(less_T(b, a)) + T(0.5) * T(equal_T(a, b)), invalid_T(), nan_T(a) || nan_T(b))"),
	})

	first := func(x []Value, _ Value) Value { return Apply(OpShare, x[0], x[1]) }
	second := func(x []Value, _ Value) Value { return Apply(OpShare, x[1], x[0]) }
	notBelow := func(x []Value, i int) Value { return x[i].Less(x[1-i]).Not() }
	notAbove := func(x []Value, i int) Value { return x[1-i].Less(x[i]).Not() }
	define(OpMax, Entry{
		Name: "max", Arity: 2, Booleans: true, Chooses: true,
		Go: Spelling{Call: "max(%s, %s)"}, Formula: written(Function, `\max`),
		Kernel: array.Kernel{Real: greater[float64], Int: greater[int64], Vector: vecmath.Binary(vecmath.Max)},
		Device: DeviceText{
			Real: "select(a, b, nan_T(b) || (less_T(a, b) | (equal_T(a, b) & signbit_T(a))) != 0u)",
			Int:  "select(a, b, less_T(a, b) != 0u)",
		},
		Partials: []Partial{first, second},
		Counts:   notBelow,
		Series:   boundSeries(true), Kink: true,
	})
	define(OpMin, Entry{
		Name: "min", Arity: 2, Booleans: true, Chooses: true,
		Go: Spelling{Call: "min(%s, %s)"}, Formula: written(Function, `\min`),
		Kernel: array.Kernel{Real: lesser[float64], Int: lesser[int64], Vector: vecmath.Binary(vecmath.Min)},
		Device: DeviceText{
			Real: "select(a, b, nan_T(b) || (less_T(b, a) | (equal_T(a, b) & signbit_T(b))) != 0u)",
			Int:  "select(a, b, less_T(b, a) != 0u)",
		},
		Partials: []Partial{second, first},
		Counts:   notAbove,
		Series:   boundSeries(false), Kink: true,
	})
	define(OpMathMax, Entry{
		Name: "mathmax", Arity: 2, Chooses: true, Go: inMath("Max"), Formula: written(Function, `\max`),
		Kernel: binary(math.Max, vecmath.Binary(vecmath.MathMax)),
		Device: onReals(
			"select(max_T(a, b), infinity_T(), (equal_T(a, infinity_T()) | equal_T(b, infinity_T())) != 0u)"),
		Partials: []Partial{first, second},
		Counts:   notBelow,
		Series:   boundSeries(true), Kink: true,
	})
	define(OpMathMin, Entry{
		Name: "mathmin", Arity: 2, Chooses: true, Go: inMath("Min"), Formula: written(Function, `\min`),
		Kernel:   binary(math.Min, vecmath.Binary(vecmath.MathMin)),
		Device:   onReals("neg_T(mathmax_T(neg_T(a), neg_T(b)))"),
		Partials: []Partial{second, first},
		Counts:   notAbove,
		Series:   boundSeries(false), Kink: true,
	})

	indicator := func(c, y Value) Value { return Apply(OpTaint, c.As(y.DType()), y) }
	define(OpClamp, Entry{
		Name: "clamp", Arity: 3, Chooses: true, Go: Spelling{Call: "min(max(%s, %s), %s)"},
		Kernel: array.Kernel{
			Real: clamp[float64], Int: clamp[int64],
			Vector: vecmath.Ternary(func(x, lo, hi lanes) lanes { return vecmath.Min(vecmath.Max(x, lo), hi) }),
		},
		Device: onBoth("min_T(max_T(a, b), c)"),
		Partials: []Partial{
			func(x []Value, y Value) Value { return indicator(x[1].Less(x[0]).And(x[0].Less(x[2])), y) },
			func(x []Value, y Value) Value { return indicator(x[0].Less(x[1]).And(x[1].Less(x[2])), y) },
			func(x []Value, y Value) Value { return indicator(x[2].Less(Apply(OpMax, x[0], x[1])), y) },
		},
		Counts: func(x []Value, i int) Value {
			if i == 2 {
				return Apply(OpMax, x[0], x[1]).Less(x[2]).Not()
			}
			return notBelow(x, i).And(x[2].Less(x[i]).Not())
		},
		Series: func(j *Jet) recurrence { return j.op(OpMin, j.op(OpMax, j.X[:2]...), j.X[2]).At },
		Kink:   true,
	})
}

func shareOf(a, b float64) float64 {
	switch {
	case a > b:
		return 1
	case a < b:
		return 0
	case a == b:
		return 0.5
	}
	return math.NaN()
}

func complexSign(z, _, _ complex128) complex128 {
	if z == 0 {
		return 0
	}
	length := cmplx.Abs(z)
	return complex(real(z)/length, imag(z)/length)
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

// signAhead tells, for k = 1, 2, … in turn, the sign of the first coefficient up to k that is not zero.
func signAhead(x *Series) recurrence {
	sign := Apply(OpSign, x.At(0))
	return func(k int) Value {
		if open := sign.Equal(Lit(0)); x.At(k).Present() && !Uniform(open, false) {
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
			if tied := share.Equal(Lit(0.5)); !Uniform(tied, false) {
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
