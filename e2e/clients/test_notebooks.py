"""Whole notebooks, run by `nabla run`."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from driver import PATIENCE

NABLA = os.environ["NABLA"]
NOTHING_ON_PATH = {"PATH": ""}


def read_valid(path):
    stored = json.loads(path.read_text())
    if faults := list(nbformat.validator.iter_validate(stored)):
        raise faults[0]
    return nbformat.read(path, as_version=4)


class Notebooks(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "out.ipynb"

    def start(self, notebook):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL, "text": True}
        return self.enterContext(
            subprocess.Popen([NABLA, "run", notebook, "-o", self.out], env=NOTHING_ON_PATH, **pipes)
        )

    def start_cells(self, *cells):
        path = self.folder / "in.ipynb"
        nbformat.write(new_notebook(cells=[new_code_cell(code) for code in cells]), path)
        return self.start(path)

    def test_a_failing_cell_fails_the_run_and_is_saved(self):
        (self.folder / "beside.txt").write_text("found")
        process = self.start_cells('text, _ := os.ReadFile("beside.txt")\nfmt.Println(string(text))', "os.Exit(0)", "1")
        printed, errors = process.communicate(timeout=PATIENCE)
        self.assertEqual((process.returncode, printed), (1, "found\n"))
        self.assertIn("stopped at cell 2", errors)
        kinds = [[output.output_type for output in cell.outputs] for cell in read_valid(self.out).cells]
        self.assertEqual(kinds, [["stream"], ["error"], []])

    def test_a_slider_is_saved_as_text_above_its_result(self):
        process = self.start_cells('display.Slider("a", 0, 4, 2, func(a float64) any { return a * 21 })')
        self.assertEqual(process.wait(PATIENCE), 0)
        saved = [output.data for output in read_valid(self.out).cells[0].outputs]
        texts = ["slider a, from 0 to 4 (run the cell to move it)", "a = 2", "42"]
        self.assertEqual(saved, [{"text/plain": text} for text in texts])

    def test_an_interrupted_run_is_saved(self):
        process = self.start_cells('fmt.Println("running")\nfor {}')
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), 1)
        self.assertEqual(read_valid(self.out).cells[0].outputs[0].text, "running\n")

    def test_doctor_tries_a_gpu(self):
        command = [NABLA, "doctor", "--gpu", "--device", "webgpu", "--only", "loop"]
        with_gpu = os.environ | {"NABLA_WGPU_LIB": os.environ["NABLA_TEST_WGPU_LIB"]}
        report = subprocess.check_output(command, env=with_gpu, text=True)
        self.assertIn("webgpu:0 agrees with the CPU", report)
        self.assertRegex(report, r"\| gradient of a 500-step loop \| \d+ \| [\d.]+ ms \| [\d.]+ ms \|")

    def test_doctor_finds_the_kernel_through_jupyter(self):
        report = subprocess.check_output([NABLA, "doctor"], text=True)
        self.assertIn(f"installed in {Path(NABLA).parent}\n", report)
        self.assertIn("gives 6", report)
