package derive

import (
	"fmt"
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Remark is something that the user should be told about an operation.
type Remark struct {
	Site host.Site
	Text string
}

// A kink is a length that is 0 in some elements: an Abs, a Hypot or a Norm.
type kink struct {
	node ir.Ref
	// flat says which elements are 0, move, and are used with an adjoint of 0.
	flat ir.Value
}

// A bend looks into the kinks of one run of a program.
type bend struct {
	program *ir.Program
	inputs  []ir.Value
	varied  []bool // for each input
	kinks   []kink
	remarks []Remark
}

// PastKinks is for a run of p whose derivatives will be taken to a second order, along the inputs that are varied.
//
// The convention that a length has the gradient 0 at the origin would make its square flat. So where a length is 0,
// and has an adjoint of 0, PastKinks returns a program with the same values and first derivatives as p, whose second
// derivatives are true or NaN. Otherwise it returns nil. matters says whether a node takes part in such a derivative.
func PastKinks(p *ir.Program, value func(ir.Ref) ir.Value, varied []bool,
	matters func(ir.Ref) bool,
) (*ir.Program, []Remark) {
	b := bend{program: p, varied: varied}
	var needed []bool
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		switch op := p.Nodes[r].Op; {
		case op == ir.OpRough && p.Nodes[p.Operands(r)[1]].Op == ir.OpConst && matters(p.Operands(r)[0]):
			if value(p.Operands(r)[1]).Concrete().Equal(ir.Lit(3)).Number() != 0 {
				b.remark(r, "derivatives past the second are NaN here, since this length is 0. %s", squareAdvice)
			}
		case isLength(op) && !p.Mark(r).Derived && matters(r):
			if needed == nil {
				needed = p.Needed()
			}
			if zero := value(r).StopGrad().Equal(ir.Lit(0)); needed[r] && ir.Somewhere(zero) {
				b.kinks = append(b.kinks, kink{r, zero.Pin(ir.Mark{})})
			}
		}
	}
	if len(b.kinks) == 0 {
		return nil, b.remarks
	}
	for _, r := range p.Inputs {
		b.inputs = append(b.inputs, value(r).StopGrad())
	}
	b.keepMoving()
	b.keepFlat()
	return b.mended(), b.remarks
}

const squareAdvice = "Write a squared length without the root, as x*x or SumSquares."

func (b *bend) remark(r ir.Ref, format string, args ...any) {
	b.remarks = append(b.remarks, Remark{b.program.Mark(r).Site, fmt.Sprintf(format, args...)})
}

func (b *bend) name(k kink) string { return b.program.Nodes[k.node].Op.Entry().Go.Name }

// narrow keeps of each kink the elements that keep says, and drops the kinks that have none left.
func (b *bend) narrow(keep func(i int) ir.Value) {
	for i := range b.kinks {
		b.kinks[i].flat = b.kinks[i].flat.And(keep(i))
	}
	b.kinks = slices.DeleteFunc(b.kinks, func(k kink) bool { return ir.Uniform(k.flat, false) })
}

// generic returns numbers from 1 to 2 that are in no simple relation to each other, nor to those of another seed.
func generic(t ir.Type, seed int) ir.Value {
	a := array.New(ir.Type{Shape: t.Shape})
	for i := range t.Size() {
		a.Data.([]float64)[i] = 1.5 + math.Sin(math.Sqrt(float64(2*i+1))*(1000+math.Log(float64(seed+2))))/2
	}
	v := ir.FromArray(a).As(t.DType)
	if v.IsComplex() {
		return v.Add(v.Mul(v).Mul(ir.ImaginaryUnit(t.DType)))
	}
	return v
}

// series returns those of a program's outputs, on plain numbers, along a generic direction or against it.
func (b *bend) series(p *ir.Program, sign float64, order int, twoSided bool) []*ir.Series {
	x, v := make([]ir.Value, len(b.inputs)), make([]ir.Value, len(b.inputs))
	for i, input := range b.inputs {
		x[i], v[i] = input.Concrete(), ir.Absent
		if b.varied[i] {
			v[i] = generic(input.Type(), i).Mul(ir.Lit(sign))
		}
	}
	values := p.Replay(x)
	value := func(r ir.Ref) ir.Value { return values[r] }
	return Taylor{Program: p, Value: value, Order: order, TwoSided: twoSided}.Along(v)
}

