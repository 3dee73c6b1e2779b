package ir

import (
	"go/token"
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

var (
	OpFMA = newOp()
	// OpLdexp of x and n is x·2^n for a whole n, in which it is flat.
	OpLdexp     = newOp()
	OpMod       = newOp()
	OpRemainder = newOp()
)

func init() {
	define(OpAdd, Entry{
		Name: "add", Arity: 2, Go: Spelling{Operator: token.ADD},
		Kernel: array.Kernel{
			Real: add[float64], Int: add[int64], Complex: add[complex128],
			Vector: vecmath.Binary(lanes.Add),
			Loop: func(out, a, b, _ []float64) {
				for i := range out {
					out[i] = a[i] + b[i]
				}
			},
		},
		Device:    DeviceText{Real: "a + b", Int: "T(U(a) + U(b))"},
		JVP:       func(_ *Use, dx []Value) Value { return Plus(dx[0], dx[1]) },
		Linear:    InAll,
		Transpose: func(_ *Use, _ int, ct Value) Value { return ct },
	})
	define(OpSub, Entry{
		Name: "sub", Arity: 2, Go: Spelling{Operator: token.SUB},
		Kernel: array.Kernel{
			Real: sub[float64], Int: sub[int64], Complex: sub[complex128],
			Vector: vecmath.Binary(lanes.Sub),
			Loop: func(out, a, b, _ []float64) {
				for i := range out {
					out[i] = a[i] - b[i]
				}
			},
		},
		Device: DeviceText{Real: "a - b", Int: "T(U(a) - U(b))"},
		JVP:    func(_ *Use, dx []Value) Value { return minus(dx[0], dx[1]) },
		Linear: InAll,
		Transpose: func(_ *Use, i int, ct Value) Value {
			if i == 1 {
				return ct.Neg()
			}
			return ct
		},
	})
	define(OpMul, Entry{
		Name: "mul", Arity: 2, Go: Spelling{Operator: token.MUL},
		Kernel: array.Kernel{
			Real: mul[float64], Int: mul[int64], Complex: mul[complex128],
			Vector: vecmath.Binary(lanes.Mul),
			Loop: func(out, a, b, _ []float64) {
				for i := range out {
					out[i] = a[i] * b[i]
				}
			},
		},
		Device:    DeviceText{Real: "a * b", Int: "T(U(a) * U(b))"},
		JVP:       multilinear,
		Linear:    InEach,
		Transpose: func(u *Use, i int, ct Value) Value { return ct.Mul(u.X[1-i].Conj()) },
		Series:    productSeries,
	})
	define(OpDiv, Entry{
		Name: "div", Arity: 2, Go: Spelling{Operator: token.QUO}, Fails: onIntegers,
		Kernel: array.Kernel{
			Real: div[float64], Complex: div[complex128],
			Int:    func(a, b, _ int64) int64 { return a / divisor(b) },
			Vector: vecmath.Binary(lanes.Div),
			Loop: func(out, a, b, _ []float64) {
				for i := range out {
					out[i] = a[i] / b[i]
				}
			},
		},
		Device: DeviceText{
			Real: "a / b",
			Int:  "if (b == T(0) || (negative_T(b) && add_T(b, T(1)) == T(0))) { return neg_T(a); } return a / b;",
		},
		// da/b - y·(db/b) never squares b, which could overflow, in either mode.
		JVP: func(u *Use, dx []Value) Value {
			dy := u.replacing(0, dx[0])
			if dx[1].Present() {
				dy = minus(dy, u.Y.Mul(dx[1].Div(u.X[1])))
			}
			return dy
		},
		Transpose: func(u *Use, _ int, ct Value) Value { return ct.Div(u.X[1].Conj()) },
		Series:    quotientSeries,
	})
	define(OpNeg, Entry{
		Name: "neg", Arity: 1,
		Kernel: array.Kernel{
			Real: neg[float64], Int: neg[int64], Complex: neg[complex128],
			Vector: vecmath.Unary(lanes.Neg),
		},
		Device:    DeviceText{Real: "-a", Int: "sub_T(T(0), a)"},
		JVP:       linearInFirst,
		Transpose: selfAdjoint,
	})
	define(OpFMA, Entry{
		Name: "fma", Arity: 3, Entire: true, Go: inMath("FMA"),
		Formula: rewritten(func(a Algebra, x []Term) Term { return a.Of(OpAdd, a.Of(OpMul, x[0], x[1]), x[2]) }),
		Kernel:  array.Kernel{Real: math.FMA, Vector: vecmath.Ternary(lanes.MulAdd)},
		Device:  onReals("fma(a, b, c)"),
		JVP: func(u *Use, dx []Value) Value {
			return Plus(multilinear(&Use{Instr: Instr{Op: OpMul}, X: u.X[:2]}, dx[:2]), dx[2])
		},
		Series: func(j *Jet) recurrence { return j.op(OpAdd, j.op(OpMul, j.X[:2]...), j.X[2]).At },
	})
	define(OpLdexp, Entry{
		Name: "ldexp", Arity: 2, Whole: 2, Go: inMath("Ldexp"),
		Formula:   rewritten(func(a Algebra, x []Term) Term { return a.Of(OpMul, x[0], a.Of(OpPow, a.Number(2), x[1])) }),
		Kernel:    binary(func(x, n float64) float64 { return math.Ldexp(x, int(min(max(n, -1e4), 1e4))) }, nil),
		Device:    onReals("ldexp(a, i32(fmin(fmax(b, T(-1e4)), T(1e4))))"),
		JVP:       linearInFirst,
		Transpose: selfAdjoint,
	})
	define(OpMod, Entry{
		Name: "mod", Arity: 2, Go: inMath("Mod"), Fails: onIntegers,
		Kernel:   withIntegers(binary(math.Mod, nil), func(a, b, _ int64) int64 { return a % divisor(b) }),
		Device:   DeviceText{Real: "fmod(a, b)", Int: "sub_T(a, mul_T(div_T(a, b), b))"},
		Partials: remainderPartials(),
	})
	define(OpRemainder, Entry{
		Name: "remainder", Arity: 2, Go: inMath("Remainder"),
		Kernel:   binary(math.Remainder, nil),
		Device:   onReals("remainder(a, b)"),
		Partials: remainderPartials(),
	})
}

// remainderPartials add 0·r, which makes the derivatives of every order NaN where r is.
func remainderPartials() []Partial {
	return []Partial{
		func(_ []Value, r Value) Value { return Lit(1).Add(Lit(0).Mul(r)) },
		func(x []Value, r Value) Value { return Lit(0).Mul(r).Sub(Apply(OpRound, x[0].Sub(r).Div(x[1]))) },
	}
}

func add[T number](a, b, _ T) T { return a + b }
func sub[T number](a, b, _ T) T { return a - b }
func mul[T number](a, b, _ T) T { return a * b }
func div[T number](a, b, _ T) T { return a / b }
func neg[T number](a, _, _ T) T { return -a }

func onIntegers(in *Instr) bool { return !in.Type.DType.Inexact() }

func divisor(n int64) int64 {
	if n == 0 {
		panic(fault.New("integer division by zero"))
	}
	return n
}

// Add returns v + w.
func (v Value) Add(w Value) Value { return Apply(OpAdd, v, w) }

// Sub returns v - w.
func (v Value) Sub(w Value) Value { return Apply(OpSub, v, w) }

// Mul returns v · w.
func (v Value) Mul(w Value) Value { return Apply(OpMul, v, w) }

// Div returns v / w.
func (v Value) Div(w Value) Value { return Apply(OpDiv, v, w) }

// Neg returns -v.
func (v Value) Neg() Value { return Apply(OpNeg, v) }
