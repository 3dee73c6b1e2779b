package explain

import (
	"fmt"
	"math/cmplx"
	"slices"

	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

const (
	rescale          = "Rescale the problem, or work with logarithms."
	saturationAdvice = "Do not subtract it from 1. " +
		"For p = Sigmoid(z), 1 - p is Sigmoid(-z), and its logarithm is -Softplus(z)."
)

// called writes an elementwise operation with its numbers.
func (c *Call) called(s spot) string {
	op, x := c.Nodes[s.node].Op, c.operandsAt(s)
	if operator := op.Entry().Go.Operator; operator.IsOperator() {
		return number(x[0]) + " " + operator.String() + " " + number(x[1])
	}
	return fmt.Sprintf("%s(%s)", naming.Function(op), list(x))
}

// valueReason says why an elementwise operation made a NaN, an infinity or a zero that is not the true value.
func (c *Call) valueReason(s spot) (why, advice string) {
	reason, advice := reasonOf(c.repairOf(s.node), c.operandsAt(s), c.number(s))
	if reason != "" {
		reason = ", " + reason
	}
	return fmt.Sprintf("%s is %s%s.", c.called(s), number(c.number(s)), reason), advice
}

func reasonOf(fix repair, x []complex128, y complex128) (reason, advice string) {
	is := func(ops ...ir.Op) bool { return slices.Contains(ops, fix.op) }
	switch hasInfinity := slices.ContainsFunc(x, cmplx.IsInf); {
	case y == 0 && hasInfinity:
		return "", ""
	case y == 0:
		return "an underflow", "Stay in logarithms: add those in place of multiplying, and use tensor.LogSumExp or Softplus."
	case is(ir.OpMul) && hasInfinity:
		return "since 0·Inf has no value", "Leave out a term whose weight is 0, with a branch or tensor.Where."
	case hasInfinity:
		return "since it has no limit there", "Keep the operands finite."
	case is(ir.OpDiv, ir.OpMod, ir.OpRemainder) && x[1] == 0:
		advice = "Keep the divisor away from 0, as in " + fix.shifted(1) + "."
		if x[0] == 0 && is(ir.OpDiv) {
			advice += " If the quotient has a limit there, Taylor gives its series, to use near that point."
		}
		return "a division by zero", advice
	case is(ir.OpLog, ir.OpLog2, ir.OpLog10, ir.OpLog1p):
		positive := fix.atLeast(fix.tiny)
		if is(ir.OpLog1p) {
			positive = fix.atLeast("-1+" + fix.margin)
		}
		if isNaN(y) {
			return "the logarithm of a negative number", "If rounding made it negative, bound it, as in " + positive +
				". Otherwise write it as the Exp or Softplus of a free parameter, or take smaller steps."
		}
		return "the logarithm of 0", "Keep the argument positive, as in " + positive + "."
	case is(ir.OpSqrt, ir.OpRsqrt) && isNaN(y):
		return "the root of a negative number", "If rounding made it negative, bound it, as in " + fix.atLeast(fix.margin) +
			". Otherwise the point is outside the function's domain."
	case is(ir.OpPow) && isNaN(y):
		return "a fractional power of a negative number",
			"Keep the base positive, as in " + fix.with(0, "math.Abs(%s)") + ". Cbrt takes negative numbers."
	case is(ir.OpPow, ir.OpRsqrt) && x[0] == 0:
		return "a negative power of 0", "Keep the base away from 0, as in " + fix.shifted(0) + "."
	case is(ir.OpAsin, ir.OpAcos, ir.OpAtanh, ir.OpErfinv):
		return "since the argument is not inside (−1, 1)", "If rounding put it there, clamp it, as in " + fix.clamped() + "."
	case is(ir.OpAcosh):
		return "since the argument is below 1",
			"If rounding put it there, bound it, as in " + fix.atLeast("1+"+fix.margin) + "."
	case isNaN(y) || is(ir.OpErfcinv, ir.OpY0, ir.OpY1) || (is(ir.OpGamma, ir.OpLgamma) && real(x[0]) <= 0):
		return "since the argument is not inside its domain",
			"Keep the argument inside the domain of " + naming.Function(fix.op) + "."
	case is(ir.OpExp):
		return "an overflow",
			"Subtract the largest exponent first, or use tensor.LogSumExp, Softplus or Sigmoid, which do not overflow."
	case is(ir.OpGamma):
		return "an overflow", "Work with math.Lgamma."
	}
	return "an overflow", rescale
}

// slopeAdvice is for an elementwise operation whose value is finite and whose derivative is not.
func (c *Call) slopeAdvice(s spot) string {
	fix, x := c.repairOf(s.node), c.operandsAt(s)
	switch fix.op {
	case ir.OpSqrt:
		if c.isSumOfSquares(c.Operands(s.node)[0]) {
			return "For a length use math.Hypot or tensor.Norm, whose gradient at the origin is 0. " +
				"Or keep away from 0, as in " + fix.shifted(0) + "."
		}
		return "A root has no finite slope at 0. Keep away from it, as in " + fix.atLeast(fix.margin) + "."
	case ir.OpPow, ir.OpCbrt:
		if x[0] == 0 {
			return "Keep the base above 0, as in " + fix.shifted(0) + "."
		}
		if real(x[0]) < 0 {
			return "A negative base has powers only at whole numbers. Keep it positive, or put StopGrad around the exponent."
		}
		return rescale
	case ir.OpAsin, ir.OpAcos:
		return "Keep the argument inside (−1, 1), as in " + fix.clamped() + ". Or get the angle from math.Atan2."
	case ir.OpAcosh:
		return "Keep the argument above 1, as in " + fix.atLeast("1+"+fix.margin) + "."
	case ir.OpDiv, ir.OpLog, ir.OpLog2, ir.OpLog10, ir.OpRsqrt:
		return rescale
	case ir.OpAtan2:
		return "The origin has no angle: treat it in a branch of its own."
	case ir.OpCall:
		return "Look at the rule that was given to Custom."
	}
	return "Move the point, or give this step a derivative of your own with Custom."
}

// isSumOfSquares looks at the last term that was added.
func (c *Call) isSumOfSquares(r ir.Ref) bool {
	x := c.Operands(r)
	switch c.Nodes[r].Op {
	case ir.OpAdd, ir.OpSum, ir.OpReshape:
		return c.isSumOfSquares(x[len(x)-1])
	case ir.OpMul:
		return x[0] == x[1] || c.written(r).operand(0) == c.written(r).operand(1)
	}
	return c.Nodes[r].Op == ir.OpPow
}

// wholeReason is valueReason for an operation that is not elementwise.
func wholeReason(op ir.Op, y complex128, hasInfinity bool) (why, advice string) {
	name := naming.Function(op)
	switch {
	case hasInfinity:
		return fmt.Sprintf("%s of an infinity gives %s.", name, number(y)), "Keep the operands finite."
	case op == ir.OpCall || op.Entry().Factorises:
		return fmt.Sprintf("%s gives %s.", name, number(y)), wholeAdvice(op)
	}
	return fmt.Sprintf("%s gives %s, by an overflow.", name, number(y)), rescale
}

// wholeAdvice is for an operation that is not elementwise.
func wholeAdvice(op ir.Op) string {
	switch {
	case op == ir.OpCall:
		return "Look at the function and the rule that were given to Custom."
	case op.Entry().Factorises:
		return "The matrix may be singular, or have repeated eigenvalues or singular values. " +
			"Add a small diagonal with distinct entries to it."
	}
	return rescale
}