// keepMoving drops the elements that stay 0, as the distance of a point from itself does.
func (b *bend) keepMoving() {
	const order = 4
	lengths := *b.program
	lengths.Outputs = nil
	for _, k := range b.kinks {
		lengths.Outputs = append(lengths.Outputs, k.node)
	}
	series := b.series(&lengths, 1, order, false)
	b.narrow(func(i int) ir.Value {
		moves := ir.Truth(false)
		for k := 1; k <= order; k++ {
			if c := series[i].At(k); c.Present() {
				moves = moves.Or(c.Equal(ir.Lit(0)).Not())
			}
		}
		return moves
	})
}

// rewritten returns the program with something added to each kink, and then to each output.
// Either function may give Absent. The extra inputs come after the program's own.
func (b *bend) rewritten(extra []ir.Type, toKink func(i int, nodes ir.Values, extra []ir.Value) ir.Value,
	toOutput func(y ir.Value, nodes ir.Values) ir.Value,
) *ir.Program {
	p, builder := b.program, ir.NewBuilder()
	nodes, more := make(ir.Values, len(p.Nodes)), make([]ir.Value, len(extra))
	for _, r := range p.Inputs {
		nodes[r] = builder.Input(p.Type(r))
	}
	for i, t := range extra {
		more[i] = builder.Input(t)
	}
	next := 0
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		builder.Origin = ir.Mark{Site: p.Mark(r).Site, Derived: true}
		switch p.Nodes[r].Op {
		case ir.OpInput:
		case ir.OpConst:
			nodes[r] = builder.Value(builder.Lift(p.Const(r)))
		default:
			builder.Origin = p.Mark(r)
			nodes[r] = p.Instr(r).Apply(nodes.At(p.Operands(r))...)
		}
		if next < len(b.kinks) && b.kinks[next].node == r {
			builder.Origin.Derived = true
			nodes[r] = ir.Plus(nodes[r], toKink(next, nodes, more))
			next++
		}
	}
	builder.Origin = ir.Mark{Site: p.Mark(b.kinks[0].node).Site, Derived: true}
	outputs := nodes.At(p.Outputs)
	for i, y := range outputs {
		if toOutput != nil && y.DType().Inexact() {
			outputs[i] = ir.Plus(y, toOutput(y, nodes))
		}
	}
	return builder.Finish(outputs).Simplify()
}

// adjoints returns the program from the inputs, and a nudge to each kink, to the kinks' adjoints. It also returns
// the numbers for those. Each output's cotangent is a generic number times weight, or the weight itself if it is alone.
func (b *bend) adjoints(weight float64) (*ir.Program, []ir.Value) {
	x := slices.Clone(b.inputs)
	for _, k := range b.kinks {
		x = append(x, ir.Zeros(b.program.Type(k.node)))
	}
	nudge := func(i int, _ ir.Values, extra []ir.Value) ir.Value { return extra[i] }
	nudged := b.rewritten(ir.TypesOf(x[len(b.inputs):]), nudge, nil)
	cotangents := make([]ir.Value, len(nudged.Outputs))
	for i, t := range nudged.Types(nudged.Outputs) {
		switch cotangents[i] = ir.Absent; {
		case b.isScalar():
			cotangents[i] = ir.Float(weight).As(t.DType).Reshape(t.Shape...)
		case t.DType.Inexact():
			cotangents[i] = generic(t, i).Mul(ir.Lit(weight))
		}
	}
	wanted := slices.Concat(b.varied, All(len(b.kinks))) // an input that is not wanted would count as constant
	return ir.ProgramOf(ir.TypesOf(x), func(x []ir.Value) []ir.Value {
		_, dx := Pull(nudged, x, cotangents, wanted)
		return orZeros(dx[len(b.inputs):], x[len(b.inputs):])
	}), x
}

func orZeros(derivatives, like []ir.Value) []ir.Value {
	for i, v := range derivatives {
		if !v.Present() {
			derivatives[i] = like[i].ZerosLike()
		}
	}
	return derivatives
}

// isScalar reports whether the program gives one real number.
func (b *bend) isScalar() bool {
	t := b.program.Types(b.program.Outputs)
	return len(t) == 1 && t[0].Size() == 1 && t[0].DType.Kind() == array.Real
}

