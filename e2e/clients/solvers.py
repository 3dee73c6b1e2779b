"""Times package solve beside SciPy and JAX, at equal accuracy. "scripts/benchmark solvers [WORD...]" runs it.

nabla runs at its default tolerance, and traces the function anew in every call. The other side runs each of
its ways at the loosest tolerance, in powers of ten, that is as accurate, and counts with the quickest of them.
"""

import sys
from dataclasses import dataclass

from compiled import duration
from driver import Kernel

# An error below this counts as this, since neither side was asked for more.
ENOUGH = 1e-9

# measure prints the best mean seconds of five rounds, the answer, and the answer at a tight tolerance.
GO_PRELUDE = """
func measure(run func(...solve.Option) []float64) {
	best := math.Inf(1)
	for range 5 {
		began, calls := time.Now(), 0
		for ; time.Since(began) < 200*time.Millisecond; calls++ { run() }
		best = min(best, time.Since(began).Seconds()/float64(calls))
	}
	fmt.Println(best)
	for _, answer := range [][]float64{run(), run(solve.Tolerance(1e-13))} {
		fmt.Println(strings.Trim(fmt.Sprint(answer), "[]"))
	}
}
"""
# measure prints the best mean seconds, the error and the name of the quickest way that is accurate enough.
PYTHON_PRELUDE = """
import math, time, warnings, jax, jax.numpy as jnp, numpy as np
from jax.experimental.ode import odeint
from scipy import integrate, optimize
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)
warnings.simplefilter("ignore")
def seconds(run):
    best = math.inf
    for _ in range(5):
        began, calls = time.perf_counter(), 0
        while time.perf_counter() - began < 0.2:
            run()
            calls += 1
        best = min(best, (time.perf_counter() - began) / calls)
    return best
def measure(**ways):
    results = []
    for name, way in ways.items():
        for digits in range(4, 15):
            run = way(10.0**-digits)
            error = np.max(np.abs(np.asarray(run()) / TRUTH - 1))
            if error <= ALLOWED:
                results.append((seconds(run), error, name))
                break
    print(*min(results))
"""


@dataclass
class Work:
    """One problem in both languages."""

    name: str
    aim: float
    go: str
    python: str


