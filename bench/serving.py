"""A server process, and the lightest client that can load it. It reads /proc, so it needs Linux."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import NamedTuple

from bench.dialogue import FLOW, Json
from bench.redis_server import HOST, free_port, wait_for

Post = Callable[[Json], Awaitable[Json]]


def program(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


class Server(NamedTuple):
    port: int
    pid: int

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Post]:
        # A bare socket: an HTTP client would spend more than the server does, on the same cores.
        reader, writer = await asyncio.open_connection(HOST, self.port)
        head = f"POST /v1/flows/{FLOW} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"

        async def post(call: Json) -> Json:
            body = json.dumps(call)
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            length = (await reader.readuntil(b"\r\n\r\n")).partition(b"content-length: ")[2].split()[0]
            return dict(json.loads(await reader.readexactly(int(length))))

        try:
            yield post
        finally:
            writer.close()


@contextmanager
def serving(name: str, *arguments: str) -> Iterator[Server]:
    port = free_port()
    command = [program(name), *arguments, "--port", str(port), "--log-level", "error"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process,
    ):
        try:
            wait_for(port, 60)
            yield Server(port, process.pid)
        finally:
            process.terminate()
