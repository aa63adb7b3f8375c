"""Latency and memory with few live sessions and with many. Each has a worker and a Redis of its own."""

import asyncio
import random
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from statistics import median

from bench import dialogue
from bench.dialogue import FLOW, START, Json, WrongResultError
from bench.lineup import Run
from bench.redis_server import redis_server
from bench.serving import Server, serving
from bench.table import Row, Table

SIZES = (100, 100_000)
CONNECTIONS, DIALOGUES, VISITS = 20, 10, 200


@dataclass
class Crowd:
    server: Server
    sessions: list[str] = field(default_factory=list)
    talking: list[float] = field(default_factory=list)
    """Latencies in a dialogue, while the others idle."""
    visiting: list[float] = field(default_factory=list)
    """Latencies of a correction to a session picked at random."""

    async def gather(self, count: int) -> None:
        async with self.server.connect() as post:
            for _ in range(count):
                self.sessions.append((await post(START | {"stateUpdates": dialogue.DOG}))["sessionId"])

    async def sample(self, rng: random.Random) -> None:
        async with self.server.connect() as post:

            async def timed(call: Json, latencies: list[float] = self.talking) -> Json:
                began = time.perf_counter()
                reply = await post(call)
                latencies.append(time.perf_counter() - began)
                return reply

            for _ in range(DIALOGUES):
                await dialogue.hold(timed)
            for session in rng.choices(self.sessions, k=VISITS):
                updates = {"petName": f"Bosse {rng.random()}"}
                reply = await timed({"action": "reset", "sessionId": session, "stateUpdates": updates}, self.visiting)
                if reply.get("data", {}).get("petName") != updates["petName"]:
                    raise WrongResultError(f"{updates} gave {reply}")

    def row(self) -> Row:
        return {
            "live_sessions": len(self.sessions),
            "a_dialogue": round(median(self.talking) * 1e6),
            "any_session": round(median(self.visiting) * 1e6),
            "worker_MB": round(self.server.megabytes()),
        }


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
