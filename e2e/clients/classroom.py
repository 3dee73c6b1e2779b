"""Runs a lesson in many kernels at once. scripts/class-benchmark runs it."""

import argparse
import json
import os
import re
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_core.utils import ensure_event_loop

from driver import Kernel

TOUR = Path(__file__).resolve().parents[2] / "notebooks" / "01-tour.ipynb"
MOST_MEGABYTES = 150


@dataclass
class Step:
    code: str
    may_fail: bool


@dataclass
class Outcome:
    seconds: float
    megabytes: float
    failure: str = ""


def read_lesson(path: Path) -> list[Step]:
    cells = [(cell, cell["metadata"].get("tags", [])) for cell in json.loads(path.read_bytes())["cells"]]
    return [
        Step("".join(cell["source"]), "raises-exception" in tags)
        for cell, tags in cells
        if cell["cell_type"] == "code" and "skip-execution" not in tags
    ]


def peak_megabytes(process: int) -> float:
    """Returns the most that a process has had resident, or 0 if it has ended."""
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def study(kernel: Kernel, lesson: list[Step]) -> Outcome:
    began, failure = time.perf_counter(), ""
    for number, step in enumerate(lesson, 1):
        try:
            cell = kernel.run(step.code)
        except TimeoutError:
            failure = f"cell {number}: no answer"
            break
        if cell.reply["status"] != "ok" and not step.may_fail:
            failure = f"cell {number}: {cell.reply.get('evalue')}"
            break
    ensure_event_loop().close()  # the client made one for this thread, which would complain at exit
    return Outcome(time.perf_counter() - began, peak_megabytes(kernel.process), failure)


def teach(path: Path, students: int) -> list[Outcome]:
    lesson = read_lesson(path)
    with ExitStack() as stack:
        kernels = []
        for _ in range(students):
            # A student's first graph costs more than later ones, so each starts with an empty cache.
            os.environ["XDG_CACHE_HOME"] = stack.enter_context(TemporaryDirectory())
            kernels.append(stack.enter_context(Kernel()))
            for file in filter(Path.is_file, path.parent.iterdir()):
                shutil.copy(file, kernels[-1].folder.name)
        with ThreadPoolExecutor(students) as pool:
            return list(pool.map(lambda kernel: study(kernel, lesson), kernels))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/class-benchmark", description=__doc__)
    parser.add_argument("lesson", nargs="?", type=Path, default=TOUR, help="a notebook (default: the tour)")
    parser.add_argument("--kernels", type=int, default=30, help="how many run it (default: 30)")
    arguments = parser.parse_args()
    if arguments.kernels < 1 or not arguments.lesson.is_file():
        parser.error("it needs a notebook that exists, and at least one kernel")

    outcomes = teach(arguments.lesson, arguments.kernels)
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    sizes, slowest = [outcome.megabytes for outcome in outcomes], max(outcome.seconds for outcome in outcomes)
    print("| lesson | kernels | failed | median peak | largest peak | slowest |\n|---|---|---|---|---|---|")
    print(
        f"| {arguments.lesson.name} | {len(outcomes)} | {len(failures)} "
        f"| {statistics.median(sizes):.0f} MB | {max(sizes):.0f} MB | {slowest:.1f} s |"
    )
    if max(sizes) > MOST_MEGABYTES:
        failures.append(f"a kernel held more than {MOST_MEGABYTES} MB")
    if failures:
        raise SystemExit("\n".join(sorted(set(failures))))


if __name__ == "__main__":
    main()
