package trace

import (
	"math"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// Rule returns the traced form of a function of package math, which takes a
// Site and then what that function takes. It is nil if there is none.
func Rule(name string) any {
	op, direct := mathOps[name]
	switch {
	case !direct:
		return composed[name]
	case op.Entry().Arity == 1:
		return func(at Site, x float64) float64 { return apply(at, op, x, 0) }
	}
	return func(at Site, x, y float64) float64 { return apply(at, op, x, y) }
}

var mathOps = map[string]ir.Op{
	"Abs": ir.OpAbs, "Copysign": ir.OpCopysign, "Max": ir.OpMathMax, "Min": ir.OpMathMin,
	"Mod": ir.OpMod, "Remainder": ir.OpRemainder, "Logb": ir.OpLogb,
	"Floor": ir.OpFloor, "Ceil": ir.OpCeil, "Trunc": ir.OpTrunc, "Round": ir.OpRound, "RoundToEven": ir.OpRoundToEven,
	"Exp": ir.OpExp, "Exp2": ir.OpExp2, "Expm1": ir.OpExpm1,
	"Log": ir.OpLog, "Log2": ir.OpLog2, "Log10": ir.OpLog10, "Log1p": ir.OpLog1p,
	"Sqrt": ir.OpSqrt, "Cbrt": ir.OpCbrt, "Pow": ir.OpPow, "Hypot": ir.OpHypot,
	"Sin": ir.OpSin, "Cos": ir.OpCos, "Tan": ir.OpTan,
	"Asin": ir.OpAsin, "Acos": ir.OpAcos, "Atan": ir.OpAtan, "Atan2": ir.OpAtan2,
	"Sinh": ir.OpSinh, "Cosh": ir.OpCosh, "Tanh": ir.OpTanh,
	"Asinh": ir.OpAsinh, "Acosh": ir.OpAcosh, "Atanh": ir.OpAtanh,
	"Erf": ir.OpErf, "Erfc": ir.OpErfc, "Erfinv": ir.OpErfinv, "Erfcinv": ir.OpErfcinv, "Gamma": ir.OpGamma,
}

var composed = map[string]any{
	"Sincos": func(at Site, x float64) (sin, cos float64) {
		return apply(at, ir.OpSin, x, 0), apply(at, ir.OpCos, x, 0)
	},
	"Lgamma": func(at Site, x float64) (lgamma float64, sign int) {
		return apply(at, ir.OpLgamma, x, 0), int(pinned(at, ir.OpGammaSign, Value(x)))
	},
	"FMA": func(at Site, x, y, z float64) float64 {
		return Float(on(at, ir.OpFMA, Value(x), Value(y), Value(z)))
	},
	"Dim": func(at Site, x, y float64) float64 { return Max(at, Sub(at, x, y), 0) },
	"Modf": func(at Site, x float64) (whole, fraction float64) {
		return apply(at, ir.OpTrunc, x, 0), apply(at, ir.OpMod, x, 1)
	},
	"Ldexp": ldexp,
	"Frexp": func(at Site, x float64) (fraction float64, exp int) {
		pinned(at, ir.OpLogb, Value(x))
		_, exp = math.Frexp(Number(x))
		return ldexp(at, x, -exp), exp
	},
	"Ilogb": func(at Site, x float64) int {
		pinned(at, ir.OpLogb, Value(x))
		return math.Ilogb(Number(x))
	},
	"IsNaN":   func(at Site, x float64) bool { return holds(at, ir.OpIsNaN, x) },
	"Signbit": func(at Site, x float64) bool { return holds(at, ir.OpSignbit, x) },
	"IsInf": func(at Site, x float64, sign int) bool {
		return holds(at, ir.OpIsInf, x) && (sign == 0 || holds(at, ir.OpSignbit, x) == (sign < 0))
	},
}

func ldexp(at Site, x float64, exp int) float64 { return apply(at, ir.OpLdexp, x, float64(exp)) }

func holds(at Site, op ir.Op, x float64) bool { return on(at, op, Value(x)).Decide(ir.Mark{Site: at}) }
