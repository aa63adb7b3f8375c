"""The cost of a tick that finds nothing due, with few live sessions and with many."""

import time
from statistics import median

from bench.lineup import Run
from bench.seats import SCALE, STORES, Seats, seats
from bench.table import Row, Table

FEW, MANY, TICKS = 100, int(100_000 * SCALE), 200


async def measure(run: Run) -> Table:
    return Table("Median µs for an idle tick", [await _compare(store, run.rounds) for store in STORES])


async def _compare(store: str, rounds: int) -> Row:
    async with seats(store) as small, seats(store) as large:
        await small.hold(FEW)
        await large.hold(MANY)
        samples = [(await _cost(small), await _cost(large)) for _ in range(rounds)]
    few, many = map(median, zip(*samples, strict=True))
    return {
        "store": store,
        f"{FEW:,} live": round(few, 1),
        f"{MANY:,} live": round(many, 1),
        "times": round(many / few, 2),
    }


async def _cost(held: Seats) -> float:
    began = time.perf_counter()
    for _ in range(TICKS):
        await held.runtime.tick()
    return (time.perf_counter() - began) / TICKS * 1e6
