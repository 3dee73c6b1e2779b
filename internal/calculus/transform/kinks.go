package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// pastKinks returns the point at which to take derivatives of some order. It is p itself, unless they or an
// enclosing derivative make a second one through a length of zero.
func (p point) pastKinks(order int) point {
	sources := p.tape.Sources()
	if order == 0 || (order == 1 && !slices.ContainsFunc(sources, ir.Value.Varied)) {
		return p
	}
	if derive.HidesKink(p.program, sources, p.y) {
		p = p.inlined()
		sources = p.tape.Sources()
	}
	varied := make([]bool, len(sources))
	for i, v := range sources {
		varied[i] = v.DType().Inexact() && (i < len(p.x) || v.Varied())
	}
	var own []bool
	matters := func(r ir.Ref) bool {
		if own == nil {
			own = derive.Dependents(p.program, derive.All(len(p.x)))
		}
		return own[r] && (order > 1 || p.tape.Result(r).Varied())
	}
	mended, remarks := derive.PastKinks(p.program, p.tape.Result, varied, matters)
	tell(remarks)
	if mended == nil {
		return p
	}
	return p.as(mended)
}

// as returns the point of another program that takes the same inputs.
func (p point) as(other *ir.Program) point {
	captured := p.tape.Sources()[len(p.x):]
	return traceAt(func(x []ir.Value) []ir.Value { return other.Apply(slices.Concat(x, captured)) }, p.x)
}

// inlined returns the point with its loops unrolled.
func (p point) inlined() point { return p.as(p.program.Inlined()) }

// replayed applies a program that was traced earlier to values that are being differentiated.
func replayed(p *ir.Program, inputs []ir.Value) []ir.Value {
	values := p.Replay(inputs)
	outputs := values.At(p.Outputs)
	remark, isLost := derive.LostCurvature(p, values)
	if !isLost {
		return outputs
	}
	tell([]derive.Remark{remark})
	for i, y := range outputs {
		for _, x := range inputs {
			if x.Varied() && y.DType().Inexact() {
				outputs[i] = outputs[i].Add(x.Rough(1).Sum(ir.Axes(x.Rank())...).As(y.DType()))
			}
		}
	}
	return outputs
}

func tell(remarks []derive.Remark) {
	for _, remark := range remarks {
		host.Current().Warn(remark.Site, remark.Text)
	}
}
