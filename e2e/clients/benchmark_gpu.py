"""Times three jobs on one GPU, in nabla and in JAX. scripts/benchmark-gpu runs it."""

import argparse
import math
from dataclasses import dataclass

from driver import Kernel

GO = """
dev, err := gpu.Open("DEVICE")
if err != nil { panic(err) }
type T = tensor.Tensor
func wave(step float64, rows, columns int) T {
	return tensor.Sin(tensor.Arange(rows * columns) * step).Reshape(rows, columns).As(tensor.Float32).To(dev)
}
func layers(sizes ...int) (ws []T) {
	for i := range len(sizes) - 1 {
		ws = append(ws, tensor.Sin(tensor.Pow(tensor.Arange(sizes[i]*sizes[i+1]), 2)).As(tensor.Float32).
			Reshape(sizes[i], sizes[i+1]).To(dev)/math.Sqrt(float64(sizes[i])/2))
	}
	return ws
}
func net(ws []T, x T) T {
	for _, w := range ws[:len(ws)-1] { x = tensor.Tanh(x.MatMul(w)) }
	return x.MatMul(ws[len(ws)-1])
}
func measure(job func() T) {
	best, y := math.Inf(1), job()
	for range RUNS {
		start := time.Now()
		y = job()
		y.At(make([]int, y.Rank())...) // waits for the device
		best = min(best, time.Since(start).Seconds())
	}
	fmt.Println(best, tensor.Abs(y).Mean())
}
"""

PYTHON = """
import time, numpy as np, jax, jax.numpy as jnp
from jax.experimental import jet
assert "DEVICE" != "cuda" or jax.default_backend() == "gpu", "JAX does not see the GPU"
jax.config.update("jax_default_matmul_precision", "highest")
def wave(step, rows, columns):
    return jnp.array(np.sin(np.arange(rows * columns) * step).reshape(rows, columns), jnp.float32)
def layers(*sizes):
    return [jnp.array(np.sin(np.arange(m * n) ** 2).reshape(m, n) / np.sqrt(m / 2), jnp.float32)
            for m, n in zip(sizes, sizes[1:])]
def net(ws, x):
    for w in ws[:-1]: x = jnp.tanh(x @ w)
    return x @ ws[-1]
def measure(job):
    best, y = np.inf, job()
    for _ in range(RUNS):
        start = time.perf_counter()
        y = job().block_until_ready()
        best = min(best, time.perf_counter() - start)
    print(best, jnp.abs(y).mean())
"""


@dataclass
class Job:
    """A cell in both languages, for some ROWS. The aim is JAX's time over nabla's."""

    name: str
    rows: int
    aim: float
    go: str
    python: str


JOBS = [
    Job(
        "jets of order 8",
        10_000_000,
        2,
        """
f := func(x []float64) float64 { return math.Sin(x[0])*math.Cos(x[1]) + math.Exp(x[0]*x[1]/2) }
xs, vs := wave(0.7, ROWS, 2), wave(1.3, ROWS, 2)
measure(func() T { return TaylorBatch(f, xs, vs, 8).Coeffs })""",
        """
import math
def f(x, y): return jnp.sin(x) * jnp.cos(y) + jnp.exp(x * y / 2)
@jax.jit
def series(xs, vs):
    zeros = [jnp.zeros(ROWS, jnp.float32)] * 7
    y, terms = jet.jet(f, (xs[:, 0], xs[:, 1]), ([vs[:, 0], *zeros], [vs[:, 1], *zeros]))
    return jnp.stack([y, *(term / math.factorial(k + 1) for k, term in enumerate(terms))])
xs, vs = wave(0.7, ROWS, 2), wave(1.3, ROWS, 2)
measure(lambda: series(xs, vs))""",
    ),
    Job(
        "Laplacian of an MLP, 8-256-256-256-1",
        65_536,
        1,
        """
ws, xs := layers(8, 256, 256, 256, 1), wave(0.7, ROWS, 8)
laplacian := Compile(func(xs T) T { return Batch(Laplacian(func(x T) T { return net(ws, x).Sum() }))(xs) })
measure(func() T { return laplacian(xs) })""",
        """
ws, xs = layers(8, 256, 256, 256, 1), wave(0.7, ROWS, 8)
@jax.jit
def laplacian(ws, xs):
    def curvature(x, v):
        return jax.jvp(lambda x: jax.jvp(lambda x: net(ws, x).sum(), (x,), (v,))[1], (x,), (v,))[1]
    return jax.vmap(lambda x: jax.vmap(curvature, (None, 0))(x, jnp.eye(8)).sum())(xs)
measure(lambda: laplacian(ws, xs))""",
    ),
    Job(
        "gradient of an MLP, 1024-1024-1024-10",
        8192,
        0.8,
        """
ws, xs := layers(1024, 1024, 1024, 10), wave(0.7, ROWS, 1024)
gradient := Compile(Grad(func(ws []T) T { y := net(ws, xs); return (y * y).Mean() }))
measure(func() T { return gradient(ws)[0] })""",
        """
ws, xs = layers(1024, 1024, 1024, 10), wave(0.7, ROWS, 1024)
gradient = jax.jit(jax.grad(lambda ws, xs: (net(ws, xs) ** 2).mean()))
measure(lambda: gradient(ws, xs)[0])""",
    ),
]


def measure(kernel_name: str, cells: list[str], values: dict[str, object]) -> tuple[float, float]:
    """Returns the best seconds and the mean size of the result. The kernel ends, and so leaves the card free."""
    with Kernel(kernel_name) as kernel:
        for code in cells:
            for name, value in values.items():
                code = code.replace(name, str(value))
            printed = kernel.run(code).printed()
    seconds, size = printed.split()[-2:]
    return float(seconds), float(size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="the name for gpu.Open")
    parser.add_argument("--shrink", type=int, default=1, help="divides the rows, for a trial without a GPU")
    parser.add_argument("--runs", type=int, default=50, help="how many runs to take the best of")
    options = parser.parse_args()
    print("| | rows | nabla | JAX | ratio | aim |\n|---|---|---|---|---|---|")
    for job in JOBS:
        rows = max(job.rows // options.shrink, 1)
        values = {"DEVICE": options.device, "RUNS": options.runs, "ROWS": rows}
        ours, our_size = measure("nabla", [GO, job.go], values)
        theirs, their_size = measure("python3", [PYTHON, job.python], values)
        if not math.isclose(our_size, their_size, rel_tol=1e-3):
            raise SystemExit(f"{job.name}: nabla gives {our_size}, and JAX {their_size}")
        times = f"{ours * 1000:.2f} ms | {theirs * 1000:.2f} ms | {theirs / ours:.2f}"
        print(f"| {job.name} | {rows:,} | {times} | {job.aim} |", flush=True)


if __name__ == "__main__":
    main()
