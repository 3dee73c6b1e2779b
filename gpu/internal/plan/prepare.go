package plan

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A preparation rewrites a program without the operations that fail or that are made of others.
type preparation struct {
	*Target
	builder   *ir.Builder
	checks    []Check
	witnesses []ir.Value
}

// prepare also makes each constant an input, so that the plan holds none of
// the program's numbers, and says which inputs are such scalars.
func prepare(p *ir.Program, t *Target) (simple *ir.Program, scalars []bool, checks []Check) {
	w := preparation{Target: t, builder: ir.NewBuilder()}
	values := make(ir.Values, len(p.Nodes))
	for _, r := range p.Inputs {
		values[r], scalars = w.builder.Input(p.Type(r)), append(scalars, false)
	}
	several := map[ir.Ref][]ir.Value{} // the results in each tuple
	for i := range p.Nodes {
		ir.Pace(i)
		r := ir.Ref(i)
		switch p.Nodes[i].Op {
		case ir.OpInput:
		case ir.OpConst:
			values[r], scalars = w.builder.Input(p.Type(r)), append(scalars, p.Type(r).Rank() == 0)
		case ir.OpResult:
			values[r] = several[p.Operands(r)[0]][p.Instr(r).N]
		default:
			u := &ir.Use{Instr: p.Instr(r), X: values.At(p.Operands(r))}
			if p.HasResults(r) {
				several[r] = w.rewriteSeveral(u)
			} else {
				values[r] = w.rewrite(u)
			}
		}
	}
	simple = w.builder.Finish(append(values.At(p.Outputs), w.witnesses...)).Lowered().Unchecked()
	for _, r := range p.Inputs {
		t.Require(p.Type(r))
	}
	return simple, scalars, w.checks
}

// symbolic keeps what is computed from a constant off the host.
func (w *preparation) symbolic(v ir.Value) ir.Value { return w.builder.Value(w.builder.Lift(v)) }

func (w *preparation) check(verify func([]ir.Value), witnesses ...ir.Value) {
	w.checks, w.witnesses = append(w.checks, Check{len(witnesses), verify}), append(w.witnesses, witnesses...)
}

// failsAs has the host repeat an operation on a few numbers that fail if the whole does, and so give its own error.
func (w *preparation) failsAs(in ir.Instr, witnesses ...ir.Value) {
	w.check(func(x []ir.Value) { in.Apply(x...) }, witnesses...)
}

func (w *preparation) refuse(u *ir.Use) {
	w.Require(u.X[len(u.X)-1].Type())
	what := u.Op.Entry().Go.Name
	if u.Op == ir.OpCall {
		what = "a Custom function"
	}
	panic(fault.New("%s cannot run on %s", what, w.Name).
		Advise("Move its tensors to the CPU with To(tensor.Device{})."))
}

// rewriteSeveral is rewrite for an operation that has several results, and that could not be inlined.
func (w *preparation) rewriteSeveral(u *ir.Use) []ir.Value {
	expand := factorisations[u.Op]
	if expand == nil {
		w.refuse(u)
	}
	u.Type = u.Joined()
	return u.Split(w.factorise(u, expand))
}

func (w *preparation) rewrite(u *ir.Use) ir.Value {
	last := u.X[len(u.X)-1]
	extreme := func(op ir.Op) ir.Value { return last.Along(op, ir.Axes(last.Rank())...) }
	if u.Op.Entry().Device.HostOnly {
		w.refuse(u)
	}
	if byOthers := u.Op.Entry().Device.ByOthers; byOthers != nil {
		return byOthers(u)
	}
	if expand := factorisations[u.Op]; expand != nil {
		return w.factorise(u, expand)
	}
	switch fails := u.MayFail() && u.Type.Size() > 0; {
	case u.Op == ir.OpGuard:
		w.failsAs(u.Instr, last)
		return last
	case u.Op == ir.OpCheckIndex:
		if fails {
			w.failsAs(u.Instr, ir.Stack([]ir.Value{extreme(ir.OpReduceMax), extreme(ir.OpReduceMin)}))
		}
		return last
	case u.Op == ir.OpStopGrad || u.Op == ir.OpMove:
		return last
	case fails && u.Op == ir.OpPow:
		least := extreme(ir.OpReduceMin)
		w.failsAs(u.Instr, least, least)
	case fails:
		divides := last.As(array.Bool).All().As(last.DType())
		w.failsAs(u.Instr, divides, divides)
	}
	return u.With(u.X...)
}
