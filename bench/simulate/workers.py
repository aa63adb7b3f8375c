"""Two processes on one store. They crash and stall, the store fails, and callers hang up or send twice."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TYPE_CHECKING, Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bench.simulate.record import Data, Outcome
from heelwork import Runtime
from heelwork.engine.effects import Effect
from heelwork.stores import StoreUnavailable

if TYPE_CHECKING:
    from bench.simulate.world import World

Question = Callable[[Runtime], Awaitable[Data]]

STALL = 30
"""Longer than any lease."""
SIGNING_KEY = Ed25519PrivateKey.generate()


class Crash(BaseException):
    pass


class Worker:
    """Stands between one runtime and the world, as that runtime's store and back end.

    A boundary is the moment before, or after, a store operation or a request. A crash can come at any of them.
    """

    def __init__(self, world: "World") -> None:
        self.world, self.is_dead = world, False
        flows = [world.version.flow]
        self.runtime = Runtime(
            flows, self, signing_key=SIGNING_KEY, clock=world.clock, on_event=self._hear, _perform=self._perform
        )

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        method = getattr(self.world.store, name)

        async def operation(*arguments: object, **keywords: object) -> Any:
            await self._store_boundary()
            result = await method(*arguments, **keywords)
            await self._store_boundary()
            return result

        return operation

    async def scan(self, prefix: str) -> AsyncIterator[str]:
        await self._store_boundary()
        async for key in self.world.store.scan(prefix):
            yield key

    async def close(self) -> None:
        """The store outlives its workers."""

    async def _perform(self, effect: Effect) -> Outcome:
        await self._boundary()
        outcome = await self.world.shop.serve(effect)
        # Never before a request: no runtime can keep one that it has let go from arriving late.
        if self.world.trouble(0.02):
            self._mishap("a stall past the lease")
            await asyncio.sleep(STALL)
        await self._boundary()
        return outcome

    async def _hear(self, event: Data) -> None:
        await self._boundary()
        if self.world.trouble(0.1):
            self.world.record.meet("a host that is down")
            raise ConnectionError
        self.world.record.heard.append(event)
        self.world.record.meet(event["type"])
        await self._boundary()

    async def _store_boundary(self) -> None:
        await self._boundary()
        if self.world.trouble(0.01):
            self._mishap("a store outage")
            raise StoreUnavailable("simulated")

    async def _boundary(self) -> None:
        world = self.world
        if world.workers.under_way > 1 and world.chance(0.5):
            await asyncio.sleep(world.rng.expovariate(100))
        world.boundaries += 1
        if world.boundaries == world.crash_at:
            self.is_dead = True
            self._mishap("a crash")
        if self.is_dead:
            raise Crash

    def _mishap(self, name: str) -> None:
        self.world.record.mishaps.append(self.world.record.meet(name))


class Workers:
    def __init__(self, world: "World") -> None:
        self.world = world
        self.under_way = 0
        """How many questions are being answered. One alone has nothing to race with, so it takes no time."""
        self._workers = [Worker(world), Worker(world)]

    async def ask(self, question: Question) -> Data:
        """Asks until there is a reply. Every copy has ended by then, since a late one would rightly undo the next."""
        world, copies = self.world, []
        while True:
            if world.is_stormy and world.chance(0.1):
                world.record.meet("a call sent twice at once")
                copies.append(asyncio.create_task(self._try(question)))
                await asyncio.sleep(0)
            reply = await self._try(question, patience=0.05 if world.trouble(0.04) else None)
            if reply and reply.get("code") != "store_unavailable":
                await asyncio.gather(*copies)
                return reply

    async def _try(self, question: Question, patience: float | None = None) -> Data | None:
        if sum(not worker.is_dead for worker in self._workers) < 2:
            self._workers.append(Worker(self.world))
        alive = [worker for worker in self._workers if not worker.is_dead]
        self.under_way += 1
        try:
            async with asyncio.timeout(patience):
                return await question(self.world.rng.choice(alive).runtime)
        except TimeoutError:
            self.world.record.meet("a caller who hangs up")
        except Crash:
            pass
        finally:
            self.under_way -= 1
        return None

    async def close(self) -> None:
        for worker in self._workers:
            await worker.runtime.close()
