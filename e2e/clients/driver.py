"""Runs cells on a kernel through jupyter_client."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

PATIENCE = 120
WIDGET = "application/vnd.jupyter.widget-view+json"
Message = dict[str, Any]


@dataclass
class Cell:
    """What running a cell gave."""

    reply: Message = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    seconds: float = 0

    def contents(self, kind: str) -> list[Message]:
        return [m["content"] for m in self.messages if m["msg_type"] == kind]

    def printed(self, stream: str = "stdout") -> str:
        return "".join(c["text"] for c in self.contents("stream") if c["name"] == stream)

    @property
    def value(self) -> str:
        return "".join(c["data"]["text/plain"] for c in self.contents("execute_result"))

    @property
    def error(self) -> str:
        return "\n".join(line for c in self.contents("error") for line in c["traceback"])


class Kernel:
    """A kernel process in a folder of its own, and a client of it."""

    def __init__(self, name: str = "nabla", transport: str = "tcp") -> None:
        self.folder = tempfile.TemporaryDirectory()
        address = "127.0.0.1" if transport == "tcp" else f"{self.folder.name}/kernel"
        self.manager = KernelManager(kernel_name=name, transport=transport, ip=address)
        # ZeroMQ tries again only every 100 ms, which would be most of the time to start.
        self.manager.context.setsockopt(zmq.RECONNECT_IVL, 1)
        self.clients: list[BlockingKernelClient] = []
        began = time.perf_counter()
        self.manager.start_kernel(cwd=self.folder.name, stderr=subprocess.DEVNULL)
        self.client = self.connect()
        self.client.kernel_info(reply=True, timeout=PATIENCE)
        self.seconds_to_start = time.perf_counter() - began
        self.client.wait_for_ready(PATIENCE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self.clients:
            client.stop_channels()
        self.manager.shutdown_kernel(now=True)
        self.folder.cleanup()

    def connect(self) -> BlockingKernelClient:
        """Returns a client with an identity of its own."""
        client = BlockingKernelClient(context=self.manager.context)
        client.load_connection_info(self.manager.get_connection_info())
        client.start_channels(hb=False)
        self.clients.append(client)
        return client

    def run(self, code: str, on_output: Callable[[Message], None] | None = None, **options: Any) -> Cell:
        cell, began = Cell(), time.perf_counter()

        def keep(message: Message) -> None:
            cell.messages.append(message)
            cell.seconds = time.perf_counter() - began
            if on_output:
                on_output(message)

        options = {"stop_on_error": False, "allow_stdin": False} | options
        cell.reply = self.client.execute_interactive(code, output_hook=keep, timeout=PATIENCE, **options)["content"]
        return cell

    def tell(self, kind: str, metadata: Message | None = None, **content: Any) -> Cell:
        """Sends a shell message that has no reply, and returns all that is published until it is handled."""
        request, cell = self.client.session.msg(kind, content, metadata=metadata), Cell()
        self.client.shell_channel.send(request)
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            cell.messages.append(message)
            is_ours = message["parent_header"].get("msg_id") == request["msg_id"]
            if is_ours and message["content"].get("execution_state") == "idle":
                return cell

    @property
    def process(self) -> int:
        return int(getattr(self.manager.provisioner, "pid", 0))

    def megabytes(self) -> float:
        """Returns the resident size of the kernel's process."""
        return int(subprocess.check_output(["/bin/ps", "-o", "rss=", "-p", str(self.process)])) * 1024 / 1e6
