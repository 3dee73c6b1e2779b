package derive

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
)

// A quotient or root of a series that is nearly 0 multiplies the rounding before it with each order. Where that may
// have happened, the series are taken through the program again, with each result moved in its last places. How far
// the coefficients move is the bound on their rounding.

// rounding is what a ray notes for that.
type rounding struct {
	// asked is the order without the spare terms.
	asked int
	// lifted says whether some divisor may have lifted the rounding, and lifter is the first that has.
	lifted     ir.Value
	lifter     ir.Ref
	hasDivisor bool
	// large is the Det, if any, of a matrix so large that its series divides by pivots.
	large    ir.Ref
	hasLarge bool
	// kept has the series of the nodes at which a nudge could change the piece that holds.
	kept map[ir.Ref]*ir.Series
}

// note looks at a node whose series is s. The zeros of its operands have been cancelled.
func (y *ray) note(r ir.Ref, x []*ir.Series, s *ir.Series) {
	in := y.Program.Instr(r)
	switch in.Op {
	case ir.OpDiv:
		y.noteDivisor(r, x[1])
	case ir.OpSqrt, ir.OpRsqrt, ir.OpCbrt:
		y.noteDivisor(r, x[0])
	case ir.OpPow:
		power := x[1].At(0).StopGrad().Real()
		if x[1].Moves() || !ir.Uniform(isFraction(power).Or(power.Less(ir.Lit(0))), false) {
			y.noteDivisor(r, x[0])
		}
	case ir.OpNorm:
		y.noteDivisor(r, s)
	case ir.OpDet, ir.OpCofactor:
		if shape := x[0].At(0).Shape(); shape[len(shape)-1] > ir.MaxMinors {
			y.large, y.hasLarge = r, true
		}
	}
	if hasPieces(in.Op) {
		if y.kept == nil {
			y.kept = map[ir.Ref]*ir.Series{}
		}
		y.kept[r] = s
	}
}

func hasPieces(op ir.Op) bool {
	switch e := op.Entry(); op {
	case ir.OpSqrt:
		return false
	case ir.OpMod, ir.OpRemainder, ir.OpAtan2, ir.OpCall, ir.OpResult:
		return true
	default:
		return e.Kink || e.Several != nil
	}
}

// noteDivisor tells from the first terms of a series whether it has a zero so near that the rounding may be lifted.
func (y *ray) noteDivisor(r ir.Ref, s *ir.Series) {
	const terms = 4
	size := ir.Apply(ir.OpAbs, s.At(0).StopGrad())
	growth := harmlessGrowth(size.DType(), y.asked)
	isNear := ir.Truth(false)
	for k := 1; k <= min(terms, y.Order); k++ {
		if c := s.At(k); c.Present() {
			isNear = isNear.Or(size.Mul(ir.Lit(math.Pow(growth, float64(k)))).Less(ir.Apply(ir.OpAbs, c.StopGrad())))
		}
	}
	// A divisor of exactly 0 is a pole, which is no matter of rounding.
	lifts := isNear.And(ir.Lit(0).Less(size)).Not().All().Not().To(nil)
	if lifts.Number() != 0 && !y.isLifted() {
		y.lifter = r
	}
	if y.hasDivisor {
		lifts = lifts.Or(y.lifted)
	}
	y.lifted, y.hasDivisor = lifts, true
}

func (y *ray) isLifted() bool { return y.hasDivisor && y.lifted.Number() != 0 }

// harmlessGrowth returns a factor by which each order may multiply the rounding, and leave it far from mattering.
func harmlessGrowth(d array.DType, order int) float64 {
	const ofOne = 16
	ofAll := 1e6
	if d == array.Float32 {
		ofAll = 100
	}
	return min(ofOne, math.Pow(ofAll, 1/float64(max(order, 1))))
}

const (
	liftedText = "coefficients of the series are NaN, since this is so near a zero that they would be made of rounding. " +
		"Expand at the zero itself, where it cancels exactly, or ask for a lower order"
	largeText = "coefficients of the series are NaN, since this matrix is so large and so near to singular that " +
		"they would be made of rounding. Ask for a lower order"
)

