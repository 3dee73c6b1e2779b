package limit

import (
	"math"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// apply performs an elementwise operation.
func (a *algebra) apply(op ir.Op, x ...Series) Series {
	if y, ok := a.arithmetic(op, x); ok {
		return y
	}
	if y, ok := a.decided(op, x); ok {
		return y
	}
	if len(x) == 1 {
		if y, ok := a.singular(op, x[0]); ok {
			return y
		}
	}
	f := function{op: op, operands: make([]float64, len(x))}
	moving := 0
	for i, operand := range x {
		n, isConstant := operand.asConstant()
		f.operands[i] = n.Value
		if !isConstant {
			f.moving = i
			moving++
		}
	}
	if moving > 1 || (moving == 1 && op.Entry().Flat && op != ir.OpGammaSign) {
		refuse("nabla cannot follow %s beside a point", op.Entry().Go.Name)
	}
	return a.smooth(f, x[f.moving])
}

// arithmetic performs the operations that are sums, products, powers, exponentials and logarithms everywhere.
func (a *algebra) arithmetic(op ir.Op, x []Series) (y Series, ok bool) {
	switch op {
	case ir.OpStopGrad, ir.OpTaint:
		y = x[0]
	case ir.OpAdd:
		y = a.add(x[0], x[1])
	case ir.OpSub:
		y = a.sub(x[0], x[1])
	case ir.OpNeg:
		y = x[0].scaled(-1)
	case ir.OpMul:
		y = a.mul(x[0], x[1])
	case ir.OpDiv:
		y = a.div(x[0], x[1])
	case ir.OpFMA:
		y = a.add(a.mul(x[0], x[1]), x[2])
	case ir.OpOneMinusSquare:
		y = a.sub(number(1), a.mul(x[0], x[0]))
	case ir.OpSqrt:
		y = a.power(x[0], 0.5)
	case ir.OpRsqrt:
		y = a.power(x[0], -0.5)
	case ir.OpCbrt:
		y = a.power(a.abs(x[0]), 1.0/3).scaled(a.sign(x[0]))
	case ir.OpHypot:
		y = a.power(a.add(a.mul(x[0], x[0]), a.mul(x[1], x[1])), 0.5)
	case ir.OpPow:
		y = a.pow(x[0], x[1])
	case ir.OpPowTerm:
		y = a.mul(x[0], a.pow(x[1], x[2]))
	case ir.OpPowLog:
		if a.sign(x[2]) >= 0 {
			y = a.mul(a.pow(x[0], x[1]), a.pow(a.log(x[0]), x[2]))
		}
	case ir.OpExp:
		y = a.exp(x[0])
	case ir.OpExp2:
		y = a.exp(x[0].scaled(math.Ln2))
	case ir.OpLog:
		y = a.log(x[0])
	case ir.OpLog2:
		y = a.log(x[0]).scaled(math.Log2E)
	case ir.OpLog10:
		y = a.log(x[0]).scaled(math.Log10E)
	default:
		return y, false
	}
	return y, true
}

func (a *algebra) pow(base, exponent Series) Series {
	if n, isConstant := exponent.asConstant(); isConstant {
		return a.power(base, n.Value)
	}
	if a.sign(base) == 0 && a.sign(exponent) > 0 {
		return Series{}
	}
	return a.exp(a.mul(exponent, a.log(base)))
}

func (a *algebra) abs(x Series) Series {
	if x = a.leading(x); len(x.Terms) == 0 {
		return x
	}
	return x.scaled(a.sign(x))
}

func truth(holds bool) Series {
	if holds {
		return number(1)
	}
	return Series{}
}

// order returns the sign of x - y. Either may be a constant that is infinite.
func (a *algebra) order(x, y Series) float64 {
	infinity := func(s Series) float64 {
		if n, isConstant := s.asConstant(); isConstant && math.IsInf(n.Value, 0) {
			return math.Copysign(1, n.Value)
		}
		return 0
	}
	if infinity(x) != 0 || infinity(y) != 0 {
		return max(-1, min(infinity(x)-infinity(y), 1))
	}
	return a.sign(a.sub(x, y))
}

// decided performs the operations that have kinks or jumps, by the piece that holds just beside the point.
func (a *algebra) decided(op ir.Op, x []Series) (y Series, ok bool) {
	switch op {
	case ir.OpLess, ir.OpLessEqual, ir.OpEqual, ir.OpNotEqual, ir.OpShare:
		y = number(op.Entry().Real(a.order(x[0], x[1]), 0, 0))
	case ir.OpSign, ir.OpSignbit, ir.OpNot:
		y = number(op.Entry().Real(a.sign(x[0]), 0, 0))
	case ir.OpIsNaN, ir.OpIsInf:
		n, isConstant := x[0].asConstant()
		y = truth(isConstant && op.Entry().Real(n.Value, 0, 0) != 0)
	case ir.OpAnd, ir.OpOr:
		y = number(op.Entry().Real(a.sign(x[0]), a.sign(x[1]), 0))
	case ir.OpAbsorbs:
		y = truth(x[0].size() == nil && x[1].size() == nil)
	case ir.OpAbs:
		y = a.abs(x[0])
	case ir.OpCopysign:
		y = a.abs(x[0]).scaled(math.Copysign(1, a.sign(x[1])))
	case ir.OpMax, ir.OpMathMax:
		y = a.winner(x[0], x[1], 1)
	case ir.OpMin, ir.OpMathMin:
		y = a.winner(x[0], x[1], -1)
	case ir.OpClamp:
		y = a.winner(a.winner(x[0], x[1], 1), x[2], -1)
	case ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRound, ir.OpRoundToEven:
		y = a.rounded(op, x[0])
	case ir.OpMod:
		y = a.sub(x[0], a.mul(x[1], a.rounded(ir.OpTrunc, a.div(x[0], x[1]))))
	case ir.OpRemainder:
		y = a.sub(x[0], a.mul(x[1], a.rounded(ir.OpRoundToEven, a.div(x[0], x[1]))))
	case ir.OpLogb:
		y = a.rounded(ir.OpFloor, a.apply(ir.OpLog2, a.abs(x[0])))
	case ir.OpAtan2:
		y = a.angle(x[0], x[1])
	default:
		return y, false
	}
	return y, true
}

func (a *algebra) winner(x, y Series, direction float64) Series {
	if a.order(x, y) == direction {
		return x
	}
	return y
}

// rounded applies a function that jumps only at whole numbers and halves.
func (a *algebra) rounded(op ir.Op, x Series) Series {
	p := a.split(x)
	if len(p.large) > 0 || !p.isKnown {
		a.oscillates = a.oscillates || len(p.large) > 0
		return a.add(x, atMost(Scale{}))
	}
	if p.value.Error > 0.1 {
		refuse("it rounds a number that has no digits after its point")
	}
	nearest := math.Round(2*p.value.Value) / 2
	beside := nearest + a.order(x, number(nearest))/4
	return number(op.Entry().Real(beside, 0, 0))
}

func (a *algebra) angle(y, x Series) Series {
	across, up := a.sign(x), a.sign(y)
	if across == 0 {
		return number(up * math.Pi / 2)
	}
	angle := a.apply(ir.OpAtan, a.div(y, x))
	if across > 0 {
		return angle
	}
	return a.add(angle, number(math.Copysign(math.Pi, up)))
}
