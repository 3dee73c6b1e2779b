"""The configuration in docs/class.md, under a real JupyterHub on loopback."""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import ExitStack, closing
from pathlib import Path

import requests
import websocket
from jupyter_client.session import Session

from classroom import TOUR, peak_megabytes, read_lesson
from driver import PATIENCE, Cell

DOCUMENTED = re.search(r"```python\n(.*?)```", Path("../../docs/class.md").read_text(), re.DOTALL)[1]
WITHOUT_ACCOUNTS = """
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.spawner_class = "simple"
c.JupyterHub.services = [dict(name="test", api_token={token!r})]
c.JupyterHub.load_roles = [dict(name="test", services=["test"], scopes=["admin:servers", "access:servers"])]
c.SimpleLocalProcessSpawner.home_dir_template = {folder!r} + "/home of {{username}}"
c.Spawner.env_keep = ["PATH", "LANG", "JUPYTER_PATH"]
c.Spawner.args.append("--allow-root")
c.Spawner.http_timeout = {patience}

def leave_one_student_to_mem_limit(spawner):
    if spawner.user.name == "student2":
        spawner.environment = dict()
        spawner.mem_limit = "600M"

c.Spawner.pre_spawn_hook = leave_one_student_to_mem_limit
"""
FILL = "func fill() { var xs [][]byte; for { xs = append(xs, bytes.Repeat([]byte{1}, 100000)) } }\nfill()"


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Hub(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        ports, token = free_ports(3), secrets.token_hex()
        cls.address, cls.headers = f"127.0.0.1:{ports[0]}", {"Authorization": f"token {token}"}
        changes = WITHOUT_ACCOUNTS.format(ports=ports, token=token, folder=folder, patience=PATIENCE)
        Path(folder, "jupyterhub_config.py").write_text(DOCUMENTED + changes)
        path = os.pathsep.join([os.environ["PATH"], os.path.dirname(os.environ["NABLA"])])
        cls.hub = subprocess.Popen([sys.executable, "-m", "jupyterhub"], cwd=folder, env=os.environ | {"PATH": path})
        cls.enterClassContext(cls.hub)
        cls.addClassCleanup(cls.hub.terminate)
        cls.wait_for("hub/api")
        for student in ["student1", "student2"]:
            cls.call("POST", f"hub/api/users/{student}/server")
            cls.wait_for(f"user/{student}/api/status")

    @classmethod
    def call(cls, method, path):
        url = f"http://{cls.address}/{path}"
        response = requests.request(method, url, headers=cls.headers, timeout=PATIENCE)
        response.raise_for_status()
        return response

    @classmethod
    def wait_for(cls, path):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return cls.call("GET", path).json()
            except requests.RequestException:
                if time.monotonic() > deadline or cls.hub.poll() is not None:
                    raise
                time.sleep(0.2)

    def start_kernel(self, student):
        """Starts the student's default kernel, and returns a function that runs a cell on it."""
        kernels = f"user/{student}/api/kernels"
        kernel = f"{kernels}/{self.call('POST', kernels).json()['id']}"
        self.addCleanup(self.call, "DELETE", kernel)
        link = websocket.create_connection(f"ws://{self.address}/{kernel}/channels", PATIENCE, header=self.headers)
        self.enterContext(closing(link))

        def run(code):
            request, cell, idle = (
                Session().msg("execute_request", {"code": code, "stop_on_error": False}),
                Cell(),
                False,
            )
            link.send(json.dumps(request | {"channel": "shell"}, default=str))
            while not (idle and cell.reply):
                message = json.loads(link.recv())
                if message["parent_header"].get("msg_id") != request["msg_id"]:
                    continue
                cell.messages.append(message)
                idle = idle or message["content"].get("execution_state") == "idle"
                if message["msg_type"] == "execute_reply":
                    cell.reply = message["content"]
                if message["msg_type"] == "stream" and message["content"]["text"] == "interrupt me\n":
                    self.call("POST", f"{kernel}/interrupt")
            return cell

        return run

    def test_a_student_finds_the_kernel_and_the_tour(self):
        offered = self.call("GET", "user/student1/api/kernelspecs").json()
        self.assertEqual(offered["default"], "nabla")
        logo = offered["kernelspecs"]["nabla"]["resources"]["logo-64x64"]
        self.assertTrue(self.call("GET", logo.lstrip("/")).content.startswith(b"\x89PNG"))
        first_page = re.search(r'default_url = "/lab/tree/(.*)"', DOCUMENTED)[1]
        self.assertEqual(self.call("GET", f"user/student1/files/{first_page}").content, TOUR.read_bytes())

    def test_the_tour_runs_and_students_share_nothing(self):
        first, second = self.start_kernel("student1"), self.start_kernel("student2")
        for step in read_lesson(TOUR):
            self.assertTrue(first(step.code).reply["status"] == "ok" or step.may_fail, step.code)
        self.assertEqual(first("mine := Grad(math.Exp)(0)\nmine").value, "1")
        self.assertIn("undefined: mine", second("mine").error)
        self.assertIn("interrupt", first('fmt.Println("interrupt me")\nfor {}').error.lower())

    def test_a_kernel_stays_within_its_memory(self):
        for student, limit, ceiling in [("student1", "400 MB", 800), ("student2", "315 MB", 629)]:
            with self.subTest(student):
                run = self.start_kernel(student)
                run("kept := 7")
                self.assertIn(f"the limit is {limit}", run("make([]byte, 500e6)").error)
                self.assertIn(f"past the limit of {limit}", run(FILL).error)
                self.assertEqual(run("kept").value, "7")
                if sys.platform == "linux":
                    self.assertLess(peak_megabytes(int(run("os.Getpid()").value)), ceiling)
