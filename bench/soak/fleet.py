"""Two servers of two workers each, and the means to kill them."""

import asyncio
import base64
import os
import random
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

from bench.redis_server import HOST, free_port

SERVERS = WORKERS = 2
FLOW = Path(__file__).with_name("flow") / "flow.yaml"
SABOTAGE = {
    "once": ("once: true", "once: false"),
    "summary": ("show: [party, name, guests, room, price]", "show: [party, name, room]"),
}
"""Edits to the flow. Each must raise one of the counts."""


class Fleet:
    def __init__(self, folder: Path, restaurant_url: str, store: str, sabotage: str) -> None:
        self._folder, self._restaurant_url, self._store = folder, restaurant_url, store
        self._edit = SABOTAGE.get(sabotage, ("", ""))
        self._ports = [free_port() for _ in range(SERVERS)]
        self._log = folder / "servers.log"
        self.urls = [f"http://{HOST}:{port}" for port in self._ports]
        self.killed: set[int] = set()

    def __enter__(self) -> Self:
        (self._folder / FLOW.name).write_text(FLOW.read_text("utf-8").replace(*self._edit), "utf-8")
        serve = [str(Path(sys.executable).with_name("heelwork")), "serve", str(self._folder)]
        serve += ["--store", self._store, "--workers", str(WORKERS), "--log-level", "debug"]
        serve += ["--webhook", f"{self._restaurant_url}/events"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("HEELWORK_")}
        env |= {"RESTAURANT_URL": self._restaurant_url, "TMPDIR": str(self._folder)}
        env["HEELWORK_WEBHOOK_SECRET"] = base64.b64encode(os.urandom(32)).decode()
        with self._log.open("a") as log:
            self._servers = [
                subprocess.Popen(
                    [*serve, "--port", str(port)], cwd=self._folder, env=env, stdout=log, stderr=log, process_group=0
                )
                for port in self._ports
            ]
        return self

    def __exit__(self, *_: object) -> None:
        for server in self._servers:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    async def workers(self, least: int) -> list[int]:
        """Those that serve, once there are this many."""
        while True:
            log = self._log.read_text("utf-8")
            started = set(map(int, re.findall(r'"pid": (\d+), "message": "Application startup complete', log)))
            if len(started - self.killed) >= least:
                return sorted(started - self.killed)
            if any(server.poll() is not None for server in self._servers):
                raise RuntimeError(f"A server has stopped:\n{log[-2000:]}")
            await asyncio.sleep(0.1)

    async def kill_a_worker(self, chance: random.Random) -> None:
        pid = chance.choice(await self.workers(1))
        self.killed.add(pid)
        os.kill(pid, signal.SIGKILL)
