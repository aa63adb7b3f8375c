"""Turns a second over HTTP on Redis, beside an empty FastAPI route.

A rate is requests over the server's own CPU time, so it does not depend on how fast the load is made.
"""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median

from bench import dialogue
from bench.lineup import Run
from bench.serving import Post, Server, serving
from bench.table import Row, Table

CONNECTIONS, DIALOGUES = 32, 10
ROOT = str(Path(__file__).parents[2])


async def measure(run: Run) -> Table:
    with (
        serving("heelwork", "serve", dialogue.FLOW, "--store", run.redis_url) as ours,
        serving("uvicorn", "bench.empty:app", "--app-dir", ROOT, "--no-access-log") as empty,
    ):
        _, *rounds = [(await _rate(ours, dialogue.hold), await _rate(empty, _mimic)) for _ in range(1 + run.rounds)]
    row: Row = {
        "turns": round(median(turns for turns, _ in rounds)),
        "empty_requests": round(median(requests for _, requests in rounds)),
        "share": round(median(turns / requests for turns, requests in rounds), 2),
    }
    return Table(f"A second of one worker's CPU, under {CONNECTIONS} connections", [row])


async def _mimic(post: Post) -> None:
    for _ in range(dialogue.LENGTH):
        await post(dialogue.START)


async def _rate(server: Server, hold: Callable[[Post], Awaitable[object]]) -> float:
    async def talk() -> None:
        async with server.connect() as post:
            for _ in range(DIALOGUES):
                await hold(post)

    before = server.cpu_seconds()
    await asyncio.gather(*(talk() for _ in range(CONNECTIONS)))
    return CONNECTIONS * DIALOGUES * dialogue.LENGTH / (server.cpu_seconds() - before)
