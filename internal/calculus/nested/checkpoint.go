package nested

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// opCheckpoint runs its body. Its derivative reads only its operands, and computes again what lies between.
var opCheckpoint ir.Op

func init() {
	opCheckpoint = ir.Declare(ir.Entry{
		Name: "checkpoint", Arity: -1, Fails: fails,
		Several: &ir.Several{
			Shapes: func(in *ir.Instr, x []ir.Type) []ir.Type { return resultsOf(in.Params.Bodies[0], x) },
			Eval:   func(u *ir.Use) []ir.Value { return Plan(u.Params.Bodies[0], 1).Apply(u.X) },
			Lower:  func(u *ir.Use) []ir.Value { return u.Params.Bodies[0].Apply(u.X) },
			JVP:    func(u *ir.Use, dx []ir.Value) []ir.Value { return pushBodies(u.Params.Bodies, u.X, dx, checkpoint) },
			VJP: func(u *ir.Use, ct []ir.Value, wanted []bool) []ir.Value {
				return pullBodies(u.Params.Bodies, u.X, ct, masksOf(u), wanted, checkpoint)
			},
			Batch: func(u *ir.Use, which []bool, rows int) []ir.Value {
				return Checkpoint(batched(u.Params.Bodies[0], which, rows)).ApplyAll(u.X...)
			},
		},
	})
}

// Checkpoint returns the operation that runs a body, and keeps nothing of what that computes on the way.
func Checkpoint(body *ir.Body) ir.Instr {
	return ir.Instr{Op: opCheckpoint, Params: &ir.Params{Bodies: []*ir.Body{body}}}
}

func checkpoint(bodies []*ir.Body, x []ir.Value) []ir.Value {
	return Checkpoint(bodies[0]).ApplyAll(x...)
}

// resultsOf returns the types of a body's outputs, once it has checked that the body takes x.
func resultsOf(body *ir.Body, x []ir.Type) []ir.Type {
	takes := body.Types(body.Inputs)
	fault.Unless(slices.EqualFunc(takes, x, ir.Type.Equal), "a nested program takes %v, not %v", takes, x)
	return body.Types(body.Outputs)
}

// A runner applies an operation that runs one of some bodies on x.
type runner func(bodies []*ir.Body, x []ir.Value) []ir.Value

// pushBodies is the JVP of what a runner applies.
func pushBodies(bodies []*ir.Body, x, dx []ir.Value, apply runner) []ir.Value {
	active := derive.Given(dx)
	moved := make([]bool, len(bodies[0].Outputs))
	for _, body := range bodies {
		include(moved, reached(body, derive.Forward, active, derive.All(len(moved))))
	}
	if count(moved) == 0 {
		return absent(len(moved))
	}
	derived := make([]*ir.Body, len(bodies))
	for i, body := range bodies {
		derived[i] = pushed(body, active, moved)
	}
	return spread(apply(derived, slices.Concat(x, present(dx))), moved)
}

// pullBodies is the VJP of what a runner applies.
func pullBodies(bodies []*ir.Body, x, ct, masks []ir.Value, wanted []bool, apply runner) []ir.Value {
	seeded := derive.Given(ct)
	moved := make([]bool, len(x))
	for _, body := range bodies {
		include(moved, reached(body, derive.Reverse, wanted, seeded))
	}
	if count(moved) == 0 {
		return absent(len(moved))
	}
	derived := make([]*ir.Body, len(bodies))
	for i, body := range bodies {
		derived[i] = pulled(body, seeded, derive.Given(masks), moved)
	}
	return spread(apply(derived, slices.Concat(x, present(ct), present(masks))), moved)
}
