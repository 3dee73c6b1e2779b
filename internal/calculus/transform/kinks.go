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
	captured := sources[len(p.x):]
	return traceAt(func(x []ir.Value) []ir.Value { return mended.Apply(slices.Concat(x, captured)) }, p.x)
}

func tell(remarks []derive.Remark) {
	for _, remark := range remarks {
		host.Current().Warn(remark.Site, remark.Text)
	}
}
