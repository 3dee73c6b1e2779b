package autodiff_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func TestTheSeriesOfASolution(t *testing.T) {
	tan := func(y T) T { return add(1, mul(y, y)) }
	equal(t, "Tan", autodiff.TaylorODE(tan, of(0.0), 7).Coeffs, vec(0, 1, 0, 1./3, 0, 2./15, 0, 17./315))
	turn := func(p pair) pair { return pair{p.B, tensor.Neg(p.A)} }
	equal(t, "Sin and Cos", autodiff.TaylorODE(turn, pair{of(0.0), of(1.0)}, 3).Coeffs, [][]float64{{0, 1}, {1, 0}, {0, -0.5}, {-1. / 6, 0}})
	equal(t, "a constant slope", autodiff.TaylorODE(func(T) T { return of(2) }, of(1.0), 2).Coeffs, vec(1, 2, 0))
	equal(t, "order 0", autodiff.TaylorODE(tan, of(5.0), 0).Coeffs, vec(5))
	refused(t, func() { autodiff.TaylorODE(summed(tan), vec(1, 2), 3) }, "f(y) has shape []", "y has shape [2]")
}

func TestAKeplerOrbitKeepsItsEnergy(t *testing.T) {
	const e, periods = 0.5, 100
	orbit := func(s pair) pair { return pair{s.B, mul(s.A, tensor.Neg(tensor.Pow(s.A.SumSquares(), -1.5)))} }
	start := pair{vec(1-e, 0), vec(0, math.Sqrt((1+e)/(1-e)))}
	states := autodiff.SolveODE(orbit, start, tensor.Linspace(0, 2*math.Pi*periods, 702).Float64s(), 0)
	energy := sub(div(states.Slice(1, 2, 4).SumSquares(1), 2), div(1, states.Slice(1, 0, 2).Norm(1)))
	near(t, "the energy", mul(energy, -2), tensor.Ones(702), 1e-12)
	near(t, "the last state", states.Index(701), states.Index(0), 1e-9)
}

