package ir

import (
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array/special"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

// Formulas for derivatives avoid cancellation and early overflow, in their own derivatives too.

var (
	// OpTaint of x and y is x, but NaN where y is. It is flat in y.
	OpTaint    = newOp()
	OpExp      = newOp()
	OpExp2     = newOp()
	OpExpm1    = newOp()
	OpLog      = newOp()
	OpLog2     = newOp()
	OpLog10    = newOp()
	OpLog1p    = newOp()
	OpSigmoid  = newOp()
	OpSoftplus = newOp()
	OpSqrt     = newOp()
	OpRsqrt    = newOp()
	OpCbrt     = newOp()
)

func init() {
	defineExponentials()
	defineRoots()
}

func defineExponentials() {
	define(OpTaint, Entry{
		Name: "taint", Arity: 2, Formula: unwritten,
		Go: Spelling{Helper: `func(x, y float64) float64 { // x, but NaN outside the domain of y
			if math.IsNaN(y) {
				return y
			}
			return x
		}`},
		Kernel: binary(taint, vecmath.Binary(func(x, y lanes) lanes { return x.Or(y.IsNaN()) })),
		Device: onReals("select(a, b, nan_T(b))"),
		JVP:    func(_ *Use, dx []Value) Value { return dx[0] },
		Series: linearSeries,
	})
	define(OpExp, Entry{
		Name: "exp", Arity: 1, Entire: true, Go: inMath("Exp"), Formula: written(Template, `e^{%s}`),
		Kernel:   unary(special.Exp, cmplx.Exp, vecmath.Exp),
		Device:   onReals("exp(a)"),
		Partials: slope(func(_, y Value) Value { return y }),
	})
	define(OpExp2, Entry{
		Name: "exp2", Arity: 1, Entire: true, Go: inMath("Exp2"), Formula: written(Template, `2^{%s}`),
		Kernel:   unary(math.Exp2, special.ComplexExp2, vecmath.Exp2),
		Device:   onReals("exp2(a)"),
		Partials: slope(func(_, y Value) Value { return Lit(math.Ln2).Mul(y) }),
	})
	define(OpExpm1, Entry{
		Name: "expm1", Arity: 1, Entire: true, Go: inMath("Expm1"),
		Formula:  rewritten(func(a Algebra, x []Term) Term { return a.Of(OpSub, a.Of(OpExp, x[0]), a.Number(1)) }),
		Kernel:   unary(math.Expm1, special.ComplexExpm1, vecmath.Expm1),
		Device:   onReals("expm1(a)"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpExp, x) }),
	})
	define(OpLog, Entry{
		Name: "log", Arity: 1, Go: inMath("Log"), Formula: written(Function, `\ln`),
		Kernel:   unary(special.Log, cmplx.Log, vecmath.Log),
		Device:   onReals("log(a)"),
		Partials: slope(func(x, y Value) Value { return Lit(1).Div(within(unsigned(x), y)) }),
	})
	define(OpLog2, Entry{
		Name: "log2", Arity: 1, Go: inMath("Log2"), Formula: written(Function, `\log_{2}`),
		Kernel:   unary(special.Log2, func(z complex128) complex128 { return cmplx.Log(z) * math.Log2E }, vecmath.Log2),
		Device:   onReals("log2(a)"),
		Partials: slope(func(x, y Value) Value { return Lit(math.Log2E).Div(within(unsigned(x), y)) }),
	})
	define(OpLog10, Entry{
		Name: "log10", Arity: 1, Go: inMath("Log10"), Formula: written(Function, `\log_{10}`),
		Kernel:   unary(special.Log10, cmplx.Log10, vecmath.Log10),
		Device:   onReals("log10(a)"),
		Partials: slope(func(x, y Value) Value { return Lit(math.Log10E).Div(within(unsigned(x), y)) }),
	})
	define(OpLog1p, Entry{
		Name: "log1p", Arity: 1, Go: inMath("Log1p"),
		Formula:  rewritten(func(a Algebra, x []Term) Term { return a.Of(OpLog, a.Of(OpAdd, a.Number(1), x[0])) }),
		Kernel:   unary(math.Log1p, special.ComplexLog1p, vecmath.Log1p),
		Device:   onReals("log1p(a)"),
		Partials: slope(func(x, y Value) Value { return Lit(1).Div(within(Lit(1).Add(x), y)) }),
	})
	define(OpSigmoid, Entry{
		Name: "sigmoid", Arity: 1,
		Go:       Spelling{Helper: "func(x float64) float64 { return math.Exp(min(x, 0)) / (1 + math.Exp(-math.Abs(x))) }"},
		Formula:  written(Function, `\sigma`),
		Kernel:   unary(special.Sigmoid, complexSigmoid, vecmath.Sigmoid),
		Device:   onReals("let e = exp_T(neg_T(abs_T(a))); return select(T(1), e, negative_T(a)) / (T(1) + e);"),
		Partials: slope(func(x, _ Value) Value { return Lit(0.25).Mul(Apply(OpSech2, Lit(0.5).Mul(x))) }),
	})
	define(OpSoftplus, Entry{
		Name: "softplus", Arity: 1,
		Go:       Spelling{Helper: "func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }"},
		Formula:  rewritten(func(a Algebra, x []Term) Term { return a.Of(OpLog1p, a.Of(OpExp, x[0])) }),
		Kernel:   unary(special.Softplus, special.ComplexSoftplus, vecmath.Softplus),
		Device:   onReals("max_T(a, T(0)) + log1p_T(exp_T(neg_T(abs_T(a))))"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpSigmoid, x) }),
	})
}

