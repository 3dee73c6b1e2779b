package ir

import (
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array/special"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

var (
	// OpOneMinusSquare is 1 - x², with all its digits near ±1.
	OpOneMinusSquare = newOp()
	OpSin            = newOp()
	OpCos            = newOp()
	OpTan            = newOp()
	OpAsin           = newOp()
	OpAcos           = newOp()
	OpAtan           = newOp()
	OpAtan2          = newOp()
	OpSinh           = newOp()
	OpCosh           = newOp()
	OpTanh           = newOp()
	// OpSech2 is 1/Cosh(x)², the derivative of Tanh, with all its digits in the tails.
	OpSech2 = newOp()
	OpAsinh = newOp()
	OpAcosh = newOp()
	OpAtanh = newOp()
)

func init() {
	defineCircular()
	defineHyperbolic()
}

func defineCircular() {
	define(OpOneMinusSquare, Entry{
		Name: "oneminussquare", Arity: 1, Entire: true,
		Formula: rewritten(func(a Algebra, x []Term) Term {
			return a.Of(OpSub, a.Number(1), a.Of(OpPow, x[0], a.Number(2)))
		}),
		Kernel: unary(
			func(x float64) float64 { return (1 - x) * (1 + x) },
			special.ComplexOneMinusSquare,
			vecmath.Unary(func(x lanes) lanes { return x.Num(1).Sub(x).Mul(x.Plus(1)) }),
		),
		Device:   onReals("(T(1) - a) * (T(1) + a)"),
		Partials: slope(func(x, _ Value) Value { return Lit(-2).Mul(x) }),
	})
	define(OpSin, Entry{
		Name: "sin", Arity: 1, Entire: true, Go: inMath("Sin"), Formula: written(Function, `\sin`),
		Kernel:   unary(math.Sin, cmplx.Sin, vecmath.Sin),
		Device:   onReals("sin(a)"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpCos, x) }),
	})
	define(OpCos, Entry{
		Name: "cos", Arity: 1, Entire: true, Go: inMath("Cos"), Formula: written(Function, `\cos`),
		Kernel:   unary(math.Cos, cmplx.Cos, vecmath.Cos),
		Device:   onReals("cos(a)"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpSin, x).Neg() }),
	})
	define(OpTan, Entry{
		Name: "tan", Arity: 1, Go: inMath("Tan"), Formula: written(Function, `\tan`),
		Kernel:   unary(math.Tan, special.ComplexTan, vecmath.Tan),
		Device:   onReals("tan(a)"),
		Partials: slope(func(_, y Value) Value { return Lit(1).Add(y.Mul(y)) }),
	})
	define(OpAsin, Entry{
		Name: "asin", Arity: 1, Go: inMath("Asin"), Formula: written(Function, `\arcsin`),
		Kernel:   unary(special.Asin, special.ComplexAsin, vecmath.Asin),
		Device:   onReals("asin(a)"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpRsqrt, Apply(OpOneMinusSquare, x)) }),
	})
	define(OpAcos, Entry{
		Name: "acos", Arity: 1, Go: inMath("Acos"), Formula: written(Function, `\arccos`),
		Kernel:   unary(special.Acos, special.ComplexAcos, vecmath.Acos),
		Device:   onReals("acos(a)"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpRsqrt, Apply(OpOneMinusSquare, x)).Neg() }),
	})
	define(OpAtan, Entry{
		Name: "atan", Arity: 1, Go: inMath("Atan"), Formula: written(Function, `\arctan`),
		Kernel:   unary(math.Atan, special.ComplexAtan, vecmath.Atan),
		Device:   onReals("atan(a)"),
		Partials: slope(func(x, _ Value) Value { return Lit(1).Div(Lit(1).Add(x.Mul(x))) }),
	})
	overSquare := func(side Value, x []Value) Value {
		h := Apply(OpHypot, x...)
		return side.Div(h).Div(h)
	}
	define(OpAtan2, Entry{
		Name: "atan2", Arity: 2, Go: inMath("Atan2"),
		Kernel: binary(special.Atan2, vecmath.Atan2),
		Device: onReals("atan2(a, b)"),
		Partials: []Partial{
			func(x []Value, _ Value) Value { return overSquare(x[1], x) },
			func(x []Value, _ Value) Value { return overSquare(x[0], x).Neg() },
		},
	})
}

func defineHyperbolic() {
	define(OpSinh, Entry{
		Name: "sinh", Arity: 1, Entire: true, Go: inMath("Sinh"), Formula: written(Function, `\sinh`),
		Kernel:   unary(special.Sinh, cmplx.Sinh, vecmath.Sinh),
		Device:   onReals("sinh(a)"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpCosh, x) }),
	})
	define(OpCosh, Entry{
		Name: "cosh", Arity: 1, Entire: true, Go: inMath("Cosh"), Formula: written(Function, `\cosh`),
		Kernel:   unary(special.Cosh, cmplx.Cosh, vecmath.Cosh),
		Device:   onReals("cosh(a)"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpSinh, x) }),
	})
	define(OpTanh, Entry{
		Name: "tanh", Arity: 1, Go: inMath("Tanh"), Formula: written(Function, `\tanh`),
		Kernel:   unary(math.Tanh, special.ComplexTanh, vecmath.Tanh),
		Device:   onReals("tanh(a)"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpSech2, x) }),
	})
	define(OpSech2, Entry{
		Name: "sech2", Arity: 1,
		Go: Spelling{Helper: `func(x float64) float64 {
			s := 1 / math.Cosh(x)
			return s * s
		}`},
		Formula: rewritten(func(a Algebra, x []Term) Term {
			return a.Of(OpPow, a.Write(Named("sech"), x[0]), a.Number(2))
		}),
		Kernel:   unary(special.Sech2, special.ComplexSech2, vecmath.Sech2),
		Device:   onReals("let e = exp_T(T(-2) * abs_T(a)); return T(4) * e / ((T(1) + e) * (T(1) + e));"),
		Partials: slope(func(x, y Value) Value { return Lit(-2).Mul(Apply(OpTanh, x)).Mul(y) }),
	})
	define(OpAsinh, Entry{
		Name: "asinh", Arity: 1, Go: inMath("Asinh"),
		Kernel: unary(math.Asinh, special.ComplexAsinh, vecmath.Asinh),
		Device: onReals("asinh(a)"),
		Partials: slope(func(x, y Value) Value {
			if x.IsComplex() {
				return Lit(1).Div(Apply(OpCosh, y)) // y knows the side of the cut
			}
			return Lit(1).Div(Apply(OpHypot, x, Lit(1)))
		}),
	})
	define(OpAcosh, Entry{
		Name: "acosh", Arity: 1, Go: inMath("Acosh"),
		Kernel: unary(math.Acosh, special.ComplexAcosh, vecmath.Acosh),
		Device: onReals("acosh(a)"),
		Partials: slope(func(x, _ Value) Value {
			above := x.Add(Lit(1))
			if x.IsComplex() {
				above = x.Sub(Lit(-1)) // keeps an imaginary part of -0
			}
			return Apply(OpRsqrt, x.Sub(Lit(1))).Mul(Apply(OpRsqrt, above))
		}),
	})
	define(OpAtanh, Entry{
		Name: "atanh", Arity: 1, Go: inMath("Atanh"),
		Kernel:   unary(math.Atanh, special.ComplexAtanh, vecmath.Atanh),
		Device:   onReals("atanh(a)"),
		Partials: slope(func(x, y Value) Value { return Lit(1).Div(within(Apply(OpOneMinusSquare, x), y)) }),
	})
}
