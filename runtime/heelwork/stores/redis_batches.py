"""Commands that come while another is under way share one write and one read, which are most of what each costs."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from typing import Any

from hiredis import pack_command

Argument = str | bytes | int
Exchange = Callable[[Collection[bytes]], Awaitable[list[Any]]]
"""Sends packed commands, and gives each one's answer or error."""

TIMEOUT = 2.5
"""For a whole call: waiting for a connection, connecting, and both tries."""


class Batches:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._calls = 0
        self._next: dict[asyncio.Future[Any], bytes] = {}
        self._under_way: set[asyncio.Task[None]] = set()

    async def send(self, *command: Argument) -> Any:
        # redis-py's own packing spends twenty Python calls before it calls this.
        packed = pack_command(command)  # type: ignore[arg-type]
        self._calls += 1
        try:
            answer = await self._join(packed) if self._calls > 1 else (await self._exchange([packed]))[0]
        finally:
            self._calls -= 1
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def finish(self) -> None:
        await asyncio.gather(*self._under_way)

    def _join(self, command: bytes) -> asyncio.Future[Any]:
        if not self._next:
            # A task of its own, so that no caller who gives up can take the others along.
            self._under_way.add(task := asyncio.create_task(self._send_next()))
            task.add_done_callback(self._under_way.discard)
        self._next[answer := asyncio.get_running_loop().create_future()] = command
        return answer

    async def _send_next(self) -> None:
        batch, self._next = self._next, {}
        try:
            async with asyncio.timeout(TIMEOUT):
                answers = await self._exchange(batch.values())
        except Exception as error:
            answers = [error] * len(batch)
        for waiting, answer in zip(batch, answers, strict=True):
            if not waiting.cancelled():
                waiting.set_result(answer)
