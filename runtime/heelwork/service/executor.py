"""Carries a command through the engine: waits for other calls' steps, makes its own effects, and stores what comes out.

Invariants:
- Every write is a compare-and-set. A command that loses is given again to what won, unless it was already stored.
- A side effect is claimed in the store before it is sent, and other calls wait for as long as its lease lasts.
- Only the holder of the current lease records an outcome.
- No reply leaves before the session behind it is stored.
"""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from weakref import WeakValueDictionary

from heelwork.engine import timers
from heelwork.engine.commands import Command, Decision, Request, Tick
from heelwork.engine.effects import Failed, Outcome
from heelwork.engine.journal import Due
from heelwork.engine.output.result import TurnResult
from heelwork.engine.step import Report, standing, step
from heelwork.errors import CallError, unknown_session
from heelwork.flow.compiled import Flow
from heelwork.network import tracing
from heelwork.presentation.failures import after_storing
from heelwork.service.copies import Copies
from heelwork.service.performer import Performer
from heelwork.service.sessions import Loaded, LostRace, Sessions

log = logging.getLogger("heelwork")


class Executor:
    def __init__(self, sessions: Sessions, perform: Performer, clock: Callable[[], float]) -> None:
        self.sessions, self._perform, self.clock = sessions, perform, clock
        self.copies = Copies()
        self.observers: list[Callable[[TurnResult], None]] = []
        """Each sees every turn that has been stored to its end."""
        self.running: set[asyncio.Task[TurnResult]] = set()
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def execute(self, flow: Flow, loaded: Loaded, command: Command) -> TurnResult:
        """Raises CallError."""
        if not tracing.is_on():
            return await self._execute(flow, loaded, command)
        about = {"heelwork.flow": flow.id, "heelwork.version": flow.version}
        with tracing.span(f"turn {flow.id}", about | {"heelwork.command": type(command).__name__.lower()}) as span:
            try:
                result = await self._execute(flow, loaded, command)
            except Exception as error:
                tracing.fail(span, error.code if isinstance(error, CallError) else type(error).__name__)
                raise
            span.set_attributes({"heelwork.status": result.status, "heelwork.step": result.session.history[-1].step})
            if result.failure:
                tracing.fail(span, result.failure.code)
            return result

    async def attempt(self, due: Due) -> Outcome:
        effect = due.effect
        if not tracing.is_on():
            return await self._perform(due)
        with tracing.span(f"step {effect.step.name}", {"heelwork.step": effect.step.id}) as span:
            outcome = await self._perform(due)
            span.set_attribute("heelwork.outcome", type(outcome).__name__.lower())
            if isinstance(outcome, Failed):
                tracing.fail(span, str(outcome.status or outcome.code))
            return outcome

    async def _execute(self, flow: Flow, loaded: Loaded, command: Command) -> TurnResult:
        execution = _Execution(self, flow, loaded, command)
        try:
            return await execution.attempt() or await self._in_turn(execution)
        except Exception as error:
            if execution.may_be_stored and isinstance(command, Request):
                raise after_storing(error, loaded.session.id) from None
            raise

    async def execute_on(self, id: str, command: Command) -> TurnResult:
        """For a command that comes from someone other than the session's caller."""
        flow, loaded = await self.sessions.find(id)
        return await self.execute(flow, await self.up_to_date(flow, loaded), command)

    async def up_to_date(self, flow: Flow, loaded: Loaded) -> Loaded:
        """Moves a waiting session on if its time is up, or a new version has changed its pause."""
        session = loaded.session
        if not (session.pause and session.pause.since) or session.lease or session.unfinished:
            return loaded
        is_late = timers.is_late(flow, session, self.clock())
        if not is_late and (session.version == flow.version or standing(flow, session).walk.is_shown()):
            return loaded
        await self.execute(flow, loaded, Tick())
        return (await self.sessions.find(session.id))[1]

    async def _in_turn(self, execution: "_Execution") -> TurnResult:
        """Calls that have lost a race queue up: if all tried again at once, all but one would lose again."""
        queue = self._queues.setdefault(execution.loaded.session.id, asyncio.Lock())
        has_waited, pause = queue.locked(), 0.005
        async with queue if execution.waits else nullcontext():
            if has_waited:
                await execution.reload()
            while not (result := await execution.attempt()):
                if execution.is_blocked():
                    await asyncio.sleep(pause)
                    await execution.reload()
                    pause = min(pause * 1.5, 0.2)
        return result

    async def to_the_end(self, work: Awaitable[TurnResult]) -> TurnResult:
        """A caller that hangs up must not leave a step half done, and shutdown waits for these tasks."""
        task = asyncio.ensure_future(work)
        self.running.add(task)
        task.add_done_callback(self._forget)
        return await asyncio.shield(task)

    def _forget(self, task: "asyncio.Task[TurnResult]") -> None:
        self.running.discard(task)
        if not task.cancelled():
            task.exception()