func defineRoots() {
	define(OpSqrt, Entry{
		Name: "sqrt", Arity: 1, Go: inMath("Sqrt"),
		Formula:  rewritten(func(a Algebra, x []Term) Term { return a.Of(OpPow, x[0], a.Number(0.5)) }),
		Kernel:   unary(math.Sqrt, cmplx.Sqrt, vecmath.Unary(lanes.Sqrt)),
		Device:   onReals("sqrt(a)"),
		Partials: slope(func(_, y Value) Value { return Lit(0.5).Div(unsigned(y)) }),
		Series:   sqrtSeries, Kink: true,
	})
	define(OpRsqrt, Entry{
		Name: "rsqrt", Arity: 1,
		Formula: rewritten(func(a Algebra, x []Term) Term { return a.Of(OpPow, x[0], a.Number(-0.5)) }),
		Kernel: unary(
			func(x float64) float64 { return 1 / math.Sqrt(x) },
			func(z complex128) complex128 { return 1 / cmplx.Sqrt(z) },
			vecmath.Unary(func(x lanes) lanes { return x.Num(1).Div(x.Sqrt()) }),
		),
		Device:   onReals("div_T(T(1), sqrt_T(a))"),
		Partials: slope(func(x, y Value) Value { return Lit(-0.5).Mul(y.Div(x)) }),
	})
	define(OpCbrt, Entry{
		Name: "cbrt", Arity: 1, Go: inMath("Cbrt"), Formula: written(Template, `\sqrt[3]{%s}`),
		Kernel:   unary(math.Cbrt, nil, nil),
		Device:   onReals("cbrt(a)"),
		Partials: slope(func(_, y Value) Value { return Lit(1.0 / 3).Div(y).Div(y) }),
	})
}

func taint(x, y float64) float64 {
	if math.IsNaN(y) {
		return math.NaN()
	}
	return x
}

func complexSigmoid(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) }

// unsigned turns a real -0 into 0, at the end of a domain that is neared from above.
func unsigned(x Value) Value {
	if x.IsComplex() {
		return x
	}
	return x.Add(Lit(0))
}

// within returns x where y is a number, and NaN where y is outside its domain.
func within(x, y Value) Value {
	if x.IsComplex() {
		return x
	}
	return Apply(OpTaint, x, y)
}

// sqrtSeries solves y·y = x for each coefficient of y. At 0 all are +Inf.
func sqrtSeries(j *Jet) recurrence {
	root := j.Y.At(0)
	twice := unsigned(root.Add(root))
	numerator := either(root.Equal(Lit(0)), func(int) Value { return j.Y.scalar(1) }, func(k int) Value {
		return minus(j.X[0].At(k), j.convolve(k, 1, k-1, j.Y, j.Y))
	})
	return func(k int) Value { return divided(numerator(k), twice) }
}
