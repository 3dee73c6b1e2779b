"""What a client can ask of the kernel beyond running a cell."""

import time
import unittest

from driver import PATIENCE, Kernel


class Protocol(unittest.TestCase):
    def setUp(self):
        self.kernel = self.enterContext(Kernel())
        self.client = self.kernel.client

    def test_two_clients_share_variables_and_outputs_over_ipc(self):
        with Kernel(transport="ipc") as kernel:
            other = kernel.connect()
            other.wait_for_ready(PATIENCE)
            kernel.run('x := 21\nfmt.Print("shared")')
            while (message := other.get_iopub_msg(timeout=PATIENCE))["msg_type"] != "stream":
                pass
            self.assertEqual(message["content"]["text"], "shared")
            other.execute("x *= 2", reply=True, timeout=PATIENCE)
            self.assertEqual(kernel.run("x").value, "42")

    def test_input(self):
        answers = iter(["Ada", "36"])
        cell = self.kernel.run(
            'var name string\nvar age int\nfmt.Scan(&name, &age)\nfmt.Print(name, " ", age+1)',
            allow_stdin=True,
            stdin_hook=lambda _: self.client.input(next(answers)),
        )
        self.assertEqual(cell.printed(), "Ada 37")

    def test_reading_ends_when_the_client_takes_no_input(self):
        self.assertEqual(self.kernel.run("bufio.NewScanner(os.Stdin).Scan()").value, "false")

    def test_positions_count_code_points(self):
        self.kernel.run("θmax := 1.0")
        code = 'fmt.Println("😀", θm, math.Hypot)'
        start = code.index("θ")
        found = self.client.complete(code, start + 2, reply=True, timeout=PATIENCE)["content"]
        self.assertEqual((found["matches"], found["cursor_start"], found["cursor_end"]), (["θmax"], start, start + 2))
        found = self.client.inspect(code, code.index("Hypot") + 1, reply=True, timeout=PATIENCE)["content"]
        self.assertIn("Hypot(p, q float64)", found["data"]["text/plain"].replace("p float64,", "p,"))

    def test_a_display_is_updated_from_a_later_cell(self):
        (shown,) = self.kernel.run("out := display.Show(1)").contents("display_data")
        (updated,) = self.kernel.run("out.Update(2)").contents("update_display_data")
        self.assertEqual((updated["transient"], updated["data"]["text/plain"]), (shown["transient"], "2"))

    def test_silent_cell_with_user_expressions(self):
        cell = self.kernel.run('x := 3\nfmt.Print("unseen")', silent=True, user_expressions={"a": "x * x", "b": "y"})
        self.assertEqual({m["msg_type"] for m in cell.messages}, {"status"})
        self.assertEqual(cell.reply["user_expressions"]["a"]["data"]["text/plain"], "9")
        self.assertIn("undefined: y", cell.reply["user_expressions"]["b"]["evalue"])

    def test_a_failure_aborts_the_cells_behind_it(self):
        for code in ["x := 1", 'time.Sleep(300 * time.Millisecond)\npanic("boom")', "x = 2"]:
            self.client.execute(code)
        statuses = [self.client.get_shell_msg(timeout=PATIENCE)["content"]["status"] for _ in range(3)]
        self.assertEqual(statuses, ["ok", "error", "aborted"])
        self.assertEqual(self.kernel.run("x").value, "1")

    def test_shutdown_ends_the_process_in_good_order(self):
        self.client.execute("for {}")
        self.client.shutdown(reply=True, timeout=PATIENCE)
        self.assertEqual(self.kernel.manager.provisioner.process.wait(PATIENCE), 0)

    def test_an_idle_kernel_is_small(self):
        self.assertEqual(self.kernel.run("Grad(math.Sin)(0)").value, "1")
        self.assertLessEqual(self.kernel.megabytes(), 80)

    def test_an_idle_kernel_gives_back_what_cells_let_go(self):
        self.kernel.run('text := strings.Repeat("x", 300_000_000)')
        self.assertGreater(self.kernel.megabytes(), 300)
        self.kernel.run('text = ""')
        deadline = time.monotonic() + 60  # the runtime's own collection comes after two minutes
        while self.kernel.megabytes() > 80:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.2)

    def test_quit_asks_a_console_to_leave_unless_it_is_defined(self):
        self.assertEqual(self.kernel.run("quit").reply["payload"], [{"source": "ask_exit", "keepkernel": False}])
        self.kernel.run("quit := 3")
        cell = self.kernel.run("quit")
        self.assertEqual((cell.value, cell.reply["payload"]), ("3", []))
