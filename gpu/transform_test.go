package gpu

import (
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

func programOf(p *autodiff.Program) *ir.Program { return (*transform.Program)(p).IR() }

// transformations checks each one's numbers, and that its result is on the device. Cells test those of plain Go.
func (b bench) transformations(t *testing.T) {
	type in = []T
	layer := func(w T) func(T) T { return func(x T) T { return tensor.Tanh(x.MatMul(w)) } }
	field := func(w T) func(T) T { return func(x T) T { return layer(w)(x).SumSquares() } }
	linear := func(x T) T { return x.Sum() }
	branching := func(x T) T {
		if tensor.Less(x.Index(0), 0).Bool() {
			return tensor.Sqrt(tensor.Neg(x.Index(0)))
		}
		return tensor.Take(x, tensor.Minimum(x.Index(0), 2).As(tensor.Int64), 0)
	}
	for name, f := range map[string]func(x, w, rows T) T{
		"Grad":           func(x, w, _ T) T { return autodiff.Grad(field(w))(x) },
		"a constant one": func(x, _, _ T) T { return autodiff.Grad(linear)(x) },
		"an absent one":  func(x, w, _ T) T { return autodiff.Grad(func(x in) T { return x[1].Sum() })(in{x, w})[0] },
		"through the CPU": func(x, w, _ T) T {
			return autodiff.Grad(func(x T) T { return field(w)(tensor.Sin(x.To(cpu)).To(w.Device())) })(x)
		},
		"ODEs": func(x, _, _ T) T {
			return tensor.Concat(0, autodiff.TaylorODE(tensor.Sin, x, 3).Coeffs, autodiff.SolveODE(tensor.Sin, x, []float64{0, 0.5}, 1e-6))
		},
		"HVP":      func(x, w, _ T) T { return autodiff.HVP(field(w), x, x) },
		"Jacobian": func(x, w, _ T) T { return autodiff.Jacobian(layer(w))(x) },
		"Hessian":  func(x, w, _ T) T { return tensor.Add(autodiff.Hessian(field(w))(x), autodiff.Hessian(linear)(x)) },
		"Taylor":   func(x, w, _ T) T { return autodiff.Taylor(layer(w), x, x, 3).Derivatives() },
		"Laplacian": func(x, w, _ T) T {
			return tensor.Stack(0, autodiff.Laplacian(field(w))(x), autodiff.Laplacian(func(x T) T { return x.SumSquares() })(x))
		},
		"a zero Laplacian": func(x, _, _ T) T { return autodiff.Laplacian(linear)(x) },
		"HessianDiagonal":  func(x, w, _ T) T { return autodiff.HessianDiagonal(field(w))(x) },
		"Partial":          func(x, w, _ T) T { return autodiff.Partial(field(w), x, 1, 0, 2) },
		"an estimate": func(x, w, _ T) T {
			return b.of(autodiff.EstimateLaplacian(field(w), x, 50, 1).Mean).To(x.Device())
		},
		"a batched Laplacian": func(_, w, rows T) T { return autodiff.Batch(autodiff.Laplacian(field(w)))(rows) },
		"its gradient": func(_, w, rows T) T {
			return autodiff.Grad(func(w T) T { return autodiff.Batch(autodiff.Laplacian(field(w)))(rows).Mean() })(w)
		},
		"TaylorBatch": func(x, w, rows T) T { return autodiff.TaylorBatch(layer(w), rows, x, 2).Coeffs },
		"branches":    func(_, _, rows T) T { return autodiff.Batch(autodiff.Grad(branching))(rows) },
		"through branches": func(_, _, rows T) T {
			return autodiff.Grad(func(rows T) T { return autodiff.Batch(branching)(rows).Sum() })(rows)
		},
		"no rows": func(_, w, rows T) T { return autodiff.Batch(layer(w))(rows.Slice(0, 0, 0)) },
		"Compile": func(x, w, _ T) T {
			step := autodiff.Compile(func(x T) T { return tensor.Sub(x, autodiff.Grad(field(w))(x)) })
			return step(step(step(x)))
		},
	} {
		b.both(t, name, func(x ...T) T { return f(x[0], x[1], x[2]) }, b.normal(1, 3), b.normal(2, 3, 4), b.normal(3, 20, 3))
	}
	double, x := autodiff.Compile(autodiff.Grad(linear)), b.normal(1, 3)
	for _, device := range []tensor.Device{b.device, cpu, b.device, cpu} {
		if got := double(x.To(device)).Device(); got != device {
			t.Errorf("a compiled gradient at a tensor on %v is on %v", device, got)
		}
	}
}

func (b bench) refusals(t *testing.T) {
	host := b.normal(1, 3, 3)
	x, elsewhere := host.To(b.device), host.To(newBench(t, b.kind, nil).device)
	for _, other := range []T{host, elsewhere} {
		for _, f := range []func(){
			func() { tensor.Add(x, other) },
			func() { tensor.Where(tensor.Less(other, 0), x, 1) },
			func() { other.MatMul(x) },
			func() { tensor.Concat(0, x, other) },
			func() { tensor.Of([]T{x, other}) },
			func() { tensor.Einsum("ij,jk", x, other) },
			func() { tensor.Solve(x, other) },
			func() { tensor.ScatterAdd(x, []int{0, 1, 2}, other, 0) },
			func() { autodiff.JVP(tensor.Sin, x, other) },
			func() { autodiff.TaylorBatch(tensor.Sin, other, x, 2) },
			func() { autodiff.Batch(func(row T) T { return row.MatMul(other) })(x) },
			func() { autodiff.Batch(func(row [2]T) T { return row[0] })([2]T{x, other}) },
		} {
			irtest.Refused(t, f, "two devices", b.Name(), "To")
		}
	}
	irtest.Refused(t, func() { host.As(tensor.Complex64).To(b.device) }, b.Name(), "complex64")
	irtest.Refused(t, func() { tensor.Mul(x, 1i) }, b.Name(), "complex64")
	if !b.Supports(array.Float64) {
		irtest.Refused(t, func() { tensor.Ones(2).To(b.device) }, "float64", "float32")
		irtest.Refused(t, func() { x.As(tensor.Float64) }, "float64", "float32")
		irtest.Refused(t, func() { tensor.Less(x, 0).Mean() }, "float64", "float32")
	}
	whole := tensor.Of([]int{2, 0, -1}).To(b.device)
	irtest.Refused(t, func() { tensor.Take(x, whole, 0) }, "Take: index -1 is out of range")
	irtest.Refused(t, func() { tensor.Mod(7, whole) }, "division by zero")
	irtest.Refused(t, func() { tensor.Pow(2, whole) }, "negative power -1")
	custom := autodiff.Custom(tensor.Sin, func(x, _, v T) T { return tensor.Mul(tensor.Cos(x), v) })
	irtest.Refused(t, func() { autodiff.Batch(custom)(x) }, "Custom", b.Name())
	irtest.Refused(t, func() { autodiff.Grad(func(x T) T { return custom(x).Sum() })(x) }, "Custom", b.Name())
	irtest.Refused(t, func() {
		autodiff.Batch(func(n T) T { return tensor.Of(n.Int()) })(tensor.Arange(600).To(b.device))
	}, "more than 512 paths", "CPU")
	b.agree(t, "a tensor after all that", x, host)
}
