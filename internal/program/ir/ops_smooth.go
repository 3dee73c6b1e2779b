package ir

import (
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/special"
)

func init() {
	defineExponentials()
	defineRoots()
	defineCircular()
	defineHyperbolic()
	defineSpecial()
}

// smooth defines y = f(x) by its value and the formula for its derivative.
// Formulas avoid cancellation and early overflow, in their own derivatives too.
func smooth(op Op, name string, onReal func(float64) float64, onComplex func(complex128) complex128, slope func(x, y Value) Value) {
	table[op] = Entry{
		Name: name, Arity: 1, Kernel: unary(onReal, onComplex),
		Partials: []Partial{func(x []Value, y Value) Value { return slope(x[0], y) }},
	}
}

// within returns x where y is a number, and NaN where y is outside its domain.
func within(x, y Value) Value {
	if x.IsComplex() {
		return x
	}
	return Apply(OpTaint, x, y)
}

func defineExponentials() {
	// Taint(x, y) is x, but NaN where y is. It is flat in y.
	table[OpTaint] = Entry{
		Name: "taint", Arity: 2, Series: linearSeries,
		Kernel: binary(func(x, y float64) float64 {
			if math.IsNaN(y) {
				return math.NaN()
			}
			return x
		}),
		JVP: func(_ *Use, dx []Value) Value { return dx[0] },
	}
	smooth(OpExp, "exp", special.Exp, cmplx.Exp, func(_, y Value) Value { return y })
	smooth(OpExp2, "exp2", math.Exp2, special.ComplexExp2, func(_, y Value) Value { return Lit(math.Ln2).Mul(y) })
	smooth(OpExpm1, "expm1", math.Expm1, special.ComplexExpm1, func(x, _ Value) Value { return Apply(OpExp, x) })
	overX := func(c float64) func(x, y Value) Value {
		return func(x, y Value) Value { return Lit(c).Div(within(x, y)) }
	}
	smooth(OpLog, "log", special.Log, cmplx.Log, overX(1))
	smooth(OpLog2, "log2", special.Log2, func(z complex128) complex128 { return cmplx.Log(z) * math.Log2E }, overX(math.Log2E))
	smooth(OpLog10, "log10", special.Log10, cmplx.Log10, overX(math.Log10E))
	smooth(OpLog1p, "log1p", math.Log1p, special.ComplexLog1p, func(x, y Value) Value { return overX(1)(Lit(1).Add(x), y) })
	smooth(OpSigmoid, "sigmoid", special.Sigmoid, func(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) },
		func(x, _ Value) Value { return Lit(0.25).Mul(Apply(OpSech2, Lit(0.5).Mul(x))) })
	smooth(OpSoftplus, "softplus", special.Softplus, special.ComplexSoftplus, func(x, _ Value) Value { return Apply(OpSigmoid, x) })
}

func defineRoots() {
	smooth(OpSqrt, "sqrt", math.Sqrt, cmplx.Sqrt, func(_, y Value) Value { return Lit(0.5).Div(y) })
	table[OpSqrt].Series, table[OpSqrt].Kink = sqrtSeries, true
	smooth(OpRsqrt, "rsqrt", func(x float64) float64 { return 1 / math.Sqrt(x) }, func(z complex128) complex128 { return 1 / cmplx.Sqrt(z) },
		func(x, y Value) Value { return Lit(-0.5).Mul(y.Div(x)) })
	smooth(OpCbrt, "cbrt", math.Cbrt, nil, func(_, y Value) Value { return Lit(1.0 / 3).Div(y).Div(y) })
}

// sqrtSeries solves y·y = x for each coefficient of y. At 0 all are +Inf.
func sqrtSeries(j *Jet) recurrence {
	root := j.Y.At(0)
	twice := root.Add(root).Add(Lit(0)) // -0 becomes 0
	numerator := either(root.Equal(Lit(0)), func(int) Value { return j.Y.scalar(1) }, func(k int) Value {
		return minus(j.X[0].At(k), j.convolve(k, 1, k-1, j.Y, j.Y))
	})
	return func(k int) Value { return divided(numerator(k), twice) }
}

func oneMinusSquare(x float64) float64 { return (1 - x) * (1 + x) }

func defineCircular() {
	smooth(OpOneMinusSquare, "oneminussquare", oneMinusSquare, special.ComplexOneMinusSquare, func(x, _ Value) Value { return Lit(-2).Mul(x) })
	smooth(OpSin, "sin", math.Sin, cmplx.Sin, func(x, _ Value) Value { return Apply(OpCos, x) })
	smooth(OpCos, "cos", math.Cos, cmplx.Cos, func(x, _ Value) Value { return Apply(OpSin, x).Neg() })
	smooth(OpTan, "tan", math.Tan, special.ComplexTan, func(_, y Value) Value { return Lit(1).Add(y.Mul(y)) })
	ofAsin := func(x, _ Value) Value { return Apply(OpRsqrt, Apply(OpOneMinusSquare, x)) }
	smooth(OpAsin, "asin", special.Asin, special.ComplexAsin, ofAsin)
	smooth(OpAcos, "acos", special.Acos, special.ComplexAcos, func(x, y Value) Value { return ofAsin(x, y).Neg() })
	smooth(OpAtan, "atan", math.Atan, special.ComplexAtan, func(x, _ Value) Value { return Lit(1).Div(Lit(1).Add(x.Mul(x))) })
	overSquare := func(side Value, x []Value) Value {
		h := Apply(OpHypot, x...)
		return side.Div(h).Div(h)
	}
	table[OpAtan2] = Entry{Name: "atan2", Arity: 2, Kernel: binary(special.Atan2), Partials: []Partial{
		func(x []Value, _ Value) Value { return overSquare(x[1], x) },
		func(x []Value, _ Value) Value { return overSquare(x[0], x).Neg() },
	}}
}

