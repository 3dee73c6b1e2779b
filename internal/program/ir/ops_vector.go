package ir

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/special"
	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

type lanes = simd.Value

// This file's name puts it after those that make the entries, which it
// completes. An operation that it leaves out is computed by its Real function.
func init() {
	one, two, three := vecmath.Unary, vecmath.Binary, vecmath.Ternary
	for op, f := range map[Op]*simd.Function{
		OpAdd: two(lanes.Add), OpSub: two(lanes.Sub), OpMul: two(lanes.Mul), OpDiv: two(lanes.Div),
		OpNeg: one(lanes.Neg), OpFMA: three(lanes.MulAdd), OpSqrt: one(lanes.Sqrt),
		OpRsqrt:          one(func(x lanes) lanes { return x.Num(1).Div(x.Sqrt()) }),
		OpOneMinusSquare: one(func(x lanes) lanes { return x.Num(1).Sub(x).Mul(x.Plus(1)) }),
		OpTaint:          two(func(x, y lanes) lanes { return x.Or(y.IsNaN()) }),

		OpAbs: one(lanes.Abs), OpSign: one(vecmath.Sign), OpCopysign: two(vecmath.Copysign),
		OpMax: two(vecmath.Max), OpMin: two(vecmath.Min), OpMathMax: two(vecmath.MathMax), OpMathMin: two(vecmath.MathMin),
		OpClamp: three(func(x, lo, hi lanes) lanes { return vecmath.Min(vecmath.Max(x, lo), hi) }),
		OpShare: two(func(x, y lanes) lanes {
			return y.Less(x).Truth().Or(x.Equal(y).And(x.Num(0.5))).Or(x.Is(simd.Unordered, y))
		}),
		OpFloor: vecmath.Rounding(simd.Down), OpCeil: vecmath.Rounding(simd.Up), OpTrunc: vecmath.Rounding(simd.ToZero),
		OpRoundToEven: vecmath.Rounding(simd.ToEven), OpRound: one(vecmath.Round),

		OpLess: vecmath.Comparison(simd.Less), OpLessEqual: vecmath.Comparison(simd.AtMost),
		OpEqual: vecmath.Comparison(simd.Equal), OpNotEqual: vecmath.Comparison(simd.NotEqual),
		OpIsNaN:   one(func(x lanes) lanes { return x.IsNaN().Truth() }),
		OpIsInf:   one(func(x lanes) lanes { return vecmath.IsInf(x).Truth() }),
		OpSignbit: one(func(x lanes) lanes { return vecmath.Signbit(x).Truth() }),
		OpAnd:     two(func(x, y lanes) lanes { return x.NonZero().And(y.NonZero()).Truth() }),
		OpOr:      two(func(x, y lanes) lanes { return x.NonZero().Or(y.NonZero()).Truth() }),
		OpNot:     one(func(x lanes) lanes { return x.Equal(x.Num(0)).Truth() }),
		OpSelect:  three(func(c, x, y lanes) lanes { return c.NonZero().Select(x, y) }),

		OpExp: vecmath.Exp, OpExp2: vecmath.Exp2, OpExpm1: vecmath.Expm1, OpSigmoid: vecmath.Sigmoid, OpSoftplus: vecmath.Softplus,
		OpLog: vecmath.Log, OpLog2: vecmath.Log2, OpLog10: vecmath.Log10, OpLog1p: vecmath.Log1p,
		OpSin: vecmath.Sin, OpCos: vecmath.Cos, OpTan: vecmath.Tan, OpHypot: vecmath.Hypot,
		OpAsin: vecmath.Asin, OpAcos: vecmath.Acos, OpAtan: vecmath.Atan, OpAtan2: vecmath.Atan2,
		OpSinh: vecmath.Sinh, OpCosh: vecmath.Cosh, OpTanh: vecmath.Tanh, OpSech2: vecmath.Sech2,
		OpAsinh: vecmath.Asinh, OpAcosh: vecmath.Acosh, OpAtanh: vecmath.Atanh,
		OpPow:     vecmath.Pow,
		OpPowTerm: {Build: termOf(vecmath.PowOf), Heavy: true, DoubleOnly: true},
	} {
		table[op].Vector = f
	}
	defineFixedPowers()
}

func termOf(pow func(x, y lanes) lanes) func(c, x, y lanes) lanes {
	return func(c, x, y lanes) lanes { return c.Mul(pow(x, y)).And(c.NonZero()) }
}

// defineFixedPowers gives the commonest exponents kernels of their own.
func defineFixedPowers() {
	// As in math.Pow, the root of -0 is 0 and that of -Inf is +Inf.
	root := func(x lanes) lanes { return x.Equal(x.Num(math.Inf(-1))).Select(x.Abs(), x.Plus(0)).Sqrt() }
	table[OpPow].Fixed, table[OpPowTerm].Fixed = map[float64]*array.Kernel{}, map[float64]*array.Kernel{}
	for exponent, f := range map[float64]func(x lanes) lanes{
		-1:   func(x lanes) lanes { return x.Num(1).Div(x) },
		-0.5: func(x lanes) lanes { return x.Num(1).Div(root(x)) },
		0:    func(x lanes) lanes { return x.Num(1) },
		0.5:  root,
		1:    func(x lanes) lanes { return x },
		2:    func(x lanes) lanes { return x.Mul(x) },
		3:    func(x lanes) lanes { return x.Mul(x).Mul(x) },
		4:    func(x lanes) lanes { square := x.Mul(x); return square.Mul(square) },
	} {
		table[OpPow].Fixed[exponent] = &array.Kernel{Real: table[OpPow].Real, Vector: vecmath.Unary(f)}
		table[OpPowTerm].Fixed[exponent] = &array.Kernel{
			Real: powTerm(special.Pow), Vector: vecmath.Ternary(termOf(func(x, _ lanes) lanes { return f(x) })),
		}
	}
}
