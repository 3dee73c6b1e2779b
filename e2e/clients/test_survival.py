"""Accidents that must cost a cell, and not the variables."""

import time
import unittest

from driver import PATIENCE, Kernel

ENDLESS = [
    "for {}",
    "time.Sleep(time.Hour)",
    "<-make(chan int)",
    'for { fmt.Println("again") }',
    "Grad(func(x float64) float64 { for { x = math.Sin(x) } })(1)",
]
FATAL = {
    "func down(n int) int { return down(n+1) + 1 }\ndown(0)": "recursion",
    'go func() { panic("boom") }()\ntime.Sleep(time.Minute)': "boom",
    'time.AfterFunc(0, func() { panic("boom") })\ntime.Sleep(time.Minute)': "boom",
    "os.Exit(3)": "exit",
    'log.Fatal("farewell")': "fatal|exit",
    "make([]float64, 1<<40)": "memory",
    "Grad(func(x float64) float64 {\n for { x = math.Sin(x) } })(1)": r"the loop at in.*:2:.* has recorded",
    "func grow() { var xs []int; for { xs = append(xs, make([]int, 1000)...) } }\ngrow()": "memory",
}


class Survival(unittest.TestCase):
    def setUp(self):
        self.kernel = self.enterContext(Kernel())
        self.kernel.run("kept := 7")

    def interrupt_each(self, interrupt):
        def when_running(message):
            if message["msg_type"] == "display_data":
                time.sleep(0.2)
                interrupt()

        for code in ENDLESS:
            with self.subTest(code):
                cell = self.kernel.run(f"display.Show(0)\n{code}\nkept = 0", when_running)
                self.assertIn("interrupt", cell.error.lower())
                self.assertEqual(self.kernel.run("kept").value, "7")

    def test_interrupt_by_signal(self):
        self.interrupt_each(self.kernel.manager.interrupt_kernel)

    def test_interrupt_by_message(self):
        client = self.kernel.client
        self.interrupt_each(lambda: client.control_channel.send(client.session.msg("interrupt_request", {})))

    def test_what_would_end_a_program_ends_the_cell(self):
        for code, cause in FATAL.items():
            with self.subTest(code):
                self.assertRegex(self.kernel.run(code).reply["evalue"].lower(), cause)
                self.assertEqual(self.kernel.run("kept").value, "7")

    def test_many_lines_arrive_whole_and_in_order(self):
        cell = self.kernel.run("for i := range 100000 { fmt.Println(i) }")
        self.assertTrue(cell.printed() == "".join(f"{i}\n" for i in range(100000)))

    def test_a_flood_is_cut_with_a_notice(self):
        cell = self.kernel.run('for range 50000 { fmt.Println(strings.Repeat("x", 999)) }\nkept')
        self.assertEqual((len(cell.printed()), cell.value), (10_000_000, "7"))
        self.assertIn("limit of 10 MB", cell.printed("stderr"))

    def test_the_restarted_kernel_says_why_the_last_one_crashed(self):
        self.kernel.client.execute(
            'import "net/url"\nm := url.Values{}\nfor range 4 { go func() { for { m.Set("a", "b") } }() }\nselect {}'
        )
        self.kernel.manager.provisioner.process.wait(PATIENCE)
        self.kernel.manager.restart_kernel(now=True)
        self.kernel.client = self.kernel.connect()
        self.kernel.client.wait_for_ready(PATIENCE)
        self.assertIn("In[2]: fatal error: concurrent map", self.kernel.run("1").printed("stderr"))
