"""Reads every session once a day, and after each new version, to enter in the due index those that are not there.

They are sessions of the first release, those whose time limits a version has changed, and entries that a store lost.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

from heelwork.engine.timers import DAY, KEPT_FOR
from heelwork.errors import CallError
from heelwork.payloads import token
from heelwork.service import alarms
from heelwork.service.sessions import LostRace, Sessions
from heelwork.stores import REVISION_LENGTH, Record

_CLAIM = 600
"""One worker sweeps for all. If it dies, another begins after this many seconds."""


class Sweep:
    def __init__(self, sessions: Sessions, clock: Callable[[], float]) -> None:
        self._sessions, self._store, self._clock = sessions, sessions.store, clock
        self._key = f"swept:{token(sorted((flow.id, flow.version) for flow in sessions.flows.values()), 8)}"
        self._claim = Record(os.urandom(REVISION_LENGTH), b"begun")
        self._next = 0.0

    async def if_due(self) -> None:
        if self._clock() < self._next:
            return
        if await self._store.swap(self._key, None, self._claim, _CLAIM) == self._claim:
            async for id in self._sessions.ids():
                with suppress(LostRace, CallError):
                    await self._enter(id)
                await asyncio.sleep(0)  # A local store's reads never yield.
            await self._store.swap(self._key, self._claim.revision, Record(os.urandom(REVISION_LENGTH), b"done"), DAY)
        self._next = self._clock() + _CLAIM

    async def _enter(self, id: str) -> None:
        loaded = await self._sessions.stored(id)
        if loaded is None or loaded.session.flow not in self._sessions.flows:
            return
        session = (await self._sessions.rearm(loaded)).session
        if session.alarm and session.alarm.at < self._clock() - alarms.GRACE:
            await self._store.add(*alarms.entry(session, session.alarm), session.alarm.at, KEPT_FOR)
