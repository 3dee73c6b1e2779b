package nested

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// opChoice runs the body that its first operand names, on the others. All bodies take and give the same types.
var opChoice ir.Op

func init() {
	opChoice = ir.Declare(ir.Entry{
		Name: "choice", Arity: -1, Fails: fails,
		Several: &ir.Several{
			Shapes: func(in *ir.Instr, x []ir.Type) []ir.Type { return resultsOf(in.Params.Bodies[0], x[1:]) },
			Eval:   func(u *ir.Use) []ir.Value { return Plan(chosen(u), 1).Apply(u.X[1:]) },
			Lower:  func(u *ir.Use) []ir.Value { return chosen(u).Apply(u.X[1:]) },
			JVP: func(u *ir.Use, dx []ir.Value) []ir.Value {
				return pushBodies(u.Params.Bodies, u.X[1:], dx[1:], chooser(u.X[0]))
			},
			VJP: func(u *ir.Use, ct []ir.Value, wanted []bool) []ir.Value {
				dx := pullBodies(u.Params.Bodies, u.X[1:], ct, masksOf(u), wanted[1:], chooser(u.X[0]))
				return slices.Insert(dx, 0, ir.Absent)
			},
			Batch: func(u *ir.Use, which []bool, rows int) []ir.Value {
				fault.Unless(!which[0], "Batch: the rows take different paths through the step of a loop")
				bodies := make([]*ir.Body, len(u.Params.Bodies))
				for i, body := range u.Params.Bodies {
					bodies[i] = batched(body, which[1:], rows)
				}
				return Choose(u.X[0], bodies, u.X[1:])
			},
		},
	})
}

// Choose applies one of some bodies to x. The index is an integer scalar, and has no derivative.
func Choose(index ir.Value, bodies []*ir.Body, x []ir.Value) []ir.Value {
	in := ir.Instr{Op: opChoice, Params: &ir.Params{Bodies: bodies}}
	return in.ApplyAll(slices.Concat([]ir.Value{index}, x)...)
}

func chooser(index ir.Value) runner {
	return func(bodies []*ir.Body, x []ir.Value) []ir.Value { return Choose(index, bodies, x) }
}

func chosen(u *ir.Use) *ir.Body {
	if !ir.AllConcrete(u.X[:1]) {
		panic(fault.New("a loop whose step branches cannot be written out here, since its paths are not known").
			Advise("Write the branch with tensor.Where, or use a for loop."))
	}
	return u.Params.Bodies[u.X[0].Array().Data.([]int64)[0]]
}
