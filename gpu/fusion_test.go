package gpu

import (
	"fmt"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

// inLaunches compares the program of f with the CPU's, and bounds its launches.
func (b bench) inLaunches(t *testing.T, what string, most int, f func(T) T, x T) {
	t.Helper()
	p := programOf(autodiff.Trace(f, x))
	if did := b.during(func() { b.agreesOn(t, what, p, []ir.Value{valueOf(x)}, b) }); did.Launched > most {
		t.Errorf("%s takes %d launches, want at most %d", what, did.Launched, most)
	}
}

// rows tries each way in which threads share a row.
func (b bench) rows(t *testing.T) {
	for _, shape := range [][]int{{300, 5, 1}, {37, 50, 1}, {3, 1100, 1}, {2, 9, 70}, {3, 200, 5}} {
		weights := b.normal(2, shape...)
		gradient := autodiff.Grad(func(x T) T { return tensor.Mul(tensor.Softmax(x, 1), weights).Sum() })
		b.inLaunches(t, fmt.Sprint("the gradient of a softmax of ", shape), 1, gradient, b.normal(1, shape...))
	}
	b.inLaunches(t, "rows and columns", 4, func(x T) T {
		x = tensor.Sub(x, x.Mean(0))
		return tensor.Div(x, x.SumSquares(1).Reshape(-1, 1))
	}, b.normal(1, 40, 40))
	b.inLaunches(t, "a transposed sum", 2, func(x T) T { return tensor.Exp(x).Transpose(2, 0, 1).Sum(2) }, b.normal(1, 3, 20, 7))
	b.inLaunches(t, "a long row", 3, func(x T) T { y := tensor.Abs(x); return tensor.Div(y, y.Sum()) }, b.normal(1, 20_000))
}

// loops tries each way in which a value reaches a turn of a loop.
func (b bench) loops(t *testing.T) {
	const steps = 400
	recurrence := func(x T) T {
		older, old := x, tensor.Cos(x)
		for i := range steps {
			older, old = old, tensor.Add(tensor.Mul(tensor.Sin(older), 0.5), tensor.Div(x, float64(2+i)))
		}
		return old
	}
	scan := func(row T) T {
		state, all := row.Index(0), []T{}
		for i := range steps {
			state = tensor.Tanh(tensor.Add(tensor.Mul(state, 0.5), row.Index(i)))
			all = append(all, state)
		}
		return tensor.Stack(0, all...)
	}
	for name, c := range map[string]struct {
		f     func(T) T
		shape []int
	}{
		"a gradient":                        {autodiff.Grad(swing(steps)), []int{300}},
		"two turns back, and other numbers": {autodiff.Grad(recurrence), []int{300}},
		"rows in and out":                   {scan, []int{20, steps}},
	} {
		x := b.normal(1, c.shape...)
		p := derive.Batch(programOf(autodiff.Trace(c.f, x.Index(0))), derive.All(1), c.shape[0])
		if did := b.during(func() { b.agreesOn(t, name, p, []ir.Value{valueOf(x)}, b) }); did.Launched != 1 {
			t.Errorf("%s takes %d launches", name, did.Launched)
		}
	}

	step := func(x T) T { return tensor.Add(tensor.Mul(tensor.Sin(x), 0.999), 0.001) }
	slopes := autodiff.Compile(func(xs T) T {
		return autodiff.Batch(autodiff.Grad(func(x T) T { return autodiff.Iterate(step, x, steps) }))(xs)
	})
	x := tensor.Div(b.normal(1, 300), 100)
	placed := x.To(b.device)
	b.agree(t, "Iterate", slopes(placed), slopes(x))
	if did := b.during(func() { slopes(placed) }); did.Launched != 1 {
		t.Errorf("Iterate takes %d launches", did.Launched)
	}
}

// iterations has loops of tensors outside Batch. The first step is traced, which takes launches of its own.
func (b bench) iterations(t *testing.T) {
	const steps = 3000
	gain := b.normal(3, 40)
	damped := func(x T) T { return tensor.Add(tensor.Mul(tensor.Sin(x), 0.999), 0.001) }
	iterated := func(x T) T { return autodiff.Iterate(damped, x, steps) }
	scanned := func(rows T) T {
		own := gain.To(rows.Device())
		last, all := autodiff.Scan(func(s, row T) (T, T) {
			return tensor.Tanh(tensor.Add(tensor.Mul(s, tensor.Div(own, 8)), row)), tensor.Mul(s, row)
		}, rows.Index(0), rows)
		return tensor.Add(all, last)
	}
	// Its sum keeps it from being rolled up.
	coupled := func(x T) T { return autodiff.Iterate(func(x T) T { return tensor.Sub(damped(x), x.Mean()) }, x, 20) }
	gradient := func(f func(T) T) func(T) T { return autodiff.Grad(func(x T) T { return f(x).Sum() }) }
	for name, c := range map[string]struct {
		f            func(T) T
		x            T
		mostLaunches int
	}{
		"Iterate":              {iterated, b.normal(1, 300), 12},
		"compiled":             {autodiff.Compile(iterated), b.normal(1, 300), 3},
		"its gradient":         {gradient(iterated), b.normal(1, 300), 30},
		"Scan":                 {scanned, b.normal(1, steps, 40), 30},
		"the gradient of Scan": {gradient(scanned), b.normal(1, steps, 40), 100},
		"coupled steps":        {gradient(coupled), b.normal(1, 30), 200},
	} {
		placed := c.x.To(b.device)
		b.agree(t, name, c.f(placed), c.f(c.x))
		if did := b.during(func() { c.f(placed) }); did.Launched > c.mostLaunches {
			t.Errorf("%s takes %d launches, want at most %d", name, did.Launched, c.mostLaunches)
		}
	}
}

func (b bench) scatters(t *testing.T) {
	// One row has runs of two levels, some have runs of one, and some have nothing.
	const count, rows = 140_000, 300
	indices := tensor.Mul(tensor.Pow(tensor.Rand(1).Uniform(count), 80), rows).As(tensor.Int64)
	gradient := func(indices T) func(T) T {
		return autodiff.Compile(autodiff.Grad(func(x T) T { return tensor.Take(x, indices, 0).SumSquares() }))
	}
	x := tensor.Round(b.normal(2, rows+9, 2)) // whole numbers add up exactly
	placed := x.To(b.device)
	for _, indices := range []T{indices, indices.Reverse(0)} {
		onDevice := gradient(indices.To(b.device))
		for range 2 {
			b.agree(t, "the gradient of Take", onDevice(placed), gradient(indices)(x))
		}
		var again T
		if did := b.during(func() { again = onDevice(tensor.Neg(placed)) }); did.Launched > 4 {
			t.Errorf("with the same indices it takes %d launches", did.Launched)
		}
		b.agree(t, "the gradient elsewhere", again, gradient(indices)(tensor.Neg(x)))
	}
}

// aliases checks that a compiled function which is given one tensor twice does not take that for granted.
func (b bench) aliases(t *testing.T) {
	x, y := b.normal(1, 5), b.normal(2, 5)
	first, second := x.To(b.device), y.To(b.device)
	f := autodiff.Compile(func(v [2]T) T { return tensor.Sub(tensor.Mul(v[0], 3), tensor.Mul(v[1], second)) })
	want := func(u, v T) T { return tensor.Sub(tensor.Mul(u, 3), tensor.Mul(v, y)) }
	for range 2 {
		b.agree(t, "twice", f([2]T{first, first}), want(x, x))
		b.agree(t, "with what it captures", f([2]T{first, second}), want(x, y))
		b.agree(t, "apart", f([2]T{tensor.Neg(second), first}), want(tensor.Neg(y), x))
	}
}
