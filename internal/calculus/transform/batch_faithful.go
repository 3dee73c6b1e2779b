package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// One traced row stands for many. This file has its program decide for each of
// them as the function itself would, and warn of what the function would.

// withTies returns the program of a tape with further outputs: for each of some
// sites, whether a comparison of a differentiated value there is an exact tie.
func withTies(tape *ir.Tape) (p *ir.Program, sites []host.Site) {
	p = tape.Recorded()
	comparisons := trace.Comparisons(tape)
	if len(comparisons) == 0 {
		return p, nil
	}
	b := ir.Extend(p)
	b.Origin.Derived = true
	var outputs []ir.Value
	for _, r := range p.Outputs {
		outputs = append(outputs, b.Value(r))
	}
	for _, r := range comparisons {
		x, site := p.Operands(r), p.Mark(r).Site
		if x[0] == x[1] || tape.Result(x[0]).Concrete().Equal(tape.Result(x[1]).Concrete()).Number() != 0 {
			continue // the trace itself has warned, if there was cause
		}
		tied := b.Value(x[0]).Equal(b.Value(x[1]))
		if at := slices.Index(sites, site); at >= 0 {
			outputs[len(p.Outputs)+at] = outputs[len(p.Outputs)+at].Or(tied)
		} else {
			outputs, sites = append(outputs, tied), append(sites, site)
		}
	}
	return b.Finish(outputs), sites
}

// warnOfTies takes the outputs of such a program for some rows, and returns the function's own.
func (b *batcher) warnOfTies(outputs []ir.Value, sites []host.Site) []ir.Value {
	own := len(outputs) - len(sites)
	for i, site := range sites {
		if outputs[own+i].Concrete().Not().All().Number() == 0 {
			b.host.Warn(site, trace.TieWarning)
		}
	}
	return outputs[:own]
}

// faithful returns p with the very numbers of package math wherever the function's own
// branches or roundings depend on them. Vector code may differ from those in the last bit.
func faithful(p *ir.Program) *ir.Program {
	decisive := p.Decisive(func(r ir.Ref) bool { return !p.Mark(r).Derived })
	approximated := func(r ir.Ref) bool {
		vector, t := p.Nodes[r].Op.Entry().Vector, p.Type(r)
		return decisive[r] && vector != nil && vector.Heavy && t.Rank() == 0 && t.DType == array.Float64 &&
			p.Type(p.Operands(r)[0]).DType == array.Float64
	}
	found := false
	for r := range ir.Ref(len(p.Nodes)) {
		found = found || approximated(r)
	}
	if !found {
		return p
	}
	return p.Replacing(approximated, func(u *ir.Use) ir.Value {
		return ir.Instr{Op: opExactly, Params: &ir.Params{Axes: []int{int(u.Op)}}}.ApplyAll(u.X...)[0]
	})
}

// opExactly is the elementwise operation Params.Axes[0], by its scalar form.
// An operand is a scalar, or has the result's shape.
var opExactly ir.Op

func init() {
	plain := func(u *ir.Use) []ir.Value { return []ir.Value{ir.Apply(ir.Op(u.Params.Axes[0]), u.X...)} }
	opExactly = ir.Declare(ir.Entry{Name: "exactly", Arity: -1, Several: &ir.Several{
		Shapes: func(_ *ir.Instr, x []ir.Type) []ir.Type { return []ir.Type{widest(x)} },
		Eval:   evalExactly,
		Lower:  plain,
		Batch: func(u *ir.Use, batched []bool, rows int) []ir.Value {
			// Under a second Batch, an operand may have only the rows of one of them.
			shape := append([]int{rows}, u.Params.Results[0].Shape...)
			x := slices.Clone(u.X)
			for i, v := range x {
				if batched[i] {
					v = v.Expand(1, len(shape)-v.Rank())
				}
				if v.Rank() > 0 {
					x[i] = v.Broadcast(shape...)
				}
			}
			return u.WithAll(x...)
		},
	}})
}

func widest(types []ir.Type) ir.Type {
	return slices.MaxFunc(types, func(a, b ir.Type) int { return a.Rank() - b.Rank() })
}

func evalExactly(u *ir.Use) []ir.Value {
	scalarForm := ir.Op(u.Params.Axes[0]).Entry().Real
	operands := [3][]float64{{0}, {0}, {0}}
	for i, v := range u.X {
		operands[i] = v.Array().Float64s()
	}
	at := func(operand, i int) float64 { return operands[operand][min(i, len(operands[operand])-1)] }
	result := array.New(u.Params.Results[0])
	numbers := result.Data.([]float64)
	for i := range numbers {
		ir.Pace(i)
		numbers[i] = scalarForm(at(0, i), at(1, i), at(2, i))
	}
	return []ir.Value{ir.FromArray(result)}
}
