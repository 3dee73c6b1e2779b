package derive

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

func isLength(op ir.Op) bool { return op == ir.OpAbs || op == ir.OpHypot || op == ir.OpNorm }

// HidesKink reports whether the outputs y of a run at x use a length of zero inside a body, such as a loop's, where
// PastKinks cannot see it. It runs the program again with NaN for each such length, and unrolls nothing.
func HidesKink(p *ir.Program, x, y []ir.Value) bool {
	if !p.BodiesHave(isLength) {
		return false
	}
	x = slices.Clone(x)
	for i, v := range x {
		x[i] = v.StopGrad()
	}
	differs := ir.Truth(false)
	failure := fault.Catch(func() {
		for i, v := range alarmed(p, false).Apply(x) {
			isSame := v.Equal(y[i].StopGrad()).Or(y[i].IsNaN())
			differs = differs.Or(isSame.All().Not())
		}
	})
	return failure != nil || ir.Somewhere(differs)
}

type alarmedKey struct{}

// alarmed returns p with NaN for each length of zero in its bodies, and with own also for those of p itself.
func alarmed(p *ir.Program, own bool) *ir.Program {
	return ir.ProgramOf(p.Types(p.Inputs), func(x []ir.Value) []ir.Value {
		values := make(ir.Values, len(p.Nodes))
		for i, r := range p.Inputs {
			values[r] = x[i]
		}
		for r := range ir.Ref(len(p.Nodes)) {
			ir.Pace(r)
			switch in := p.Instr(r); in.Op {
			case ir.OpInput:
			case ir.OpConst:
				values[r] = p.Const(r)
			default:
				values[r] = withAlarmedBodies(in).Apply(values.At(p.Operands(r))...)
				if own && isLength(in.Op) && in.Type.DType.Inexact() {
					values[r] = ir.Select(values[r].Equal(ir.Lit(0)), ir.Lit(math.NaN()), values[r])
				}
			}
		}
		return values.At(p.Outputs)
	})
}

func withAlarmedBodies(in ir.Instr) ir.Instr {
	if in.Params == nil || len(in.Params.Bodies) == 0 {
		return in
	}
	params := *in.Params
	params.Bodies = nil
	for _, body := range in.Params.Bodies {
		build := func() *ir.Body { return ir.NewBody(alarmed(body.Program, true)) }
		params.Bodies = append(params.Bodies, ir.Made(body, alarmedKey{}, build))
	}
	in.Params = &params
	return in
}

// LostCurvature is for a run of a derivative that was traced earlier, and is now differentiated again. If it has a
// length of zero, the convention is already part of it, and the remark says where.
func LostCurvature(p *ir.Program, values ir.Values) (remark Remark, isLost bool) {
	derived := map[ir.Mark]bool{}
	for r := range ir.Ref(len(p.Nodes)) {
		derived[p.Mark(r)] = true
	}
	for r := range ir.Ref(len(p.Nodes)) {
		site := p.Mark(r).Site
		if isLength(p.Nodes[r].Op) && derived[ir.Mark{Site: site, Derived: true}] && values[r].Varied() &&
			ir.Somewhere(values[r].Equal(ir.Lit(0))) {
			const text = "second derivatives are NaN here, since this length is 0 in a derivative that was traced earlier. " +
				"Differentiate the function itself twice"
			return Remark{site, text}, true
		}
	}
	return Remark{}, false
}
