package autodiff_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func TestWhatIsLeftOutAddsNoNaN(t *testing.T) {
	data := vec(1, 2, nan)
	rows := of([][]float64{{1}, {2}, {nan}})
	squares := func(k T) T { r := sub(mul(k, data), 1); return mul(r, r) }
	for name, f := range map[string]func(T) T{
		"Slice":      func(k T) T { return squares(k).Slice(0, 0, 2).Sum() },
		"two slices": func(k T) T { s := squares(k); return add(s.Slice(0, 0, 1), s.Slice(0, 1, 2)).Sum() },
		"Index":      func(k T) T { s := squares(k); return add(s.Index(0), s.Index(1)) },
		"Take":       func(k T) T { return tensor.Take(squares(k), []int{1, 0}, 0).Sum() },
		"many small parts": func(k T) T {
			s := tensor.Concat(0, squares(k), squares(k))
			first := add(s.Slice(0, 0, 1), s.Slice(0, 3, 4))
			return div(add(first, add(s.Slice(0, 1, 2), tensor.Take(s, []int{4}, 0))), 2).Sum()
		},
		"CumSum":  func(k T) T { return squares(k).CumSum(0).Index(1) },
		"Reverse": func(k T) T { return squares(k).Reverse().Slice(0, 1, 3).Sum() },
		"rows":    func(k T) T { return sub(rows.MatMul(k.Reshape(1)), 1).Slice(0, 0, 2).SumSquares() },
		"columns": func(k T) T { return sub(k.Reshape(1).MatMul(rows.Transpose()), 1).Slice(0, 0, 2).SumSquares() },
		"rows by Where": func(k T) T {
			return tensor.Where(tensor.IsNaN(data), 0, sub(rows.MatMul(k.Reshape(1)), 1)).SumSquares()
		},
		"before a product": func(k T) T { return squares(k).Reshape(3, 1).MatMul(tensor.Ones(1, 1)).Slice(0, 0, 2).Sum() },
	} {
		for how, with := range map[string]func(func(T) T) func(T) T{
			"": func(f func(T) T) func(T) T { return f }, " compiled": autodiff.Compile[T, T],
		} {
			equal(t, name+how+", in reverse", with(reverse(f))(of(1.0)), 4.0)
			equal(t, name+how+", forward", with(forward(f))(of(1.0)), 4.0)
			equal(t, name+how+", twice in reverse", with(reverse(reverse(f)))(of(1.0)), 10.0)
			equal(t, name+how+", forward over reverse", with(forward(reverse(f)))(of(1.0)), 10.0)
		}
	}
	equal(t, "what is used still counts", reverse(func(k T) T { return squares(k).Slice(0, 1, 3) })(of(1.0)), nan)
	equal(t, "the losers of Max", reverse(func(x T) T { return tensor.Sqrt(x).Max() })(vec(0, 4)), vec(0, 0.25))
}

func TestOtherEigenvectorsAddNoNaN(t *testing.T) {
	lead := func(s T) T {
		corners := of([][]float64{{0, 0, 1}, {0, 0, 0}, {1, 0, 0}})
		_, v := tensor.Eigh(add(mul(tensor.Eye(3), vec(1, 1, 3)), mul(s, corners)))
		return mul(v.Index(0, 2), v.Index(2, 2))
	}
	equal(t, "in reverse", reverse(lead)(of(0.0)), 0.5)
	equal(t, "forward", forward(lead)(of(0.0)), 0.5)
}

