package gpu

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

// agreesOn compares a whole program on some devices with the op table's own values.
func (b bench) agreesOn(t *testing.T, what string, p *ir.Program, x []ir.Value, devices ...bench) {
	t.Helper()
	want := irtest.Eval(p, x)
	for i, device := range devices {
		e, err := device.Compile(p)
		var got []ir.Value
		if err == nil {
			got, err = backend.Call(device, e, x)
		}
		if err != nil {
			t.Fatalf("%s, in setting %d: %v", what, i, err)
		}
		for k := range want {
			irtest.Close(t, fmt.Sprintf("%s, output %d in setting %d,", what, k, i), got[k], want[k], b.tolerance())
		}
	}
}

// A composer makes programs of small whole numbers, so that no rounding can hide or mimic a fault.
type composer struct {
	*rand.Rand
	builder *ir.Builder
	inputs  []ir.Value
	values  []ir.Value
}

const maxElements = 700

func (c *composer) input(t ir.Type) ir.Value {
	numbers := ir.Apply(ir.OpFloor, irtest.Uniform(c.Rand, ir.Type{Shape: t.Shape}, -3, 4)).As(t.DType)
	if c.IntN(4) == 0 {
		return c.builder.Value(c.builder.Lift(numbers))
	}
	c.inputs = append(c.inputs, numbers)
	return c.builder.Input(t)
}

func (c *composer) shape() (shape []int) {
	for range c.IntN(4) {
		shape = append(shape, []int{1, 2, 3, 4, 6, 8}[c.IntN(6)])
	}
	return shape
}

// like returns a value of a type, from what there is if it can.
func (c *composer) like(t ir.Type) ir.Value {
	for _, i := range c.Perm(len(c.values)) {
		if v := c.values[i]; v.Size() == t.Size() {
			return v.As(t.DType).Reshape(t.Shape...)
		}
	}
	return c.input(t)
}

func (c *composer) any() ir.Value { return c.values[len(c.values)-1-c.IntN(min(len(c.values), 4))] }

func (c *composer) elementwise(v ir.Value) ir.Value {
	shape := slices.Clone(v.Shape()[c.IntN(v.Rank()+1)*c.IntN(2):])
	if len(shape) > 0 && c.IntN(4) == 0 {
		shape[c.IntN(len(shape))] = 1
	}
	w := c.like(v.Type().WithShape(shape...))
	if c.IntN(5) == 0 {
		return ir.Select(v.Less(w), v, c.like(v.Type()))
	}
	return ir.Apply([]ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpMax}[c.IntN(4)], v, w)
}

func (c *composer) indices(below int, shape ...int) ir.Value {
	return ir.Apply(ir.OpClamp, c.like(ir.Type{DType: array.Int64, Shape: shape}), ir.Int(0), ir.Int(below-1))
}

func (c *composer) next(v ir.Value) ir.Value {
	if v.Rank() == 0 || v.Size() == 0 {
		return c.elementwise(v).Broadcast(slices.Concat(c.shape(), v.Shape())...)
	}
	axis := c.IntN(v.Rank())
	n := v.Shape()[axis]
	switch c.IntN(20) {
	case 0, 1:
		return v.Transpose(c.Perm(v.Rank())...)
	case 2, 3:
		factor := 1 + c.IntN(6)
		for v.Size()%factor != 0 {
			factor--
		}
		return v.Reshape([][]int{{factor, v.Size() / factor}, {v.Size() / factor, 1, factor}, {v.Size()}}[c.IntN(3)]...)
	case 4:
		start, step := c.IntN(n), 1+c.IntN(2)
		return v.Reverse(c.IntN(v.Rank())).SliceAxis(axis, start, c.IntN((n-start-1)/step+1)+min(c.IntN(9), 1), step)
	case 5:
		return v.PadAxis(axis, c.IntN(3), 2*n+2, 1+c.IntN(2))
	case 6:
		return ir.Concat(axis, v, c.like(v.Type()).SliceAxis(axis, 0, c.IntN(n+1), 1), c.elementwise(v))
	case 7:
		places := 2 + c.IntN(2)
		return ir.Assemble(slices.Concat([]int{places}, v.Shape()), c.Perm(places)[:2], []ir.Value{v, c.elementwise(v)})
	case 8:
		size := 1 + c.IntN(v.Size())
		return []ir.Value{v.Row(c.IntN(v.Shape()[0])), v.Block(c.IntN(v.Size()/size), []int{size})}[c.IntN(2)]
	case 9:
		return v.Along([]ir.Op{ir.OpSum, ir.OpReduceMin, ir.OpArgMax, ir.OpCumSum}[c.IntN(4)], axis).As(v.DType())
	case 10:
		return v.Gather(c.indices(v.Shape()[0], 1+c.IntN(4)))
	case 11:
		return v.Scatter(c.indices(3, v.Shape()[0]), 3)
	case 12:
		v = v.Expand(0, 1)
		return v.MatMul(c.like(v.Type()).T())
	case 13:
		return v.As([]array.DType{array.Float32, array.Int64, array.Int32, array.Bool}[c.IntN(4)]).As([]array.DType{array.Float32, array.Int64}[c.IntN(2)])
	}
	return c.elementwise(v)
}

func randomProgram(seed int) (*ir.Program, []ir.Value) {
	c := composer{Rand: irtest.Seeded(seed), builder: ir.NewBuilder()}
	c.values = []ir.Value{c.input(ir.Type{DType: array.Float32, Shape: c.shape()})}
	for len(c.values) < 16 {
		if v := c.next(c.any()); v.Size() <= maxElements && v.Rank() <= 5 {
			if len(c.values)%3 == 0 {
				v = ir.Apply(ir.OpMod, v, ir.Lit(5))
			}
			c.values = append(c.values, v)
		}
	}
	return c.builder.Finish([]ir.Value{c.values[15], c.any(), c.values[c.IntN(16)]}), c.inputs
}

// randomPrograms also runs them on a device so small that they need every way around its limits.
func (b bench) randomPrograms(t *testing.T) {
	cramped := newBench(t, b.kind, func(target *plan.Target, _ *int) {
		target.Groups, target.Unrolled, target.ScratchBytes, target.WideFrom = 1, 2, 1, 0
		if target.Dialect == shader.WGSL {
			target.PageBytes = 2048
		} else {
			target.Buffers = 8
		}
	})
	for seed := range *programs {
		p, x := randomProgram(seed)
		b.agreesOn(t, fmt.Sprint("program ", seed), p, x, b, cramped)
	}
}
