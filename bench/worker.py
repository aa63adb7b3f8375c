"""A runtime in a process of its own, which times itself. Requests and results are lines of JSON, and may overlap."""

import asyncio
import json
import os
from concurrent.futures import Future
from itertools import count
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Thread
from typing import Any

from bench.contender import Contender, Played, Setup
from bench.dialogue import Json

ROOT = Path(__file__).parents[1]


class Worker(Contender):
    def __init__(self, setup: Setup, *command: str) -> None:
        super().__init__(setup)
        # No runtime finds an API key or a setting in this environment, so none reports to a platform.
        environment = {"PATH": os.environ["PATH"], "NODE_ENV": "production"}
        arguments = [*command, setup.store, "trial" if setup.trial else "timed"]
        self._process: Any = Popen(arguments, stdin=PIPE, stdout=PIPE, text=True, env=environment, cwd=ROOT)
        self._ids = count()
        self._pending: dict[int, Future[Any]] = {}
        self._reader = Thread(target=self._read_results, daemon=True)
        self._reader.start()

    async def call(self, arguments: Json) -> Json:
        return dict(await self.request("call", arguments))

    async def state(self, session: str) -> Json:
        return dict(await self.request("state", session))

    async def drafts(self) -> list[str]:
        return list(await self.request("drafts"))

    async def rename_draft_step(self) -> None:
        await self.request("rename_draft_step")

    async def play(self, dialogues: int) -> Played:
        return Played(*await self.request("play", dialogues))

    async def aclose(self) -> None:
        self._process.stdin.close()
        self._reader.join()
        self._process.wait()

    async def request(self, method: str, *params: Any) -> Any:
        request = next(self._ids)
        result = self._pending[request] = Future()
        print(json.dumps({"id": request, "method": method, "params": params}), file=self._process.stdin, flush=True)
        return await asyncio.wrap_future(result)

    def _read_results(self) -> None:
        for message in map(json.loads, self._process.stdout):
            self._pending.pop(message["id"]).set_result(message["result"])
        for result in list(self._pending.values()):
            result.set_exception(RuntimeError("The worker stopped; its error is above."))
