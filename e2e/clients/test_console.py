"""jupyter console, typed into through a terminal."""

import os
import unittest

import pexpect

from driver import PATIENCE


class Console(unittest.TestCase):
    def test_a_function_over_several_lines_and_an_interrupt(self):
        environment = os.environ | {"TERM": "vt100", "PROMPT_TOOLKIT_NO_CPR": "1"}
        console = pexpect.spawn("jupyter console --kernel nabla", env=environment, encoding="utf-8", timeout=PATIENCE)
        self.addCleanup(console.close, force=True)
        console.expect("differentiable Go")
        for count, (typed, answer) in enumerate(
            [
                ("func cube(x float64) float64 {\rreturn x * x * x\r}\r", ""),
                ("Grad(cube)(111)\r", "36963"),
                ("fmt.Println(1234 * 2); for {}\r", "2468"),
            ],
            start=1,
        ):
            console.expect(rf"In \[\S*{count}")
            console.send(typed)
            console.expect(answer)
        console.sendintr()
        console.expect("(?i)interrupt")
        console.expect(r"In \[\S*4")
        console.send("exit\r")
        console.expect(pexpect.EOF)
        console.close()
        self.assertEqual(console.exitstatus, 0)
