"""Sliders and progress bars, as a client of the widget protocol sees them."""

import threading
import unittest

from driver import PATIENCE, WIDGET, Kernel


def texts(contents):
    return [content["data"]["text/plain"] for content in contents]


class Widgets(unittest.TestCase):
    def setUp(self):
        self.kernel = self.enterContext(Kernel())

    def sliders(self, code):
        self.cell = self.kernel.run(code)
        self.assertEqual(self.cell.error, "")
        return [c["data"][WIDGET]["model_id"] for c in self.cell.contents("display_data") if WIDGET in c["data"]]

    def slider(self, body):
        return self.sliders(f'display.Slider("a", 0, 4, 2, func(a float64) any {{\n{body}\n}})')[0]

    def send(self, slider, **data):
        return self.kernel.tell("comm_msg", comm_id=slider, data=data)

    def move(self, slider, value):
        self.moved = self.send(slider, method="update", state={"value": value}, buffer_paths=[])
        return "".join(texts(self.moved.contents("update_display_data"))[-1:])

    def open_comms(self, target=None):
        return self.kernel.client.comm_info(target, reply=True, timeout=PATIENCE)["content"]["comms"]

    def test_a_move_redraws_in_place_with_the_latest_definitions(self):
        self.kernel.run("func f(x float64) float64 { return x * x }")
        slider = self.slider("return Grad(f)(a)")
        first = self.cell.contents("display_data")[-1]
        self.assertEqual((texts([first]), self.move(slider, 3)), (["4"], "6"))
        self.assertEqual(self.moved.contents("update_display_data")[-1]["transient"], first["transient"])
        self.kernel.run("func f(x float64) float64 { return x * x * x }")
        self.assertEqual([self.move(slider, value) for value in (1, 99, "x", None)], ["3", "48", "", ""])

    def test_several_sliders_for_one_result_and_several_results(self):
        a, n, other = self.sliders(
            'display.Sliders([]display.Control{{Name: "a", Hi: 1}, {Name: "n", Lo: 1, Hi: 9, Start: 2, Step: 1}},\n'
            "\tfunc(at []float64) any { return at })\n"
            'display.Slider("other", 0, 1000, 0, func(x float64) any { return -x })'
        )
        steps = {c["comm_id"]: c["data"]["state"].get("step") for c in self.cell.contents("comm_open")}
        self.assertEqual([steps[a], steps[n], steps[other]], [0.01, 1, 10])
        self.assertEqual([self.move(a, 0.5), self.move(other, 10), self.move(n, 7)], ["[0.5 2]", "-10", "[0.5 7]"])
        self.assertEqual(texts(self.moved.contents("update_display_data"))[0], "a = 0.5, n = 7")

    def test_a_client_that_connects_again_gets_the_state(self):
        slider = self.slider("return a")
        self.move(slider, 3)
        self.assertEqual((len(self.open_comms("jupyter.widget")), self.open_comms("other")), (3, {}))
        (answer,) = self.send(slider, method="request_state").contents("comm_msg")
        self.assertEqual(answer["data"]["state"]["value"], 3)
        self.kernel.tell("comm_close", comm_id=slider, data={})
        self.assertNotIn(slider, self.open_comms())
        self.assertEqual(self.move(slider, 1), "")

    def test_a_client_that_did_not_run_the_cell_cannot_move_its_slider(self):
        slider = self.slider("return a")
        self.kernel.client = self.kernel.connect()
        self.kernel.client.wait_for_ready(PATIENCE)
        self.assertEqual(self.move(slider, 3), "")
        state = self.moved.contents("comm_msg")[0]["data"]["state"]
        self.assertEqual((state["value"], state["disabled"]), (2, True))

    def test_what_is_printed_is_replaced_with_the_result(self):
        slider = self.slider('fmt.Println("at", a)\nreturn -a')
        self.assertEqual(texts(self.cell.contents("display_data"))[1:], ["a = 2", "at 2", "-2"])
        self.move(slider, 3)
        self.assertEqual(texts(self.moved.contents("update_display_data")), ["a = 3", "at 3", "-3"])
        self.assertEqual(self.moved.printed(), "")

    def test_a_slider_lets_go_of_what_it_captured(self):
        def run_as(cell, code, deleted=()):
            metadata = {"cellId": cell, "deletedCells": list(deleted)}
            return self.kernel.tell("execute_request", metadata, code=code, silent=False)

        holds_100_mb = """{
            big := make([]byte, 1e8)
            display.Slider("a", 0, 1, 0, func(float64) any { return len(big) })
        }"""
        held = "runtime.GC()\nruntime.GC()\nvar m runtime.MemStats\nruntime.ReadMemStats(&m)\nm.HeapAlloc > 1e8"
        for name, remove in {
            "run again": lambda: run_as("first", "1"),
            "deleted": lambda: run_as("second", "1", deleted=["first"]),
            "reset": lambda: run_as("second", "%reset"),
            "cleared": lambda: run_as("first", holds_100_mb + "\ndisplay.Clear()"),
        }.items():
            with self.subTest(name):
                run_as("first", holds_100_mb)
                run_as("second", "1")
                self.assertEqual(self.kernel.run(held).value, "true")
                remove()
                self.assertEqual((self.open_comms(), self.kernel.run(held).value), ({}, "false"))

    def test_a_failure_takes_the_place_of_the_result(self):
        slider = self.slider("if a == 0 { os.Exit(1) }\nfor a == 1 {}\nreturn []int{7, 8, 9}[int(a)]")
        self.assertRegex(self.move(slider, 3), r"^In\[1\]:4:\d+: panic: runtime error: index out of range \[3\]")
        self.assertIn("os.Exit", self.move(slider, 0))
        threading.Timer(1, self.kernel.manager.interrupt_kernel).start()
        self.assertIn("interrupted", self.move(slider, 1))
        self.assertEqual(self.move(slider, 2), "9")

    def test_the_oldest_sliders_are_closed(self):
        sliders = self.sliders('for range 1001 { display.Slider("a", 0, 1, 0, func(a float64) any { return a }) }')
        self.assertIn(sliders[0], [c["comm_id"] for c in self.cell.contents("comm_close")])
        self.assertEqual([self.move(slider, 1) for slider in sliders[:2]], ["", "1"])

    def test_a_bad_range_shows_nothing(self):
        for numbers, cause in {"1, 1, 1": "from 1 to 1", "0, math.Inf(1), 0": "+Inf", "0, 1, 2": "starts at 2"}.items():
            cell = self.kernel.run(f'display.Slider("a", {numbers}, func(a float64) any {{ return a }})')
            self.assertIn(cause, cell.reply["evalue"])
            self.assertEqual(cell.contents("display_data"), [])

    def test_progress(self):
        for loop, total, last in [
            ("display.Progress(100000) { sum += i }", "4999950000", r"^\[#{20}\] 100000 of 100000 in [\d.]+m?s$"),
            ("display.Progress(10) { if i == 5 { break }; sum += i }", "10", r"^\[#{10} {10}\] 5 of 10 .*stopped$"),
            ("display.Progress(-1) { sum += i + 1 }", "0", "0 of 0"),
        ]:
            cell = self.kernel.run(f"sum := 0\nfor i := range {loop}\nsum")
            self.assertEqual(cell.value, total)
            self.assertRegex(texts(cell.contents("update_display_data"))[-1], last)

    def test_progress_tells_the_time_left(self):
        cell = self.kernel.run("for range display.Progress(2) { time.Sleep(150 * time.Millisecond) }")
        self.assertRegex(texts(cell.contents("update_display_data"))[0], r"1 of 2 in .*, \d+s left$")
