package ir_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

func TestSimplify(t *testing.T) {
	scalar, vector := ir.Float(1), irtest.Vector(1, 2)
	sin := func(v ir.Value) ir.Value { return ir.Apply(ir.OpSin, v) }
	for _, c := range []struct {
		name string
		x    ir.Value
		f    func(x ir.Value) ir.Value
		want string
	}{
		{"dead code and repeats go", scalar, func(x ir.Value) ir.Value {
			x.Div(x)
			return sin(x.Mul(ir.Lit(2))).Add(sin(x.Mul(ir.Lit(2)))).Mul(ir.Lit(1))
		}, "program(x0 float64) {\n\tv0 float64 = mul(x0, 2)\n\tv1 float64 = sin(v0)\n\tv2 float64 = add(v1, v1)\n\treturn v2\n}"},
		{"nothing that could be NaN is folded", scalar, func(x ir.Value) ir.Value {
			return x.Mul(ir.Lit(0)).Add(x.Sub(x))
		}, "program(x0 float64) {\n\tv0 float64 = mul(x0, 0)\n\tv1 float64 = sub(x0, x0)\n\tv2 float64 = add(v0, v1)\n\treturn v2\n}"},
		{"the zeros differ", scalar, func(x ir.Value) ir.Value {
			return x.Div(ir.Lit(0)).Add(x.Div(ir.Lit(math.Copysign(0, -1))))
		}, "program(x0 float64) {\n\tv0 float64 = div(x0, 0)\n\tv1 float64 = div(x0, -0)\n\tv2 float64 = add(v0, v1)\n\treturn v2\n}"},
		{"guards stay", scalar, func(x ir.Value) ir.Value {
			x.Less(ir.Lit(3)).Require(true, ir.Mark{})
			return x
		}, "program(x0 float64) {\n\tv0 bool = less(x0, 3)\n\tguard v0 is true\n\treturn x0\n}"},
		{"what may fail stays", ir.Int(1), func(x ir.Value) ir.Value {
			ir.Int(1).Div(x)
			return x
		}, "program(x0 int64) {\n\tv0 int64 = div(1, x0)\n\treturn x0\n}"},
		{"reshapes merge", vector, func(x ir.Value) ir.Value {
			return x.Reshape(2, 1).Reshape(2).Neg().Reshape(2, 1).Reshape(1, 2)
		}, "program(x0 float64[2]) {\n\tv0 float64[2] = neg(x0)\n\tv1 float64[1 2] = reshape(v0)\n\treturn v1\n}"},
		{"elementwise operations broadcast by themselves", vector, func(x ir.Value) ir.Value {
			return x.Sum(0).Broadcast(2).Mul(x)
		}, "program(x0 float64[2]) {\n\tv0 float64 = sum(x0) axes=[0]\n\tv1 float64[2] = mul(v0, x0)\n\treturn v1\n}"},
	} {
		p := irtest.Build(func(x []ir.Value) ir.Value { return c.f(x[0]) }, c.x).Simplify()
		if err := p.Verify(); err != nil || p.String() != c.want {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", c.name, err, p, c.want)
		}
	}
}
