"""Latency and memory with few live sessions and with many. Each has a worker and a Redis of its own."""

import asyncio
import random
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from statistics import median

from bench import dialogue
from bench.dialogue import FLOW, START, WrongResultError
from bench.lineup import Run
from bench.redis_server import redis_server
from bench.serving import Post, Server, serving
from bench.table import Row, Table

SIZES = (100, 100_000)
CONNECTIONS, VISITS = 20, 200


@dataclass
class Crowd:
    server: Server
    sessions: list[str] = field(default_factory=list)
    first: list[float] = field(default_factory=list)
    """Latencies of a correction to a session picked at random. In a large crowd, the worker has no copy of it."""
    second: list[float] = field(default_factory=list)
    """Latencies of the next correction to the same session, of which it now has one."""

    async def gather(self, count: int) -> None:
        async with self.server.connect() as post:
            for _ in range(count):
                self.sessions.append((await post(START | {"stateUpdates": dialogue.DOG}))["sessionId"])

    async def sample(self, rng: random.Random) -> None:
        async with self.server.connect() as post:
            for session in rng.choices(self.sessions, k=VISITS):
                self.first.append(await _correct(post, session, f"Bosse {rng.random()}"))
                self.second.append(await _correct(post, session, f"Bosse {rng.random()}"))

    def row(self) -> Row:
        return {
            "live_sessions": len(self.sessions),
            "any_session": round(median(self.first) * 1e6),
            "the_same_again": round(median(self.second) * 1e6),
            "worker_MB": round(self.server.megabytes()),
        }


async def _correct(post: Post, session: str, name: str) -> float:
    began = time.perf_counter()
    reply = await post({"action": "reset", "sessionId": session, "stateUpdates": {"petName": name}})
    seconds = time.perf_counter() - began
    if reply.get("data", {}).get("petName") != name:
        raise WrongResultError(f"the name {name} gave {reply}")
    return seconds


async def measure(run: Run) -> Table:
    with ExitStack() as stack:
        stores = [stack.enter_context(redis_server()) for _ in SIZES]
        crowds = [Crowd(stack.enter_context(serving("heelwork", "serve", FLOW, "--store", url))) for url in stores]
        for crowd, size in zip(crowds, SIZES, strict=True):
            await asyncio.gather(*(crowd.gather(size // CONNECTIONS) for _ in range(CONNECTIONS)))
        rng = random.Random(0)
        for _ in range(run.rounds):
            for crowd in crowds:
                await crowd.sample(rng)
        return Table("Median µs from request to reply, over HTTP", [crowd.row() for crowd in crowds])
