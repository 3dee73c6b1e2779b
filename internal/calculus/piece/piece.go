// Package piece splits a traced function into what is smooth and what switches.
//
// Branches, kinks and rounding cut a function into smooth pieces. A solver that
// follows a curve holds every such choice as it is, and so sees a smooth function
// that goes on past the edge of its piece. Margins tell it where that edge lies.
package piece

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Split is a program with its choices taken out.
type Split struct {
	// Choose takes the program's inputs, and gives its choices there as one vector. It keeps the guards.
	Choose *ir.Program
	// Smooth takes the inputs and then the choices. It gives the outputs, and then three vectors:
	// above, below and steep. The choices hold while no margin, above - below, is negative. Steep
	// has the arguments of the functions that do all their changing near 0, and so can make a narrow pulse.
	Smooth *ir.Program
	// Margins and Steep are the lengths of those vectors.
	Margins, Steep int
}

// Of splits p at the operations that depend on its first inputs, which move along the curve.
func Of(p *ir.Program, moving int) Split {
	p = p.Inlined()
	s := splitter{actual: ir.Extend(p), smooth: ir.NewBuilder()}
	values, moves := make(ir.Values, len(p.Nodes)), make([]bool, len(p.Nodes))
	var inputs []ir.Value
	for i, r := range p.Inputs {
		values[r] = s.smooth.Input(p.Type(r))
		moves[r] = i < moving
		inputs = append(inputs, values[r])
	}
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		in, operands := p.Instr(r), p.Operands(r)
		moves[r] = moves[r] || slices.ContainsFunc(operands, func(x ir.Ref) bool { return moves[x] })
		s.smooth.Origin = in.Mark
		switch {
		case in.Op == ir.OpInput:
		case in.Op == ir.OpConst:
			values[r] = s.smooth.Value(s.smooth.Lift(p.Const(r)))
		case in.Op == ir.OpGuard && !moves[r]:
			values[r] = values[operands[0]]
		case !moves[r]:
			values[r] = in.Apply(values.At(operands)...)
		default:
			x := make([]pair, len(operands))
			for i, operand := range operands {
				x[i] = pair{s.actual.Value(operand), values[operand]}
			}
			values[r], moves[r] = s.hold(in, x, s.actual.Value(r))
		}
	}
	return s.finish(inputs, values.At(p.Outputs))
}

// A pair is one quantity as the program computes it, and as its smooth form does.
type pair struct{ actual, smooth ir.Value }

type splitter struct {
	actual, smooth *ir.Builder
	choices        []ir.Value
	above, below   []ir.Value
	steep          []ir.Value
}

// choice makes a value of the actual program an input of the smooth one.
func (s *splitter) choice(actual ir.Value) ir.Value {
	s.choices = append(s.choices, actual)
	return s.smooth.Input(actual.Type())
}

// margin notes that the choices hold only while above is at least below.
func (s *splitter) margin(above, below ir.Value) {
	shape, _ := array.BroadcastShape(above.Shape(), below.Shape())
	s.above = append(s.above, above.As(array.Float64).Broadcast(shape...))
	s.below = append(s.below, below.As(array.Float64).Broadcast(shape...))
}

// finish gathers the choices, which so far are an input each, in one vector.
func (s *splitter) finish(inputs, outputs []ir.Value) Split {
	above, below := Vector(s.above), Vector(s.below)
	steep, choices := Vector(s.steep), Vector(s.choices)
	apart := s.smooth.Finish(append(outputs, above, below, steep))

	b := ir.NewBuilder()
	for i, v := range inputs {
		inputs[i] = b.Input(v.Type())
	}
	types := make([]ir.Type, len(s.choices))
	for i, v := range s.choices {
		types[i] = v.Type()
	}
	inputs = append(inputs, Parts(b.Input(choices.Type()), types)...)
	return Split{
		Choose:  s.actual.Finish([]ir.Value{choices}).Simplify(),
		Smooth:  b.Finish(apart.Replay(inputs).At(apart.Outputs)).Unchecked(),
		Margins: above.Size(),
		Steep:   steep.Size(),
	}
}
