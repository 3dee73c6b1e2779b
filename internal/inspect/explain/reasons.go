package explain

import (
	"fmt"
	"math/cmplx"
	"slices"

	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

const rescale = "Rescale the problem, or work with logarithms."

// valueReason says why an elementwise operation made y, which is NaN or infinite, out of x.
func valueReason(op ir.Op, x []complex128, y complex128) (why, advice string) {
	call := fmt.Sprintf("%s(%s)", naming.Function(op), list(x))
	if operator := op.Entry().Go.Operator; operator.IsOperator() {
		call = number(x[0]) + " " + operator.String() + " " + number(x[1])
	}
	because := func(reason string) string { return fmt.Sprintf("%s is %s, %s.", call, number(y), reason) }
	switch {
	case op == ir.OpMul && slices.ContainsFunc(x, cmplx.IsInf):
		return because("since 0·Inf has no value"), "Leave out a term whose weight is 0, with a branch or tensor.Where."
	case slices.ContainsFunc(x, cmplx.IsInf):
		return because("since it has no limit there"), "Keep the operands finite."
	case (op == ir.OpDiv || op == ir.OpMod || op == ir.OpRemainder) && x[1] == 0:
		return because("a division by zero"), "Keep the divisor away from 0, as by adding 1e-12 to it. If the quotient has a limit there, use its series near that point."
	case slices.Contains([]ir.Op{ir.OpLog, ir.OpLog2, ir.OpLog10, ir.OpLog1p}, op):
		if isNaN(y) {
			return because("the logarithm of a negative number"), "Keep the argument positive: write it as the Exp or Softplus of a free parameter, or take smaller steps."
		}
		return because("the logarithm of 0"), "Keep the argument positive, as with max(p, 1e-300). If it underflowed, stay in logarithms, with tensor.LogSumExp or math.Log1p."
	case (op == ir.OpSqrt || op == ir.OpRsqrt) && isNaN(y):
		return because("the root of a negative number"), "If rounding made it negative, use max(s, 1e-12). Otherwise the point is outside the function's domain."
	case op == ir.OpPow && isNaN(y):
		return because("a fractional power of a negative number"), "Keep the base positive, or take its math.Abs. math.Cbrt takes negative numbers."
	case op == ir.OpPow && x[0] == 0:
		return because("a negative power of 0"), "Keep the base away from 0, as by adding 1e-12 to it."
	case slices.Contains([]ir.Op{ir.OpAsin, ir.OpAcos, ir.OpAtanh, ir.OpErfinv}, op):
		return because("since the argument is not inside (−1, 1)"), "If rounding put it there, clamp it: max(-1+1e-12, min(c, 1-1e-12))."
	case isNaN(y) || op == ir.OpErfcinv || (op == ir.OpGamma || op == ir.OpLgamma) && real(x[0]) <= 0:
		return because("since the argument is not inside its domain"), "Keep the argument inside the domain of " + naming.Function(op) + "."
	case op == ir.OpExp:
		return because("an overflow"), "Subtract the largest exponent first, or use tensor.LogSumExp, Softplus or Sigmoid, which do not overflow."
	case op == ir.OpGamma:
		return because("an overflow"), "Work with math.Lgamma."
	}
	return because("an overflow"), rescale
}

// slopeAdvice is for an elementwise operation whose value is finite and whose derivative is not.
func slopeAdvice(op ir.Op) string {
	switch op {
	case ir.OpSqrt:
		return "For a length use math.Hypot or tensor.Norm, whose gradient at the origin is 0. Or keep away from 0, as in math.Sqrt(s + 1e-12)."
	case ir.OpPow, ir.OpCbrt:
		return "Keep the base above 0, as by adding 1e-12 to it."
	case ir.OpAsin, ir.OpAcos:
		return "Keep the argument inside (−1, 1), or get the angle from math.Atan2."
	case ir.OpAtan2:
		return "The origin has no angle: treat it in a branch of its own."
	case ir.OpCall:
		return "Look at the rule that was given to Custom."
	}
	return "Move the point, or give this step a derivative of your own with Custom."
}

// wholeAdvice is for an operation that is not elementwise.
func wholeAdvice(op ir.Op) string {
	switch {
	case op == ir.OpCall:
		return "Look at the function and the rule that were given to Custom."
	case op.Entry().Factorises:
		return "The matrix may be singular, or have repeated eigenvalues or singular values. Add a small diagonal with distinct entries to it."
	}
	return rescale
}
