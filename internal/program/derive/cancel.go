package derive

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
)

// maxZeros is how many leading zeros one operation cancels.
const maxZeros = 64

// terms are the coefficients of a series as far as they are known. Any but the first may be Absent.
type terms []ir.Value

func (y *ray) termsOf(s *ir.Series) terms {
	c := make(terms, y.Order+1)
	for k := range c {
		c[k] = s.At(k)
	}
	return c
}

func (c terms) series() *ir.Series {
	return ir.NewSeries(c[0], func(k int) ir.Value {
		if k < len(c) {
			return c[k]
		}
		return ir.Absent
	})
}

// number returns x in the dtype of the terms.
func (c terms) number(x float64) ir.Value { return ir.Float(x).As(c[0].DType()) }

// where returns the terms of d in the elements that are chosen, and those of c in the others.
func (c terms) where(chosen ir.Value, d terms) terms {
	orZero := func(v ir.Value) ir.Value {
		if v.Present() {
			return v
		}
		return c.number(0)
	}
	mixed := make(terms, len(c))
	for k := range mixed {
		if mixed[k] = ir.Absent; k == 0 || c[k].Present() || d[k].Present() {
			mixed[k] = ir.Select(chosen, orZero(d[k]), orZero(c[k]))
		}
	}
	return mixed
}

// cut divides by t once for each mask, where it holds. It also returns zeros that go with the result: it holds only
// while what was dropped stays 0, so a derivative that varies that must be NaN.
func (c terms) cut(masks []ir.Value) (rest terms, dropped ir.Value) {
	dropped = ir.Absent
	for _, mask := range masks {
		if c[0].Traced() {
			dropped = ir.Plus(dropped, only(mask, c[0].Rough(1)))
		}
		c = c.where(mask, append(slices.Clone(c[1:]), c.number(math.NaN())))
	}
	return c, dropped
}

// leadingZeros returns, for each leading zero that some series share, the elements in which they do.
func (y *ray) leadingZeros(among ir.Value, x ...*ir.Series) (masks []ir.Value) {
	for k := range min(y.Order+1, maxZeros) {
		for _, s := range slices.Backward(x) {
			if c := s.At(k); c.Present() && !ir.Uniform(among, false) {
				among = among.And(c.StopGrad().Equal(ir.Lit(0)))
			}
		}
		if !ir.Somewhere(among) {
			break
		}
		masks = append(masks, among)
	}
	return masks
}

// applied returns the terms of an operation on series, with some zeros added to each.
func (y *ray) applied(in ir.Instr, zeros ir.Value, x ...*ir.Series) terms {
	first := make([]ir.Value, len(x))
	for i, s := range x {
		first[i] = s.At(0)
	}
	c := y.termsOf(y.Expand(in, x, in.Apply(first...)))
	for k := range c {
		c[k] = ir.Plus(c[k], zeros)
	}
	return c
}

// quotient returns the series of a division whose value in the run was first, once the zeros have been cancelled.
func (y *ray) quotient(in ir.Instr, x []*ir.Series, zeros []ir.Value, first ir.Value) *ir.Series {
	if len(zeros) == 0 {
		return y.Expand(in, x, first)
	}
	above, droppedAbove := y.termsOf(x[0]).cut(zeros)
	below, droppedBelow := y.termsOf(x[1]).cut(zeros)
	x[0], x[1] = above.series(), below.series()
	return y.applied(in, ir.Plus(droppedAbove, droppedBelow), x...).series()
}

// rootOf returns the power to which an operation raises its first operand, if that may be a real root.
func rootOf(op ir.Op, x []*ir.Series) (power ir.Value, ok bool) {
	switch {
	case op != ir.OpSqrt && op != ir.OpCbrt && op != ir.OpPow, x[0].At(0).DType().Kind() != array.Real:
		return power, false
	case op == ir.OpPow:
		return x[1].At(0), !x[1].Moves()
	case op == ir.OpSqrt:
		return ir.Float(0.5).As(x[0].At(0).DType()), true
	}
	return ir.Float(1.0 / 3).As(x[0].At(0).DType()), true
}

// isFraction says where a power is positive and not whole.
func isFraction(power ir.Value) ir.Value {
	power = power.StopGrad()
	return ir.Lit(0).Less(power).And(ir.Apply(ir.OpFloor, power).Less(power))
}

// root returns the series of (t^m·u)^p, for m leading zeros, as t^(m·p) times that of u^p.
func (y *ray) root(in ir.Instr, x []*ir.Series, power ir.Value, zeros []ir.Value, first ir.Value) *ir.Series {
	plain := y.Expand(in, slices.Clone(x), first)
	if len(zeros) == 0 {
		return plain
	}
	base, dropped := y.termsOf(x[0]).cut(zeros)
	if power.Traced() {
		dropped = ir.Plus(dropped, only(zeros[0], power.Rough(1)))
	}
	x[0] = base.series()
	c := y.applied(in, dropped, x...)

	count := c.number(0)
	for _, mask := range zeros {
		count = count.Add(mask.As(count.DType()))
	}
	order := count.Mul(power.StopGrad())
	nearest := ir.Apply(ir.OpRound, order)
	room := order.Mul(ir.Lit(4 * polynomial.Epsilon(order.DType()))) // three times a third may not be 1
	isWhole := ir.Apply(ir.OpLessEqual, ir.Apply(ir.OpAbs, order.Sub(nearest)), room)
	// Past a power of t that is not whole, no coefficient is finite.
	lead := c[0]
	c = c.where(isWhole.Not(), slices.Repeat(terms{lead.Mul(ir.Lit(math.Inf(1)))}, len(c)))
	order = ir.Select(isWhole, nearest, ir.Apply(ir.OpCeil, order))
	for k := 0; k < len(c) && ir.Somewhere(ir.Lit(float64(k)).Less(order)); k++ {
		c = c.where(ir.Lit(float64(k)).Less(order), append(terms{ir.Absent}, c[:len(c)-1]...))
	}
	// At a simple zero the operation's own rule knows the signs of those infinities.
	c = c.where(count.Equal(ir.Lit(1)).And(lead.IsNaN().Not()), y.termsOf(plain))
	c[0] = first
	return c.series()
}
