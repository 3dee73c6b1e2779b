package piece

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// hold returns the smooth form of an operation on moving operands, whose actual
// result is y, and whether that form still moves.
func (s *splitter) hold(in ir.Instr, x []pair, y ir.Value) (smooth ir.Value, moves bool) {
	if in.Op == ir.OpGuard {
		s.unchanged(x[0].smooth.Equal(ir.Truth(in.N != 0)))
		return x[0].smooth, true
	}
	if x[0].actual.DType().Kind() == array.Real {
		if v := s.jump(in, x, y); v.Present() {
			return v, false
		}
		if v := s.kink(in, x, y); v.Present() {
			return v, true
		}
		if isSteep(in.Op) {
			s.steep = append(s.steep, x[0].smooth)
		}
	}
	operands := make([]ir.Value, len(x))
	for i := range x {
		operands[i] = x[i].smooth
	}
	smooth = in.Apply(operands...)
	if in.Op == ir.OpGammaSign || (y.DType() == array.Int64 && x[0].actual.DType().Inexact()) {
		choice := s.choice(y)
		s.unchanged(smooth.Equal(choice).Or(smooth.IsNaN()).All())
		return choice, false
	}
	return smooth, true
}

// unchanged adds the margin of a test that shows when a choice has turned, but not how near it is to turning.
func (s *splitter) unchanged(holds ir.Value) { s.margin(holds, ir.Float(0.5)) }

func isSteep(op ir.Op) bool {
	switch op {
	case ir.OpExp, ir.OpExp2, ir.OpExpm1, ir.OpCosh, ir.OpTanh, ir.OpSech2:
		return true
	case ir.OpSigmoid, ir.OpSoftplus, ir.OpErf, ir.OpErfc:
		return true
	}
	return false
}

// jump holds an operation that is constant on each piece. For any other it gives Absent.
func (s *splitter) jump(in ir.Instr, x []pair, y ir.Value) ir.Value {
	a := x[0].smooth
	zero := ir.Float(0).As(a.DType())
	switch in.Op {
	case ir.OpLess, ir.OpLessEqual:
		return s.ordered(s.choice(y), a, x[1].smooth)
	case ir.OpSignbit:
		return s.ordered(s.choice(y), a, zero)
	case ir.OpIsNaN, ir.OpIsInf:
		// These test for an instant, which no search would find. The branch is taken
		// where the smooth form has no value.
		choice := s.choice(y)
		s.unchanged(choice.Not().Or(in.Apply(a)).All())
		return choice
	case ir.OpEqual:
		return s.tied(s.choice(y), a, x[1].smooth)
	case ir.OpNotEqual:
		return s.tied(s.choice(y.Not()), a, x[1].smooth).Not()
	case ir.OpSign:
		return s.compared(s.choice(y), 0, a, zero)
	case ir.OpShare:
		return s.compared(s.choice(y), 0.5, a, x[1].smooth)
	case ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRound, ir.OpRoundToEven:
		return s.rounded(in.Op, s.choice(y), a)
	case ir.OpLogb:
		return s.rounded(ir.OpFloor, s.choice(y), ir.Apply(ir.OpLog2, s.abs(x[0])))
	case ir.OpArgMax:
		s.extreme(ir.OpReduceMax, in.Params.Axes, x[0])
		return s.choice(y)
	case ir.OpArgMin:
		s.extreme(ir.OpReduceMin, in.Params.Axes, x[0])
		return s.choice(y)
	case ir.OpConvert:
		switch y.DType().Kind() {
		case array.Boolean:
			return s.tied(s.choice(y.Not()), a, zero).Not()
		case array.Integer:
			return s.rounded(ir.OpTrunc, s.choice(y.As(a.DType())), a).As(y.DType())
		}
	}
	return ir.Absent
}

// kink holds an operation that has a formula for each piece. For any other it gives Absent.
func (s *splitter) kink(in ir.Instr, x []pair, y ir.Value) ir.Value {
	switch in.Op {
	case ir.OpAbs:
		return s.abs(x[0])
	case ir.OpCopysign:
		size := s.abs(x[0])
		return ir.Select(s.negative(x[1]), size.Neg(), size)
	case ir.OpMax, ir.OpMathMax:
		return ir.Select(s.less(x[0], x[1]), x[1].smooth, x[0].smooth)
	case ir.OpMin, ir.OpMathMin:
		return ir.Select(s.less(x[1], x[0]), x[1].smooth, x[0].smooth)
	case ir.OpClamp:
		raised := pair{
			actual: ir.Apply(ir.OpMax, x[0].actual, x[1].actual),
			smooth: ir.Select(s.less(x[0], x[1]), x[1].smooth, x[0].smooth),
		}
		return ir.Select(s.less(x[2], raised), x[2].smooth, raised.smooth)
	case ir.OpReduceMax, ir.OpReduceMin:
		return s.extreme(in.Op, in.Params.Axes, x[0])
	case ir.OpMod:
		return s.remainder(ir.OpTrunc, x[0], x[1], y)
	case ir.OpRemainder:
		return s.remainder(ir.OpRound, x[0], x[1], y)
	case ir.OpAtan2:
		return s.angle(x[0], x[1])
	}
	return ir.Absent
}

