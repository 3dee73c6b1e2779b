package cpu_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/native/nativetest"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

var programs = flag.Int("programs", 400, "how many random programs of each kind are run")

// A generator writes a random program.
type generator struct {
	*rand.Rand
	b      *ir.Builder
	inputs []ir.Value
	values []ir.Value
	ops    []ir.Op
	// tame programs are smooth and keep their numbers near 1, so that paths that round differently stay close.
	tame bool
}

func newGenerator(seed int, tame bool) *generator {
	g := &generator{Rand: irtest.Seeded(seed), b: ir.NewBuilder(), tame: tame}
	g.ops = []ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpNeg, ir.OpFMA, ir.OpMax, ir.OpAbs, ir.OpSin, ir.OpCos, ir.OpTanh, ir.OpErf, ir.OpSoftplus, ir.OpHypot, ir.OpAtan}
	for op := range ir.NumOps {
		// The sign of a NaN is nobody's promise.
		if !tame && op.Entry().Vector != nil && op != ir.OpSignbit && op != ir.OpCopysign {
			g.ops = append(g.ops, op)
		}
	}
	return g
}

func oneOf[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

func (g *generator) numbers(t ir.Type) ir.Value {
	a := irtest.Uniform(g.Rand, ir.Type{Shape: t.Shape}, -2, 2).Array()
	for range g.IntN(3) * min(a.Size(), 2) {
		if !g.tame {
			a.Data.([]float64)[g.IntN(a.Size())] = oneOf(g, 0, math.Copysign(0, -1), 1, 2, 1e12, math.Inf(1), math.Inf(-1), math.NaN(), 1e-310)
		}
	}
	return ir.FromArray(a).As(t.DType)
}

func (g *generator) fresh(t ir.Type) ir.Value {
	if g.IntN(3) == 0 {
		return g.b.Value(g.b.Lift(g.numbers(t)))
	}
	g.inputs = append(g.inputs, g.numbers(t))
	return g.b.Input(t)
}

func (g *generator) earlier() ir.Value {
	return g.values[len(g.values)-1-g.IntN(1+g.IntN(len(g.values)))]
}

// beside returns a value of v's dtype that broadcasts to its shape.
func (g *generator) beside(v ir.Value) ir.Value {
	for range 6 {
		w := g.earlier()
		if shape, ok := array.BroadcastShape(v.Shape(), w.Shape()); ok && slices.Equal(shape, v.Shape()) {
			return w.As(v.DType())
		}
	}
	shape := slices.Clone(v.Shape()[g.IntN(v.Rank()+1):])
	for k := range shape {
		shape[k] = oneOf(g, shape[k], 1)
	}
	return g.fresh(v.Type().WithShape(shape...))
}

func (g *generator) elementwise(v ir.Value) ir.Value {
	op := oneOf(g, g.ops...)
	x := []ir.Value{v, g.beside(v), g.beside(v)}[:op.Entry().Arity]
	g.Shuffle(len(x), func(i, j int) { x[i], x[j] = x[j], x[i] })
	switch {
	case op == ir.OpSelect:
		x[0] = oneOf(g, x[0].Less(x[1]), x[0].As(array.Bool), x[0].Less(x[2]).And(x[1].Less(x[0]).Not()))
	case op.Entry().Fixed != nil && g.IntN(2) == 0:
		x[len(x)-1] = ir.Lit(oneOf(g, 2, 3, -1, 0.5, 7))
	case op.Entry().Fixed != nil:
		// An exponent that is one number throughout has other kernels, and a plan may not see that it is.
		x[len(x)-1] = g.fresh(v.Type())
	}
	y := ir.Apply(op, x...)
	if g.tame && (op == ir.OpMul || op == ir.OpFMA) {
		return ir.Apply(ir.OpTanh, y)
	}
	return y
}

func (g *generator) axes(rank int) (axes []int) {
	for len(axes) == 0 {
		axes = slices.DeleteFunc(ir.Axes(rank), func(int) bool { return g.IntN(2) == 0 })
	}
	return axes
}

func (g *generator) window(whole []int) (part, start, step []int) {
	for _, d := range whole {
		at, by := oneOf(g, 0, g.IntN(d)), oneOf(g, 1, 1, 2, -1)
		n := (d-1-at)/max(by, 1) + 1
		if by < 0 {
			at = d - 1 - at
		}
		part, start, step = append(part, n), append(start, at), append(step, by)
	}
	return part, start, step
}

func (g *generator) move(v ir.Value) ir.Value {
	shape, axis := v.Shape(), g.IntN(v.Rank())
	switch g.IntN(9) {
	case 0:
		return v.Transpose(g.Perm(v.Rank())...)
	case 1:
		return v.Reshape(array.Permute(shape, g.Perm(v.Rank()))...)
	case 2:
		return v.Reshape(array.Count(shape[:axis]), array.Count(shape[axis:]))
	case 3:
		return v.Slice(g.window(shape))
	case 4:
		part, start, step := g.window(shape)
		return v.Slice(part, start, step).Pad(shape, start, step)
	case 5:
		return oneOf(g, v.Row(g.IntN(shape[0])), v.Block(g.IntN(v.Size()), nil), v.Block(g.IntN(v.Size()/shape[axis]), shape[axis:axis+1]))
	case 6:
		return ir.Concat(axis, v, g.beside(v).Broadcast(shape...).SliceAxis(axis, 0, 1, 1))
	case 7:
		return ir.Assemble(append([]int{3}, shape...), g.Perm(3)[:2], []ir.Value{v, g.beside(v).Broadcast(shape...)})
	}
	v = v.Expand(axis, 1)
	return v.Broadcast(slices.Replace(slices.Clone(v.Shape()), axis, axis+1, 1+g.IntN(3))...)
}

func (g *generator) next() ir.Value {
	const largest = 200_000
	v := g.earlier()
	choice := g.IntN(20)
	if v.Size() > largest {
		return v.Row(0)
	}
	if v.Rank() > 0 && choice < 5 {
		return g.move(v)
	}
	if v.DType().Kind() != array.Real || (choice == 5 && !g.tame) {
		return v.As(oneOf(g, array.Float64, array.Float32))
	}
	switch {
	case v.Rank() == 0 && choice < 3:
		return oneOf(g, v.Broadcast(1+g.IntN(3)), ir.Stack([]ir.Value{v, g.beside(v)}), ir.Apply(ir.OpStopGrad, v))
	case v.Rank() == 0 || choice > 11:
	case choice < 9:
		y := v.Along(oneOf(g, ir.OpSum, ir.OpSum, ir.OpReduceMax, ir.OpReduceMin), g.axes(v.Rank())...)
		return y.Mul(ir.Lit(float64(y.Size()) / float64(v.Size()))).Add(ir.Lit(0)) // a maximum of zeros has either sign
	case choice == 9 && v.Rank() > 1:
		k := v.Shape()[v.Rank()-1]
		w := g.fresh(v.Type().WithShape(append(slices.Clone(v.Shape()[:v.Rank()-2]), 2+g.IntN(max(min(largest/v.Size(), 40), 1)), k)...))
		if v.Shape()[v.Rank()-2] > 1 {
			return g.products(v, w).Div(ir.Lit(float64(k)))
		}
	case choice == 10:
		return ir.SumProducts([]ir.Value{v, g.beside(v), g.beside(v), g.beside(v)}).Mul(ir.Lit(0.25))
	case !g.tame:
		truths := v.Less(g.beside(v)).Along(oneOf(g, ir.OpReduceMax, ir.OpReduceMin), g.axes(v.Rank())...)
		return oneOf(g, v.Along(ir.OpCumSum, 0), v.Along(ir.OpArgMax, 0), truths, truths)
	}
	return g.elementwise(v)
}

// products returns v·wᵀ, or a sum of several such as a loop's gradient has, perhaps transposed.
func (g *generator) products(v, w ir.Value) ir.Value {
	sum := v.MatMul(w.T())
	terms := oneOf(g, 1, 1, 2, 6)
	for range terms - 1 {
		const rightTransposed = 2
		term := ir.Instr{Op: ir.OpMatMul, N: rightTransposed}.Apply(g.beside(v).Broadcast(v.Shape()...), w)
		if g.IntN(2) == 0 {
			sum, term = term, sum
		}
		sum = sum.Add(term)
	}
	if g.IntN(3) == 0 {
		sum = sum.T()
	}
	return sum.Div(ir.Lit(float64(terms)))
}

func (g *generator) program(steps int, first ir.Type) *ir.Program {
	g.values = []ir.Value{g.fresh(first), g.fresh(first)}
	for range steps {
		g.values = append(g.values, g.next())
	}
	outputs := []ir.Value{g.values[len(g.values)-1]}
	for range g.IntN(2 + steps/5) {
		outputs = append(outputs, oneOf(g, g.values...))
	}
	return g.b.Finish(outputs)
}

func (g *generator) tensorProgram() *ir.Program {
	shape := make([]int, 1+g.IntN(3))
	for k := range shape {
		shape[k] = oneOf(g, 1, 2, 3, 7, 8, 17, 33)
	}
	if array.Count(shape) < 100 && g.IntN(3) == 0 {
		shape[g.IntN(len(shape))] = oneOf(g, 64, 1024, 1025, 2100)
	}
	return g.program(oneOf(g, 3, 20, 60), ir.Type{DType: oneOf(g, array.Float64, array.Float64, array.Float32), Shape: shape})
}

func eachSeed(t *testing.T, test func(t *testing.T, seed int)) {
	for seed := 0; seed < *programs && !t.Failed(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed) })
	}
}

