package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Push applies p to x, and returns its outputs with their tangents, of which some may be Absent.
// It applies one operation at a time, as a rule must. dx may stop early.
func Push(p *ir.Program, x, dx []ir.Value) (y, dy []ir.Value) {
	l := Of(p, Forward, Given(dx), All(len(p.Outputs)))
	values := p.Replay(x)
	return values.At(p.Outputs), l.Replay(values.At(l.Residuals), dx)
}

// Pull is Push for cotangents. It returns those of the inputs that are wanted, or Absent.
func Pull(p *ir.Program, x, ct []ir.Value, wanted []bool) (y, dx []ir.Value) {
	l := Of(p, Reverse, wanted, Given(ct))
	values := p.Replay(x)
	return values.At(p.Outputs), l.Replay(values.At(l.Residuals), ct)
}

// opDeferred stands for the tangents of an operation that has a VJP, until they are transposed.
// Its operands are the tangents that are present, and its State is a deferred.
var opDeferred = ir.Declare(ir.Entry{Name: "deferred", Arity: -1, Several: &ir.Several{}})

type deferred struct {
	node   ir.Ref
	active []bool
}

// lowered returns the program of the Lower rule of u, which has no rule for a derivative.
func lowered(u *ir.Use) *ir.Program {
	lower := u.Op.Entry().Several.Lower
	if lower == nil {
		panic(fault.New("%s has no derivative", u.Op.Entry().Go.Name))
	}
	return ir.ProgramOf(ir.TypesOf(u.X), func(x []ir.Value) []ir.Value { return lower(&ir.Use{Instr: u.Instr, X: x}) })
}

// pushSeveral returns the tangents of the results of u, which is the node r.
func pushSeveral(r ir.Ref, u *ir.Use, dx []ir.Value, mode Mode) []ir.Value {
	e := u.Op.Entry()
	switch {
	case e.Flat:
		return slices.Repeat([]ir.Value{ir.Absent}, len(u.Results))
	case mode == Reverse && (e.Several.VJP != nil || e.Several.JVP == nil):
		params := &ir.Params{Results: u.Params.Results, State: &deferred{r, Given(dx)}}
		return ir.Instr{Op: opDeferred, Params: params}.ApplyAll(present(dx)...)
	case e.Several.JVP != nil:
		return e.Several.JVP(u, dx)
	}
	_, dy := Push(lowered(u), u.X, dx)
	return dy
}

// pullSeveral returns the cotangents of the operands of u that are wanted.
func pullSeveral(u *ir.Use, ct []ir.Value, wanted []bool) []ir.Value {
	rules := u.Op.Entry().Several
	switch {
	case rules.VJP != nil:
		return rules.VJP(u, ct, wanted)
	case rules.JVP == nil:
		_, dx := Pull(lowered(u), u.X, ct, wanted)
		return dx
	}
	alone := ir.ProgramOf(ir.TypesOf(u.X), func(x []ir.Value) []ir.Value { return u.WithAll(x...) })
	_, dx := Pull(alone, u.X, ct, wanted)
	return dx
}

// keepForTuple keeps the cotangent of a result until its operation is reached.
func (t *transposer) keepForTuple(r ir.Ref) {
	tuple, k := t.Operands(r)[0], t.Instr(r).N
	if t.tuples[tuple] == nil {
		t.tuples[tuple] = slices.Repeat([]cotangent{noCotangent}, len(t.Instr(tuple).Params.Results))
	}
	if ct := t.total(r); ct.value != none {
		t.tuples[tuple][k] = t.plus(t.tuples[tuple][k], ct)
	}
}

// passBackSeveral hands the cotangents of the results of the tuple r to its linear operands.
func (t *transposer) passBackSeveral(r ir.Ref, linear []bool) {
	var u ir.Use
	use(t.Builder, r, &u)
	var ct, masks []ir.Value
	for _, total := range t.tuples[r] {
		ct = append(ct, t.masked(total))
		masks = append(masks, valueOf(t.Builder, total.mask))
	}
	if !slices.ContainsFunc(ct, ir.Value.Present) {
		return
	}
	operands := slices.Clone(t.Operands(r))
	var back []ir.Value
	if d, is := u.Params.State.(*deferred); is {
		use(t.Builder, d.node, &u)
		u.Masks = masks
		for i, v := range pullSeveral(&u, ct, d.active) {
			if d.active[i] {
				back = append(back, v)
			}
		}
	} else {
		// A rule has applied the operation to tangents. Being linear in them, it is its own derivative at 0.
		wanted := make([]bool, len(operands))
		for i, x := range operands {
			if linear[x] {
				wanted[i] = true
				u.X[i] = t.Value(t.Lift(ir.Float(0).As(u.X[i].DType()))).Broadcast(u.X[i].Shape()...)
			}
		}
		u.Results, u.Masks = u.WithAll(u.X...), masks
		back = pullSeveral(&u, ct, wanted)
	}
	for i, v := range back {
		if v.Present() && linear[operands[i]] {
			t.addTo(operands[i], cotangent{value: t.Lift(v), mask: none})
		}
	}
}
