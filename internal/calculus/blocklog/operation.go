package blocklog

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// opLoop is a segment, or a first or second derivative of one. Its State is an *operation.
var opLoop ir.Op

func init() {
	opLoop = ir.Declare(ir.Entry{Name: "logged", Arity: -1, Several: &ir.Several{
		Eval:  func(u *ir.Use) []ir.Value { o, v := parse(u); return o.evaluate(v) },
		Lower: func(u *ir.Use) []ir.Value { o, v := parse(u); return o.lower(v) },
		JVP:   push,
		VJP:   pull,
		Batch: batch,
	}})
}

// A form says what an operation gives, for y = f(x).
type form uint8

const (
	primal    form = iota // y
	tangent               // dy, from dx
	adjoint               // the cotangent of x, from ct, that of y
	curvature             // the tangent of that, from dx and dct
)

// operands are the groups of values that an operation takes. All but x may be nil, or have some that are Absent.
type operands struct{ x, dx, ct, dct []ir.Value }

func (v *operands) groups() []*[]ir.Value { return []*[]ir.Value{&v.x, &v.dx, &v.ct, &v.dct} }

type operation struct {
	*segment
	form form
	// given says for each group which of its values are operands.
	given [4][]bool
}

func (o *operation) instr(results []ir.Type) ir.Instr {
	return ir.Instr{Op: opLoop, Mark: ir.Mark{Site: o.log.site}, Params: &ir.Params{Results: results, State: o}}
}

// apply applies a derivative of the segment.
func (s *segment) apply(f form, v operands) []ir.Value {
	o := &operation{segment: s, form: f}
	for k, group := range v.groups() {
		o.given[k] = derive.Given(*group)
	}
	results := s.operands
	if f == tangent {
		results = s.results
	}
	in := o.instr(typesOf(results))
	in.Derived = true
	return in.ApplyAll(o.flatten(v)...)
}

// flatten returns the values in the places of the operands.
func (o *operation) flatten(v operands) (flat []ir.Value) {
	for k, group := range v.groups() {
		for i, given := range o.given[k] {
			if given && i < len(*group) {
				flat = append(flat, (*group)[i])
			} else if given {
				flat = append(flat, ir.Absent)
			}
		}
	}
	return flat
}

// unflatten undoes flatten.
func (o *operation) unflatten(flat []ir.Value) (v operands) {
	if o.form == primal {
		return operands{x: flat}
	}
	sizes := [...]int{len(o.operands), len(o.operands), len(o.results), len(o.results)}
	for k, group := range v.groups() {
		*group = slices.Repeat([]ir.Value{ir.Absent}, sizes[k])
		for i, given := range o.given[k] {
			if given {
				(*group)[i], flat = flat[0], flat[1:]
			}
		}
	}
	return v
}

func parse(u *ir.Use) (*operation, operands) {
	o := u.Params.State.(*operation)
	return o, o.unflatten(u.X)
}

func anyPresent(values []ir.Value) bool { return slices.ContainsFunc(values, ir.Value.Present) }

func push(u *ir.Use, tangents []ir.Value) []ir.Value {
	o, v := parse(u)
	switch d := o.unflatten(tangents); {
	case o.form == primal:
		return o.apply(tangent, operands{x: v.x, dx: d.x})
	case o.form == tangent && !anyPresent(d.x):
		return o.apply(tangent, operands{x: v.x, dx: d.dx})
	case o.form == adjoint && !anyPresent(d.x):
		return o.apply(adjoint, operands{x: v.x, ct: d.ct})
	case o.form == adjoint:
		return o.apply(curvature, operands{v.x, d.x, v.ct, d.ct})
	}
	_, dy := derive.Push(o.lowered(ir.TypesOf(u.X)), u.X, tangents)
	return dy
}

func pull(u *ir.Use, ct []ir.Value, wanted []bool) (cotangents []ir.Value) {
	o, v := parse(u)
	// A second derivative is symmetric, so either way round it is a curvature.
	switch o.form {
	case primal:
		cotangents = o.apply(adjoint, operands{x: v.x, ct: ct})
	case tangent:
		cotangents = o.flatten(operands{
			x:  o.apply(curvature, operands{x: v.x, dx: v.dx, ct: ct}),
			dx: o.apply(adjoint, operands{x: v.x, ct: ct}),
		})
	case adjoint:
		cotangents = o.flatten(operands{
			x:  o.apply(curvature, operands{x: v.x, dx: ct, ct: v.ct}),
			ct: o.apply(tangent, operands{x: v.x, dx: ct}),
		})
	default:
		_, cotangents = derive.Pull(o.lowered(ir.TypesOf(u.X)), u.X, ct, wanted)
	}
	for i := range cotangents {
		if !wanted[i] {
			cotangents[i] = ir.Absent
		}
	}
	return cotangents
}

// batch sweeps once for each row, as for the columns of a Jacobian, unless
// the segment is so short that its single operations are fewer than the rows' operands.
func batch(u *ir.Use, batched []bool, rows int) []ir.Value {
	o, _ := parse(u)
	if traffic := rows * (len(u.X) + len(u.Params.Results)); o.size(traffic) > traffic {
		return u.RowByRow(batched, rows)
	}
	row := ir.TypesOf(u.X)
	for i, is := range batched {
		if is {
			row[i].Shape = row[i].Shape[1:]
		}
	}
	return derive.Batch(o.lowered(row), batched, rows).Apply(u.X)
}

// lowered returns the program of single operations, for operands of some types.
func (o *operation) lowered(types []ir.Type) *ir.Program {
	return ir.ProgramOf(types, func(flat []ir.Value) []ir.Value { return o.lower(o.unflatten(flat)) })
}

func (o *operation) lower(v operands) []ir.Value {
	if o.form == primal {
		return o.expand(v.x)
	}
	p := o.expanded()
	inputs := typesOf(o.operands)
	adjointOf := func(x, ct []ir.Value) []ir.Value {
		_, dx := derive.Pull(p, x, ct, derive.All(len(x)))
		return zerosLike(dx, inputs)
	}
	switch o.form {
	case tangent:
		_, dy := derive.Push(p, v.x, v.dx)
		return zerosLike(dy, typesOf(o.results))
	case adjoint:
		return adjointOf(v.x, v.ct)
	}
	first := &operation{segment: o.segment, form: adjoint, given: [4][]bool{0: o.given[0], 2: derive.Given(v.ct)}}
	at := first.flatten(v)
	adjoints := programOf(at, func(flat []ir.Value) []ir.Value {
		w := first.unflatten(flat)
		return adjointOf(w.x, w.ct)
	})
	_, ddx := derive.Push(adjoints, at, first.flatten(operands{x: v.dx, ct: v.dct}))
	return zerosLike(ddx, inputs)
}

// HasLoop reports whether a program has a recorded loop.
func HasLoop(p *ir.Program) bool { return p.Has(opLoop) }

// Length returns about how many operations the recorded loops of a program have.
func Length(p *ir.Program) (length int) {
	for r := range ir.Ref(len(p.Nodes)) {
		if p.Nodes[r].Op == opLoop {
			length += p.Instr(r).Params.State.(*operation).size(math.MaxInt)
		}
	}
	return length
}

// IsLoop reports whether the State of an operation is that of a recorded loop. It runs none of the user's code.
func IsLoop(state any) bool {
	_, is := state.(*operation)
	return is
}