// Neither fusing nor compiling may change a bit.
func TestPlansEqualTheirOperations(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed int) {
		g := newGenerator(seed, false)
		p := g.tensorProgram()
		for _, path := range native.Supported() {
			nativetest.On(path, func() {
				want := irtest.Eval(p, g.inputs)
				identical(t, fmt.Sprint("the plan on ", path), run.NewPlan(p).Apply(g.inputs), want)
				if hot := run.NewHotPlan(p); !hot.Approximates(g.inputs) {
					hot.Apply(g.inputs)
					identical(t, fmt.Sprint("the compiled plan on ", path), hot.Apply(g.inputs), want)
				}
			})
		}
	})
}

func TestPlansAgreeWithPlainLoops(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed int) {
		g := newGenerator(seed, true)
		p := g.tensorProgram()
		want := plainly(p, g.inputs)
		for _, path := range native.Supported() {
			nativetest.On(path, func() {
				for i, got := range run.NewHotPlan(p).Apply(g.inputs) {
					tolerance := 1e-12
					if got.DType() == array.Float32 {
						tolerance = 1e-4
					}
					irtest.Close(t, fmt.Sprint("output ", i, " on ", path), got, want[i], tolerance)
				}
			})
		}
	})
}

// plainly computes a tame program apart from all the real kernels: by the scalar
// functions one element at a time, and otherwise by the loops for complex numbers.
func plainly(p *ir.Program, inputs []ir.Value) []ir.Value {
	p = p.Lowered()
	values := make(ir.Values, len(p.Nodes))
	for i, r := range p.Inputs {
		values[r] = inputs[i]
	}
	for r := range ir.Ref(len(p.Nodes)) {
		in, x := p.Instr(r), values.At(p.Operands(r))
		for i := range x {
			x[i] = x[i].As(array.Complex128)
		}
		elements := func(v ir.Value) []complex128 { return v.Array().Data.([]complex128) }
		out := array.New(ir.Type{DType: array.Complex128, Shape: in.Type.Shape})
		switch e, y := in.Op.Entry(), out.Data.([]complex128); {
		case in.Op == ir.OpInput:
			continue
		case in.Op == ir.OpConst:
			out = p.Const(r).Array()
		case e.Real != nil:
			operand := func(k int) []complex128 { return elements(x[min(k, len(x)-1)].Broadcast(in.Type.Shape...)) }
			a, b, c := operand(0), operand(1), operand(2)
			for i := range y {
				y[i] = complex(e.Real(real(a[i]), real(b[i]), real(c[i])), 0)
			}
		case in.Op == ir.OpReduceMax || in.Op == ir.OpReduceMin:
			kept := slices.DeleteFunc(ir.Axes(x[0].Rank()), func(k int) bool { return slices.Contains(in.Params.Axes, k) })
			rows := elements(x[0].Transpose(append(kept, in.Params.Axes...)...))
			for i, z := range rows {
				if at := i / (len(rows) / len(y)); i%(len(rows)/len(y)) == 0 || (real(z) > real(y[at])) == (in.Op == ir.OpReduceMax) {
					y[at] = z
				}
			}
		default:
			out = in.Apply(x...).Array()
		}
		values[r] = ir.FromArray(out).As(in.Type.DType)
	}
	return values.At(p.Outputs)
}

