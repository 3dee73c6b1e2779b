package limit

import (
	"math"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// singular returns op(x) where x tends to infinity, or to a point at which the
// function has no Taylor series. It writes the function in terms of others that have one there.
func (a *algebra) singular(op ir.Op, x Series) (y Series, ok bool) {
	p := a.split(x)
	if len(p.large) > 0 {
		return a.atInfinity(op, x, math.Copysign(1, p.large[0].Value))
	}
	if !p.isKnown {
		isBounded := op == ir.OpSin || op == ir.OpCos || op == ir.OpAtan || op == ir.OpTanh || op == ir.OpErf
		return atMost(Scale{}), isBounded
	}
	switch c := p.value; op {
	case ir.OpTan:
		ok = unary(ir.OpCos).of([]Number{c})[0].IsZero()
	case ir.OpLog1p, ir.OpAsin, ir.OpAcos, ir.OpAcosh, ir.OpAtanh:
		ok = c.is(1) || c.is(-1)
	case ir.OpGamma, ir.OpLgamma, ir.OpGammaSign:
		ok = c.Value < 0.5 && c.is(math.Round(c.Value))
	}
	if !ok {
		return y, false
	}
	return a.rewritten(op, x)
}

// rewritten returns op(x) by an identity.
func (a *algebra) rewritten(op ir.Op, x Series) (y Series, ok bool) {
	one := number(1)
	switch op {
	case ir.OpTan:
		y = a.div(a.apply(ir.OpSin, x), a.apply(ir.OpCos, x))
	case ir.OpExpm1:
		y = a.sub(a.exp(x), one)
	case ir.OpLog1p:
		y = a.log(a.add(one, x))
	case ir.OpAsin:
		y = a.angle(x, a.power(a.apply(ir.OpOneMinusSquare, x), 0.5))
	case ir.OpAcos:
		y = a.angle(a.power(a.apply(ir.OpOneMinusSquare, x), 0.5), x)
	case ir.OpSinh:
		y = a.sub(a.exp(x), a.exp(x.scaled(-1))).scaled(0.5)
	case ir.OpCosh:
		y = a.add(a.exp(x), a.exp(x.scaled(-1))).scaled(0.5)
	case ir.OpTanh:
		y = a.sub(a.apply(ir.OpSigmoid, x.scaled(2)).scaled(2), one)
	case ir.OpSech2:
		y = a.power(a.apply(ir.OpCosh, x), -2)
	case ir.OpSigmoid:
		y = a.div(one, a.add(one, a.exp(x.scaled(-1))))
	case ir.OpSoftplus:
		y = a.log(a.add(one, a.exp(x)))
	case ir.OpAcosh:
		y = a.log(a.add(x, a.power(a.sub(a.mul(x, x), one), 0.5)))
	case ir.OpAtanh:
		y = a.log(a.div(a.add(one, x), a.sub(one, x))).scaled(0.5)
	case ir.OpGamma:
		mirrored := a.apply(ir.OpGamma, a.sub(one, x))
		y = a.div(number(math.Pi), a.mul(a.apply(ir.OpSin, x.scaled(math.Pi)), mirrored))
	case ir.OpLgamma:
		y = a.log(a.abs(a.apply(ir.OpGamma, x)))
	case ir.OpGammaSign:
		y = number(a.sign(a.apply(ir.OpGamma, x)))
	default:
		return y, false
	}
	return y, true
}

// atInfinity returns op(x) for an x that grows with some sign.
func (a *algebra) atInfinity(op ir.Op, x Series, sign float64) (y Series, ok bool) {
	size := x.scaled(sign)
	switch op {
	case ir.OpSin, ir.OpCos:
		a.oscillates = true
		y = atMost(Scale{})
	case ir.OpAtan:
		y = a.sub(number(sign*math.Pi/2), a.apply(ir.OpAtan, a.power(x, -1)))
	case ir.OpAsinh:
		y = a.log(a.add(size, a.apply(ir.OpHypot, x, number(1)))).scaled(sign)
	case ir.OpErf:
		y = a.sub(number(1), a.gaussianTail(size)).scaled(sign)
	case ir.OpErfc:
		y = a.add(number(1-sign), a.gaussianTail(size).scaled(sign))
	case ir.OpGamma, ir.OpLgamma, ir.OpGammaSign:
		if sign < 0 {
			refuse("Gamma has poles all the way to -Inf")
		}
		y = a.stirling(op, x)
	case ir.OpErfinv, ir.OpErfcinv:
		undefined()
	default:
		return a.rewritten(op, x)
	}
	return y, true
}

// inInverseSquares returns the sum of c[k]/x^(2k+1), with a bound on the terms that would follow.
func (a *algebra) inInverseSquares(x Series, c []float64) Series {
	inverse := a.power(x, -1)
	square := a.mul(inverse, inverse)
	sum := atMost(Scale{})
	for k := len(c) - 1; k >= 0; k-- {
		sum = a.add(a.mul(sum, square), number(c[k]))
	}
	return a.mul(sum, inverse)
}

// gaussianTail returns Erfc of an x that grows.
func (a *algebra) gaussianTail(x Series) Series {
	c := []float64{1}
	for k := 1; k < 10; k++ {
		c = append(c, c[k-1]*(0.5-float64(k)))
	}
	bell := a.exp(a.mul(x, x).scaled(-1))
	return a.mul(bell, a.inInverseSquares(x, c)).scaled(1 / math.SqrtPi)
}

// stirling returns Gamma, its logarithm or its sign, for an x that grows.
func (a *algebra) stirling(op ir.Op, x Series) Series {
	if op == ir.OpGammaSign {
		return number(1)
	}
	y := a.sub(a.mul(a.sub(x, number(0.5)), a.log(x)), x)
	y = a.add(y, number(math.Log(2*math.Pi)/2))
	y = a.add(y, a.inInverseSquares(x, []float64{1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360}))
	if op == ir.OpGamma {
		return a.exp(y)
	}
	return y
}
