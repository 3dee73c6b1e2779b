"""Times compiled derivatives in nabla and in JAX. "scripts/benchmark compiled [WORD...]" runs it, on Linux."""

import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from driver import Kernel

# measure prints the seconds of the first call, the best mean of three rounds of later ones, and a checksum.
GO_PRELUDE = """
func measure[X, Y any](g func(X) Y, inputs ...X) {
	began := time.Now()
	g(inputs[0])
	first, best := time.Since(began).Seconds(), math.Inf(1)
	for range 3 {
		began, calls := time.Now(), 0
		for ; time.Since(began) < 300*time.Millisecond; calls++ { g(inputs[calls%2]) }
		best = min(best, time.Since(began).Seconds()/float64(calls))
	}
	y := tensor.Of(g(inputs[1]))
	if y.DType() == tensor.Complex128 { y = tensor.Real(y) + 2*tensor.Imag(y) }
	y = y.As(tensor.Float64)
	fmt.Println(first, best, (y * y).Sum().Float64())
}
func data(phase float64, shape ...int) tensor.Tensor {
	size := tensor.Zeros(shape...).Reshape(-1).Shape()[0]
	return tensor.Sin(tensor.Arange(size) + phase).Reshape(shape...)
}
func rosenbrock(x []float64) (sum float64) {
	for i := range len(x) - 1 { a, b := x[i+1]-x[i]*x[i], 1-x[i]; sum += 100*a*a + b*b }
	return sum
}
"""
PYTHON_PRELUDE = """
import time, jax, jax.numpy as jnp, numpy as np
from jax.experimental.jet import jet
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", ASYNCHRONOUS)
def measure(g, *inputs):
    began = time.perf_counter()
    g(inputs[0]).block_until_ready()
    first, best = time.perf_counter() - began, float("inf")
    for _ in range(3):
        began, calls = time.perf_counter(), 0
        while time.perf_counter() - began < 0.3:
            g(inputs[calls % 2]).block_until_ready()
            calls += 1
        best = min(best, (time.perf_counter() - began) / calls)
    y = np.asarray(g(inputs[1]))
    if np.iscomplexobj(y): y = y.real + 2 * y.imag
    print(first, best, np.square(np.asarray(y, float)).sum())
def data(phase, *shape): return jnp.asarray(np.sin(np.arange(np.prod(shape)) + phase).reshape(shape))
def rosenbrock(x): return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)
"""


@dataclass
class Work:
    """One computation in both languages, in which SIZE stands for its size."""

    name: str
    size: int
    aim: float
    go: str
    python: str
    tolerance: float = 1e-9
    larger: int = 10  # how many times its size it is also timed at


def transform(name: str, size: int, shape: str, axes: str) -> Work:
    """The Fourier transform of complex numbers."""
    go = f"""
func f(x tensor.Tensor) tensor.Tensor {{ return tensor.FFT(x, {axes}) }}
measure(Compile(f), data(0, {shape})+1i*data(2, {shape}), data(1, {shape})+1i*data(3, {shape}))"""
    python = f"""
def f(x): return jnp.fft.fftn(x, axes=({axes},))
measure(jax.jit(f), *(data(phase, {shape}) + 1j * data(phase + 2, {shape}) for phase in (0, 1)))"""
    return Work(name, size, 0.8, go, python)


def convolution(name: str, size: int, image: str, filters: str, stride: int, pad: int) -> Work:
    go = f"""
func single(t tensor.Tensor) tensor.Tensor {{ return t.As(tensor.Float32) }}
w := single(data(2, {filters}))
func f(x tensor.Tensor) tensor.Tensor {{ return tensor.Conv(x, w, []int{{{stride}, {stride}}}, []int{{{pad}, {pad}}}) }}
measure(Compile(f), single(data(0, SIZE, {image})), single(data(1, SIZE, {image})))"""
    python = f"""
w = data(2, {filters}).astype("float32")
def f(x): return jax.lax.conv_general_dilated(x, w, ({stride}, {stride}), 2 * [({pad}, {pad})])
measure(jax.jit(f), *(data(phase, SIZE, {image}).astype("float32") for phase in (0, 1)))"""
    return Work(name, size, 0.8, go, python, tolerance=1e-3)


