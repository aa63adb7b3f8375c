"""The sessions whose owed work only a caller or an operator can send again."""

from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime

from heelwork.engine.commands import Retry
from heelwork.engine.output.result import TurnResult
from heelwork.errors import CallError
from heelwork.payloads import Json
from heelwork.service import alarms
from heelwork.service.entries import among_stuck
from heelwork.service.executor import Executor
from heelwork.service.indexes import stuck_index
from heelwork.stores import Member, members


class Stuck:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._sessions, self._store = executor, executor.sessions, executor.sessions.store

    async def __aiter__(self) -> AsyncIterator[dict[str, Json]]:
        """Flow by flow, the oldest first."""
        for flow in self._sessions.flows:
            async for entry in members(self._store, stuck_index(flow)):
                with suppress(CallError):  # A record that cannot be read must not hide the others.
                    if described := await self._verified(flow, entry):
                        yield described

    async def oldest(self, flow: str, limit: int) -> list[dict[str, Json]]:
        found = []
        for entry in await self._store.page(stuck_index(flow), limit=limit):
            with suppress(CallError):
                found.append(await self._verified(flow, entry))
        return list(filter(None, found))

    async def count(self, flow: str) -> int:
        return await self._store.size(stuck_index(flow))

    async def retry(self, id: str) -> TurnResult:
        flow, loaded = await self._sessions.find(id)
        return await self._executor.execute(flow, loaded, Retry())

    async def _verified(self, flow: str, entry: Member) -> dict[str, Json] | None:
        loaded = await self._sessions.load(entry.name.partition(" ")[0])
        unfinished = loaded and loaded.session.unfinished
        if not (loaded and unfinished and among_stuck(loaded.session) == (stuck_index(flow), entry.name)):
            if self._executor.clock() > entry.rank + alarms.GRACE:
                await self._store.remove(stuck_index(flow), entry.name)
            return None
        return {
            "sessionId": loaded.session.id,
            "flow": flow,
            "step": unfinished.step,
            "since": datetime.fromtimestamp(unfinished.stuck_at, UTC).isoformat(),
            "reason": unfinished.reason or "It is being sent again.",
        }