// ordered adds the margin of a choice of whether a lies below b, and returns the choice.
func (s *splitter) ordered(less, a, b ir.Value) ir.Value {
	s.margin(ir.Select(less, b, a), ir.Select(less, a, b))
	return less
}

// tied adds the margins of a choice of whether a equals b, and returns the choice.
// Two numbers that differ have none, since they can only meet for an instant.
func (s *splitter) tied(equal, a, b ir.Value) ir.Value {
	s.margin(ir.Select(equal, a, ir.Lit(1)), ir.Select(equal, b, ir.Lit(0)))
	s.margin(ir.Select(equal, b, ir.Lit(1)), ir.Select(equal, a, ir.Lit(0)))
	return equal
}

// compared is for a choice that lies below, at or above a middle value as a does to b.
func (s *splitter) compared(choice ir.Value, middle float64, a, b ir.Value) ir.Value {
	s.ordered(choice.Less(ir.Lit(middle)), a, b)
	equal := choice.Equal(ir.Lit(middle))
	s.margin(ir.Select(equal, b, ir.Lit(1)), ir.Select(equal, a, ir.Lit(0)))
	return choice
}

func (s *splitter) less(a, b pair) ir.Value {
	return s.ordered(s.choice(a.actual.Less(b.actual)), a.smooth, b.smooth)
}

func (s *splitter) negative(x pair) ir.Value {
	return s.ordered(s.choice(ir.Apply(ir.OpSignbit, x.actual)), x.smooth, ir.Lit(0))
}

func (s *splitter) abs(x pair) ir.Value { return ir.Select(s.negative(x), x.smooth.Neg(), x.smooth) }

// rounded adds the margins of the whole number to which x rounds, and returns that number.
func (s *splitter) rounded(op ir.Op, whole, x ir.Value) ir.Value {
	down, up := ir.Lit(0.5), ir.Lit(0.5)
	switch op {
	case ir.OpFloor:
		down, up = ir.Lit(0), ir.Lit(1)
	case ir.OpCeil:
		down, up = ir.Lit(1), ir.Lit(0)
	case ir.OpTrunc:
		down = ir.Lit(0).Less(whole).Not().As(x.DType())
		up = whole.Less(ir.Lit(0)).Not().As(x.DType())
	}
	s.margin(x, whole.Sub(down))
	s.margin(whole.Add(up), x)
	return whole
}

// remainder holds the quotient of a and b, which leaves y.
func (s *splitter) remainder(rounding ir.Op, a, b pair, y ir.Value) ir.Value {
	quotient := s.choice(ir.Apply(ir.OpRound, a.actual.Sub(y).Div(b.actual)))
	s.rounded(rounding, quotient, a.smooth.Div(b.smooth))
	return a.smooth.Sub(quotient.Mul(b.smooth))
}

// extreme holds which elements are the greatest or least along some axes.
func (s *splitter) extreme(op ir.Op, axes []int, x pair) ir.Value {
	wins := s.choice(x.actual.Equal(x.actual.Along(op, axes...).Unreduce(axes)))
	loses, less := math.Inf(-1), wins.Not()
	if op == ir.OpReduceMin {
		loses, less = math.Inf(1), wins
	}
	best := ir.Select(wins, x.smooth, ir.Lit(loses)).Along(op, axes...)
	s.ordered(less, x.smooth, best.Unreduce(axes))
	return best
}

// angle is Atan2, carried on across its cut where x is negative.
func (s *splitter) angle(y, x pair) ir.Value {
	left, under := s.negative(x), s.negative(y)
	halfTurn := ir.Select(under, ir.Lit(-math.Pi), ir.Lit(math.Pi)).As(x.smooth.DType())
	opposite := ir.Apply(ir.OpAtan2, y.smooth.Neg(), x.smooth.Neg())
	return ir.Select(left, opposite.Add(halfTurn), ir.Apply(ir.OpAtan2, y.smooth, x.smooth))
}