WORK = [
    Work(
        "gradient of Rosenbrock, SIZE variables",
        100,
        2,
        "measure(Compile(Grad(rosenbrock)), data(0, SIZE).Float64s(), data(1, SIZE).Float64s())",
        "measure(jax.jit(jax.grad(rosenbrock)), data(0, SIZE), data(1, SIZE))",
    ),
    Work(
        "Hessian of Rosenbrock, SIZE variables",
        100,
        1,
        "measure(Compile(Hessian(rosenbrock)), data(0, SIZE).Float64s(), data(1, SIZE).Float64s())",
        "measure(jax.jit(jax.hessian(rosenbrock)), data(0, SIZE), data(1, SIZE))",
    ),
    Work(
        "gradient of a pendulum, SIZE steps",
        1000,
        1,
        """
func pendulum(p []float64) float64 {
	angle, speed := p[0], p[1]
	for range SIZE { speed -= 0.01 * (math.Sin(angle) + 0.1*p[2]*speed); angle += 0.01 * speed }
	return angle*angle + speed*speed
}
measure(Compile(Grad(pendulum)), data(0, 3).Float64s(), data(1, 3).Float64s())""",
        """
def pendulum(p):
    def step(state, _):
        angle, speed = state
        speed -= 0.01 * (jnp.sin(angle) + 0.1 * p[2] * speed)
        return (angle + 0.01 * speed, speed), None
    (angle, speed), _ = jax.lax.scan(step, (p[0], p[1]), length=SIZE)
    return angle * angle + speed * speed
measure(jax.jit(jax.grad(pendulum)), data(0, 3), data(1, 3))""",
    ),
    Work(
        "series of order 8, SIZE rows",
        100_000,
        2,
        """
func f(x []float64) float64 { return math.Sin(x[0])*math.Cos(x[1]) + math.Exp(x[0]*x[1]/2) }
vs := data(2, SIZE, 2)
series := func(xs tensor.Tensor) tensor.Tensor { return TaylorBatch(f, xs, vs, 8).Coeffs }
measure(Compile(series), data(0, SIZE, 2), data(1, SIZE, 2))""",
        """
def f(x): return jnp.sin(x[0]) * jnp.cos(x[1]) + jnp.exp(x[0] * x[1] / 2)
def series(x, v):
    first, rest = jet(f, (x,), ([v] + 7 * [jnp.zeros(2)],), factorial_scaled=False)
    return jnp.stack([first, *rest])
rows, vs = jax.jit(jax.vmap(series, out_axes=1)), data(2, SIZE, 2)
measure(lambda xs: rows(xs, vs), data(0, SIZE, 2), data(1, SIZE, 2))""",
    ),
    Work(
        "gradient of LogSumExp, SIZE elements",
        1_000_000,
        1,
        """
func f(x tensor.Tensor) tensor.Tensor { top := x.Max(); return top + tensor.Log(tensor.Exp(x-top).Sum()) }
measure(Compile(Grad(f)), data(0, SIZE), data(1, SIZE))""",
        """
def f(x): top = x.max(); return top + jnp.log(jnp.exp(x - top).sum())
measure(jax.jit(jax.grad(f)), data(0, SIZE), data(1, SIZE))""",
    ),
    Work(
        "Laplacian of a network, SIZE rows",
        1000,
        1,
        """
inner, outer := data(2, 16, 64)/4, data(3, 64, 64)/8
func f(x tensor.Tensor) tensor.Tensor { return tensor.Tanh(tensor.Tanh(x.MatMul(inner)).MatMul(outer)).Sum() }
measure[any](Compile(Batch(Laplacian(f))), data(0, SIZE, 16), data(1, SIZE, 16))""",
        """
inner, outer = data(2, 16, 64) / 4, data(3, 64, 64) / 8
def f(x): return jnp.tanh(jnp.tanh(x @ inner) @ outer).sum()
def laplacian(x):
    def second(v): return jax.jvp(lambda y: jax.jvp(f, (y,), (v,))[1], (x,), (v,))[1]
    return jax.vmap(second)(jnp.eye(16)).sum()
measure(jax.jit(jax.vmap(laplacian)), data(0, SIZE, 16), data(1, SIZE, 16))""",
    ),
    Work(
        "gradient of a float32 network, SIZE rows",
        256,
        0.8,
        """
func single(t tensor.Tensor) tensor.Tensor { return t.As(tensor.Float32) }
rows, outer := single(data(2, SIZE, 784)), single(data(3, 512, 10)/16)
func f(w tensor.Tensor) tensor.Tensor { y := tensor.Tanh(rows.MatMul(w)).MatMul(outer); return (y * y).Mean() }
measure(Compile(Grad(f)), single(data(0, 784, 512)/28), single(data(1, 784, 512)/28))""",
        """
def single(t): return t.astype("float32")
rows, outer = single(data(2, SIZE, 784)), single(data(3, 512, 10) / 16)
def f(w): return jnp.mean((jnp.tanh(rows @ w) @ outer) ** 2)
measure(jax.jit(jax.grad(f)), single(data(0, 784, 512) / 28), single(data(1, 784, 512) / 28))""",
        tolerance=1e-3,
    ),
    Work(
        "gradient of a Gaussian process's evidence, SIZE points",
        600,
        1.2,
        """
x, y := tensor.Linspace(0, 10, SIZE), data(2, SIZE, 1)
gaps := x.Reshape(SIZE, 1) - x
squares, eye := gaps*gaps, tensor.Eye(SIZE)
func f(p tensor.Tensor) tensor.Tensor {
	scales := tensor.Exp(p)
	l := tensor.Cholesky(scales.Index(0)*tensor.Exp(-squares*scales.Index(1)) + scales.Index(2)*eye)
	z := tensor.SolveTriangular(l, y, true)
	return (z*z).Sum()/2 + tensor.Log(tensor.Diagonal(l)).Sum()
}
measure(Compile(Grad(f)), data(0, 3), data(1, 3))""",
        """
x, y = jnp.linspace(0, 10, SIZE), data(2, SIZE, 1)
squares, eye = (x[:, None] - x) ** 2, jnp.eye(SIZE)
def f(p):
    scales = jnp.exp(p)
    l = jnp.linalg.cholesky(scales[0] * jnp.exp(-squares * scales[1]) + scales[2] * eye)
    z = jax.scipy.linalg.solve_triangular(l, y, lower=True)
    return (z * z).sum() / 2 + jnp.log(jnp.diagonal(l)).sum()
measure(jax.jit(jax.grad(f)), data(0, 3), data(1, 3))""",
        tolerance=1e-6,
        larger=3,
    ),
    Work(
        "gradient of a mixture's likelihood, SIZE by 25 by 16",
        5000,
        1.2,
        """
points, widths := data(2, SIZE, 1, 16), data(3, 25, 16)+2
func f(means tensor.Tensor) tensor.Tensor {
	z := (points - means) / widths
	return tensor.LogSumExp(-(z*z).Sum(2)/2, 1).Sum()
}
measure(Compile(Grad(f)), data(0, 25, 16), data(1, 25, 16))""",
        """
points, widths = data(2, SIZE, 1, 16), data(3, 25, 16) + 2
def f(means):
    z = (points - means) / widths
    return jax.nn.logsumexp(-(z * z).sum(2) / 2, 1).sum()
measure(jax.jit(jax.grad(f)), data(0, 25, 16), data(1, 25, 16))""",
    ),
    Work(
        "gradient of a recurrent network, SIZE steps",
        500,
        1.2,
        """
inputs := data(2, SIZE, 32, 64)
func f(w tensor.Tensor) tensor.Tensor {
	h := tensor.Zeros(32, 64)
	for i := range SIZE { h = tensor.Tanh(h.MatMul(w) + inputs.Index(i)) }
	return (h * h).Sum()
}
measure(Compile(Grad(f)), data(0, 64, 64)/8, data(1, 64, 64)/8)""",
        """
inputs = data(2, SIZE, 32, 64)
def f(w):
    h, _ = jax.lax.scan(lambda h, x: (jnp.tanh(h @ w + x), None), jnp.zeros((32, 64)), inputs)
    return (h * h).sum()
measure(jax.jit(jax.grad(f)), data(0, 64, 64) / 8, data(1, 64, 64) / 8)""",
    ),
    Work(
        "gradient of float32 attention, SIZE by 256 by 64",
        8,
        1.2,
        """
func f(x tensor.Tensor) tensor.Tensor {
	q, k, v := x.Index(0), x.Index(1), x.Index(2)
	y := tensor.Softmax(q.MatMul(k.Transpose(0, 2, 1))/8, 2).MatMul(v)
	return (y * y).Sum()
}
func qkv(phase float64) tensor.Tensor { return data(phase, 3, SIZE, 256, 64).As(tensor.Float32) }
measure(Compile(Grad(f)), qkv(0), qkv(1))""",
        """
def f(x):
    q, k, v = x
    y = jax.nn.softmax(q @ k.transpose(0, 2, 1) / 8, 2) @ v
    return (y * y).sum()
measure(jax.jit(jax.grad(f)), *(data(phase, 3, SIZE, 256, 64).astype("float32") for phase in (0, 1)))""",
        tolerance=1e-3,
    ),
    Work(
        "gradient of logistic regression, SIZE by 50",
        100_000,
        1.2,
        """
rows, labels := data(2, SIZE, 50), tensor.Sign(data(3, SIZE))
func f(w tensor.Tensor) tensor.Tensor { return tensor.Softplus(-labels * rows.MatMul(w)).Mean() }
measure(Compile(Grad(f)), data(0, 50)/7, data(1, 50)/7)""",
        """
rows, labels = data(2, SIZE, 50), jnp.sign(data(3, SIZE))
def f(w): return jax.nn.softplus(-labels * (rows @ w)).mean()
measure(jax.jit(jax.grad(f)), data(0, 50) / 7, data(1, 50) / 7)""",
    ),
    transform("FFT of SIZE numbers", 65_536, "SIZE", "-1"),
    transform("FFT of SIZE rows of 1,024", 100, "SIZE, 1024", "-1"),
    transform("FFT of SIZE rows of 1,009, a prime", 100, "SIZE, 1009", "-1"),
    transform("FFT of SIZE rows of 100,003, a prime", 1, "SIZE, 100003", "-1"),
    transform("FFT in two dimensions, SIZE by 512", 512, "SIZE, 512", "0, 1"),
    convolution(
        "float32 Conv, SIZE by 64 by 56 by 56 with 64 filters of 3 by 3", 2, "64, 56, 56", "64, 64, 3, 3", 1, 1
    ),
    convolution(
        "float32 Conv, SIZE by 3 by 224 by 224 with 64 of 7 by 7, stride 2", 2, "3, 224, 224", "64, 3, 7, 7", 2, 3
    ),
    Work(
        "gradient of two float32 Conv layers, SIZE by 16 by 32 by 32",
        16,
        0.8,
        """
func single(t tensor.Tensor) tensor.Tensor { return t.As(tensor.Float32) }
images, outer, pads := single(data(2, SIZE, 16, 32, 32)), single(data(3, 32, 32, 3, 3)/16), []int{1, 1}
func f(w tensor.Tensor) tensor.Tensor {
	y := tensor.Conv(tensor.Tanh(tensor.Conv(images, w, nil, pads)), outer, nil, pads)
	return (y * y).Mean()
}
measure(Compile(Grad(f)), single(data(0, 32, 16, 3, 3)/12), single(data(1, 32, 16, 3, 3)/12))""",
        """
def single(t): return t.astype("float32")
images, outer = single(data(2, SIZE, 16, 32, 32)), single(data(3, 32, 32, 3, 3) / 16)
def conv(x, w): return jax.lax.conv(x, w, (1, 1), "SAME")
def f(w): return jnp.mean(conv(jnp.tanh(conv(images, w)), outer) ** 2)
measure(jax.jit(jax.grad(f)), single(data(0, 32, 16, 3, 3) / 12), single(data(1, 32, 16, 3, 3) / 12))""",
        tolerance=1e-3,
    ),
]


