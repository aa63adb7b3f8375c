"""Carries a turn through: waits for other calls' steps, runs its own under a lease, and stores the outcome.

Invariants:
- Every write is a compare-and-set. A call that loses is applied again to what won, unless it was already stored.
- A side effect is claimed in the store before it is sent, and other calls wait for as long as its lease lasts.
- Only the holder of the current lease records an outcome.
- No reply leaves before the session behind it is stored.
"""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from heelwork.engine.effects import Effect, Failed, Outcome
from heelwork.engine.replies import Reply
from heelwork.engine.turn import Turn
from heelwork.errors import CallError
from heelwork.flow.model import Http
from heelwork.service.sessions import Entry, Ledger, LostRace

log = logging.getLogger("heelwork")

Perform = Callable[[Effect], Awaitable[Outcome]]

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
"""A back end that asks for more patience than this gets no further attempt within the call."""


def unknown_session() -> CallError:
    return CallError("unknown_session", "There is no such session: it may have expired. Call start.")


@dataclass(slots=True)
class Driver:
    ledger: Ledger
    perform: Perform
    clock: Callable[[], float]
    running: set["asyncio.Task[Reply]"] = field(default_factory=set)
    observers: list[Callable[[Turn, Reply], None]] = field(default_factory=list)
    """Each sees every turn that ends in a stored reply."""

    async def drive(self, entry: Entry | None, begin: "Begin", *, guessed: bool = False, waits: bool = True) -> Reply:
        """`guessed` says that the entry may be out of date. A call that never `waits` must run no step."""
        stored: Turn | None = None
        arrived_at = entry.session.pause_id if entry else ""
        while True:
            if entry is None:
                raise unknown_session()
            if waits and entry.session.lease > self.clock():
                entry = await self._wait(entry)
                continue
            attempt = _Attempt(self, entry, guessed)
            try:
                try:
                    turn = begin(entry, arrived_at, stored)
                    return await attempt.finish(turn)
                except CallError:
                    await attempt.verify()
                    raise
            except LostRace as race:
                entry, stored = race.current, turn if attempt.has_stored else stored
                if attempt.is_guess and entry:
                    arrived_at = entry.session.pause_id
                guessed = False

    async def _wait(self, entry: Entry) -> Entry | None:
        current: Entry | None = entry
        pause = 0.005
        while current and current.session.lease > self.clock():
            await asyncio.sleep(pause)
            current, pause = await self.ledger.load(entry.session.id), min(pause * 1.5, 0.2)
        return current


Begin = Callable[[Entry, str, Turn | None], Turn]
"""Starts a turn on an entry, given the pause in force on arrival, and an earlier try whose changes were stored."""


class _Attempt:
    """One try at a turn, until it is stored or loses a race."""

    def __init__(self, driver: Driver, entry: Entry, guessed: bool) -> None:
        self.driver, self.entry, self.is_guess = driver, entry, guessed
        self.has_stored = False

    async def finish(self, turn: Turn) -> Reply:
        driver = self.driver
        if self.entry.session.lease > driver.clock():
            await self._save(turn)
            return {}
        if turn.session.lease:
            # It has run out. Its holder may only be slow, and must find that it has lost it.
            turn.session = replace(turn.session, lease=0)
        if turn.session.attestations:
            await self._save(turn)
            await driver.ledger.file_attestations(turn.session)
            turn.session = replace(turn.session, attestations=())
        return await self._run(turn, turn.advance(), shielded=False)

    async def verify(self) -> None:
        if self.is_guess:
            await self.driver.ledger.verify(self.entry)
            self.is_guess = False

    async def _run(self, turn: Turn, due: Effect | Reply, shielded: bool) -> Reply:
        while isinstance(due, Effect):
            if not due.step.pure and not shielded:
                # A caller that hangs up must not leave a step half done, and shutdown waits for these tasks.
                task = asyncio.create_task(self._run(turn, due, shielded=True))
                self.driver.running.add(task)
                task.add_done_callback(self._forget)
                return await asyncio.shield(task)
            await self._send(turn, due)
            due = turn.advance()
        await self._save(turn, final=True)
        if turn.failure:
            log.warning("flow %s: %s", turn.flow.id, turn.failure.message)
        for observe in self.driver.observers:
            observe(turn, due)
        return due

    def _forget(self, task: "asyncio.Task[Reply]") -> None:
        self.driver.running.discard(task)
        if not task.cancelled():
            task.exception()

    async def _send(self, turn: Turn, effect: Effect) -> None:
        clock, pause = self.driver.clock, 0.0
        # No request leaves on a guess. And which pause a yes arrived at must be known before a step takes its time.
        if effect.step.pure and (isinstance(effect.step, Http) or turn.trusts_arrival):
            await self.verify()
        for attempt in range(effect.step.retries + 1):
            turn.claim(effect, clock() + pause)
            if not effect.step.pure or (self.has_stored and self.entry.session.lease):
                await self._save(turn)
            if pause:
                await asyncio.sleep(pause)
            outcome = await self.driver.perform(effect)
            if not isinstance(outcome, Failed) or not outcome.passing or outcome.retry_after > _LONGEST_PAUSE:
                break
            effect = effect._replace(run=replace(effect.run, doubt=True))
            backoff = min(_FIRST_PAUSE * 2**attempt * random.uniform(1, 1.5), _LONGEST_PAUSE)
            pause = max(outcome.retry_after, backoff)
        turn.record(effect, outcome, clock())

    async def _save(self, turn: Turn, final: bool = False) -> None:
        settled = turn.walk if final and not turn.failure else None
        try:
            self.entry = await self.driver.ledger.save(self.entry, turn.session, settled)
        except LostRace as race:
            held = self.entry.session.lease if self.has_stored else 0
            if not (held and race.current and race.current.session.lease == held):
                raise
            # Only an early event is stored under another's lease. Keep it with our outcome, and walk again.
            events = turn.session.events | race.current.session.events
            self.entry, turn.session = race.current, replace(turn.session, events=events)
            await self._save(turn)
            if final:
                raise LostRace(self.entry) from None
        self.has_stored, self.is_guess = True, False
