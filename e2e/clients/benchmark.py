"""Times what a person waits for in nabla, and in ipykernel with JAX. scripts/benchmark runs it."""

import math
import statistics
from dataclasses import dataclass

from driver import Kernel

STARTS = 7
EDITS = 25
# Each side counts with its best round, which is the one least disturbed by other work.
ROUNDS = 7
JAX = 'import jax, jax.numpy as jnp\njax.config.update("jax_enable_x64", True)'


@dataclass
class Task:
    """A cell that prints one number, in both languages. NUMBER changes on each run, as in an edit."""

    name: str
    go: str
    python: str


TASKS = [
    Task("trivial cell", "fmt.Println(NUMBER * 2)", "print(NUMBER * 2)"),
    Task(
        "edit f, rerun its Hessian",
        "func f(p []float64) float64 { return math.Log(NUMBER+p[0]*p[0]) * math.Tanh(p[0]*p[1]) }\n"
        "fmt.Println(Hessian(f)([]float64{0.3, 0.7}).Sum().Float64())",
        "def f(p): return jnp.log(NUMBER + p[0] * p[0]) * jnp.tanh(p[0] * p[1])\n"
        "print(jax.hessian(f)(jnp.array([0.3, 0.7])).sum())",
    ),
]


def start(name: str) -> tuple[float, float]:
    """Returns the median seconds to the first reply, and megabytes after one cell."""
    seconds, megabytes = [], []
    for _ in range(STARTS):
        with Kernel(name) as kernel:
            kernel.run("1 + 1")
            seconds.append(kernel.seconds_to_start)
            megabytes.append(kernel.megabytes())
    return statistics.median(seconds), statistics.median(megabytes)


def edit(name: str, prelude: str, code: str) -> tuple[float, float]:
    """Returns the median seconds of a round trip, and the sum of what was printed."""
    with Kernel(name) as kernel:
        kernel.run(prelude)
        cells = [kernel.run(code.replace("NUMBER", f"{i}.25")) for i in range(EDITS)]
    return statistics.median(cell.seconds for cell in cells), sum(float(cell.printed()) for cell in cells)


def report(name: str, ours: float, theirs: float, unit: str) -> None:
    print(f"| {name} | {ours:.1f} {unit} | {theirs:.1f} {unit} | {theirs / ours:.1f} |", flush=True)


def main() -> None:
    print("| | nabla | ipykernel | ratio |\n|---|---|---|---|")
    (our_start, our_size), (their_start, their_size) = start("nabla"), start("python3")
    report("start", our_start * 1000, their_start * 1000, "ms")
    for task in TASKS:
        rounds = [(edit("nabla", "", task.go), edit("python3", JAX, task.python)) for _ in range(ROUNDS)]
        (ours, our_sum), (theirs, their_sum) = (min(side) for side in zip(*rounds, strict=True))
        if not math.isclose(our_sum, their_sum):
            raise SystemExit(f"{task.name}: nabla gives {our_sum}, and Python {their_sum}")
        report(task.name, ours * 1000, theirs * 1000, "ms")
    report("idle memory", our_size, their_size, "MB")


if __name__ == "__main__":
    main()
