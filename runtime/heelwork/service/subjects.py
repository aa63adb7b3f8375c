"""All that is kept about a subject: its sessions, and the records that other features note with `keep`."""

import math
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from heelwork.engine.session import Session
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.service.identity import Identity
from heelwork.service.indexes import subject_index
from heelwork.service.sessions import Sessions
from heelwork.stores import Member, members

_LISTING_GRACE = 3600
_SWEEP = 4
"""Old entries looked at for each new one, so that those of expired records cannot pile up."""


class Subjects:
    def __init__(self, sessions: Sessions, clock: Callable[[], float]) -> None:
        self._sessions, self._store, self._clock = sessions, sessions.store, clock

    async def sessions(
        self, who: Identity, flow: str | None = None, *, expired_too: bool = False
    ) -> AsyncGenerator[Session, None]:
        """The subject's sessions, of one flow or of all, the newest first."""
        index = _index("sessions", who)
        async with aclosing(members(self._store, index)) as entries:
            async for entry in entries:
                is_wanted = flow in (None, entry.name.partition(" ")[2])
                session = await self._verified(who, index, entry) if is_wanted else None
                if session and (expired_too or not self._sessions.is_expired(session)):
                    yield session

    async def current(self, who: Identity, flow: str | None = None) -> Session | None:
        """The newest open session, or else the newest."""
        newest = None
        async with aclosing(self.sessions(who, flow)) as sessions:
            async for session in sessions:
                if not session.ending:
                    return session
                newest = newest or session
        return newest

    async def start_time(self, who: Identity, flow: Flow) -> float:
        """When a new session starts: now, but after every other of the subject's, whatever the workers' clocks say."""
        index, now = _index("sessions", who), self._clock()
        newest = await self._store.page(index, limit=1)
        if not newest:
            return now
        for entry in await self._store.page(index, Member(flow.spec.ttl - now, ""), limit=_SWEEP):
            await self._verified(who, index, entry)
        return max(now, math.nextafter(-newest[0].rank, math.inf))

    async def keep(self, who: Identity, key: str, ttl: float) -> None:
        """Notes that a record is about the subject, so that it is erased with it. Call it before each write."""
        index, now = _index("records", who), self._clock()
        await self._store.add(index, key, now + ttl, ttl + _LISTING_GRACE)
        for expired in await self._store.page(index, up_to=now - _LISTING_GRACE, limit=_SWEEP):
            await self._store.remove(index, expired.name)

    async def erase(self, who: Identity) -> list[str]:
        """Gives the ids of the sessions that it erased. Entries go last, so a second try finishes a failed one."""
        sessions = [session async for session in self.sessions(who, expired_too=True)]
        for session in sessions:
            await self._sessions.erase(session)
        index = _index("records", who)
        for key in [entry.name async for entry in members(self._store, index)]:
            await self._store.delete(key)
            await self._store.remove(index, key)
        return [session.id for session in sessions]

    async def _verified(self, who: Identity, index: str, entry: Member) -> Session | None:
        loaded = await self._sessions.stored(entry.name.partition(" ")[0])
        if loaded and who.owns(loaded.session):
            return loaded.session
        # Its session has expired, or was never stored, unless it is being written just now.
        if self._clock() > -entry.rank + _LISTING_GRACE:
            await self._store.remove(index, entry.name)
        return None


def _index(kind: str, who: Identity) -> str:
    if who.checked().subject is None:
        raise CallError("invalid_call", "This needs a subject: over HTTP, name one in Heelwork-Subject.")
    return subject_index(kind, who.caller, who.subject)