class _Execution:
    """One command, through all its tries."""

    def __init__(self, executor: Executor, flow: Flow, loaded: Loaded, command: Command) -> None:
        self.executor, self.flow, self.loaded, self.command = executor, flow, loaded, command
        self.waits = isinstance(command, Request | Decision)
        """An event never waits: the back end may post it from within the very request that holds the lease."""
        self.may_be_stored = False

    def is_blocked(self) -> bool:
        return self.waits and self.loaded.session.lease > self.executor.clock()

    async def reload(self) -> None:
        self._go_on_from(await self.executor.sessions.load(self.loaded.session.id))

    def _go_on_from(self, current: Loaded | None) -> None:
        if current is None:
            raise unknown_session()
        if isinstance(self.command, Request) and (self.loaded.walk or self.loaded.revision is None):
            # Only now has the call read the session.
            self.command = self.command._replace(arrived_at=current.session.pause_id)
        self.loaded = current

    async def attempt(self) -> TurnResult | None:
        """None if another call holds the lease, or has written first."""
        if self.is_blocked():
            return None
        loaded = self.loaded
        try:
            try:
                moved = step(self.flow, loaded.session, self.command, self.executor.clock(), loaded.walk)
                return await self._carry(moved)
            except CallError:
                await self._verify()
                raise
        except LostRace as race:
            self._go_on_from(race.current)
            return None

    async def _carry(self, moved: Due | TurnResult) -> TurnResult:
        while isinstance(moved, Due) and not moved.effect.step.has_effect:
            if moved.needs_current_session:
                await self._verify()
            moved = step(self.flow, moved.session, await self._perform(moved), self.executor.clock())
        if isinstance(moved, Due):
            return await self.executor.to_the_end(self._send(moved))
        await self._save(moved)
        return self._done(moved)

    async def _send(self, due: Due) -> TurnResult:
        self.may_be_stored = True
        moved: Due | TurnResult = due
        await self._save(moved)
        while isinstance(moved, Due) and moved.effect.step.has_effect:
            moved = await self._record(await self._perform(moved))
        return await self._carry(moved) if isinstance(moved, Due) else self._done(moved)

    async def _perform(self, due: Due) -> Report:
        if any(due.delay):
            await asyncio.sleep(random.uniform(*due.delay))
        return Report(due, await self.executor.attempt(due))

    async def _record(self, report: Report) -> Due | TurnResult:
        """Stores a side effect's outcome. An early event may have been stored meanwhile, under the same lease."""
        claimed = report.due.session
        while True:
            moved = step(self.flow, self.loaded.session, report, self.executor.clock())
            try:
                await self._save(moved)
                return moved
            except LostRace as race:
                current = race.current
                if not current or (current.session.lease, current.session.version) != (claimed.lease, claimed.version):
                    raise
                self.loaded = current

    async def _verify(self) -> None:
        if self.loaded.walk:
            await self.executor.sessions.verify(self.loaded)
            self.loaded = self.loaded._replace(walk=None)

    async def _save(self, moved: Due | TurnResult) -> None:
        self.loaded = await self.executor.sessions.save(self.loaded, moved.session)
        if isinstance(moved, Due):
            self.command = self.command._replace(is_applied=True) if isinstance(self.command, Request) else Tick()

    def _done(self, result: TurnResult) -> TurnResult:
        self.executor.copies.keep(self.loaded, result)
        if result.failure:
            log.warning("flow %s: %s", self.flow.id, result.failure.message)
        for observe in () if result.session.lease else self.executor.observers:
            observe(result)
        return result
