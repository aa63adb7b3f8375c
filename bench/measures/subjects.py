"""The cost of listing and finding one subject's sessions, among few other subjects' sessions and among many."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from statistics import median

from bench.dialogue import FLOW, START, WrongResultError
from bench.lineup import Run
from bench.store_pairs import on_each_store
from bench.table import Row, Table
from heelwork import Runtime, load_flows
from heelwork.payloads import Reply

SIZES = [int(size) for size in os.environ.get("BENCH_OTHERS", "100,100000").split(",")]
OWN, AT_ONCE, VISITS = 5, 100, 100


async def measure(run: Run) -> Table:
    rows = await on_each_store(_compare, run.rounds)
    return Table(f"Median µs to list a subject's {OWN} sessions, and to continue without a sessionId", rows)


async def _compare(store: str, urls: list[str], rounds: int) -> list[Row]:
    crowds = [Crowd(Runtime(load_flows(FLOW), url)) for url in urls]
    for crowd, size in zip(crowds, SIZES, strict=True):
        await crowd.gather(size)
    for _ in range(rounds):
        for crowd in crowds:
            await crowd.sample()
    for crowd in crowds:
        await crowd.runtime.close()
    return [{"store": store, "other_sessions": size} | crowd.row() for crowd, size in zip(crowds, SIZES, strict=True)]


class Crowd:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._own: list[str] = []
        self._seconds: dict[str, list[float]] = {"list": [], "continue": []}

    async def gather(self, size: int) -> None:
        """The subject's own come first, so that all the others are newer."""
        self._own = [await self._start("ann") for _ in range(OWN)]
        for first in range(0, size, AT_ONCE):
            await asyncio.gather(*(self._start(f"other {n}") for n in range(first, min(first + AT_ONCE, size))))

    async def sample(self) -> None:
        for _ in range(VISITS):
            listed = await self._timed("list", lambda: self.runtime.sessions(subject="ann"))
            reply = await self._timed(
                "continue", lambda: self.runtime.call(FLOW, {"action": "continue"}, subject="ann")
            )
            if [each["sessionId"] for each in listed["sessions"]] != self._own[::-1] or reply["sessionId"] != self._own[
                -1
            ]:
                raise WrongResultError(f"the subject's sessions gave {listed} and {reply}")

    def row(self) -> Row:
        return {name: round(median(seconds) * 1e6) for name, seconds in self._seconds.items()}

    async def _start(self, subject: str) -> str:
        return str((await self.runtime.call(FLOW, START, subject=subject))["sessionId"])

    async def _timed(self, name: str, ask: Callable[[], Awaitable[Reply]]) -> Reply:
        began = time.perf_counter()
        reply = await ask()
        self._seconds[name].append(time.perf_counter() - began)
        return reply
