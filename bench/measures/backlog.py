"""The time that one worker takes for many time-outs at once, each with a side effect and an event."""

import time

from bench.dialogue import WrongResultError
from bench.lineup import Run
from bench.seats import SCALE, STORES, seats
from bench.table import Row, Table

COUNTS = [int(count * SCALE) for count in (1000, 10_000)]
TIMEOUT = 300


async def measure(run: Run) -> Table:
    return Table("One tick, with this many due", [await _clear(store, count) for store in STORES for count in COUNTS])


async def _clear(store: str, count: int) -> Row:
    async with seats(store, TIMEOUT) as held:
        await held.hold(count)
        held.skipped = TIMEOUT
        began = time.perf_counter()
        await held.runtime.tick()
        seconds = time.perf_counter() - began
    if len(held.released) != count:
        raise WrongResultError(f"{len(held.released)} of {count} seats were released")
    return {"store": store, "due": count, "seconds": round(seconds, 2), "µs each": round(seconds / count * 1e6)}