// keepFlat drops the elements that the result does not use, and remarks on those that are real kinks of it.
func (b *bend) keepFlat() {
	if len(b.kinks) == 0 {
		return
	}
	p, x := b.adjoints(math.NaN())
	reached := p.Apply(x)
	p, x = b.adjoints(1)
	adjoints := p.Apply(x)
	b.narrow(func(i int) ir.Value {
		k := b.kinks[i]
		used := reached[i].IsNaN().And(k.flat).Pin(ir.Mark{})
		flat := adjoints[i].Equal(ir.Lit(0)).And(used).Pin(ir.Mark{})
		if !ir.Uniform(used.Equal(flat), true) {
			b.remark(k.node, "%s is at its kink, where it has no second derivative. The result counts that as 0", b.name(k))
		}
		return flat
	})
}

// mended returns the program for the kinks that are flat, or nil if there are none.
func (b *bend) mended() *ir.Program {
	if len(b.kinks) == 0 {
		return nil
	}
	for i, v := range b.inputs {
		b.inputs[i] = v.Pin(ir.Mark{})
	}
	if p := b.withSquares(); b.curvesAsItShould(p, 1) && b.curvesAsItShould(p, -1) {
		return p
	}
	for _, k := range b.kinks {
		b.remark(k.node, "second derivatives are NaN here, since %s is at its kink and they do not follow from its "+
			"gradient of 0. %s", b.name(k), squareAdvice)
	}
	return b.rewritten(nil, func(i int, nodes ir.Values, _ []ir.Value) ir.Value {
		return b.ofOperands(b.kinks[i], nodes, func(x ir.Value) ir.Value { return x.Rough(2).Real() })
	}, nil)
}

// ofOperands returns the sum of f over all that each flat element of a kink is the length of.
func (b *bend) ofOperands(k kink, nodes ir.Values, f func(x ir.Value) ir.Value) ir.Value {
	sum := ir.Absent
	for _, x := range nodes.At(b.program.Operands(k.node)) {
		sum = ir.Plus(sum, f(x))
	}
	if in := b.program.Instr(k.node); in.Op == ir.OpNorm {
		sum = sum.Sum(in.Params.Axes...)
	}
	return only(k.flat, sum)
}

// withSquares returns the program with the curvature that the convention drops, on the guess that the result is a
// smooth function of each length's square. All derivatives past the second are NaN.
func (b *bend) withSquares() *ir.Program {
	p, x := b.adjoints(1)
	dx := slices.Repeat([]ir.Value{ir.Absent}, len(b.inputs))
	for _, k := range b.kinks {
		dx = append(dx, k.flat.As(b.program.Type(k.node).DType))
	}
	adjoints, curvatures := Push(p, x, dx)
	curvatures = orZeros(curvatures, adjoints)
	total := func(v ir.Value, like ir.Value) ir.Value { return v.Sum(ir.Axes(v.Rank())...).As(like.DType()) }
	square := func(x ir.Value) ir.Value { return x.Mul(x.Conj()).Real() }
	unchanged := func(int, ir.Values, []ir.Value) ir.Value { return ir.Absent }
	return b.rewritten(nil, unchanged, func(y ir.Value, nodes ir.Values) ir.Value {
		all := ir.Absent
		for i, r := range b.program.Inputs {
			if b.varied[i] {
				all = ir.Plus(all, total(nodes[r], y))
			}
		}
		added := all.Rough(3)
		for i, k := range b.kinks {
			if b.isScalar() {
				half := only(k.flat, curvatures[i].Mul(ir.Lit(0.5)))
				added = added.Add(total(b.ofOperands(k, nodes, square).Mul(half), y))
			}
		}
		return added
	})
}

// curvesAsItShould reports whether the second derivative that the rules give p is the true one along a ray.
func (b *bend) curvesAsItShould(p *ir.Program, sign float64) bool {
	got, want := b.series(p, sign, 2, true), b.series(b.program, sign, 2, false)
	for i := range got {
		if !got[i].At(0).DType().Inexact() {
			continue
		}
		like := []ir.Value{got[i].At(0), got[i].At(0)}
		both := orZeros([]ir.Value{got[i].At(2), want[i].At(2)}, like)
		tolerance := 1e-10
		if like[0].DType().RealPart() == array.Float32 {
			tolerance = 1e-5
		}
		gap, size := ir.Apply(ir.OpAbs, both[0].Sub(both[1])), ir.Apply(ir.OpAbs, both[1])
		if !ir.Uniform(ir.Apply(ir.OpLessEqual, gap, size.Mul(ir.Lit(tolerance))), true) {
			return false
		}
	}
	return true
}
