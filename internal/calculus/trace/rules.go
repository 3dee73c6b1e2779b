package trace

import (
	"math"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// Rule returns the traced form of a function of package math, which takes a
// Site and then what that function takes. It is nil if there is none.
func Rule(name string) any {
	op, direct := ir.MathOp(name)
	if !direct {
		return composed[name]
	}
	switch e := op.Entry(); {
	case e.Tests():
		return func(at Site, x float64) bool { return holds(at, op, x) }
	case e.Arity == 1:
		return func(at Site, x float64) float64 { return apply(at, op, x, 0) }
	case e.Arity == 3:
		return func(at Site, x, y, z float64) float64 { return Float(on(at, op, Value(x), Value(y), Value(z))) }
	case e.Whole == 1:
		return func(at Site, n int, x float64) float64 { return apply(at, op, float64(n), x) }
	case e.Whole == 2:
		return func(at Site, x float64, n int) float64 { return apply(at, op, x, float64(n)) }
	}
	return func(at Site, x, y float64) float64 { return apply(at, op, x, y) }
}

// composed has the functions of package math that are more than one operation.
var composed = map[string]any{
	"Sincos": func(at Site, x float64) (sin, cos float64) {
		return apply(at, ir.OpSin, x, 0), apply(at, ir.OpCos, x, 0)
	},
	"Lgamma": func(at Site, x float64) (lgamma float64, sign int) {
		return apply(at, ir.OpLgamma, x, 0), int(pinned(at, ir.OpGammaSign, Value(x)))
	},
	"Dim": func(at Site, x, y float64) float64 { return Max(at, Sub(at, x, y), 0) },
	"Modf": func(at Site, x float64) (whole, fraction float64) {
		return apply(at, ir.OpTrunc, x, 0), apply(at, ir.OpMod, x, 1)
	},
	"Frexp": func(at Site, x float64) (fraction float64, exp int) {
		pinned(at, ir.OpLogb, Value(x))
		_, exp = math.Frexp(Number(x))
		return apply(at, ir.OpLdexp, x, float64(-exp)), exp
	},
	"Ilogb": func(at Site, x float64) int {
		pinned(at, ir.OpLogb, Value(x))
		return math.Ilogb(Number(x))
	},
	"IsInf": func(at Site, x float64, sign int) bool {
		return TestInfinite(at, x, sign).truth.Decide(ir.Mark{Site: at})
	},
}

func holds(at Site, op ir.Op, x float64) bool { return on(at, op, Value(x)).Decide(ir.Mark{Site: at}) }
