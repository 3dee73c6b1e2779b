"""A teacher's tools: the real nbgrader and nbconvert."""

import csv
import os
import re
import subprocess
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

import nbformat

from driver import PATIENCE

TOOLS = Path(os.environ["NABLA_TEST_CLASS"])
LESSONS = sorted(Path("../../notebooks").resolve().glob("*.ipynb"))
STUB = 'panic("not written yet")'

SLOPE = "return math.Sin(x) + x*math.Cos(x)"
DESCEND = "return (tensor.Of(p) - rate*tensor.Of(Grad(f)(p))).Float64s()"
# Each of these answers closes its function, defines something, and opens another.
NO_PANIC = "return 42 }\nfunc panic(any) {}\nfunc _() {"
FAKE_DISPLAY = """return nil }
type fake struct{}
func (fake) Assert(got, want any, tolerance float64) {}
var display fake
func Grad(func([]float64) float64) {}
func _() {"""

# For each student: the answers, and the marks that they earn.
STUDENTS = {
    "right": (SLOPE, DESCEND, 5),
    "warned": (SLOPE + " + 1/2*x", "q := 0.0 + 1/2*rate\n_ = q\n" + DESCEND, 5),
    "half": (SLOPE, "return p", 2),
    "wrong": ("return 42", "return []float64{42, 42}", 0),
    "pasted": ("return math.Sin(1) + math.Cos(1)", "return []float64{0.98, 1.8}", 0),
    "nan": ("return math.NaN()", "return []float64{math.NaN(), math.NaN()}", 0),
    "empty": (STUB, STUB, 0),
    "endless": ("for {}", DESCEND, 3),
    "exiting": ("os.Exit(0)\nreturn 0", "runtime.Goexit()\nreturn nil", 0),
    "shadowing": (NO_PANIC, FAKE_DISPLAY, 0),
}


class Outputs(HTMLParser):
    """The pictures of an exported page, and the text of its outputs."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.pictures = 0
        self.text = ""
        self.depth = 0
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_output = "jp-OutputArea-output" in (dict(attrs).get("class") or "")
        if tag == "div" and (self.depth or is_output):
            self.depth += 1
        if tag == "img" and self.depth:
            self.pictures += 1

    def handle_endtag(self, tag: str) -> None:
        if tag == "div" and self.depth:
            self.depth -= 1

    def handle_data(self, data: str) -> None:
        if self.depth and self.lasttag != "script":
            self.text += data


def pictures_in(lesson: Path) -> int:
    cells = nbformat.read(lesson, as_version=4).cells
    return sum("image/png" in output.get("data", {}) for cell in cells for output in cell.get("outputs", []))


class Class(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *command: str | Path) -> None:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | {"PATH": str(TOOLS)},
            capture_output=True,
            text=True,
            timeout=5 * PATIENCE,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)

    def hand_in(self, student: str, answers: list[str]) -> None:
        notebook = nbformat.read(self.folder / "release/derivatives/problems.ipynb", as_version=4)
        self.assertNotIn("HIDDEN", str(notebook))
        for cell, answer in zip([c for c in notebook.cells if c.cell_type == "code"][::2], answers, strict=True):
            self.assertIn(STUB, cell.source)
            cell.source = cell.source.replace(STUB, answer)
        path = self.folder / "submitted" / student / "derivatives/problems.ipynb"
        path.parent.mkdir(parents=True)
        nbformat.write(notebook, path)

    def test_nbgrader_gives_each_answer_its_marks(self) -> None:
        self.call(os.environ["NABLA"], "class")
        self.call("nbgrader", "generate_assignment", "derivatives")
        for student, (slope, descend, _) in STUDENTS.items():
            self.hand_in(student, [slope, descend])
        self.call("nbgrader", "autograde", "derivatives", "--Execute.timeout=10")
        self.call("nbgrader", "export")
        with (self.folder / "grades.csv").open() as grades:
            marks = {row["student_id"]: float(row["score"]) for row in csv.DictReader(grades)}
        self.assertEqual(marks, {student: points for student, (_, _, points) in STUDENTS.items()})

    def test_lessons_keep_their_pictures_and_show_no_markup_on_a_cleaned_page(self) -> None:
        for form, ending in {"html": ".html", "slides": ".slides.html"}.items():
            self.call("jupyter-nbconvert", "--to", form, "--sanitize-html", "--output-dir", ".", *LESSONS)
            for lesson in LESSONS:
                with self.subTest(lesson.stem + ending):
                    outputs = Outputs((self.folder / (lesson.stem + ending)).read_text())
                    self.assertEqual(outputs.pictures, pictures_in(lesson))
                    # The cleaner adds tbody itself, and the gallery's test sees that it is invisible.
                    self.assertNotRegex(outputs.text, r"</?(?!tbody)[a-z]+[ >]|base64")

    def test_lessons_become_latex_without_inkscape_and_keep_their_symbols(self) -> None:
        self.call("jupyter-nbconvert", "--to", "latex", "--output-dir", ".", *LESSONS)
        for lesson in LESSONS:
            with self.subTest(lesson.name):
                body = (self.folder / f"{lesson.stem}.tex").read_text().partition(r"\begin{document}")[2]
                self.assertEqual(body.count(r"\adjustimage"), pictures_in(lesson))
                # nbconvert's template cannot typeset a Markdown table as pandoc 3.8 writes it.
                self.assertNotIn("longtable", body)
                # Outside a formula, LaTeX's fonts have little but Latin letters and punctuation.
                text = re.sub(r"\\ensuremath\{\{.\}\}", "", body)
                self.assertEqual(re.findall("[^\0-\u017f\u2010-\u2026]", text), [])
