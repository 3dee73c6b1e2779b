package autodiff_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

// A move takes two 3×3 matrices to one of about their size.
type move func(a, b T) T

func stiff(a T) T { return add(tensor.Tanh(a), tensor.Diag(vec(4, 8, 12))) }

var cube = autodiff.Custom(with(tensor.Pow, 3), func(x, _, v T) T { return mul(mul(3, mul(x, x)), v) })

var moves = []move{
	func(a, b T) T { return add(a, b) },
	func(a, b T) T { return mul(tensor.Sin(a), b) },
	func(a, b T) T { return div(a, add(2, tensor.Cos(b))) },
	func(a, b T) T { return tensor.Pow(add(1, tensor.Sigmoid(a)), tensor.Tanh(b)) },
	func(a, b T) T { return tensor.Atan2(a, add(1, tensor.Softplus(b))) },
	func(a, b T) T { return tensor.Maximum(a, add(b, 0.1)) },
	func(a, b T) T { return tensor.Clamp(a, -0.3, add(tensor.Abs(b), 0.2)) },
	func(a, b T) T { return tensor.Where(tensor.Greater(a, 0.1), tensor.Sqrt(a), b) },
	func(a, b T) T { return tensor.Abs(add(tensor.Exp(mul(a, 1i)), tensor.Tanh(b))) },
	func(a, b T) T { return tensor.Tanh(a.MatMul(b.Transpose())) },
	func(a, b T) T { return tensor.Sin(tensor.Einsum("ij,jj,kj->ik", a, b, a)) },
	func(a, b T) T { return sub(a, b.Mean(1, tensor.KeepAxes)) },
	func(a, b T) T { return mul(tensor.Tanh(a).Prod(0), b.Max(1, tensor.KeepAxes)) },
	func(a, b T) T { return add(tensor.Softmax(a, 0), tensor.LogSumExp(b, 1)) },
	func(a, b T) T { return div(a.CumSum(1), add(1, b.Norm())) },
	func(a, b T) T { return add(tensor.Tril(a, 0), b.Reverse(1)) },
	func(a, b T) T { return tensor.Concat(1, a.Slice(1, 1, 3), b.Slice(1, 0, 1)) },
	func(a, b T) T { return tensor.Stack(1, a.Index(2), tensor.Diagonal(b), a.Index(2)) },
	func(a, b T) T { return add(tensor.Pad(a, []int{-1, 1}, []int{-1, -1}, []int{1, 0}), b) },
	func(a, b T) T { return tensor.Take(a, jittered(b).ArgMax(0), 1) },
	func(a, b T) T { return tensor.ScatterAdd(a, jittered(a).ArgMin(1), b, 0) },
	func(a, b T) T {
		start := jittered(b).ArgMax(1).Slice(0, 0, 2)
		return tensor.DynamicUpdateSlice(a, tensor.DynamicSlice(b, start.Reverse(), 2, 2), start)
	},
	func(a, b T) T { return tensor.PadLike(tensor.Truncate(a, jittered(b).Index(0).ArgMax(), 1), b) },
	func(a, b T) T { return mul(4, tensor.Solve(stiff(a), b)) },
	func(a, b T) T { return mul(tensor.Det(tensor.Tanh(a)), b) },
	func(a, b T) T { return sub(tensor.Cholesky(stiff(a)), tensor.Inv(stiff(b))) },
	func(a, b T) T { w, v := tensor.Eigh(stiff(a)); return add(mul(v, tensor.Sin(w)), b) },
	func(a, b T) T { q, r := tensor.QR(stiff(a).Slice(0, 0, 2)); return add(div(q.MatMul(r).Sum(0), 8), b) },
	func(a, b T) T { u, s, vt := tensor.SVD(stiff(a)); return add(mul(u, tensor.Cos(s)), vt.MatMul(b)) },
	func(a, b T) T { return add(cube(tensor.Tanh(a)), b) },
	func(a, b T) T {
		if tensor.Greater(a.Index(0, 0), 0.05).Bool() {
			return tensor.Cos(b)
		}
		return mul(a, 0.5)
	},
}

// jittered has no ties for rounding to decide.
func jittered(a T) T { return add(a, mul(tensor.Arange(9).Reshape(3, 3), 0.0123)) }

func composition(r *rand.Rand) func(pair) T {
	steps := make([][3]int, 2+r.IntN(6))
	for i := range steps {
		steps[i] = [3]int{r.IntN(len(moves)), i + 1 - r.IntN(2), r.IntN(i + 2)}
	}
	return func(p pair) T {
		values := []T{p.A, p.B}
		for _, s := range steps {
			values = append(values, moves[s[0]](values[s[1]], values[s[2]]))
		}
		return add(values[len(values)-1], values[len(values)-2])
	}
}

func (p pair) dot(q pair) T { return add(mul(p.A, q.A), mul(p.B, q.B)).Sum() }

func (p pair) step(h float64, v pair) pair { return pair{add(p.A, mul(h, v.A)), add(p.B, mul(h, v.B))} }

func (p pair) row(i int) pair { return pair{p.A.Index(i), p.B.Index(i)} }

func (p pair) stacked() T { return tensor.Stack(0, p.A, p.B) }

func eachComposition(t *testing.T, seeds uint64, test func(*testing.T, func(pair) T, *tensor.Generator)) {
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, composition(rand.New(rand.NewPCG(seed, 0))), tensor.Rand(seed)) })
	}
}

func TestRandomCompositionsAgree(t *testing.T) {
	eachComposition(t, 150, func(t *testing.T, f func(pair) T, g *tensor.Generator) {
		const h, rows = 1e-6, 5
		xs := pair{g.Normal(rows, 3, 3), g.Normal(rows, 3, 3)}
		x, v, ct := xs.row(0), pair{g.Normal(3, 3), g.Normal(3, 3)}, g.Normal(3, 3)
		loss := func(p pair) T { return mul(f(p), ct).Sum() }
		grad := autodiff.Grad(loss)

		y, dy := autodiff.JVP(f, x, v)
		equal(t, "the traced value", y, f(x))
		near(t, "forward mode against differences", dy, div(sub(f(x.step(h, v)), f(x.step(-h, v))), 2*h), 1e-5)
		near(t, "reverse mode against forward", grad(x).dot(v), mul(dy, ct).Sum(), 1e-11)
		near(t, "the Jacobian", autodiff.Jacobian(f)(x).MatMul(v.stacked().Reshape(-1)), dy, 1e-11)
		hv := autodiff.HVP(loss, x, v).stacked()
		near(t, "reverse over reverse", autodiff.Grad(func(p pair) T { return grad(p).dot(v) })(x).stacked(), hv, 1e-10)
		near(t, "the Hessian", autodiff.Hessian(loss)(x).MatMul(v.stacked().Reshape(-1)), hv.Reshape(-1), 1e-10)

		values, gradients := autodiff.Batch(f)(xs), autodiff.Batch(grad)(xs)
		total := autodiff.Grad(func(p pair) T { return autodiff.Batch(loss)(p).Sum() })(xs)
		compiled := autodiff.Compile(grad)
		for i := range 2 * rows {
			x, want := xs.row(i%rows), grad(xs.row(i%rows)).stacked()
			near(t, "Batch", values.Index(i%rows), f(x), 1e-11)
			near(t, "Batch of Grad", gradients.Index(i%rows), want.Reshape(-1), 1e-11)
			near(t, "Grad of Batch", total.row(i%rows).stacked(), want, 1e-11)
			near(t, "Compile", compiled(x).stacked(), want, 1e-13)
		}
	})
}
