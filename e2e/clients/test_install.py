"""Installing the program that $NABLA names, as a user does. The Go tests run this on each kind of release too."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

from jupyter_client.kernelspec import KernelSpecManager

from classroom import TOUR, read_lesson
from driver import PATIENCE, Kernel


class Install(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a home, with spaces é "))).resolve()
        self.program = shutil.copy(os.environ["NABLA"], self.home / "nabla download")
        self.enterContext(patch.dict(os.environ, HOME=str(self.home)))
        del os.environ["JUPYTER_DATA_DIR"], os.environ["JUPYTER_PATH"]

    def nabla(self, *args):
        return subprocess.check_output([self.program, *args], cwd=self.home, text=True, timeout=PATIENCE)

    def test_jupyter_finds_the_kernel_and_runs_the_tour(self):
        self.nabla("install")
        folder = Path(KernelSpecManager().get_kernel_spec("nabla").resource_dir)
        self.assertTrue(folder.is_relative_to(self.home))
        self.assertIn(f"installed in {folder}\n", self.nabla("doctor"))
        os.remove(self.program)
        with Kernel() as kernel:
            cells = [(step, kernel.run(step.code)) for step in read_lesson(TOUR)]
        self.assertEqual([cell.error for step, cell in cells if cell.error and not step.may_fail], [])
        self.assertTrue(any(cell.value.startswith("0.07700375373139") for _, cell in cells))

    def test_installing_over_a_running_kernel(self):
        self.nabla("install")
        with Kernel() as kernel:
            kernel.run("kept := 7")
            with open(self.program, "ab") as program:
                program.write(b"a newer build")
            self.assertIn("another build", self.nabla("doctor"))
            self.nabla("install")
            self.assertEqual(kernel.run("Grad(func(x float64) float64 { return x * x })(float64(kept))").value, "14")
        with Kernel() as kernel:
            cell = kernel.run('self, _ := os.ReadFile(os.Args[0])\nbytes.HasSuffix(self, []byte("a newer build"))')
            self.assertEqual(cell.value, "true")

    def test_the_tour_runs_as_windows_saves_it(self):
        self.nabla("notebooks", "my course")
        path = self.home / "my course" / TOUR.name
        clean, notebook = self.nabla("run", path), json.loads(path.read_bytes())
        self.assertIn("0.07700375373139", clean)
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"]).replace("\n", "\r\n")
        for encoding in ["utf-8-sig", "utf-16"]:
            with self.subTest(encoding):
                path.write_text(json.dumps(notebook, indent=1, ensure_ascii=False), encoding, newline="\r\n")
                self.assertEqual(self.nabla("run", path, "-o", "the result.ipynb"), clean)

    def test_doctor_fails_on_a_bad_memory_limit(self):
        with (
            patch.dict(os.environ, NABLA_MEMORY_LIMIT="512"),
            self.assertRaises(subprocess.CalledProcessError) as caught,
        ):
            self.nabla("doctor")
        self.assertRegex(caught.exception.output, r"BROKEN: NABLA_MEMORY_LIMIT.*\n +Give it a size")
