package autodiff_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

// onNumbers is code that no trace can follow.
func onNumbers(f func(float64) float64) func(T) T { return func(x T) T { return of(f(x.Float64())) } }

func TestARuleServesEveryModeAndOrder(t *testing.T) {
	var sin, cos func(T) T
	sin = autodiff.Custom(onNumbers(math.Sin), func(x, _, v T) T { return mul(cos(x), v) })
	cos = autodiff.CustomVJP(onNumbers(math.Cos), func(x, _, ct T) T { return tensor.Neg(mul(sin(x), ct)) })
	exp := autodiff.CustomVJP(onNumbers(math.Exp), func(_, y, ct T) T { return add(0, mul(y, ct)) })
	x := of(0.5)
	equal(t, "sin", reverse(forward(reverse(forward(sin))))(x), math.Sin(0.5))
	equal(t, "cos", forward(forward(reverse(cos)))(x), math.Sin(0.5))
	equal(t, "exp", forward(reverse(exp))(x), math.Exp(0.5))
	equal(t, "a program", autodiff.Trace(sin, x).JVP(nil).Program.Run(of(2.0), of(3.0))[0], 3*math.Cos(2))
	equal(t, "rows", autodiff.Batch(autodiff.Hessian(sin))(vec(1, 2)), tensor.Neg(tensor.Sin(vec(1, 2))))
}

func TestARuleOfSeveralTensors(t *testing.T) {
	type result struct {
		product, narrow, where T
		note                   string
	}
	f := func(p pair) result { return result{p.A.MatMul(p.B), p.B.As(tensor.Float32), p.B.ArgMax(), "kept"} }
	byJVP := autodiff.Custom(f, func(p pair, _ result, v pair) result {
		return result{product: add(v.A.MatMul(p.B), p.A.MatMul(v.B)), narrow: v.B}
	})
	byVJP := autodiff.CustomVJP(f, func(p pair, _, ct result) pair {
		return pair{tensor.Einsum("i,j->ij", ct.product, p.B), add(ct.product.MatMul(p.A), ct.narrow)}
	})
	hessian := func(f func(pair) result) T {
		return autodiff.Hessian(func(p pair) T {
			r := f(p)
			return mul(r.product.SumSquares(), tensor.Take(r.narrow, r.where, 0))
		})(pair{of([][]float64{{1, 2, 3}, {4, 5, 6}}), vec(1, 3, 2)})
	}
	equal(t, "Custom", hessian(byJVP), hessian(f))
	equal(t, "CustomVJP", hessian(byVJP), hessian(f))
}

func TestARuleLeavesAbsentTangentsAbsent(t *testing.T) {
	power := autodiff.Custom(func(p pair) T { return tensor.Pow(p.A, p.B) }, func(p pair, y T, v pair) T {
		return mul(y, add(mul(div(p.B, p.A), v.A), mul(tensor.Log(p.A), v.B)))
	})
	equal(t, "at a negative base", forward(func(x T) T { return power(pair{x, of(2.0)}) })(of(-3.0)), -6.0)
}

func TestARuleSeesWhatFSaw(t *testing.T) {
	scale := 0.0
	g := autodiff.Custom(func(x T) T { return mul(scale, x) }, func(_, _, v T) T { return mul(scale, v) })
	equal(t, "the gradient", autodiff.Grad(func(x T) T {
		for _, scale = range []float64{2, 3} {
			x = g(x)
		}
		return x
	})(of(1.0)), 6.0)
}

func TestARuleWithABranch(t *testing.T) {
	abs := autodiff.Custom(onNumbers(math.Abs), func(x, _, v T) T {
		if tensor.Less(x, 0).Bool() {
			return tensor.Neg(v)
		}
		return v
	})
	compiled := autodiff.Compile(autodiff.Grad(abs))
	equal(t, "compiled", of([]T{compiled(of(1.0)), compiled(of(-1.0))}), vec(1, -1))
	equal(t, "Batch of Grad", autodiff.Batch(autodiff.Grad(abs))(vec(1, -2, 3)), vec(1, -1, 1))
	equal(t, "Grad of Batch", reverse(func(x T) T { return autodiff.Batch(abs)(x) })(vec(1, -2, 3)), vec(1, -1, 1))
}

func TestBadRulesAreRefused(t *testing.T) {
	for _, rule := range []func(x, y, v T) T{
		func(_, _, v T) T { return mul(v, v) },
		func(_, _, v T) T { return tensor.Abs(v) },
		func(x, _, v T) T { return add(x, v) },
		func(x, _, v T) T { return div(x, v) },
		func(x, _, _ T) T { return tensor.Cos(x) },
		func(_, _, v T) T { return v.As(tensor.Int64) },
		func(_, _, v T) T { return tensor.Where(tensor.Greater(v, 0), v, 0) },
	} {
		refused(t, func() { autodiff.Grad(autodiff.Custom(tensor.Sin, rule))(of(0.0)) }, "Custom", "not linear in v")
		refused(t, func() { forward(autodiff.CustomVJP(tensor.Sin, rule))(of(0.0)) }, "CustomVJP", "not linear in ct")
	}
	same := func(_, _, v T) T { return v }
	refused(t, func() { autodiff.Grad(func(a T) T { return autodiff.Custom(after(mul, a), same)(of(2.0)) })(of(1.0)) }, "function captures")
	refused(t, func() {
		autodiff.Grad(func(a T) T { return autodiff.Custom(tensor.Sin, func(_, _, v T) T { return mul(a, v) })(a) })(of(1.0))
	}, "rule captures")
	refused(t, func() { autodiff.Grad(autodiff.Custom(summed(tensor.Sin), same))(vec(1, 2)) }, "result has shape [2]", "y has shape []")
}
