"""Process CPU time a turn."""

import gc
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from statistics import median

from bench import dialogue
from bench.contender import MEMORY, Contender, Setup
from bench.lineup import Run
from bench.table import Row, Table

# Rounds of equal time, not of equal length: a round that suits the slowest would be a blink for the fastest.
ROUND_SECONDS = 0.3
# Node's compiler needs thousands of turns to settle.
WARM_UP_ROUNDS = 4


@dataclass
class Lane:
    """One runtime on one store."""

    runtime: str
    store: str
    contender: Contender
    dialogues: int = 2
    samples: list[float] = field(default_factory=list)

    async def warm_up(self) -> None:
        for _ in range(WARM_UP_ROUNDS):
            self.dialogues = max(2, round(ROUND_SECONDS / await self._seconds_a_dialogue()))

    async def sample(self) -> None:
        self.samples.append(await self._seconds_a_dialogue() / dialogue.LENGTH * 1e6)

    async def _seconds_a_dialogue(self) -> float:
        # The Python peers share a heap; none should pay for walking what another left there.
        gc.collect()
        gc.freeze()
        played = await self.contender.play(self.dialogues)
        for session in played.sessions:
            dialogue.check(await self.contender.state(session))
        return played.cpu_seconds / self.dialogues


async def measure(run: Run) -> Table:
    async with AsyncExitStack() as stack:
        lanes = [
            Lane(entry.name, store, await stack.enter_async_context(entry.open(Setup(url))))
            for store, url in (("memory", MEMORY), ("redis", run.redis_url))
            for entry in run.entries
            if entry.on_redis or url == MEMORY
        ]
        for lane in lanes:
            await lane.warm_up()
        # Interleaved, so that a busy spell on the machine falls on all alike.
        for _ in range(run.rounds):
            for lane in lanes:
                await lane.sample()
    ours = {lane.store: median(lane.samples) for lane in lanes if lane.runtime == "heelwork"}
    return Table(f"CPU µs a turn, over {run.rounds} rounds", [_row(lane, ours.get(lane.store)) for lane in lanes])


def _row(lane: Lane, ours: float | None) -> Row:
    return {
        "store": lane.store,
        "runtime": lane.runtime,
        "median": round(median(lane.samples), 1),
        "lowest": round(min(lane.samples), 1),
        "highest": round(max(lane.samples), 1),
        "times_heelwork": round(median(lane.samples) / ours, 2) if ours else None,
    }