func TestAConstantZeroIsTestedForEachElementAndCall(t *testing.T) {
	slope := autodiff.Compile(func(doses T) T {
		return reverse(func(k T) T { return tensor.Sqrt(mul(doses, k)) })(of(4.0))
	})
	equal(t, "with a zero", slope(vec(0, 4)), 0.5)
	equal(t, "with none", slope(vec(1, 4)), 0.75)
	equal(t, "with the other", slope(vec(1, 0)), 0.25)
	for _, c := range []struct{ dose, want float64 }{{1, 0.25}, {0, 0}, {4, 0.5}} {
		equal(t, "a cached derivative", reverse(func(k T) T { return tensor.Sqrt(mul(c.dose, k)) })(of(4.0)), c.want)
	}
	root := func(k T) T { return tensor.Pow(mul(vec(0, 1), k), 0.5).Sum() }
	equal(t, "a series", autodiff.Taylor(root, of(1.0), of(1.0), 3).Coeffs, vec(1, 0.5, -0.125, 0.0625))
	power := func(k T) T { return tensor.Pow(mul(vec(0, 1), k), div(k, 4)).Sum() }
	equal(t, "a series of a power", autodiff.Taylor(power, of(1.0), of(1.0), 2).Coeffs, vec(1, 0.25, 5./32))
}

func TestARowOfConstantZerosMakesAProductConstant(t *testing.T) {
	for name, times := range map[string]func(doses, w T) T{
		"rows":    func(doses, w T) T { return doses.MatMul(w) },
		"columns": func(doses, w T) T { return w.MatMul(doses.Transpose()) },
	} {
		doses, w := of([][]float64{{0, 0}, {1, 3}, {0, 0}}), vec(1, 1)
		f := func(doses T) func(T) T { return func(w T) T { return tensor.Sqrt(times(doses, w)).Sum() } }
		equal(t, name, reverse(f(doses))(w), vec(0.25, 0.75))
		equal(t, name+", forward", forward(f(doses))(w), 1.0)
		equal(t, name+", twice", forward(reverse(f(doses)))(w), vec(-0.125, -0.375))
		equal(t, name+", compiled", autodiff.Compile(func(doses T) T { return reverse(f(doses))(w) })(doses), vec(0.25, 0.75))
	}
}

func TestAZeroThatIsVariedLaterAbsorbsNothing(t *testing.T) {
	inner := func(a T) T { return reverse(func(x T) T { return mul(mul(a, x), x) })(of(3.0)) }
	compiled := autodiff.Compile(inner)
	compiled(of(0.0))
	program := autodiff.Trace(inner, of(0.0))
	for name, f := range map[string]func(T) T{
		"nested": inner, "compiled": compiled, "traced": func(a T) T { return program.Run(a)[0] },
		"through its sign": func(a T) T { return inner(add(a, tensor.Floor(a))) },
	} {
		equal(t, name+", in reverse", reverse(f)(of(0.0)), 6.0)
		equal(t, name+", forward", forward(f)(of(0.0)), 6.0)
		equal(t, name+", as a series", autodiff.Taylor(f, of(0.0), of(1.0), 1).Coeffs, vec(0, 6))
	}
}

func TestTheTailsOfSoftmaxKeepTheirDigits(t *testing.T) {
	lse := func(z T) T { return tensor.LogSumExp(z) }
	first := func(z T) T { return tensor.Softmax(z).Index(0) }
	for _, gap := range []float64{20, 30, 36, 42, 100, 600} {
		z, tail := vec(0, -gap), math.Exp(-gap)
		variance := tail / (1 + tail) / (1 + tail)
		near(t, "LogSumExp", div(lse(z), math.Log1p(tail)), 1.0, 1e-14)
		near(t, "Softmax in reverse", div(autodiff.Grad(first)(z), variance), vec(1, -1), 1e-14)
		_, slope := autodiff.JVP(first, z, vec(1, 0))
		near(t, "Softmax forward", div(slope, variance), 1.0, 1e-14)
		near(t, "the Hessian", div(autodiff.Hessian(lse)(z), variance), [][]float64{{1, -1}, {-1, 1}}, 1e-14)
		near(t, "a series", div(autodiff.Taylor(lse, z, vec(1, 0), 2).Coeffs.Index(2), variance), 0.5, 1e-14)
	}
	near(t, "at a tie", autodiff.Hessian(lse)(vec(1, 1)), [][]float64{{0.25, -0.25}, {-0.25, 0.25}}, 1e-15)
}
