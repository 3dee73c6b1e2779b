"""The course: its saved outputs are up to date, and its exercises can be solved."""

import json
import math
import os
import re
import subprocess
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

import nbclient
import nbformat

from driver import PATIENCE, WIDGET

FOLDER = Path("../../notebooks").resolve()
LESSONS = sorted(FOLDER.glob("*.ipynb"))
NUMBER = re.compile(r"([-+]?\d+\.?\d*(?:e[-+]?\d+)?)")
# Processors round differently, so two errors of rounding count as equal.
ROUNDING = 1e-10
CHECK = "\n// The check"


def tagged(notebook: nbformat.NotebookNode, tag: str) -> list[nbformat.NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def wrong_answers(lesson: Path) -> dict[str, list[str]]:
    """What a student might write in place of the stub, by the id of the exercise's cell."""
    answers = defaultdict(list)
    for chunk in ("\n" + (FOLDER / "testdata" / f"{lesson.stem}.txt").read_text()).split("\n=== ")[1:]:
        cell, _, code = chunk.partition("\n")
        answers[cell.strip()].append(code + "\n")
    return answers


def text_of(cell: nbformat.NotebookNode) -> str:
    """All that a cell's outputs say, and the kinds of their pictures, however a stream was split."""
    parts = []
    for output in cell.outputs:
        parts.append(output.get("text", "") + output.get("evalue", ""))
        for kind, content in sorted(output.get("data", {}).items()):
            if kind == "text/html":
                parts.append(f"\n{kind}: {re.sub('<[^>]*>', ' ', content)}\n")
            elif kind != WIDGET:
                parts.append(f"\n{kind}: {content if kind.startswith('text/') else ''}\n")
    return re.sub(" +", " ", "".join(parts))


def reads_alike(a: str, b: str) -> bool:
    ours, theirs = NUMBER.split(a), NUMBER.split(b)
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(x), float(y), rel_tol=ROUNDING) or max(abs(float(x)), abs(float(y))) < ROUNDING
        for x, y in zip(ours[1::2], theirs[1::2], strict=True)
    )


class Course(unittest.TestCase):
    maxDiff = None

    def run_alone(self, notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "lesson.ipynb"
        nbformat.write(notebook, path)
        command = [os.environ["NABLA"], "run", str(path), "-o", str(path)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(list(nbformat.validator.iter_validate(json.loads(path.read_text()))), [])
        return nbformat.read(path, as_version=4)

    def assert_current(self, saved: nbformat.NotebookNode, fresh: nbformat.NotebookNode) -> None:
        for old, new in zip(saved.cells, fresh.cells, strict=True):
            advice = f"cell {old.id} is out of date: run go generate ./notebooks"
            self.assertEqual(old.get("execution_count"), new.get("execution_count"), advice)
            is_fixed = old.cell_type == "code" and old not in tagged(saved, "output-varies")
            if is_fixed and not reads_alike(text_of(old), text_of(new)):
                self.assertEqual(text_of(old), text_of(new), advice)

    def test_only_rounding_is_forgiven(self) -> None:
        self.assertTrue(reads_alike("0.07700375373139678, off by 3e-12", "0.0770037537313969, off by 1.1e-13"))
        for changed in ["loss 0.26", "loss -0.25", "lost 0.25", "loss 0.25 1", "loss NaN"]:
            self.assertFalse(reads_alike("loss 0.25", changed), changed)

    def test_nabla_run_gives_the_saved_outputs(self) -> None:
        for path in LESSONS:
            with self.subTest(path.name):
                saved = nbformat.read(path, as_version=4)
                fresh = self.run_alone(saved)
                self.assertEqual(saved.metadata, fresh.metadata)
                self.assert_current(saved, fresh)

    def test_nbclient_gives_the_saved_outputs(self) -> None:
        for path in LESSONS:
            with self.subTest(path.name):
                client = nbclient.NotebookClient(nbformat.read(path, as_version=4), timeout=PATIENCE)
                self.assert_current(nbformat.read(path, as_version=4), client.execute())

    def test_each_exercise_waits_for_an_answer_and_accepts_its_solution(self) -> None:
        for path in LESSONS:
            with self.subTest(path.name):
                lesson = nbformat.read(path, as_version=4)
                self.assertTrue(tagged(lesson, "exercise"))
                for exercise, solution in zip(tagged(lesson, "exercise"), tagged(lesson, "solution"), strict=True):
                    self.assertRegex(text_of(exercise), r"text/plain: (Your turn|Not yet)\.")
                    (code,) = re.findall(r"```go\n(.*?)```", solution.source, re.DOTALL)
                    exercise.source = code + exercise.source[exercise.source.index(CHECK) :]
                for exercise in tagged(self.run_alone(lesson), "exercise"):
                    self.assertEqual(len(exercise.outputs), 1, text_of(exercise))
                    self.assertIn("text/plain: Correct.", text_of(exercise), exercise.source)

    def test_each_exercise_gives_a_hint_for_each_wrong_answer(self) -> None:
        for path in LESSONS:
            lesson = nbformat.read(path, as_version=4)
            answers = wrong_answers(path)
            cells = []
            for cell in lesson.cells:
                if cell not in tagged(lesson, "exercise"):
                    cells.append(cell)
                    continue
                self.assertGreaterEqual(len(answers[cell.id]), 2, cell.id)
                check = cell.source[cell.source.index(CHECK) :]
                cells += [nbformat.v4.new_code_cell(a + check, metadata=cell.metadata) for a in answers[cell.id]]
            lesson.cells = cells
            for attempt in tagged(self.run_alone(lesson), "exercise"):
                with self.subTest(attempt.source):
                    self.assertIn("text/plain: Not yet.", text_of(attempt))

    def test_the_tour_links_every_lesson_and_no_link_is_broken(self) -> None:
        links = {path.name: set(re.findall(r"\]\(([\w-]+\.ipynb)\)", path.read_text())) for path in LESSONS}
        self.assertEqual(links["01-tour.ipynb"], links.keys() - {"01-tour.ipynb"})
        self.assertLessEqual(set().union(*links.values()), links.keys())

    def test_the_course_is_small_enough_to_embed(self) -> None:
        self.assertLess(sum(path.stat().st_size for path in LESSONS), 5e6)
