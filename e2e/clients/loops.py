"""Times the programs of the folder loops in a cell, and their derivatives, beside the Go compiler and JAX.

Each declares f(x []float64) float64 and input(). Arguments choose some by name.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
IN_JAX = ["burgers", "huber", "pairs"]

# Each job gives one number that depends on all of its work.
JOBS = {
    "f": "return f(x)",
    "JVP": "_, slope := JVP(f, x, v); return slope",
    "Grad": "return along(Grad(f)(x), v)",
    "HVP": "return along(HVP(f, x, v), v)",
}

TIMER = """
func along(a, v []float64) (sum float64) {
	for i := range a {
		sum += a[i] * v[i]
	}
	return sum
}

func moved(by float64) (x, v []float64) {
	x, v = input(), input()
	for i := range x {
		v[i] *= math.Sin(float64(i + 1))
		x[i] += by * v[i]
	}
	return x, v
}

func measure(job func(x, v []float64) float64) {
	var seconds, results []float64
	for start := time.Now(); len(seconds) < 3 || time.Since(start) < time.Second; {
		x, v := moved(1e-4 * float64(len(seconds)%20))
		began := time.Now()
		results = append(results, job(x, v))
		seconds = append(seconds, time.Since(began).Seconds())
	}
	fmt.Println(seconds[0], slices.Min(seconds), results[0])
}
"""


@dataclass
class Timing:
    first: float
    best: float
    result: float
    megabytes: float


def timing(*command: str | Path) -> Timing:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        words = child.stdout.read().split()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{command} failed")
    first, best, result = map(float, words[-3:])
    return Timing(first, best, result, usage.ru_maxrss / 1000)


def call_of(job: str) -> str:
    return f"measure(func(x, v []float64) float64 {{ {job} }})"


def compiled(source: str, job: str, folder: Path) -> Timing:
    main = f'package main\nimport ("fmt"; "math"; "slices"; "time")\n{source}{TIMER}func main() {{ {call_of(job)} }}'
    (folder / "main.go").write_text(main)
    subprocess.run(["go", "build", "-o", "compiled", "main.go"], cwd=folder, check=True)
    return timing(folder / "compiled")


def in_a_cell(source: str, job: str, folder: Path) -> Timing:
    cells: list[dict[str, object]] = [
        {"cell_type": "code", "source": text, "metadata": {}, "outputs": [], "execution_count": None}
        for text in (source + TIMER, call_of(job))
    ]
    notebook = folder / "loop.ipynb"
    notebook.write_text(json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}))
    return timing(folder / "nabla", "run", notebook)


def require_close(what: str, got: float, want: float, tolerance: float) -> None:
    if not math.isclose(got, want, rel_tol=tolerance):
        sys.exit(f"{what} is {got}, not {want}")


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.1f} ms" if seconds < 0.01 else f"{seconds * 1e3:.0f} ms"


def measure(path: Path, folder: Path) -> dict[str, Timing]:
    source = path.read_text()
    unit = compiled(source, JOBS["f"], folder)
    timings = {name: in_a_cell(source, job, folder) for name, job in JOBS.items()}
    difference = "a, _ := moved(1e-6); b, _ := moved(-1e-6); return (f(a) - f(b)) / 2e-6"
    require_close(f"{path.stem}'s value", timings["f"].result, unit.result, 1e-12)
    require_close(f"{path.stem}'s JVP", timings["JVP"].result, compiled(source, difference, folder).result, 1e-3)
    require_close(f"{path.stem}'s gradient", timings["Grad"].result, timings["JVP"].result, 1e-8)
    columns = [f"{t.best / unit.best:.1f} ({milliseconds(t.first)}, {t.megabytes:.0f} MB)" for t in timings.values()]
    print(f"| {path.stem} | {milliseconds(unit.best)} | {' | '.join(columns)} |", flush=True)
    return timings


def main() -> None:
    paths = [path for path in sorted(HERE.glob("loops/*.txt")) if path.stem in sys.argv[1:] or len(sys.argv) == 1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["go", "build", "-o", folder / "nabla", "."], cwd=HERE.parent.parent, check=True)
        print(f"| program | compiled | {' | '.join(JOBS)} |\n|---|---|---|---|---|---|")
        gradients = {path.stem: measure(path, folder)["Grad"] for path in paths}
    print("\n| gradient of | warm, nabla / JAX | first call | peak MB |\n|---|---|---|---|")
    for name in (name for name in IN_JAX if name in gradients):
        ours, theirs = gradients[name], timing(sys.executable, HERE / "loops_jax.py", name)
        require_close(f"{name}'s gradient", ours.result, theirs.result, 1e-8)
        print(
            f"| {name} | {milliseconds(ours.best)} / {milliseconds(theirs.best)} "
            f"| {milliseconds(ours.first)} / {milliseconds(theirs.first)} "
            f"| {ours.megabytes:.0f} / {theirs.megabytes:.0f} |"
        )


if __name__ == "__main__":
    main()
