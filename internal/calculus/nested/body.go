// Package nested has the operations that run a program of their own: a checkpoint, a loop and a choice.
//
// The derivative or the batch of each is the same kind of operation, around a body
// that is transformed. So they nest to any depth, and a loop is never unrolled
// unless something asks for single operations.
package nested

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/backend/cpu"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A product names what is made of a body.
type product struct{ kind, pattern string }

// Plan returns the plan of a body that is to be run some more times. It gets machine code once those add up.
// That never changes its numbers, so a step which is computed again takes the branches that it took.
func Plan(body *ir.Body, times int) *run.Plan {
	const often = 256
	runs := ir.Made(body, product{kind: "runs"}, func() *atomic.Int64 { return new(atomic.Int64) })
	if runs.Add(int64(times)) < often {
		return coldPlan(body)
	}
	return ir.Made(body, product{kind: "hot plan"}, func() *run.Plan {
		if cpu.MayApproximate(body.Program) {
			return coldPlan(body)
		}
		return run.NewHotPlan(body.Program)
	})
}

func coldPlan(body *ir.Body) *run.Plan {
	return ir.Made(body, product{kind: "plan"}, func() *run.Plan { return run.NewPlan(body.Program) })
}

// fails is the Fails of an operation that only runs its bodies.
func fails(in *ir.Instr) bool {
	return slices.ContainsFunc(in.Params.Bodies, func(body *ir.Body) bool {
		return ir.Made(body, product{kind: "fails"}, func() bool {
			for r := range ir.Ref(len(body.Nodes)) {
				if node := body.Instr(r); node.MayFail() {
					return true
				}
			}
			return false
		})
	})
}

// unchecked returns a body without its guards. A derivative uses it, since the operation itself has checked them.
func unchecked(body *ir.Body) *ir.Program {
	return ir.Made(body, product{kind: "unchecked"}, body.Unchecked)
}

// bodyOf returns the body of f, which a rule makes. Of what no output needs, it keeps only guards.
func bodyOf(types []ir.Type, f func(x []ir.Value) []ir.Value) *ir.Body {
	b := ir.NewBuilder()
	b.Origin.Derived = true
	x := make([]ir.Value, len(types))
	for i, t := range types {
		x[i] = b.Input(t)
	}
	p := b.Finish(f(x))
	p, _ = p.Cut(0, p.Inputs)
	return ir.NewBody(p)
}

// reached returns which outputs of a body have a tangent, or which inputs a cotangent, given which have one on the other side.
func reached(body *ir.Body, mode derive.Mode, inputs, outputs []bool) []bool {
	key := product{"reached", fmt.Sprint(mode, inputs, outputs)}
	return ir.Made(body, key, func() []bool { return derive.Of(unchecked(body), mode, inputs, outputs).Present })
}

// pushed returns the body from the inputs and the active ones' tangents to the tangents of some outputs.
func pushed(body *ir.Body, active, wanted []bool) *ir.Body {
	return ir.Made(body, product{"pushed", fmt.Sprint(active, wanted)}, func() *ir.Body {
		types := body.Types(body.Inputs)
		return bodyOf(slices.Concat(types, pick(types, active)), func(x []ir.Value) []ir.Value {
			_, dy := derive.Push(unchecked(body), x[:len(types)], spread(x[len(types):], active))
			return pick(orZeros(dy, body.Types(body.Outputs)), wanted)
		})
	})
}

// pulled returns the body from the inputs, the cotangents of the seeded outputs and
// the masks of the masked ones, to the cotangents of the inputs that are wanted.
func pulled(body *ir.Body, seeded, masked, wanted []bool) *ir.Body {
	return ir.Made(body, product{"pulled", fmt.Sprint(seeded, masked, wanted)}, func() *ir.Body {
		inputs, outputs := body.Types(body.Inputs), body.Types(body.Outputs)
		seeds := pick(outputs, seeded)
		types := slices.Concat(inputs, seeds, truths(pick(outputs, masked)))
		return bodyOf(types, func(v []ir.Value) []ir.Value {
			x, ct, masks := v[:len(inputs)], v[len(inputs):][:len(seeds)], v[len(inputs)+len(seeds):]
			p := withMasks(unchecked(body), masked)
			_, dx := derive.Pull(p, slices.Concat(x, masks), spread(ct, seeded), wanted)
			return pick(orZeros(dx[:len(inputs)], inputs), wanted)
		})
	})
}

// withMasks returns p with a further input for each masked output, which says where that is used.
// So an element that is not used adds nothing to a derivative, not even NaN.
func withMasks(p *ir.Program, masked []bool) *ir.Program {
	b := ir.Extend(p)
	outputs := make([]ir.Value, len(p.Outputs))
	for i, r := range p.Outputs {
		outputs[i] = b.Value(r)
		if masked[i] {
			outputs[i] = ir.Select(b.Input(truth(p.Type(r))), outputs[i], ir.Lit(0))
		}
	}
	return b.Finish(outputs)
}

// masksOf returns the masks of a VJP in the shapes of the results, or Absent.
func masksOf(u *ir.Use) []ir.Value {
	masks := absent(len(u.Params.Results))
	for i, mask := range u.Masks {
		if mask.Present() {
			masks[i] = mask.Broadcast(u.Params.Results[i].Shape...)
		}
	}
	return masks
}

// batched returns the body that does another for some rows. All its outputs have a leading axis.
func batched(body *ir.Body, which []bool, rows int) *ir.Body {
	key := product{"batched", fmt.Sprint(which, rows)}
	return ir.Made(body, key, func() *ir.Body { return ir.NewBody(derive.Batch(body.Program, which, rows)) })
}

// Length returns how many operations p would have with all its bodies written out. It may be too large for an int.
func Length(p *ir.Program) (length float64) {
	for r := range ir.Ref(len(p.Nodes)) {
		length++
		in := p.Instr(r)
		if in.Params == nil {
			continue
		}
		times := 1.0
		if in.Op == opLoop {
			times = float64(loopOf(&in).Steps)
		}
		for _, body := range in.Params.Bodies {
			length += times * Length(body.Program)
		}
	}
	return length
}