func TestSolveODE(t *testing.T) {
	// clock has the time as its first element.
	clock := func(f func(t, y T) T) func(T) T {
		return func(s T) T { return tensor.Stack(0, of(1.0), f(s.Index(0), s.Index(1))) }
	}
	for _, c := range []struct {
		name      string
		f         func(T) T
		y         T
		from, to  float64
		want      float64
		tolerance float64
	}{
		{"decay", tensor.Neg, of(1.0), 0, 100, math.Exp(-100), 1e-13},
		{"backwards", tensor.Neg, of(1.0), 3, 1, math.Exp(2), 1e-14},
		{"no time at all", tensor.Neg, of(3.0), 1, 1, 3, 0},
		{"a tiny state", tensor.Neg, of(1e-200), 0, 10, 1e-200 * math.Exp(-10), 1e-13},
		{"a tiny time", after(mul, -1e30), of(1.0), 0, 1e-29, math.Exp(-10), 1e-13},
		{"a huge time", after(mul, -1e-30), of(1.0), 0, 1e31, math.Exp(-10), 1e-13},
		{"a small part beside a large one", after(mul, vec(0, -1)), vec(1e12, 1), 0, 30, math.Exp(-30), 1e-13},
		{"rest", tensor.Sin, of(0.0), 0, 1e9, 0, 0},
		{"near a blow-up", with(tensor.Pow, 2), of(1.0), 0, 1 - 0x1p-20, 0x1p20, 1e-8},
		{"a run of zeros", clock(func(t, _ T) T { return tensor.Pow(t, 30) }), vec(0, 0), 0, 2, 0x1p31 / 31, 1e-13},
		{"a kink", clock(func(t, _ T) T { return tensor.Abs(sub(t, 1)) }), vec(0, 0), 0, 3, 2.5, 1e-12},
		{"a pulse", clock(func(t, _ T) T { return tensor.Less(tensor.Abs(sub(t, 1)), 0.3) }), vec(0, 0), 0, 3, 0.6, 1e-12},
		{"a narrow pulse", clock(func(t, _ T) T { return tensor.Less(tensor.Abs(sub(t, 1.1)), 1e-3) }), vec(0, 0), 0, 3, 2e-3, 1e-11},
		{"a pulse between probes", clock(func(t, _ T) T { return tensor.Less(tensor.Pow(sub(t, 41.3), 2), 0.0625) }), vec(0, 0), 0, 100, 0.5, 1e-12},
		{"a pulse below the rounding of a long step", clock(func(t, _ T) T {
			return tensor.Less(mul(sub(t, 41.3), sub(t, 41.3)), 1e-16)
		}), vec(0, 0), 0, 100, 2e-8, 1e-5},
		{"a bump", clock(func(t, _ T) T { return tensor.Maximum(0, sub(1, tensor.Pow(sub(t, 5), 2))) }), vec(0, 0), 0, 100, 4. / 3, 1e-12},
		{"daily doses", clock(func(t, _ T) T { return tensor.Equal(tensor.Floor(tensor.Mod(t, 24)), 8) }), vec(0, 0), 0, 192, 8, 1e-12},
		{"the crests of a wave", clock(func(t, _ T) T { return tensor.Greater(tensor.Sin(t), math.Cos(1e-3)) }), vec(0, 0), 0, 20 * math.Pi, 2e-2, 1e-8},
		{"a smooth pulse", clock(func(t, _ T) T { return tensor.Exp(tensor.Neg(tensor.Pow(sub(t, 10), 2))) }), vec(0, 1), 0, 100, 1 + math.SqrtPi, 1e-13},
		{"a pulse past underflow", clock(func(t, _ T) T { return tensor.Exp(tensor.Neg(tensor.Pow(sub(t, 50), 2))) }), vec(0, 1), 0, 100, 1 + math.SqrtPi, 1e-13},
		{"a narrow pulse past underflow", clock(func(t, _ T) T {
			return tensor.Exp(tensor.Neg(tensor.Pow(mul(sub(t, 37), 1000), 2)))
		}), vec(0, 0), 0, 100, math.SqrtPi / 1000, 1e-10},
		{"a start at a root", clock(func(t, _ T) T { return tensor.Sqrt(sub(t, 1)) }), vec(1, 0), 0, 4, 16. / 3, 1e-12},
		{"a start at 0/0", clock(func(t, _ T) T { return div(tensor.Expm1(t), t) }), vec(0, 0), 0, 1, 1.3179021514544038, 1e-11},
		{"a root that stays 0", func(y T) T { return sub(tensor.Sqrt(y.Index(0)), mul(y, vec(0, 1))) }, vec(0, 1), 0, 0.1, math.Exp(-0.1), 1e-13},
		{"a rectified wave", clock(func(t, _ T) T { return tensor.Maximum(tensor.Sin(t), 0) }), vec(4, 0), 0, 16 * math.Pi, 16, 1e-12},
		{"a square wave", clock(func(t, _ T) T { return tensor.Greater(tensor.Sin(t), 0) }), vec(4, 0), 0, 16 * math.Pi, 8 * math.Pi, 1e-12},
		{"a square wave by Mod", clock(func(t, _ T) T { return tensor.Less(tensor.Mod(t, 1), 0.25) }), vec(0.5, 0), 0, 16, 4, 1e-12},
		{"a tiny kink", clock(func(t, _ T) T { return mul(1e-20, tensor.Abs(sub(t, 1))) }), vec(0, 0), 0, 3, 2.5e-20, 1e-12},
		{"a branch that rounding decides", func(y T) T {
			return tensor.Where(tensor.Less(tensor.Exp(tensor.Log(y)), y), tensor.Neg(y), mul(y, -1))
		}, of(1.0), 0, 2, math.Exp(-2), 1e-13},
		{"float32", tensor.Neg, of(float32(1)), 0, 2, math.Exp(-2), 1e-6},
	} {
		t.Run(c.name, func(t *testing.T) {
			states := autodiff.SolveODE(c.f, c.y, []float64{c.from, c.to}, 0).Float64s()
			if got := states[len(states)-1]; got != c.want && !(math.Abs(got/c.want-1) <= c.tolerance) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
	heat := func(u T) T {
		padded := tensor.Pad(u, []int{1}, []int{1}, nil)
		return sub(add(padded.Slice(0, 0, 201), padded.Slice(0, 2, 203)), mul(2, u))
	}
	// At the spike the solution is Exp(-2t) times the Bessel function I₀(2t).
	spike := tensor.ScatterAdd(tensor.Zeros(201), 100, 1, 0)
	near(t, "heat from a spike", autodiff.SolveODE(heat, spike, []float64{0, 5}, 1e-12).Index(1, 100), 0.1278333371634286, 1e-12)
	near(t, "a loose tolerance", autodiff.SolveODE(tensor.Neg, of(1.0), []float64{0, 1, 1, 2}, 1e-6), tensor.Exp(vec(0, -1, -1, -2)), 1e-6)

	solve := func(f func(T) T, tolerance float64, times ...float64) func() {
		return func() { autodiff.SolveODE(f, of(1.0), times, tolerance) }
	}
	refused(t, solve(with(tensor.Pow, 2), 0, 0, 2), "SolveODE", "blows up")
	refused(t, solve(func(y T) T { return tensor.Log(tensor.Neg(y)) }, 0, 0, 2), "time 0", "domain")
	refused(t, solve(func(y T) T { return tensor.Copysign(1, tensor.Neg(y)) }, 1e-6, 0, 2), "switching")
	refused(t, solve(tensor.Neg, 0), "no times")
	refused(t, solve(tensor.Neg, 0, 0, 2, 1), "times[2] = 1")
	refused(t, solve(tensor.Neg, 0, 0, inf), "times[1] is +Inf")
	refused(t, solve(tensor.Neg, nan, 0, 1), "tolerance", "NaN")
}

func TestASolutionCanBeDifferentiated(t *testing.T) {
	end := func(p T) T { return autodiff.SolveODE(after(mul, p.Index(1)), p.Index(0), []float64{0, 2}, 0).Index(1) }
	gradient := func(y, rate float64) T { return mul(math.Exp(2*rate), vec(1, 2*y)) }
	near(t, "Grad", autodiff.Grad(end)(vec(3, -4)), gradient(3, -4), 1e-14)
	near(t, "at rest", autodiff.Grad(end)(vec(0, 20)), gradient(0, 20), 1e-12)
	forced := func(a T) T {
		f := func(s pair) pair { return pair{of(1.0), mul(a, tensor.Cos(mul(50, s.A)))} }
		return autodiff.SolveODE(f, pair{}, []float64{0, 1}, 0).Index(1, 1)
	}
	near(t, "in a force that is 0", autodiff.Grad(forced)(of(0.0)), math.Sin(50)/50, 1e-14)
	compiled := autodiff.Compile(end)
	compiled(vec(1, 0.01))
	near(t, "Compile", compiled(vec(1, 20)), math.Exp(40), 1e-13)
	near(t, "Batch", autodiff.Batch(end)([][]float64{{1, 0.01}, {1, 20}}), tensor.Exp(vec(0.02, 40)), 1e-13)
}

func TestTheDerivativeOfASolutionFollowsASwitch(t *testing.T) {
	// driven gives y at time 3, for y' = f(t, a) - y.
	driven := func(f func(t, a T) T) func(T) T {
		return func(a T) T {
			slope := func(s pair) pair { return pair{of(1.0), sub(f(s.A, a), s.B)} }
			return autodiff.SolveODE(slope, pair{}, []float64{0, 3}, 0).Index(1, 1)
		}
	}
	// A dose until a leaves 2(exp(a-3) - exp(-3)).
	dose := driven(func(t, a T) T { return tensor.Where(tensor.Less(t, a), 2.0, 0.0) })
	near(t, "a jump", autodiff.Grad(dose)(of(1.0)), 2*math.Exp(-2), 1e-12)
	near(t, "its series", autodiff.Taylor(dose, of(1.0), of(1.0), 5).Coeffs.Index(5), 2*math.Exp(-2)/120, 1e-10)

	// A ramp from a leaves 2 - a + exp(a-3).
	ramp := driven(func(t, a T) T { return tensor.Maximum(sub(t, a), 0) })
	near(t, "a kink", autodiff.Grad(autodiff.Grad(ramp))(of(1.0)), math.Exp(-2), 1e-12)

	nothing := driven(func(t, a T) T { return tensor.Where(tensor.Less(t, 1.1), a, 0.0) })
	near(t, "a jump of 0", autodiff.Grad(nothing)(of(0.0)), math.Exp(-1.9)-math.Exp(-3), 1e-12)

	both := driven(func(t, a T) T {
		return add(tensor.Where(tensor.Less(t, a), 2.0, 0.0), tensor.Where(tensor.Less(t, 1), 1.0, 0.0))
	})
	refused(t, func() { autodiff.Grad(both)(of(1.0)) }, "no derivative", "fall together")
}
