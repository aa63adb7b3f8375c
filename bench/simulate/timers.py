"""Ticks that race with the user's turns, and the weeks after a user has left for good."""

import asyncio
from math import inf
from typing import TYPE_CHECKING

from bench.simulate import manager
from bench.simulate.record import Data
from heelwork import Runtime
from heelwork.service import alarms
from heelwork.stores import StoreUnavailable

if TYPE_CHECKING:
    from bench.simulate.world import World

DELAYS = (0, 0.05, 5, 20)
"""Within the turn, during its requests, past a lease, and past a Retry-After."""
OUTAGES = (0, 0, 0, 0, 0, 0, 600, 600, 5 * 3600, inf)
MOST_TICKS = 400
"""Three days of retries take about a hundred."""


class Timers:
    def __init__(self, world: "World") -> None:
        self.world, self.record = world, world.record
        self._ticks: list[asyncio.Task[None]] = []
        self._delays = DELAYS if world.chance(0.5) else ()

    def tick_soon(self) -> None:
        if self._delays:
            self._ticks.append(asyncio.create_task(self._tick(self.world.rng.choice(self._delays))))

    async def finish(self) -> None:
        await asyncio.gather(*self._ticks)

    async def go_on_alone(self) -> None:
        """Until the store has nothing due. The manager and the shop still do their part."""
        world = self.world
        if outage := world.rng.choice(OUTAGES):
            self.record.meet("an outage that never ends" if outage == inf else "a long outage")
            world.shop.down_until = world.clock() + outage
        for _ in range(MOST_TICKS):
            await self._let_others_act()
            if not (due := await world.store.page(alarms.index("order"), limit=1)):
                return
            await self._tick(max(due[0].rank - world.clock(), 0) + world.rng.choice([1, 30]))

    async def _let_others_act(self) -> None:
        if (await self._look()).get("role") == "manager":
            await manager.decide(self.world)
        await self.world.shop.post_event("an event after the user has left")
        await self._look()

    async def _look(self) -> Data:
        world = self.world
        found = await Runtime([world.version.flow], world.store, clock=world.clock, _perform=world.shop.serve).session(
            world.session_id
        )
        self.record.last_seen = found.get("reply", self.record.last_seen)
        return self.record.last_seen

    async def _tick(self, delay: float) -> None:
        async def tick(runtime: Runtime) -> Data:
            try:
                await runtime.tick()
            except StoreUnavailable:
                return {"code": "store_unavailable"}
            return {"ticked": True}

        await asyncio.sleep(delay)
        sent = len(self.record.requests)
        await self.world.workers.ask(tick)
        if any(request.cause is None for request in self.record.requests[sent:]):
            self.record.meet("a step sent during a tick")
