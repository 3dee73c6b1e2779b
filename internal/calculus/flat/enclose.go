package flat

import (
	"math"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// Encloses reports whether Enclose can be used.
func (f *Func) Encloses() bool { return f.plan == nil }

// Cost returns how many scalar operations a run or an enclosure takes.
func (f *Func) Cost() int { return len(f.moving) }

// Enclose gives bounds on the outputs, for a first input that lies between lo and hi and
// is the only moving one. They may be wider than need be, hold only to rounding, and
// are NaN where the input may lie outside the program's domain.
func (f *Func) Enclose(lo, hi, least, most []float64) {
	if len(f.lo) == 0 {
		f.lo = append(f.lo, f.cells...)
		f.hi = append(f.hi, f.cells...)
	}
	copy(f.lo[firstInput:], lo)
	copy(f.hi[firstInput:], hi)
	for _, o := range f.moving {
		a, b, c := f.interval(o.a), f.interval(o.b), f.interval(o.c)
		var y interval
		if o.op == ir.OpMul && o.a == o.b {
			y = evenOver(ir.OpMul, a, a)
		} else {
			y = enclose(o.op, a, b, c)
		}
		f.lo[o.to], f.hi[o.to] = y.lo, y.hi
	}
	for i, cell := range f.outputs {
		least[i], most[i] = f.lo[cell], f.hi[cell]
	}
}

type interval struct{ lo, hi float64 }

var everything = interval{math.Inf(-1), math.Inf(1)}

func (f *Func) interval(c cell) interval { return interval{f.lo[c], f.hi[c]} }

func (v interval) has(x float64) bool { return v.lo <= x && x <= v.hi }

func (v interval) with(x float64) interval { return interval{min(v.lo, x), max(v.hi, x)} }

// hasMultiple reports whether the interval holds an offset plus a multiple of a period.
func (v interval) hasMultiple(period, offset float64) bool {
	return math.Floor((v.hi-offset)/period) >= (v.lo-offset)/period
}

func enclose(op ir.Op, a, b, c interval) interval {
	switch op {
	case ir.OpAdd:
		return interval{a.lo + b.lo, a.hi + b.hi}
	case ir.OpSub:
		return interval{a.lo - b.hi, a.hi - b.lo}
	case ir.OpNeg:
		return interval{-a.hi, -a.lo}
	case ir.OpMul:
		return interval{a.lo * b.lo, a.lo * b.lo}.with(a.lo * b.hi).with(a.hi * b.lo).with(a.hi * b.hi)
	case ir.OpDiv:
		if b.has(0) {
			return everything
		}
	case ir.OpSelect:
		if a.lo > 0 {
			return b
		} else if a.hi == 0 {
			return c
		}
		return b.with(c.lo).with(c.hi)
	case ir.OpSin:
		return wave(op, a, math.Pi/2)
	case ir.OpCos:
		return wave(op, a, 0)
	case ir.OpTan:
		if a.hasMultiple(math.Pi, math.Pi/2) {
			return everything
		}
	case ir.OpSqrt, ir.OpLog:
		// A sum of squares may seem to reach below 0.
		a = interval{max(a.lo, 0), a.hi}
	case ir.OpPow:
		if a.has(0) && b.lo < 0 {
			return everything
		}
		return evenOver(op, a, b)
	case ir.OpY0, ir.OpY1, ir.OpYn, ir.OpGamma, ir.OpLgamma, ir.OpPolygamma, ir.OpPowTerm, ir.OpPowLog:
		// These turn in too many places. Their margins are sampled instead.
		return everything
	case ir.OpJ0, ir.OpJ1, ir.OpJn:
		// None has a slope above 1.
		at := a
		if op == ir.OpJn {
			at = b
		}
		y := corners(op, a, b, c)
		return interval{max(y.lo-(at.hi-at.lo)/2, -1), min(y.hi+(at.hi-at.lo)/2, 1)}
	case ir.OpAbs, ir.OpCosh, ir.OpSech2, ir.OpOneMinusSquare, ir.OpHypot:
		return evenOver(op, a, b)
	}
	return corners(op, a, b, c)
}

// corners encloses an operation that rises or falls steadily in each operand.
func corners(op ir.Op, a, b, c interval) interval {
	f := op.Entry().Real
	first := f(a.lo, b.lo, c.lo)
	y := interval{first, first}.with(f(a.hi, b.hi, c.hi))
	if op.Entry().Arity > 1 {
		y = y.with(f(a.lo, b.hi, c.hi)).with(f(a.hi, b.lo, c.lo))
	}
	if op.Entry().Arity > 2 {
		y = y.with(f(a.lo, b.lo, c.hi)).with(f(a.hi, b.hi, c.lo)).with(f(a.lo, b.hi, c.lo)).with(f(a.hi, b.lo, c.hi))
	}
	return y
}

// evenOver encloses an operation that may turn where an operand is 0. OpMul stands for a square.
func evenOver(op ir.Op, a, b interval) interval {
	if op == ir.OpMul {
		nearest := min(max(0, a.lo), a.hi)
		return interval{nearest * nearest, max(a.lo*a.lo, a.hi*a.hi)}
	}
	f, y := op.Entry().Real, corners(op, a, b, b)
	nearestA, nearestB := min(max(0, a.lo), a.hi), min(max(0, b.lo), b.hi)
	return y.with(f(nearestA, nearestB, 0)).with(f(nearestA, b.lo, 0)).with(f(nearestA, b.hi, 0))
}

// wave encloses Sin or Cos, which has a crest at the given place.
func wave(op ir.Op, a interval, crest float64) interval {
	y := corners(op, a, a, a)
	if a.hasMultiple(2*math.Pi, crest) {
		y.hi = 1
	}
	if a.hasMultiple(2*math.Pi, crest+math.Pi) {
		y.lo = -1
	}
	return y
}