func defineHyperbolic() {
	one := Lit(1)
	smooth(OpSinh, "sinh", special.Sinh, cmplx.Sinh, func(x, _ Value) Value { return Apply(OpCosh, x) })
	smooth(OpCosh, "cosh", special.Cosh, cmplx.Cosh, func(x, _ Value) Value { return Apply(OpSinh, x) })
	smooth(OpTanh, "tanh", math.Tanh, special.ComplexTanh, func(x, _ Value) Value { return Apply(OpSech2, x) })
	smooth(OpSech2, "sech2", special.Sech2, special.ComplexSech2, func(x, y Value) Value { return Lit(-2).Mul(Apply(OpTanh, x)).Mul(y) })
	smooth(OpAsinh, "asinh", math.Asinh, special.ComplexAsinh, func(x, y Value) Value {
		if x.IsComplex() {
			return one.Div(Apply(OpCosh, y)) // y knows the side of the cut
		}
		return one.Div(Apply(OpHypot, x, one))
	})
	smooth(OpAcosh, "acosh", math.Acosh, special.ComplexAcosh, func(x, _ Value) Value {
		above := x.Add(one)
		if x.IsComplex() {
			above = x.Sub(Lit(-1)) // keeps an imaginary part of -0
		}
		return Apply(OpRsqrt, x.Sub(one)).Mul(Apply(OpRsqrt, above))
	})
	smooth(OpAtanh, "atanh", math.Atanh, special.ComplexAtanh, func(x, y Value) Value { return one.Div(within(Apply(OpOneMinusSquare, x), y)) })
}

func defineSpecial() {
	bell := func(c float64) func(x, y Value) Value {
		return func(x, _ Value) Value { return Lit(c).Mul(Apply(OpExp, x.Mul(x).Neg())) }
	}
	overBell := func(c float64) func(x, y Value) Value {
		return func(_, y Value) Value { return Lit(c).Mul(Apply(OpExp, y.Mul(y))) }
	}
	smooth(OpErf, "erf", math.Erf, nil, bell(2/math.SqrtPi))
	smooth(OpErfc, "erfc", math.Erfc, nil, bell(-2/math.SqrtPi))
	smooth(OpErfinv, "erfinv", math.Erfinv, nil, overBell(math.SqrtPi/2))
	smooth(OpErfcinv, "erfcinv", math.Erfcinv, nil, overBell(-math.SqrtPi/2))

	digamma := func(x, _ Value) Value { return Apply(OpPolygamma, x, Lit(0)) }
	smooth(OpGamma, "gamma", math.Gamma, nil, func(x, y Value) Value { return y.Mul(digamma(x, y)) })
	smooth(OpLgamma, "lgamma", func(x float64) float64 { y, _ := math.Lgamma(x); return y }, nil, digamma)
	table[OpGammaSign] = Entry{Name: "gammasign", Arity: 1, Flat: true, Kernel: array.Kernel{
		Real: func(x, _, _ float64) float64 { _, sign := math.Lgamma(x); return float64(sign) },
	}}
	// Polygamma(x, n) is the derivative of order n+1 of Lgamma, over n!.
	table[OpPolygamma] = Entry{
		Name: "polygamma", Arity: 2, Kernel: binary(special.Polygamma), Series: polygammaSeries,
		Partials: []Partial{func(x []Value, _ Value) Value {
			n := x[1].Add(Lit(1))
			return n.Mul(Apply(OpPolygamma, x[0], n))
		}, nil},
	}
}

// polygammaSeries puts the series of x into that of Polygamma itself, since no
// differential equation gives a recurrence. Unless x is a line, that costs K³.
func polygammaSeries(j *Jet) recurrence {
	n, binomial, step := j.X[1].At(0).StopGrad(), j.Y.scalar(1), j.X[0].shifted()
	var own []Value
	var powers []*Series // of (x - x(0))/t
	return func(k int) Value {
		order, power := n.Add(Lit(float64(k))), step
		if k > 1 {
			power = j.op(OpMul, powers[k-2], step)
		}
		binomial = Over(binomial.Mul(order), k)
		own, powers = append(own, binomial.Mul(Apply(OpPolygamma, j.X[0].At(0), order))), append(powers, power)
		var terms []Value
		for i, power := range powers {
			if v := power.At(k - 1 - i); v.Present() {
				terms = append(terms, own[i], v)
			}
		}
		return SumProducts(terms)
	}
}
