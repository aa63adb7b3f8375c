"""How long after its time a time-out has run its step and told the host, on the worker of an idle runtime."""

import asyncio
import time
from statistics import median

from bench.lineup import Run
from bench.seats import STORES, seats
from bench.table import Row, Table

TIMEOUT = 1


async def measure(run: Run) -> Table:
    return Table("Seconds from a timer's time to its event", [await _delays(store, run.rounds) for store in STORES])


async def _delays(store: str, rounds: int) -> Row:
    delays = []
    async with seats(store, TIMEOUT) as held, held.runtime:
        for number in range(rounds):
            held.has_heard.clear()
            began = time.time()
            id = (await held.runtime.call("seat", {"action": "start", "seat": number}))["sessionId"]
            await asyncio.wait_for(held.has_heard.wait(), 30)
            # A wait is timed from the whole second in which it began.
            delays.append(held.released[id] - int(began) - TIMEOUT)
    return {"store": store, "timers": rounds, "median": round(median(delays), 2), "longest": round(max(delays), 2)}
