"""Does what is due: time-outs, retries, expiry and the delivery of events. Any number of workers may share a store.

Invariants:
- Each session is attended to in a task of its own, so neither a slow one nor a damaged one holds up another.
- Workers agree by compare-and-set alone. One that loses looks at what won.
"""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context
from functools import partial

from heelwork.engine import timers
from heelwork.engine.commands import Tick
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.presentation.failures import as_call_error
from heelwork.service import alarms
from heelwork.service.delivery import Delivery
from heelwork.service.executor import Executor
from heelwork.service.sessions import Loaded, LostRace
from heelwork.service.sweep import Sweep
from heelwork.stores import Member, StoreUnavailable
from heelwork.stores.base import FIRST, PAGE

log = logging.getLogger("heelwork")

INTERVAL = 0.5
_PATIENCE = 0.004
"""For each session under way, how long the next page of a backlog waits for the last.

So slow sessions are left behind, and a worker that cannot keep up takes on less.
"""
_AFTER_A_FAULT = 300

Visit = asyncio.Task[None]
Job = Callable[[], Awaitable[None]]


class Worker:
    def __init__(self, executor: Executor, delivery: Delivery) -> None:
        self._executor, self._delivery, self._clock = executor, delivery, executor.clock
        self._sessions, self._store = executor.sessions, executor.sessions.store
        self._sweep = Sweep(self._sessions, self._clock)
        self._visits: dict[str, Visit] = {}
        self._loops: list[Visit] = []
        self._failing: set[Job] = set()

    async def tick(self) -> None:
        """Raises StoreUnavailable."""
        await self._sweep.if_due()
        now, seen = self._clock(), set[Member]()
        while True:
            begun = [await self._begin_visits(flow, now, seen) for flow in self._sessions.flows.values()]
            if not (visits := set(self._visits.values()).union(*begun)):
                return
            await asyncio.wait(visits)
            await asyncio.gather(*visits)

    def start(self) -> None:
        """Each flow has a loop of its own, so that one's backlog does not keep the others waiting."""
        if not self._loops or self._loops[0].done():
            jobs: list[Job] = [
                self._sweep.if_due,
                *(partial(self._look, flow) for flow in self._sessions.flows.values()),
            ]
            self._loops = [asyncio.create_task(self._repeat(job), context=Context()) for job in jobs]

    async def stop(self) -> None:
        """Lets what has begun finish."""
        loops, self._loops = self._loops, []
        for loop in loops:
            loop.cancel()
        if running := [task for task in (*loops, *self._visits.values()) if not task.done()]:
            await asyncio.wait(running)

    async def _repeat(self, job: Job) -> None:
        while True:
            try:
                await job()
                self._failing.discard(job)
            except Exception as error:
                if not self._failing:
                    log.warning("timers are held up: %s", as_call_error(error).message)
                self._failing.add(job)
            await asyncio.sleep(INTERVAL)

    async def _look(self, flow: Flow) -> None:
        await self._begin_visits(flow, self._clock(), set())

    async def _begin_visits(self, flow: Flow, now: float, seen: set[Member]) -> list[Visit]:
        visits, cursor = list[Visit](), FIRST
        while True:
            page = await self._store.page(alarms.index(flow.id), cursor, now)
            # Workers that read the same page each begin at another place.
            begun = [self._visit(flow, entry) for entry in random.sample(page, len(page)) if entry not in seen]
            visits += begun
            seen.update(page)
            if len(page) < PAGE:
                return visits
            if begun:
                await asyncio.wait(begun, timeout=_PATIENCE * len(self._visits))
            cursor = page[-1]

    def _visit(self, flow: Flow, entry: Member) -> Visit:
        if entry.name not in self._visits:
            self._visits[entry.name] = visit = asyncio.create_task(self._guarded(flow, entry))
            visit.add_done_callback(partial(self._forget, entry.name))
        return self._visits[entry.name]

    def _forget(self, name: str, visit: Visit) -> None:
        del self._visits[name]
        if not visit.cancelled():
            visit.exception()

    async def _guarded(self, flow: Flow, entry: Member) -> None:
        try:
            await self._answer(flow, entry)
        except StoreUnavailable:
            pass  # The entry is still due.
        except Exception as error:
            if isinstance(error, CallError) and error.code == "unknown_session":
                return
            log.error("flow %s: a session's timer is put off: %s", flow.id, as_call_error(error).message)
            with suppress(StoreUnavailable):
                await self._store.add(
                    alarms.index(flow.id), entry.name, self._clock() + _AFTER_A_FAULT, timers.KEPT_FOR
                )

    async def _answer(self, flow: Flow, entry: Member) -> None:
        loaded = await self._sessions.stored(alarms.session_id(entry.name))
        alarm = loaded and loaded.session.alarm
        if not (loaded and alarm and alarms.entry(loaded.session, alarm)[1] == entry.name):
            if self._clock() > entry.rank + alarms.GRACE:
                await self._store.remove(alarms.index(flow.id), entry.name)
            return
        while loaded:
            try:
                await self._attend(flow, loaded)
                return
            except LostRace as race:
                loaded = race.current

    async def _attend(self, flow: Flow, loaded: Loaded) -> None:
        current = await self._move_on(flow, loaded)
        self._executor.copies.take(loaded.session.id)  # What follows would leave this process's copy out of date.
        if current and current.session.outbox and current.session.deliver_at <= self._clock():
            current = await self._delivery.deliver(current)
        if current is None:
            return
        if current.session.ending and not current.session.outbox and self._sessions.is_expired(current.session):
            await self._sessions.erase(current.session)
        else:
            await self._sessions.rearm(current)

    async def _move_on(self, flow: Flow, loaded: Loaded) -> Loaded | None:
        session, now = loaded.session, self._clock()
        if self._sessions.is_expired(session):
            left = timers.expire(session, now)
            return loaded if left == session else await self._sessions.save(loaded, left)
        if (due := timers.next_tick(flow, session)) is None or due > now:
            return loaded
        await self._executor.execute(flow, loaded, Tick())
        return await self._sessions.stored(session.id)