// judged returns the outputs with NaN for the coefficients that are only rounding.
func (y *ray) judged(outputs []*ir.Series, v []ir.Value, order int) ([]*ir.Series, []Remark) {
	isDoubtful := order > 0 && (y.hasLarge || (y.hasDivisor && ir.Somewhere(y.lifted)))
	if !isDoubtful {
		return outputs, nil
	}
	var remarks []Remark
	for i, shadow := range y.shadow(v) {
		c := y.termsOf(outputs[i])[:order+1]
		if !c[0].DType().Inexact() {
			continue
		}
		doubt := polynomial.DoubtOf(c, y.termsOf(shadow))
		spoilt := func(k int) ir.Value {
			if y.hasLarge {
				// Those of a determinant differ so much in size that the largest excuses nothing.
				return doubt.Unreliable(k).And(ir.Truth(k > 0))
			}
			return doubt.Spoilt(k)
		}
		if !polynomial.Blank(c, spoilt) {
			continue
		}
		outputs[i], remarks = c.series(), []Remark{{y.Program.Mark(y.lifter).Site, liftedText}}
		if y.hasLarge {
			remarks[0] = Remark{y.Program.Mark(y.large).Site, largeText}
		}
	}
	return outputs, remarks
}

// shadow returns the series of the outputs as they are with other rounding. No derivative is taken through it.
func (y *ray) shadow(v []ir.Value) []*ir.Series {
	p, plain := y.Program, y.Taylor
	plain.Value = func(r ir.Ref) ir.Value { return y.Value(r).StopGrad() }
	v = slices.Clone(v)
	for i := range v {
		if v[i].Present() {
			v[i] = polynomial.Nudged(v[i].StopGrad(), -1) // so that what is done inside one operation rounds differently too
		}
	}
	e := plain.newExpander(plain.lines(v))
	needed := p.Needed()
	lastUse := p.LastUses(needed)
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		if !needed[r] || !e.readsSeries(r) || p.HasResults(r) {
			if needed[r] && y.kept[r] != nil {
				e.series[r] = y.kept[r]
			}
			continue
		}
		e.series[r] = y.shadowOf(r, e.operands(r), plain.Value(r))
		for _, operand := range p.Operands(r) {
			if lastUse[operand] == r {
				e.series[operand] = nil
			}
		}
	}
	return plain.at(e.series, p.Outputs)
}

// shadowOf returns the nudged series of one node. It decides nothing anew, but takes the pieces that the ray took.
func (y *ray) shadowOf(r ir.Ref, x []*ir.Series, value ir.Value) *ir.Series {
	in := y.Program.Instr(r)
	if in.Op.Entry().Flat || !in.Type.DType.Inexact() {
		return ir.Constant(value)
	}
	var c terms
	power, _ := rootOf(in.Op, x)
	switch kept, zeros := y.kept[r], y.cuts[r]; {
	case kept != nil:
		c = y.termsOf(kept)
		for k := range c {
			if c[k].Present() {
				c[k] = c[k].StopGrad()
			}
		}
		if in.Op == ir.OpNorm {
			// What it loses inside, it loses as the root of a sum of squares does.
			squares := y.applied(ir.Instr{Op: ir.OpMul}, ir.Absent, x[0], x[0])
			sum := y.applied(ir.Instr{Op: ir.OpSum, Params: in.Params}, ir.Absent, squares.series()).nudged(-2 - r)
			c = y.applied(ir.Instr{Op: ir.OpSqrt}, ir.Absent, sum.series()).where(value.Equal(ir.Lit(0)), c)
		}
	case len(zeros) == 0:
		c = y.applied(in, ir.Absent, x...)
	case in.Op == ir.OpDiv:
		c = y.termsOf(y.quotient(in, x, zeros, value))
	default:
		first := in.Apply(append([]ir.Value{x[0].At(0)}, power)[:len(x)]...)
		c = y.termsOf(y.root(in, x, power, zeros, ir.Select(zeros[0], value, first)))
	}
	if rounds := !keepsZeros(in.Op) || in.Op == ir.OpAdd || in.Op == ir.OpSub || in.Op == ir.OpSum; rounds {
		c = c.nudged(r)
	}
	s := c.series()
	s.Truncate(y.Order)
	return s
}

// nudged moves each term in its last places, in a way of the node's own.
func (c terms) nudged(node ir.Ref) terms {
	for k := range c {
		if c[k].Present() {
			c[k] = polynomial.Nudged(c[k], int(node)*len(c)+k)
		}
	}
	return c
}
