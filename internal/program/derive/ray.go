package derive

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A ray takes series through a program for t ≥ 0. Where a quotient is 0/0 or a root is of 0, it cancels the leading
// zeros. That costs terms, and a coefficient that is not known is NaN.
type ray struct {
	Taylor
	*expander
	// mended has the values that differ from those of the run, since a quotient before them has got one.
	mended map[ir.Ref]ir.Value
	// cuts has, for each zero that a node has cancelled, the elements in which it did.
	cuts map[ir.Ref][]ir.Value
	// lost is how many terms the cancelling has cost each node, and most the greatest of those.
	lost map[ir.Ref]int
	most int
	// isUnsure means that something was compared whose value more terms may give.
	isUnsure bool
	// strayed is a guard that does not hold with the mended values, or none.
	strayed ir.Ref

	rounding
}

// maxSpare is how many more terms may be taken than were asked for.
const maxSpare = 3 * maxZeros

// Ray is Along for a series that the user asks for: removable singularities are removed, and roots of zero taken.
// With judge, coefficients that a quotient or a root has made of rounding are NaN. It may not be symbolic.
func (t Taylor) Ray(v []ir.Value, judge bool) ([]*ir.Series, []Remark) {
	for spare := 0; ; {
		longer := t
		longer.Order += spare
		y := newRay(longer, t.Value, v)
		y.asked = t.Order
		outputs := y.walk()
		if y.most > spare && spare < maxSpare && (y.isUnsure || hasNaN(outputs, t.Order)) {
			spare = min(max(y.most, 2*spare), maxSpare)
			continue
		}
		switch {
		case y.strayed != none:
			return blanked(outputs), []Remark{{t.Program.Mark(y.strayed).Site, strayedText}}
		case judge:
			return y.judged(outputs, v, t.Order)
		}
		return outputs, nil
	}
}

// HidesDivisor reports whether a body of p divides or takes a root. Ray sees that only once it is inlined.
func HidesDivisor(p *ir.Program) bool {
	divisors := []ir.Op{ir.OpDiv, ir.OpSqrt, ir.OpRsqrt, ir.OpCbrt, ir.OpPow, ir.OpNorm, ir.OpDet, ir.OpCofactor}
	return p.BodiesHave(func(op ir.Op) bool { return slices.Contains(divisors, op) })
}

const strayedText = "the series is NaN, since this branch was taken on the NaN of 0/0, and its limit takes the other. " +
	"Use tensor.Where, max or min here, or Laurent, which decides branches beside the point"

func newRay(t Taylor, value func(ir.Ref) ir.Value, v []ir.Value) *ray {
	y := &ray{Taylor: t, strayed: none}
	y.mended, y.cuts, y.lost = map[ir.Ref]ir.Value{}, map[ir.Ref][]ir.Value{}, map[ir.Ref]int{}
	y.Value = func(r ir.Ref) ir.Value {
		if v, is := y.mended[r]; is {
			return v
		}
		return value(r)
	}
	y.expander = y.newExpander(y.lines(v))
	return y
}

// walk returns the series of the outputs.
func (y *ray) walk() []*ir.Series {
	p := y.Program
	needed := p.Needed()
	lastUse := p.LastUses(needed)
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		y.inherit(r)
		if !needed[r] {
			continue
		}
		y.motion.revise(r)
		if !y.readsSeries(r) {
			continue
		}
		x := y.operands(r)
		y.series[r] = y.motion.series(r, y.visit(r, x))
		y.series[r].Truncate(y.Order)
		y.note(r, x, y.series[r])
		for _, operand := range p.Operands(r) {
			if lastUse[operand] == r {
				y.series[operand] = nil
			}
		}
	}
	return y.at(y.series, p.Outputs)
}

// inherit computes a node again if an operand has been mended, and passes on what the operands have lost.
func (y *ray) inherit(r ir.Ref) {
	if y.most == 0 {
		return
	}
	in, operands := y.Program.Instr(r), y.Program.Operands(r)
	isMended, x := false, make([]ir.Value, len(operands))
	for i, operand := range operands {
		_, is := y.mended[operand]
		isMended, x[i] = isMended || is, y.Value(operand)
		if y.lost[operand] > y.lost[r] {
			y.lost[r] = y.lost[operand]
		}
	}
	switch {
	case !isMended:
	case in.Op != ir.OpGuard:
		y.mended[r] = in.Apply(x...)
		y.isUnsure = y.isUnsure || (in.Op.Entry().Tests() && y.lost[r] > y.Order)
	case x[0].Decide(in.Mark) != (in.N != 0) && y.strayed == none:
		y.strayed = r
	}
}

// visit returns the series of a node.
func (y *ray) visit(r ir.Ref, x []*ir.Series) *ir.Series {
	in := y.Program.Instr(r)
	var s *ir.Series
	if power, isRoot := rootOf(in.Op, x); isRoot {
		y.cuts[r] = y.leadingZeros(isFraction(power), x[0])
		s = y.root(in, x, power, y.cuts[r], y.Value(r))
	} else if in.Op == ir.OpDiv && x[1].Moves() {
		y.cuts[r] = y.leadingZeros(ir.Truth(true), x...)
		s = y.quotient(in, x, y.cuts[r], y.Value(r))
	} else {
		return y.Expand(in, x, y.Value(r))
	}
	zeros := len(y.cuts[r])
	if zeros == 0 {
		delete(y.cuts, r)
		return s
	}
	if in.Op == ir.OpDiv {
		y.mended[r] = s.At(0)
	}
	y.lost[r] += zeros
	y.most = max(y.most, y.lost[r])
	return s
}

func hasNaN(series []*ir.Series, order int) bool {
	found := ir.Truth(false)
	for _, s := range series {
		for k := range order + 1 {
			if c := s.At(k); c.Present() {
				found = found.Or(c.IsNaN().Not().All().Not())
			}
		}
	}
	return ir.Somewhere(found)
}

// blanked returns series like the given ones that are all NaN.
func blanked(series []*ir.Series) []*ir.Series {
	series = slices.Clone(series)
	for i, s := range series {
		if first := s.At(0); first.DType().Inexact() {
			nan := first.Mul(ir.Lit(math.NaN()))
			series[i] = ir.NewSeries(nan, func(int) ir.Value { return nan })
		}
	}
	return series
}
