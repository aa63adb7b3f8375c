"""The quote on the WaniWani SDK, which runs, and times itself, in a Node process."""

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
from bench.dialogue import START, TURNS, Json

WORKER = Path(__file__).with_name("worker.js")


class WaniWani(Contender):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        # The SDK reports to its platform only when it finds an API key, and in this environment it finds none.
        environment = {"PATH": os.environ["PATH"], "NODE_ENV": "production"}
        command = ["node", str(WORKER), setup.store, str(setup.draft_seconds)]
        self._node: Any = Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment)
        self._ids = count()
        self._pending: dict[int, Future[Any]] = {}
        self._reader = Thread(target=self._read_results, daemon=True)
        self._reader.start()

    async def call(self, arguments: Json) -> Json:
        return dict(await self._request("call", arguments))

    async def state(self, session: str) -> Json:
        return dict(await self._request("state", session))

    async def drafts(self) -> int:
        return int(await self._request("drafts"))

    async def rename_step(self) -> None:
        await self._request("renameStep")

    async def play(self, dialogues: int) -> Played:
        return Played(*await self._request("play", dialogues, START, TURNS))

    async def aclose(self) -> None:
        self._node.stdin.close()
        self._reader.join()
        self._node.wait()

    async def _request(self, method: str, *params: Any) -> Any:
        request = next(self._ids)
        result = self._pending[request] = Future()
        print(json.dumps({"id": request, "method": method, "params": params}), file=self._node.stdin, flush=True)
        return await asyncio.wrap_future(result)

    def _read_results(self) -> None:
        for message in map(json.loads, self._node.stdout):
            self._pending.pop(message["id"]).set_result(message["result"])
        for result in list(self._pending.values()):
            result.set_exception(RuntimeError("The Node worker stopped; its error is above."))