@dataclass(order=True)
class Figures:
    """What one fresh kernel measured."""

    warm: float
    first: float
    checksum: float
    megabytes: float


def measure(kernel_name: str, prelude: str, code: str) -> Figures:
    with Kernel(kernel_name) as kernel:
        cells = [kernel.run(prelude), kernel.run(code)]
        if error := "".join(cell.error for cell in cells):
            raise SystemExit(error)
        status = Path(f"/proc/{getattr(kernel.manager.provisioner, 'pid', '')}/status").read_text()
    first, warm, checksum = map(float, cells[1].printed().split())
    return Figures(warm, first, checksum, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6)


def duration(seconds: float) -> str:
    number, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{number:.{1 if number < 100 else 0}f} {unit}"


def row(work: Work, size: int) -> list[str]:
    go, python = (code.replace("SIZE", str(size)) for code in (work.go, work.python))
    ours = min(measure("nabla", GO_PRELUDE, go) for _ in range(2))
    theirs = min(measure("python3", PYTHON_PRELUDE.replace("ASYNCHRONOUS", str(a)), python) for a in (False, True))
    name = work.name.replace("SIZE", f"{size:,}")
    if not math.isclose(ours.checksum, theirs.checksum, rel_tol=work.tolerance):
        raise SystemExit(f"{name}: nabla gives {ours.checksum}, and JAX {theirs.checksum}")
    return [
        name,
        duration(ours.warm),
        duration(theirs.warm),
        f"{theirs.warm / ours.warm:.1f}",
        str(work.aim) if size == work.size else "",
        f"{duration(ours.first)} / {duration(theirs.first)}",
        f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}",
    ]


def main(words: list[str]) -> None:
    print("| | nabla | JAX | ratio | aim | first call, nabla / JAX | peak MB, nabla / JAX |\n" + "|---" * 7 + "|")
    for work in WORK:
        if not words or any(word in work.name for word in words):
            for size in (work.size, work.larger * work.size):
                print("|", " | ".join(row(work, size)), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
