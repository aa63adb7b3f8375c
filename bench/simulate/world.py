"""One session from its start to its end. The seed fixes the flow, the dialogue, the troubles and every race."""

import random
from collections.abc import Callable
from contextlib import closing
from math import inf
from unittest.mock import patch

from bench.simulate.clock import VirtualLoop
from bench.simulate.flows import generate
from bench.simulate.record import Record
from bench.simulate.shop import Shop
from bench.simulate.subjects import Subjects
from bench.simulate.timers import Timers
from bench.simulate.user import User
from bench.simulate.workers import Workers
from heelwork.stores.memory import MemoryStore

SEEDS_PER_FLOW = 50
"""Loading a flow costs several dialogues."""
MOST_TROUBLES = 4
EPOCH = 1_780_000_000.0


class World:
    def __init__(self, seed: int, crash_at: int | None = None, store: Callable[..., MemoryStore] = MemoryStore) -> None:
        """`crash_at` is the number of the boundary at which a worker dies: 0 for none, and by default the seed's."""
        self.seed, self.rng, self.record = seed, random.Random(seed), Record()
        self.first_version = self.version = generate(seed // SEEDS_PER_FLOW)
        self.is_stormy, self._deploys = self.chance(0.5), self.chance(0.3)
        own_crash = self.rng.randint(1, 80) if self.chance(0.25) else 0
        self.crash_at = own_crash if crash_at is None else crash_at
        self.boundaries = self.troubles = 0
        self.session_id = ""
        self._loop = VirtualLoop()
        self.store, self.shop, self.workers = store(self.clock), Shop(self), Workers(self)
        self.subjects = Subjects(self) if seed % 4 == 1 else None
        self.timers = Timers(self)

    def clock(self) -> float:
        return EPOCH + self._loop.time()

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def trouble(self, share: float) -> bool:
        """Whether something goes wrong now. Troubles end, so every session can."""
        happens = self.is_stormy and self.troubles < MOST_TROUBLES and self.chance(share)
        self.troubles += happens
        return happens

    async def between_turns(self) -> None:
        has_failed = self.record.calls[-1].reply["status"] == "error"
        if self._deploys and self.chance(0.7 if has_failed else 0.25):
            await self.timers.finish()
            await self.workers.close()
            self.record.deployed = self.record.meet("a new version")
            self.version, self._deploys = self.version.next, False
            self.workers = Workers(self)
        if self.shop.owes_event() and self.chance(0.4):
            await self.shop.post_event("an event between turns")
        self.timers.tick_soon()

    def play(self) -> "World":
        # The runtime draws its back-off and its ids. An id orders the entries of an index that are due at once.
        random.seed(self.seed)
        with closing(self._loop), patch("secrets.token_bytes", random.Random(self.seed).randbytes):
            self._loop.run_until_complete(self._story())
            self._loop.run_until_complete(self.workers.close())
        return self

    async def _story(self) -> None:
        await User(self).talk()
        await self.timers.finish()
        if self.record.left < inf:
            await self.timers.go_on_alone()
        if self.subjects:
            await self.subjects.erase_user()

    def __str__(self) -> str:
        versions = dict.fromkeys([self.first_version, self.version])
        return "\n\n".join([f"seed {self.seed}", *map(str, versions), self.record.transcript()])
