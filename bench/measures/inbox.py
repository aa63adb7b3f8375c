"""The cost of a page of the inbox, among few waiting cases and among many."""

import asyncio
import os
import time
from statistics import median

from bench.dialogue import WrongResultError
from bench.lineup import Run
from bench.store_pairs import on_each_store
from bench.table import Row, Table
from heelwork import Runtime, load_flows
from heelwork.formats import inbox_view
from heelwork.payloads import Json, encode

SIZES = [int(size) for size in os.environ.get("BENCH_CASES", "100,10000").split(",")]
FLOW, ROLES = "victim_support_referrals", ["advocate"]
START = {"action": "start", "needs": ["counseling", "Spanish"]}
PAGE, AT_ONCE, VISITS = 25, 20, 5


async def measure(run: Run) -> Table:
    rows = await on_each_store(_compare, run.rounds)
    return Table(f"Median ms of CPU for the inbox page's {PAGE} cases, and to find one by its reference", rows)


async def _compare(store: str, urls: list[str], rounds: int) -> list[Row]:
    queues = [Queue(Runtime(load_flows(FLOW), url), size) for url, size in zip(urls, SIZES, strict=True)]
    for queue in queues:
        await queue.fill()
    for _ in range(rounds * VISITS):
        for queue in queues:
            await queue.sample()
    for queue in queues:
        await queue.runtime.close()
    return [{"store": store} | queue.row() for queue in queues]


class Queue:
    def __init__(self, runtime: Runtime, size: int) -> None:
        self.runtime, self._size = runtime, size
        self._reference, self._bytes = "", 0
        self._seconds: dict[str, list[float]] = {"first_page": [], "next_page": [], "by_reference": []}

    async def fill(self) -> None:
        for first in range(0, self._size, AT_ONCE):
            count = min(AT_ONCE, self._size - first)
            replies = await asyncio.gather(*(self.runtime.call(FLOW, START) for _ in range(count)))
            self._reference = replies[-1]["reference"]

    async def sample(self) -> None:
        page = await self._timed("first_page", PAGE)
        await self._timed("next_page", PAGE, after=page["next"])
        await self._timed("by_reference", 1, search=self._reference)
        self._bytes = len(encode(page))

    def row(self) -> Row:
        times = {name: round(median(seconds) * 1e3, 1) for name, seconds in self._seconds.items()}
        return {"cases": self._size, **times, "page_kb": round(self._bytes / 1e3)}

    async def _timed(self, name: str, expected: int, **query: str) -> dict[str, Json]:
        began = time.process_time()
        page = await inbox_view.page(self.runtime, ROLES, limit=PAGE, **query)
        self._seconds[name].append(time.process_time() - began)
        if (len(page["items"]), page["total"]) != (expected, self._size):
            raise WrongResultError(f"the inbox gave {len(page['items'])} of {page['total']} cases for {query}")
        return page
