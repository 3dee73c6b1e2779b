package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An expander holds the series of a program's nodes while they are worked out in turn.
type expander struct {
	expansion *ir.Expansion
	taylor    Taylor
	motion    *motion
	// series is nil for a node that depends on none.
	series []*ir.Series
}

// lines returns the series of each node, with only those of the inputs x + t·v filled in.
func (t Taylor) lines(v []ir.Value) []*ir.Series {
	p := t.Program
	array.Reserve(len(p.Nodes), 16)
	series := make([]*ir.Series, len(p.Nodes))
	for i, tangent := range v {
		at := t.Value(p.Inputs[i])
		series[p.Inputs[i]] = ir.Line(at, tangent.To(at.Device()))
	}
	return series
}

// newExpander takes the series of each node, in which some inputs have one.
func (t Taylor) newExpander(series []*ir.Series) *expander {
	p := t.Program
	active := make([]bool, len(p.Inputs))
	for i, r := range p.Inputs {
		active[i] = (series[r] != nil && series[r].Moves()) || t.Value(r).Varied()
	}
	return &expander{
		expansion: &ir.Expansion{Order: t.Order, TwoSided: t.TwoSided, Differentiate: differentiate},
		taylor:    t, motion: newMotion(p, constancyOf(p), active, t.Value), series: series,
	}
}

// Expand returns the series of an operation whose value is y.
func (e *expander) Expand(in ir.Instr, x []*ir.Series, y ir.Value) *ir.Series {
	return e.expansion.Expand(in, x, y)
}

func (e *expander) readsSeries(r ir.Ref) bool {
	return slices.ContainsFunc(e.taylor.Program.Operands(r), func(x ir.Ref) bool { return e.series[x] != nil })
}

func (e *expander) operands(r ir.Ref) []*ir.Series {
	operands := e.taylor.Program.Operands(r)
	x := e.taylor.at(e.series, operands)
	for i, operand := range operands {
		if v, is := e.motion.revised[operand]; is {
			x[i] = ir.Constant(v)
		}
	}
	return x
}

// expand gives a series to each needed node that depends on one, and visits it.
func (t Taylor) expand(series []*ir.Series, needed []bool, visit func(ir.Ref)) {
	p, e := t.Program, t.newExpander(series)
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		if !needed[r] {
			continue
		}
		e.motion.revise(r)
		if e.readsSeries(r) {
			series[r] = e.motion.series(r, e.Expand(p.Instr(r), e.operands(r), t.Value(r)))
			visit(r)
		}
	}
}
