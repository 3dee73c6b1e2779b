"""Parameters, given by `nabla run` and by papermill with the translator of the docs."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from driver import PATIENCE
from test_notebooks import NABLA, read_valid

DOCS = Path(__file__).parents[2] / "docs" / "commands.md"
AWKWARD = 'a "b" // `c` /* é\nos.Exit(1)'
KERNEL = {"name": "nabla", "display_name": "Go (nabla)", "language": "go"}


class Parameters(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "out.ipynb"
        cells = [
            new_code_cell('k, name := 2.0, ""\nvar xs []float32 = nil', metadata={"tags": ["parameters"]}),
            new_code_cell('fmt.Printf("%v %T %v %s", k/2, xs, xs, name)'),
        ]
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), self.folder / "in.ipynb")

    def call(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE, check=False)

    def papermill(self, *words: str) -> subprocess.CompletedProcess[str]:
        (translator,) = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)
        (self.folder / "papermill_go.py").write_text(translator)
        python = Path(os.environ["NABLA_TEST_CLASS"]) / "python"
        return self.call(str(python), "papermill_go.py", "in.ipynb", "out.ipynb", *words)

    def assert_printed(self, done: subprocess.CompletedProcess[str], text: str) -> None:
        self.assertEqual(done.returncode, 0, done.stderr)
        cells = read_valid(self.out).cells
        self.assertEqual((len(cells), cells[1].metadata.tags), (3, ["injected-parameters"]))
        self.assertEqual(cells[2].outputs[0].text, text)

    def test_nabla_run_sets_them_and_replaces_an_earlier_run_s(self) -> None:
        given = ["-p", "k=21", "-p", f"name={AWKWARD}", "-p", "xs=[1, 2.5]"]
        done = self.call(NABLA, "run", "in.ipynb", "-o", "out.ipynb", *given)
        self.assert_printed(done, f"10.5 []float32 [1 2.5] {AWKWARD}")
        done = self.call(NABLA, "run", "out.ipynb", "-o", "out.ipynb", "-p", "k=3")
        self.assert_printed(done, "1.5 []float32 [] ")

    def test_nabla_run_writes_nothing_after_a_bad_one(self) -> None:
        for given, says in {"q=1": "no such variable", "k=fast": "does not fit float64"}.items():
            done = self.call(NABLA, "run", "in.ipynb", "-o", "out.ipynb", "-p", given)
            self.assertEqual((done.returncode, done.stdout, self.out.exists()), (1, "", False))
            self.assertEqual(done.stderr.count(says), 1, done.stderr)

    def test_papermill_sets_them(self) -> None:
        done = self.papermill("-p", "k", "21", "-r", "name", AWKWARD, "-y", "xs: [1, 2.5]")
        self.assert_printed(done, f"10.5 []float32 [1 2.5] {AWKWARD}")
        self.assertNotIn("unknown parameter", done.stderr)

    def test_papermill_fails_on_a_bad_one(self) -> None:
        done = self.papermill("-p", "k", "fast")
        self.assertEqual(done.returncode, 1)
        self.assertIn("does not fit float64", done.stderr)
