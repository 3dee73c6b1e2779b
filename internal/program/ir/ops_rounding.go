package ir

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

var (
	OpFloor       = newOp()
	OpCeil        = newOp()
	OpTrunc       = newOp()
	OpRound       = newOp()
	OpRoundToEven = newOp()
	OpLogb        = newOp()
)

func init() {
	define(OpFloor, Entry{
		Name: "floor", Arity: 1, Go: inMath("Floor"), Flat: true,
		Formula: written(Template, `\left\lfloor %s\right\rfloor`),
		Kernel:  withIntegers(unary(math.Floor, nil, vecmath.Floor), unchanged),
		Device:  DeviceText{Real: "floor(a)", Int: "a"},
	})
	define(OpCeil, Entry{
		Name: "ceil", Arity: 1, Go: inMath("Ceil"), Flat: true,
		Formula: written(Template, `\left\lceil %s\right\rceil`),
		Kernel:  withIntegers(unary(math.Ceil, nil, vecmath.Ceil), unchanged),
		Device:  DeviceText{Real: "ceil(a)", Int: "a"},
	})
	define(OpTrunc, Entry{
		Name: "trunc", Arity: 1, Go: inMath("Trunc"), Flat: true,
		Kernel: withIntegers(unary(math.Trunc, nil, vecmath.Trunc), unchanged),
		Device: DeviceText{Real: "trunc(a)", Int: "a"},
	})
	define(OpRound, Entry{
		Name: "round", Arity: 1, Go: inMath("Round"), Flat: true,
		Kernel: withIntegers(unary(math.Round, nil, vecmath.Unary(vecmath.Round)), unchanged),
		Device: DeviceText{Real: "round(a)", Int: "a"},
	})
	define(OpRoundToEven, Entry{
		Name: "roundtoeven", Arity: 1, Go: inMath("RoundToEven"), Flat: true,
		Kernel: withIntegers(unary(math.RoundToEven, nil, vecmath.RoundToEven), unchanged),
		Device: DeviceText{Real: "rint(a)", Int: "a"},
	})
	define(OpLogb, Entry{
		Name: "logb", Arity: 1, Go: inMath("Logb"), Flat: true,
		Kernel: unary(math.Logb, nil, nil),
		Device: onReals("logb(a)"),
	})
}

func unchanged(n, _, _ int64) int64 { return n }
