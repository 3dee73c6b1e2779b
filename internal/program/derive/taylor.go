package derive

import "github.com/nabla-go/nabla/internal/program/ir"

// MaxOrder is the highest order of a series.
const MaxOrder = 2000

// A Taylor expands a program around one run of it. It computes with values, so
// where those are traced or symbolic it records a program of ordinary operations.
type Taylor struct {
	Program *ir.Program
	// Value returns what a node was in that run.
	Value func(ir.Ref) ir.Value
	Order int
	// TwoSided has kinks follow the convention of derivatives, and not the curve for t ≥ 0.
	TwoSided bool
}

// Along returns the series of the outputs at x + t·v. Some of v may be Absent, and it may stop early.
func (t Taylor) Along(v []ir.Value) []*ir.Series { return t.outputs(t.lines(v)) }

// Through returns the series of the outputs for those of the first inputs.
func (t Taylor) Through(x []*ir.Series) []*ir.Series {
	series := t.lines(nil)
	for i, s := range x {
		series[t.Program.Inputs[i]] = s
	}
	return t.outputs(series)
}

func (t Taylor) outputs(series []*ir.Series) []*ir.Series {
	p := t.Program
	needed := p.Needed()
	lastUse := p.LastUses(needed)
	t.expand(series, needed, func(r ir.Ref) {
		series[r].Truncate(t.Order)
		for _, x := range p.Operands(r) {
			if lastUse[x] == r {
				series[x] = nil
			}
		}
	})
	return t.at(series, p.Outputs)
}

// Flow returns the series of the y for which y' = scale·p(y), and then of p's other outputs.
// The first inputs of the program, as many as leaves, are y, and its first outputs are like them.
// It also returns the series of all functions in p that are no polynomial, up to one order less.
func (t Taylor) Flow(leaves int, scale float64) (y, inner []*ir.Series) {
	p := t.Program
	series, state := make([]*ir.Series, len(p.Nodes)), p.Inputs[:leaves]
	var slopes, moving []*ir.Series
	for i, r := range state {
		if p.Type(r).DType.Inexact() {
			series[r] = ir.NewSeries(t.Value(r), func(k int) ir.Value {
				slope := slopes[i].At(k - 1)
				if slope.Present() && scale != 1 {
					slope = slope.Mul(ir.Lit(scale))
				}
				return ir.Over(slope, k)
			})
		}
	}
	t.expand(series, All(len(p.Nodes)), func(r ir.Ref) {
		moving = append(moving, series[r])
		if op := p.Nodes[r].Op; series[r].Moves() && op.Entry().Elementwise() && (op.Entry().Transpose == nil || op == ir.OpDiv) && !op.Entry().Kink {
			inner = append(inner, series[r])
		}
	})
	slopes = t.at(series, p.Outputs)
	// Asking in the order of the program keeps the recursion shallow.
	for k := 1; k < t.Order; k++ {
		for _, s := range moving {
			s.At(k)
		}
	}
	return append(t.at(series, state), slopes[leaves:]...), inner
}

func (t Taylor) at(series []*ir.Series, refs []ir.Ref) []*ir.Series {
	some := make([]*ir.Series, len(refs))
	for i, r := range refs {
		if some[i] = series[r]; some[i] == nil {
			some[i] = ir.Constant(t.Value(r))
		}
	}
	return some
}

func differentiate(p *ir.Program, reverse bool, x []ir.Value, seed ir.Value) ir.Value {
	mode := Forward
	if reverse {
		mode = Reverse
	}
	l := Of(p, mode, All(1), All(1))
	return l.Replay(p.Replay(x).At(l.Residuals), []ir.Value{seed})[0]
}
