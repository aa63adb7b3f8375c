"""Sessions that hold a seat until their time-out releases it, for the measures of timers."""

import asyncio
import os
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from bench.dialogue import Json, WrongResultError
from bench.redis_server import redis_server
from heelwork import Runtime, load_flows

STORES = ("SQLite", "Redis")
SCALE = float(os.environ.get("BENCH_SCALE", "1"))
"""Below 1, it shrinks the large counts for a quick trial."""
FLOW = """
flow: seat
fields: {seat: {type: integer}}
steps:
  - ask: seat
  - {wait: paid, timeout: TIMEOUT, on: {timeout: release}}
  - end: sold
  - {call: release, id: release, with: [seat]}
  - end: released
"""
ACTIONS = "async def release(seat): pass"
_AT_ONCE = 100


class Seats:
    def __init__(self, folder: Path, url: str, seconds: int) -> None:
        (folder / "flow.yaml").write_text(FLOW.replace("TIMEOUT", str(seconds)), "utf-8")
        (folder / "actions.py").write_text(ACTIONS, "utf-8")
        self.skipped = 0.0
        """Seconds by which the runtime's clock is ahead."""
        self.released: dict[str, float] = {}
        """When each session's last event was heard."""
        self.has_heard = asyncio.Event()
        self.runtime = Runtime(load_flows(folder), url, clock=lambda: time.time() + self.skipped, on_event=self._hear)

    async def _hear(self, event: Json) -> None:
        if event["data"].get("outcome") != "released":
            raise WrongResultError(f"a seat's session gave {event}")
        self.released[event["data"]["sessionId"]] = time.time()
        self.has_heard.set()

    async def hold(self, count: int) -> None:
        for first in range(0, count, _AT_ONCE):
            seats = range(first, min(first + _AT_ONCE, count))
            for reply in await asyncio.gather(
                *(self.runtime.call("seat", {"action": "start", "seat": n}) for n in seats)
            ):
                if reply["status"] != "waiting":
                    raise WrongResultError(f"holding a seat gave {reply}")


@asynccontextmanager
async def seats(store: str, seconds: int = 86400) -> AsyncIterator[Seats]:
    """On an empty store, after the first tick's sweep."""
    with ExitStack() as stack:
        folder, data = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        url = stack.enter_context(redis_server()) if store == "Redis" else f"sqlite:///{data}/sessions.db"
        made = Seats(folder, url, seconds)
        try:
            await made.runtime.tick()
            yield made
        finally:
            await made.runtime.close()