WORK = [
    Work(
        "fit of a peak on a decay, 5 parameters and 100 points",
        3,
        """
func model(p []float64, x float64) float64 {
	u := (x - p[3]) / p[4]
	return p[0]*math.Exp(-p[1]*x) + p[2]*math.Exp(-u*u)
}
var xs, ys []float64
for i := range 100 {
	x := float64(i) / 10
	xs, ys = append(xs, x), append(ys, model([]float64{5, 0.3, 2, 6, 0.8}, x)+0.1*math.Sin(float64(i*i)))
}
func residuals(p []float64) []float64 {
	r := make([]float64, len(xs))
	for i, x := range xs { r[i] = model(p, x) - ys[i] }
	return r
}
measure(func(o ...solve.Option) []float64 {
	best, _ := solve.Fit(residuals, []float64{3, 0.5, 1, 5.5, 1}, o...)
	return best
})""",
        """
def model(x, a, b, c, d, e): return a * np.exp(-b * x) + c * np.exp(-(((x - d) / e) ** 2))
xs = np.arange(100) / 10
ys = model(xs, 5, 0.3, 2, 6, 0.8) + 0.1 * np.sin(np.arange(100) ** 2)
start = [3, 0.5, 1, 5.5, 1]
def by(**how): return lambda tol: lambda: optimize.curve_fit(model, xs, ys, start, ftol=tol, xtol=tol, **how)[0]
measure(curve_fit=by(), curve_fit_trf=by(method="trf", jac="3-point", gtol=None))""",
    ),
    Work(
        "root of Broyden's tridiagonal system, 20 unknowns",
        3,
        """
func f(x []float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = (3-2*v)*v + 1
		if i > 0 { y[i] -= x[i-1] }
		if i+1 < len(x) { y[i] -= 2 * x[i+1] }
	}
	return y
}
measure(func(o ...solve.Option) []float64 { return solve.Root(f, slices.Repeat([]float64{-1}, 20), o...) })""",
        """
def f(x):
    y = (3 - 2 * x) * x + 1
    y[1:] -= x[:-1]
    y[:-1] -= 2 * x[1:]
    return y
measure(fsolve=lambda tol: lambda: optimize.fsolve(f, -np.ones(20), xtol=tol))""",
    ),
    Work(
        "stiff solve of Robertson's kinetics, to time 1e5",
        3,
        """
func rates(t float64, y [3]float64) [3]float64 {
	a, b, c := 0.04*y[0], 1e4*y[1]*y[2], 3e7*y[1]*y[1]
	return [3]float64{b - a, a - b - c, c}
}
measure(func(o ...solve.Option) []float64 {
	return solve.ODE(rates, [3]float64{1, 0, 0}, []float64{0, 1e5}, o...).Index(1).Float64s()
})""",
        """
def rates(t, y):
    a, b, c = 0.04 * y[0], 1e4 * y[1] * y[2], 3e7 * y[1] * y[1]
    return [b - a, a - b - c, c]
def by(method):
    def solve(tol): return integrate.solve_ivp(rates, (0, 1e5), [1, 0, 0], method, rtol=tol, atol=1e-8 * tol).y[:, -1]
    return lambda tol: lambda: solve(tol)
def lsoda(tol):
    return integrate.odeint(rates, [1, 0, 0], [0, 1e5], tfirst=True, rtol=tol, atol=1e-8 * tol, mxstep=9999)
measure(Radau=by("Radau"), LSODA=by("LSODA"), odeint=lambda tol: lambda: lsoda(tol)[1])""",
    ),
    Work(
        "gradient of a Lotka-Volterra solution, 6 inputs and 21 times",
        1,
        """
times := tensor.Linspace(0, 10, 21)
measure(func(o ...solve.Option) []float64 {
	return Grad(func(p []float64) tensor.Tensor {
		rates := func(t float64, y [2]float64) [2]float64 {
			return [2]float64{y[0] * (p[2] - p[3]*y[1]), y[1] * (p[4]*y[0] - p[5])}
		}
		return solve.ODE(rates, [2]float64{p[0], p[1]}, times, o...).SumSquares()
	})([]float64{1, 1, 1.5, 1, 1, 3})
})""",
        """
times, p = jnp.linspace(0, 10, 21), jnp.array([1, 1, 1.5, 1, 1, 3])
def rates(y, t, p): return jnp.stack([y[0] * (p[2] - p[3] * y[1]), y[1] * (p[4] * y[0] - p[5])])
def compiled(tol):
    gradient = jax.jit(jax.grad(lambda p: jnp.sum(odeint(rates, p[:2], times, p, rtol=tol, atol=tol) ** 2)))
    return lambda: gradient(p).block_until_ready()
measure(jax_odeint=compiled)""",
    ),
]


def printed(kernel_name: str, *cells: str) -> list[str]:
    """Returns the lines that the last cell prints in a fresh kernel."""
    with Kernel(kernel_name) as kernel:
        results = [kernel.run(cell) for cell in cells]
    if error := "".join(result.error for result in results):
        raise SystemExit(error)
    return results[-1].printed().splitlines()


def row(work: Work) -> list[str]:
    (ours,), answer, truth = ([float(word) for word in line.split()] for line in printed("nabla", GO_PRELUDE, work.go))
    error = max(abs(got / want - 1) for got, want in zip(answer, truth, strict=True))
    goal = f"TRUTH, ALLOWED = np.array({truth}), {max(error, ENOUGH)}"
    theirs, their_error, way = printed("python3", PYTHON_PRELUDE, goal, work.python)[0].split()
    return [
        work.name,
        duration(ours),
        f"{duration(float(theirs))}, by {way}",
        f"{float(theirs) / ours:.1f}",
        str(work.aim),
        f"{error:.0e} / {float(their_error):.0e}",
    ]


def main(words: list[str]) -> None:
    print("| | nabla | SciPy or JAX | ratio | aim | relative error, nabla / other |\n" + "|---" * 6 + "|")
    for work in WORK:
        if not words or any(word in work.name for word in words):
            print("|", " | ".join(row(work)), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