// Long runs of scalars have more live values than there are registers.
func TestScalarPrograms(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed int) {
		g := newGenerator(seed, seed%2 == 0)
		if !g.tame {
			g.ops = slices.DeleteFunc(g.ops, func(op ir.Op) bool { return op.Entry().Vector != nil && op.Entry().Vector.Heavy })
		}
		g.values = []ir.Value{g.fresh(ir.Type{})}
		for len(g.values) < 300 || (seed%100 < 2 && len(g.values) < 20_000) {
			g.values = append(g.values, oneOf(g, g.fresh(ir.Type{}), g.elementwise(g.earlier()).As(array.Float64), g.elementwise(oneOf(g, g.values...)).As(array.Float64)))
		}
		p := g.b.Finish(append(g.values[len(g.values)-3:], g.values[len(g.values)/2], ir.Stack(g.values[len(g.values)/3:][:30])))
		want := irtest.Eval(p, g.inputs)
		for _, path := range native.Supported() {
			nativetest.On(path, func() {
				got := run.NewHotPlan(p).Apply(g.inputs)
				for i := 0; g.tame && i < len(want); i++ {
					irtest.Close(t, fmt.Sprint("output ", i, " on ", path), got[i], want[i], 1e-12)
				}
				if !g.tame {
					identical(t, path.String(), got, want)
				}
			})
		}
	})
}

// Each function is called as a routine, between values that must survive it, and gives the bits of its loop.
func TestScalarFunctionsEqualTheirLoops(t *testing.T) {
	for _, path := range native.Supported()[1:] {
		for op := range ir.NumOps {
			if f := op.Entry().Vector; f == nil || !f.Heavy {
				continue
			}
			const n = 40
			x := make([]ir.Value, op.Entry().Arity)
			for k := range x {
				x[k] = irtest.Uniform(irtest.Seeded(k), ir.Type{Shape: []int{n}}, 0.1, 1.5)
			}
			p := irtest.Build(func(x []ir.Value) ir.Value {
				var y []ir.Value
				for i := range n {
					var row []ir.Value
					for _, v := range x {
						row = append(row, v.Row(i))
					}
					y = append(y, ir.Apply(op, row...))
				}
				for i := range y {
					y[i] = y[i].Neg()
				}
				return ir.Stack(y)
			}, x...)
			nativetest.On(path, func() {
				identical(t, fmt.Sprint(op, " on ", path), run.NewHotPlan(p).Apply(x), []ir.Value{ir.Apply(op, x...).Neg()})
			})
		}
	}
}
